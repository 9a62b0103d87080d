#include "models/training/boosted_trees.hpp"

#include <cmath>
#include <numeric>

#include "models/training/boosting_grower.hpp"

namespace stillfair {
namespace {

// A leaf's value is pulled to 0 as if by this weight, and a leaf has at least as much.
constexpr double kLeafWeight = 20;

// Each output counts alike in choosing splits, whatever its units.
std::vector<double> units_of(const BoostingTargets& targets) {
  std::vector<double> units(targets.outputs);
  double total = 0;
  const float* value = targets.values.data();
  for (const float weight : targets.weights) {
    total += weight;
    for (double& unit : units) unit += weight * std::pow(*value++, 2);
  }
  for (double& unit : units) unit = unit > 0 ? std::sqrt(unit / total) : 1;
  return units;
}

}  // namespace

BoostedTrees::BoostedTrees(const FeatureRows& rows, std::span<const FeatureUse> uses,
                           BoostingTargets targets, unsigned threads, BoostingSize size)
    : predictions_(rows.size() * targets.outputs) {
  const std::size_t outputs = targets.outputs, width = outputs + 1;
  const std::vector<double> units = units_of(targets);
  std::vector<float> sums;
  const float* target = targets.values.data();
  for (const float weight : targets.weights) {
    sums.push_back(weight);
    for (const double unit : units) sums.push_back(float(weight * *target++ / unit));
  }
  targets.values = {};

  const SplitFeatures features(rows, uses);
  std::vector<std::uint32_t> all(rows.size());
  std::iota(all.begin(), all.end(), 0);
  const SplitRules rules{kLeafWeight, kLeafWeight, kLeafWeight / 2,
                         size.least_gain * double(outputs)};
  BoostingGrower grower(features, all, targets.weights.size(), outputs, {size.depth, rules},
                        threads);
  // Each tree is fitted to what the earlier ones left unexplained.
  while (trees_.size() < size.trees && grower.grow(sums)) {
    trees_.push_back(grower.tree);
    std::vector<double>& values = values_.emplace_back(grower.tree.nodes.size() * outputs);
    for (const BoostingGrower::Leaf& leaf : grower.leaves) {
      for (std::size_t at = 0; at < outputs; ++at) {
        const auto step = static_cast<float>(size.learning_rate * leaf.steps[at]);
        const auto value = static_cast<float>(values[leaf.node * outputs + at] = step * units[at]);
        for (const std::size_t row : leaf.fitted) {
          sums[row * width + at + 1] -= step * sums[row * width];
          predictions_[row * outputs + at] += value;
        }
        for (const std::size_t row : leaf.others) predictions_[row * outputs + at] += value;
      }
    }
  }
}

std::vector<AddedTree> BoostedTrees::summed(std::span<const double> factors) const {
  std::vector<AddedTree> trees = trees_;
  for (std::size_t at = 0; at < trees.size(); ++at) {
    const double* values = values_[at].data();
    for (TreeNode& node : trees[at].nodes) {
      if (node.feature < 0) {
        node.value = std::inner_product(factors.begin(), factors.end(), values, 0.0);
      }
      values += factors.size();
    }
  }
  return trees;
}

}  // namespace stillfair
