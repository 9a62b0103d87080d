#include "models/model_source.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "data/names.hpp"
#include "stats/reading.hpp"

namespace stillfair {
namespace {

Texts sorted_keys(Texts names) {
  for (std::string& name : names) name = name_key(name);
  std::ranges::sort(names);
  return names;
}

std::shared_ptr<LiveModel> live_model_of(const std::string& name, const GivenModel& given) {
  if (given.file && given.file->format == ModelFormat::stillfair) return nullptr;
  if (given.host) {
    return given.file ? given.host->open(given.path, given.file)
                      : given.host->model_of(given.object);
  }
  if (!given.file || given.file->format > ModelFormat::lightgbm) {
    refuse("The model ", quote(name),
           " is not a stillfair, XGBoost or LightGBM file. Run it from Python, or give a column of "
           "its decisions.");
  }
  return nullptr;
}

}  // namespace

std::shared_ptr<const ModelTerms> ModelTerms::of(const Request& request,
                                                 const ModelOptions& options) {
  const Spec& spec = request.spec;
  const bool has_no_codes = spec.missing && std::ranges::count(*spec.missing, "none") > 0;
  const bool ranked = spec.top || spec.cutoffs || reading_of(spec).numbers;
  return std::make_shared<ModelTerms>(ModelTerms{spec.features, spec.categorical, spec.positive,
                                                 spec.seed, has_no_codes, spec.radius,
                                                 request.threads, options, ranked});
}

GivenModel GivenModel::of(const Source& source, std::shared_ptr<HostModels> host) {
  if (!source.file) return {.object = source.object, .host = std::move(host)};
  return {*source.file, read_model(*source.file), nullptr, std::move(host)};
}

ModelSource::ModelSource(
    std::string source_name, GivenModel given_model, std::shared_ptr<const ModelTerms> call_terms,
    const std::function<std::optional<double>(const ModelSource&)>& threshold_for)
    : name(std::move(source_name)),
      given(std::move(given_model)),
      terms(std::move(call_terms)),
      live(live_model_of(name, given)),
      model(live ? live : given.file) {
  // Any threshold makes it give scores, and an import is compared with its library at this one.
  threshold = terms->ranked ? 0.5 : threshold_for(*this);
  choose_columns();
  sort_classes();
  if (live && !live->flaw.empty()) refuse("The model ", quote(name), " cannot be used", live->flaw);
  try {
    translate();
  } catch (const InputError& error) {
    refuse("The model ", quote(name), " cannot be used. ", error.message());
  }
  if (terms->options.judged && !terms->options.verifying) count_leaves();
}

void ModelSource::choose_columns() {
  takes_likely_names =
      model->names.empty() && live && !live->likely_names.empty() &&
      (terms->features.empty() || sorted_keys(terms->features) == sorted_keys(live->likely_names));
  if (takes_likely_names) {
    columns = {live, &live->likely_names};
  } else if (model->names.empty()) {
    columns = {terms, &terms->features};
  } else {
    columns = {model, &model->names};
  }
}

void ModelSource::sort_classes() {
  if (model->classes.empty()) return;
  Texts classes(model->classes.size());
  std::ranges::transform(model->classes, classes.begin(), text_of);
  for (const std::string& label : classes) labels.emplace_back(label_key(label), label);
  if (names_its_labels()) {
    // Between two, its decision says which. With more, none is positive and it gives them as they
    // are.
    if (classes.size() == 2) positive = {false, true};
    return;
  }
  positive = positive_among(classes, has_labels() ? terms->positive : Texts(), !threshold);
  if (std::ranges::count(positive, true) > 0) return;
  refuse("The model ", quote(name), " has the classes ", listed(classes),
         terms->positive.empty() ? "" : ", and none is " + listed(terms->positive),
         ". Name its positive ones with `positive`",
         label_keys(classes) == std::set<std::string>{"0", "1"}
             ? ", or give `update_threshold` 0.5."
         : classes.size() > 2 ? ". That makes all the others one class. To keep them apart, give "
                                "an audit or a check `classes` all, or only `metric` accuracy."
                              : ".");
}

bool ModelSource::names_its_labels() const {
  return compares_labels() &&
         !std::ranges::all_of(labels, [](const auto& label) { return is_binary(label.first); });
}

void ModelSource::translate() {
  if (!model->translation) {
    untranslatable = model->output_model ? "the importer does not know its probabilities"
                                         : model->untranslatable;
    return;
  }
  if (positive.size() == 2 && positive[0] && positive[1]) {
    untranslatable = "both its classes are positive";
    return;
  }
  if (threshold && !model->translation->takes_threshold) {
    untranslatable = "the importer does not know its probabilities";
    return;
  }
  Translation& own = translation.emplace(*model->translation);
  const Scale scale = own.model.scale();
  double slope = 4;
  if (threshold) {
    own.model = own.model.with_threshold(*threshold);
    if (inverted()) {
      own.model = own.model.with_threshold(scale == Scale::margin ? -*threshold : 1 - *threshold);
    }
    if (live && live->is_softmax) own.model = own.model.with_cut(own.model.cut() / 2);
    const double spread = *threshold * (1 - *threshold);
    slope = spread > 0 ? 1 / spread : INFINITY;
  }
  if (own.rounding.unit == 0) return;
  // The library rounds its probability, and the score's slope in that magnifies it.
  const double steps = scale == Scale::log_odds ? 4 * slope : 4 + std::abs(threshold.value_or(0));
  own.rounding.slack += steps * own.rounding.unit;
}

void ModelSource::count_leaves() {
  try {
    const std::optional<Model> counted = model->leaf_counts();
    if (!counted || counted->ensemble() == nullptr) return;
    training_rows.emplace(counted->ensemble()->trees,
                          live ? live->drawn_rows() : std::vector<std::uint8_t>());
  } catch (const InputError&) {
    // Counts play no part in deciding, so a model may lack them or hold them damaged.
    training_rows.reset();
  }
}

void ModelSource::require_columns() const {
  if (columns->empty()) {
    refuse("The model ", quote(name),
           " does not name its features. Give their columns, in order, with `features`.");
  }
  if (has_labels() && model->width != 0 && model->width != columns->size()) {
    refuse("The model ", quote(name), " reads ", with_commas(model->width),
           " features, but is given ", with_commas(columns->size()), ": ", listed(*columns),
           ". List exactly its columns, in order, with `features`.");
  }
}

bool ModelSource::is_forgetful() const {
  return model->forgot_missing && !terms->has_no_codes && !terms->options.verifying;
}

std::span<const KnownLabels> ModelSource::categories() const {
  return live ? live->categories : std::span<const KnownLabels>();
}

std::set<std::size_t> ModelSource::categorical() const {
  std::set<std::size_t> positions;
  const Texts keys = sorted_keys(terms->categorical);
  for (std::size_t at = 0; at < columns->size() && !keys.empty(); ++at) {
    if (std::ranges::binary_search(keys, name_key((*columns)[at]))) positions.insert(at);
  }
  return positions;
}

std::vector<Input> ModelSource::inputs(const Batch& batch) const {
  return model->inputs({batch, *columns, categorical()});
}

FeatureRows ModelSource::features(const Batch& batch, bool lenient) const {
  const auto encoded = [&](const Features& read) -> FeatureRows {
    const std::vector<Input> own = model->inputs(read);
    return {batch.rows, encode(own.empty() ? plain_inputs(read.columns) : own, read.batch)};
  };
  if (!is_pipeline()) return encoded({batch, *columns, categorical()});
  const LiveModel::Transformed last = live->transformed(*this, batch, lenient);
  require(last.batch->rows == batch.rows, "A pipeline's transformers changed the rows.");
  return encoded({*last.batch, last.columns});
}

bool ModelSource::booster_decides(std::span<const double> row) const {
  const double second = model->probability(row);
  if (!threshold) return positive.at(second > 0.5 ? 1 : 0);
  return (inverted() ? 1 - second : second) >= *threshold;
}

std::vector<Input> plain_inputs(const Texts& columns) {
  std::vector<Input> inputs;
  inputs.reserve(columns.size());
  for (const std::string& column : columns) inputs.push_back({column});
  return inputs;
}

std::vector<bool> positive_among(const Texts& labels, const Texts& positive, bool by_label) {
  Texts keys(labels.size());
  std::ranges::transform(labels, keys.begin(), label_key);
  std::set<std::string> wanted = label_keys(positive);
  const bool is_meant = !wanted.empty() && (by_label || std::ranges::any_of(wanted, is_binary));
  if (!is_meant && std::ranges::all_of(keys, is_binary)) wanted = {"1"};
  std::vector<bool> chosen;
  chosen.reserve(keys.size());
  for (const std::string& key : keys) chosen.push_back(wanted.contains(key));
  return chosen;
}

}  // namespace stillfair
