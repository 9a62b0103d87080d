// Python's live models, as the engine runs them.

#include "base/from_json.hpp"
#include "data/names.hpp"
#include "models.hpp"
#include "models/model_source.hpp"
#include "tasks/decide.hpp"

namespace stillfair::python {
namespace {

using SharedBatch = std::shared_ptr<const Batch>;

// Of any items, or of None.
Texts texts_of(nb::handle items) {
  Texts texts;
  if (items.is_none()) return texts;
  for (const nb::handle item : items) texts.push_back(nb::cast<std::string>(nb::str(item)));
  return texts;
}

std::vector<KnownLabels> labels_of(nb::handle known) {
  return from_json<std::vector<KnownLabels>>(nb::cast<Json>(known));
}

nb::object positions_of(std::span<const std::size_t> rows) {
  return nb::cast(to_numpy(std::vector<std::int64_t>(rows.begin(), rows.end())));
}

// Of a Live in the package. Each method is that of the same name there, or in what it has `asked`.
class PythonModel : public LiveModel {
 public:
  explicit PythonModel(nb::handle live) : live_(hold(live)) {
    const nb::object predictor = live.attr("predictor");
    names = texts_of(predictor.attr("names"));
    width = nb::cast<std::optional<std::size_t>>(predictor.attr("width")).value_or(0);
    for (std::string& label : texts_of(predictor.attr("classes")))
      classes.emplace_back(std::move(label));
    if (names.empty()) likely_names = texts_of(predictor.attr("likely_names")());
    notes = texts_of(predictor.attr("notes"));
    is_softmax = nb::cast<bool>(predictor.attr("is_softmax"));
    from_prospect = nb::cast<bool>(predictor.attr("from_prospect"));
    has_labels = nb::cast<bool>(predictor.attr("has_labels"));
    is_pipeline = nb::cast<bool>(predictor.attr("is_pipeline"));
    linear_class = nb::cast<std::string>(predictor.attr("linear_class"));
    categories = labels_of(live.attr("categories"));
    coded_ = labels_of(live.attr("coded"));
    dropped = nb::cast<std::vector<std::size_t>>(live.attr("dropped"));
    flaw = nb::cast<std::string>(live.attr("flaw"));
    files_sha256 = nb::cast<Hash>(live.attr("files_sha256"));
    const nb::object imported = predictor.attr("imported");
    if (imported.is_none()) {
      take_translation(live.attr("translation"));
    } else {
      take_imported(nb::cast<std::shared_ptr<const Imported>>(imported));
    }
  }

  std::vector<Input> inputs(const Features& read) const override {
    if (imported_) return imported_->inputs(read);
    std::vector<Input> all = coded_.empty() ? std::vector<Input>() : plain_inputs(read.columns);
    for (const KnownLabels& known : coded_) {
      if (known.position < all.size()) all[known.position] = known.input(read.columns);
    }
    return all;
  }

  std::optional<Model> leaf_counts() const override {
    return imported_ ? imported_->leaf_counts() : tell<std::optional<Model>>("leaf_counts");
  }

  bool learnt_as_number(std::size_t feature, double code,
                        std::vector<double> others) const override {
    return imported_ && imported_->learnt_as_number(feature, code, std::move(others));
  }

  OwnPredict own_predict(const ModelSource& source) override {
    const Gil gil;
    return [read = hold(asked(source).attr("reader")())](const Batch& batch) {
      const Gil again;
      std::vector<Outputs> parts;
      for (const nb::handle part : held(read)(to_python(batch))) {
        parts.push_back(nb::isinstance<Bits>(part) ? Outputs(nb::cast<Bits>(part))
                                                   : Outputs(nb::cast<SharedBatch>(part)));
      }
      return parts;
    };
  }

  Json outputs(const ModelSource& source, const Batch& batch) override {
    const Gil gil;
    return nb::cast<Json>(asked(source).attr("outputs")(to_python(batch)));
  }

  Answers answers(const ModelSource& source, const Batch& batch, std::span<const std::size_t> rows,
                  bool with_margins) override {
    const Gil gil;
    auto [positive, margins] = nb::cast<std::pair<Bits, std::vector<double>>>(
        asked(source).attr("answers")(to_python(batch), positions_of(rows), with_margins));
    return {std::move(positive), std::move(margins)};
  }

  bool depends_on_code(const ModelSource& source, const Batch& batch,
                       std::span<const std::size_t> rows, double code) override {
    const Gil gil;
    return nb::cast<bool>(
        asked(source).attr("depends_on_code")(to_python(batch), positions_of(rows), code));
  }

  Transformed transformed(const ModelSource& source, const Batch& batch, bool lenient) override {
    const Gil gil;
    const nb::object last = asked(source).attr("transformed")(to_python(batch), lenient);
    if (nb::isinstance<nb::str>(last)) throw Untranslatable(nb::cast<std::string>(last));
    return {nb::cast<SharedBatch>(last.attr("batch")), texts_of(last.attr("columns"))};
  }

  SharedBatch probe(const ModelSource& source, const Batch& batch, const Texts& moved,
                    double step) override {
    const Gil gil;
    return nb::cast<SharedBatch>(asked(source).attr("probe")(to_python(batch), moved, step));
  }

  std::string nonlinear_step() const override { return tell<std::string>("nonlinear_step"); }

  Held as_asked(const ModelSource& source) override {
    const Gil gil;
    return hold(asked(source));
  }

  std::vector<std::uint8_t> drawn_rows() const override {
    const Gil gil;
    const auto drawn = nb::cast<VectorIn<std::uint8_t>>(held(live_).attr("drawn_rows"));
    return {drawn.data(), drawn.data() + drawn.size()};
  }

