#include "models/training/training_set.hpp"

#include "base/error.hpp"
#include "kernels/training_kernels.hpp"
#include "models/training/fit.hpp"

namespace stillfair {
namespace {

// Sums of weights and of their squares must stay within a float.
constexpr double kMaxWeight = 1e10;
constexpr double kLeastWeight = 1e-10;

TrainingSet::Prepared prepared(Family family, const FeatureRows& rows,
                               std::span<const std::size_t> categorical) {
  require(rows.size() > 0 && rows.size() <= TrainingSet::kMaxRows, "There are ", rows.size(),
          " training rows; give from 1 to ", TrainingSet::kMaxRows, ".");
  require(rows.features() > 0, "There are no features to train on; give at least one.");
  for (const std::size_t feature : categorical) {
    require(has_trees(family), "Only trees read category codes; give one-hot columns.");
    require(feature < rows.features(), "categorical names feature ", feature, ", but there are ",
            rows.features(), ", numbered from 0.");
  }
  if (family == Family::forest) return BinnedRows(rows, categorical);
  if (family != Family::boosted) return StandardisedRows(rows);
  std::vector uses(rows.features(), FeatureUse::number);
  for (const std::size_t feature : categorical) uses[feature] = FeatureUse::category;
  return SplitFeatures(rows, uses);
}

Targets targets_of(const Bits& labels, std::span<const double> weights) {
  const std::size_t padded = kernels::whole_lanes(labels.size());
  Targets targets{std::vector<float>(padded), std::vector<float>(padded)};
  for (std::uint32_t row = 0; row < labels.size(); ++row) {
    const double weight = weights.empty() ? 1 : weights[row];
    require(weight >= 0 && weight <= kMaxWeight, "A training weight is ", weight,
            "; give numbers from 0 to ", kMaxWeight, ".");
    if (weight < kLeastWeight) continue;
    targets.labels[row] = labels[row] ? 1 : 0;
    targets.weights[row] = static_cast<float>(weight);
    targets.weighted_rows.push_back(row);
    targets.total_weight += weight;
    targets.positive_weight += weight * targets.labels[row];
  }
  require(targets.total_weight > 0, "Every training weight is 0; give some row a weight.");
  return targets;
}

}  // namespace

TrainingSet::TrainingSet(Family family, const FeatureRows& rows,
                         std::span<const std::size_t> categorical)
    : family_(family), size_(rows.size()), rows_(prepared(family, rows, categorical)) {}

Model TrainingSet::fit(const Settings& settings, const Bits& labels,
                       std::span<const double> weights, unsigned threads) const {
  require(settings.index() == static_cast<std::size_t>(family_),
          "The settings are for another family than the rows were prepared for.");
  require(labels.size() == size_ && (weights.empty() || weights.size() == size_), "There are ",
          size_, " training rows; give a label, and a weight if any, for each.");
  const Targets targets = targets_of(labels, weights);
  if (const auto* forest = std::get_if<ForestSettings>(&settings)) {
    return fit_forest(std::get<BinnedRows>(rows_), targets, *forest, threads);
  }
  if (const auto* boosted = std::get_if<BoostedSettings>(&settings)) {
    return fit_boosted(std::get<SplitFeatures>(rows_), targets, *boosted, threads);
  }
  const auto& rows = std::get<StandardisedRows>(rows_);
  if (const auto* mlp = std::get_if<MlpSettings>(&settings)) return fit_mlp(rows, targets, *mlp);
  return fit_linear(rows, targets, std::get<LinearSettings>(settings));
}

}  // namespace stillfair
