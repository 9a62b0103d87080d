#include <algorithm>

#include "base/from_json.hpp"
#include "bindings.hpp"
#include "models/decide.hpp"
#include "models/saving.hpp"
#include "models/training/recipe.hpp"
#include "tasks/prospect/task.hpp"
#include "tasks/prospect/trained.hpp"

namespace stillfair::python {

void bind_theory(nb::module_& module);

namespace {

nb::list arrays_of(const Sample& sample) {
  nb::list arrays;
  for (const Feature& feature : sample.whole->features) {
    arrays.append(feature.is_coded ? nb::cast(to_numpy(taken(feature.codes, sample.rows)))
                                   : nb::cast(to_numpy(taken(feature.numbers, sample.rows))));
  }
  return arrays;
}

// The package's Estimators. A member is a fitted estimator.
class Estimators final : public ModelFamily {
 public:
  Estimators(nb::handle make, const Sample& training, const Sample& judging) : judging_(judging) {
    const HeldRows& whole = *training.whole;
    nb::dict spellings;
    bool is_complete = true;
    for (const Feature& feature : whole.features) {
      spellings[to_python(feature.name)] = feature.is_coded ? nb::cast(feature.labels) : nb::none();
      is_complete = is_complete && !feature.is_coded &&
                    std::ranges::none_of(feature.numbers, [](double x) { return std::isnan(x); });
    }
    auto [labels, weights] = taught_by(training, whole.spec.truth.has_value());
    const nb::object made =
        make(spellings, arrays_of(training), arrays_of(judging), std::move(labels),
             to_numpy(std::move(weights)), whole.zero_is_positive, is_complete);
    family_ = hold(made);
    name = nb::cast<std::string>(made.attr("name"));
    recipe = nb::cast<std::string>(made.attr("recipe"));
    batch = 8;
  }

  std::vector<Member> members(std::size_t first, std::size_t count) const override {
    const Gil gil;
    std::vector<Member> fitted(count);
    for (Member& member : fitted) member = hold(held(family_).attr("fitted")(first++));
    return fitted;
  }

  std::vector<Bits> decide(std::span<const Member> members) const override {
    std::vector<Bits> decisions;
    for (const Member& member : members) {
      const Gil gil;
      decisions.push_back(nb::cast<Bits>(held(family_).attr("decide")(held(std::get<1>(member)))));
      const std::size_t rows = decisions.back().size();
      require(rows == judging_.rows.size(), name, " gave ", counted(rows, "decision"), " for ",
              counted(judging_.rows.size(), "row"), ". Give a classifier with one output.");
    }
    return judging_.as_judged(std::move(decisions));
  }

  Json settings_of(std::size_t index) const override {
    const Gil gil;
    return nb::cast<Json>(held(family_).attr("settings_of")(index));
  }

  nb::object exported(const Held& member) const {
    return held(family_).attr("exported")(held(member));
  }

 private:
  Sample judging_;
  Held family_;
};

// A listed model comes as its place.
nb::object member_of(const Prospected& run, std::optional<std::size_t> index) {
  std::optional<Member> member = run.chosen;
  if (index) {
    const InterruptibleCall call;
    member = run.family->members(*index, 1)[0];
  }
  if (!member) return nb::none();
  if (const auto* place = std::get_if<std::size_t>(&*member)) return nb::int_(*place);
  const auto* trained = dynamic_cast<const Trained*>(run.family.get());
  if (!trained) return dynamic_cast<const Estimators&>(*run.family).exported(std::get<1>(*member));
  return nb::cast(own_model(Trained::model_of(*member), trained->inputs()));
}

VectorOut<std::int64_t> rows_for(const Prospected& run, const std::string& use) {
  const auto part = static_cast<Part>(std::ranges::find(kPartNames, use) - kPartNames.begin());
  const Positions rows = run.sample.only(rows_in(run.parts, part)).rows;
  return to_numpy(std::vector<std::int64_t>(rows.begin(), rows.end()));
}

using MatrixIn = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

// The benchmarks set a trainer beside scikit-learn's, at like settings and on the very same draws.
void bind_trainers(nb::module_& module) {
  module.def(
      "trained_decisions", [](const std::string& family, const Json& given, std::uint64_t seed,
                              const MatrixIn& table, const Bits& first_labels) {
        Settings settings = usual_settings(family_named(family).value(), 0, seed);
        std::string place;
        std::visit([&](auto& each) { read_json(given, each, place); }, settings);
        const auto rows = FeatureRows::row_major(table.data(), table.shape(0), table.shape(1));
        const TrainingSet set(family_named(family).value(), rows.slice(0, first_labels.size()));
        return decide(std::array{set.fit(settings, first_labels)}, rows)[0];
      });
  module.def("resample", [](const std::string& family, std::size_t rows, std::uint64_t seed,
                            std::size_t index) {
    return to_numpy(draw_from_recipe(family_named(family).value(), rows, seed, index).resample());
  });
}

}  // namespace

void bind_prospect(nb::module_& module) {
  bind_fields<FamilyOptions>(module, "FamilyOptions")
      .def_ro_static("max_categories", &kMaxCategories)
      .def("host", [](FamilyOptions& options, nb::handle make) {
        options.hosted = [kept = hold(make)](const Sample& training, const Sample& judging) {
          const Gil gil;
          return std::make_shared<Estimators>(held(kept), training, judging);
        };
      });
  nb::class_<Prospected>(module, "Prospected")
      .def("take_result", [](Prospected& run) { return std::exchange(run.result, {}); })
      .def_prop_ro("has_tests",
                   [](const Prospected& run) { return run.result.json.find("tests") != nullptr; })
      .def_prop_ro(
          "raw_values",
          [](const Prospected& run) { return Json(raw_values(run.sample.whole->features)); })
      .def("member", &member_of, "index"_a.none())
      .def("rows_for", &rows_for);
  module.def("prospect", nb::overload_cast<Request, FamilyOptions>(&prospect), Interruptible());
  module.def("epo", &epo, Interruptible());
  module.def("save_model", [](const Path& path, const Imported& own, const Json& raw) {
    std::vector<RawValues> values;
    std::string place;
    read_json(raw, values, place);
    save_model(path, own.translation.value().model, encoding_of(own), values);
  });
  module.def("read_categories",
             [](const std::shared_ptr<const Batch>& batch, const std::string& name, Texts known) {
               Feature read = read_coded({batch}, name, std::move(known));
               return std::pair(std::move(read.labels), to_numpy(std::move(read.codes)));
             });
  bind_trainers(module);
  bind_theory(module);
}

}  // namespace stillfair::python