  Hash state_hash(const Texts& column_keys) const override {
    return tell<Hash>("state_hash", column_keys);
  }

 private:
  void take_translation(const nb::object& made) {
    if (nb::isinstance<nb::str>(made)) {
      untranslatable = nb::cast<std::string>(made);
      return;
    }
    if (nb::isinstance<nb::list>(made[0])) {
      output_model = {nb::cast<std::vector<Model>>(made[0]), nb::cast<Link>(made[1]),
                      nb::cast<double>(made[2]), nb::cast<bool>(made[3]), nb::cast<bool>(made[4])};
      return;
    }
    translation = Translation{nb::cast<Model>(made[0]),
                              {nb::cast<double>(made[1]), nb::cast<double>(made[2])},
                              nb::cast<double>(made[3]),
                              nb::cast<bool>(made[4]),
                              nb::cast<bool>(made[5])};
  }

  void take_imported(std::shared_ptr<const Imported> imported) {
    imported_ = std::move(imported);
    translation = imported_->translation;
    untranslatable = imported_->untranslatable;
    output_model = imported_->output_model;
    if (is_pipeline) return;
    format = imported_->format;
    bytes = imported_->bytes;
    rounds = imported_->rounds;
    missing = imported_->missing;
    margin_factor = imported_->margin_factor;
    forgot_missing = imported_->forgot_missing;
    labelled = imported_->labelled;
    notes += imported_->notes;
  }

  template <typename Answer, typename... Arguments>
  Answer tell(const char* method, const Arguments&... arguments) const {
    const Gil gil;
    return nb::cast<Answer>(held(live_).attr(method)(arguments...));
  }

  // Most of a thousand linear models are never asked anything.
  nb::handle asked(const ModelSource& source) {
    const ModelTerms& terms = *source.terms;
    if (!asked_) {
      asked_ = hold(held(live_).attr("asked")(
          source.takes_likely_names, "name"_a = source.name, "threshold"_a = source.threshold,
          "columns"_a = *source.columns, "categorical"_a = Json(source.categorical()),
          "positive"_a = Json(source.positive), "labels"_a = Json(source.labels),
          "wanted"_a = terms.positive, "seed"_a = std::pair(terms.seed, terms.options.batch_id),
          "ranked"_a = terms.ranked, "if_unnamed"_a = source.if_scores_are_unnamed,
          "asks_once"_a = terms.options.queried || terms.options.verifying));
    }
    return held(asked_);
  }

  Held live_;
  Held asked_;
  // A booster's or our own model's, which the library has read.
  std::shared_ptr<const Imported> imported_;
  // The features that the translation reads as a label's index.
  std::vector<KnownLabels> coded_;
};

class PythonModels : public HostModels {
 public:
  explicit PythonModels(nb::handle given) : host(hold(given)) {}

  Held host;

  std::shared_ptr<LiveModel> model_of(const Held& object) override {
    const Gil gil;
    return std::make_shared<PythonModel>(held(host).attr("model_of")(held(object)));
  }

  std::shared_ptr<LiveModel> open(const Path& path,
                                  const std::shared_ptr<const Imported>& file) override {
    const Gil gil;
    const nb::object live = held(host).attr("open")(path, file);
    return live.is_none() ? nullptr : std::make_shared<PythonModel>(live);
  }
};

nb::tuple decide(const Request& request, nb::handle header, bool by_position) {
  DecidedRows decided;
  {
    const InterruptibleCall call;
    const auto columns = [&](const Texts& named) {
      const Gil gil;
      return nb::cast<Texts>(header(named));
    };
    decided = decide_rows(request, columns, by_position);
  }
  const nb::object out = nb::module_::import_("numpy").attr("empty")(
      std::pair(request.updates.size(), decided.rows), "bool");
  const auto matrix = nb::cast<nb::ndarray<bool, nb::c_contig>>(out, false);
  {
    const InterruptibleCall call;
    decided.unpack(matrix.data(), request.threads);
  }
  return nb::make_tuple(out, decided.notes);
}

}  // namespace

nb::object state_of(const Decisions& decisions) {
  const SentDecisions all = sent(decisions);
  nb::list objects;
  for (const Held& object : all.objects) objects.append(held(object));
  return nb::make_tuple(nb::bytes(all.packed.data(), all.packed.size()), objects,
                        all.host ? held(dynamic_cast<PythonModels&>(*all.host).host) : nb::none());
}

Decisions decisions_from(nb::handle state) {
  const auto bytes = nb::cast<nb::bytes>(state[0]);
  SentDecisions all{{bytes.c_str(), bytes.size()}};
  for (const nb::handle object : state[1]) all.objects.push_back(hold(object));
  all.host = std::make_shared<PythonModels>(nb::object(state[2]));
  return received(all);
}

void bind_model_scoring(nb::module_& module) {
  nb::class_<HostModels>(module, "HostModels").def_static("of", [](nb::handle host) {
    return std::shared_ptr<HostModels>(std::make_shared<PythonModels>(host));
  });
  module.def("decide", &decide);

  // The engine's rules, for the rows and outputs of live models.
  module.def("value_key", [](const std::string& text) { return value_key(text); });
  module.def("label_key", [](const std::string& text) { return label_key(text); });
  module.def("positive_among", &positive_among);
  module.def("label_codes", [](const SharedBatch& batch, const std::string& column,
                               const Json& labels, bool refuses_unseen) {
    const Input input{.column = column,
                      .labels = labels.array(),
                      .refuses_unseen = refuses_unseen,
                      .of_library = true};
    return to_numpy(label_codes(input, *batch));
  });
}

}  // namespace stillfair::python
