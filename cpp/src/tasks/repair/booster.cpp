#include "tasks/repair/booster.hpp"

#include "base/error.hpp"
#include "models/reference.hpp"

namespace stillfair {
namespace {

std::vector<FeatureUse> uses_in(const Ensemble& ensemble) {
  std::vector<FeatureUse> uses(ensemble.features);
  for (const Tree& tree : ensemble.trees) {
    for (const Tree::Node& node : tree.nodes()) {
      if (node.is_leaf()) continue;
      uses[node.feature()] = node.is_categorical() ? FeatureUse::category : FeatureUse::number;
    }
  }
  return uses;
}

class Booster final : public Mendable {
 public:
  explicit Booster(const std::shared_ptr<const ModelSource>& source) : Mendable(source) {
    const auto require_that = [&](bool holds, std::string_view reason) {
      if (!holds) refuse_to_mend(source->name, reason);
    };
    require_that(source->translation.has_value(), source->untranslatable);
    require_that(!model().ensemble()->averaged, "it averages its trees");
    require_that(std::isfinite(model().cut()), "its cut-off decides every row alike");
    require_that(
        std::isnan(source->model->missing),
        "it has a value for missing, which XGBoost's file would not keep. Train it with NaN");
    uses_ = uses_in(*model().ensemble());
  }

  std::string library() const override { return is_xgboost() ? "xgboost" : "lightgbm"; }

 private:
  bool is_xgboost() const { return source_->model->format == ModelFormat::xgboost; }
  const Model& model() const { return source_->translation.value().model; }

  Read read(const Batch& batch, std::span<const std::size_t> rows) override try {
    const FeatureRows all = source_->features(batch);
    const std::size_t width = uses_.size();
    Read found{std::vector<double>(rows.size() * width)};
    for (std::size_t at = 0; at < rows.size(); ++at) {
      all.read_row(rows[at], std::span(found.values).subspan(at * width, width));
    }
    found.margins = scores(model(), FeatureRows::row_major(found.values.data(), rows.size(), width),
                           source_->terms->threads);
    const double sign = source_->inverted() ? -1 : 1;
    for (double& score : found.margins) score = sign * (score - model().cut());
    return found;
  } catch (const Untranslatable& reason) {
    refuse_to_mend(source_->name, reason.what());
  }

  std::vector<FeatureUse> uses() const override { return uses_; }
  bool surely_ignores(std::size_t column) const override {
    return uses_.at(column) == FeatureUse::none;
  }

  MendedModel with_second(std::span<const AddedTree> trees) override {
    const auto file =
        load_model((is_xgboost() ? xgboost_with : lightgbm_with)(*source_->model, trees), {});
    // A wrapper's labels are not in the file.
    const std::string positive = text_of(file->classes.at(source_->inverted() ? 0 : 1));
    return {opened({"the repaired model", file}, {positive}), file->bytes};
  }

  std::vector<FeatureUse> uses_;
};

}  // namespace

std::unique_ptr<Mendable> mendable_booster(const std::shared_ptr<const ModelSource>& source,
                                           const std::optional<Path>& saved_as) {
  const ModelFormat format = source->model->format;
  if (format != ModelFormat::xgboost && format != ModelFormat::lightgbm) return nullptr;
  require(!saved_as || format == ModelFormat::lightgbm || saved_as->extension() == ".json",
          "An XGBoost model is written as JSON, so end `save_model` in .json.");
  for (const char* ending : {".onnx", ".skops", ".pkl", ".pickle", ".joblib"}) {
    require(!saved_as || saved_as->extension() != ending,
            "A LightGBM model is written as LightGBM's own text, so end `save_model` in .txt.");
  }
  return std::make_unique<Booster>(source);
}

}  // namespace stillfair
