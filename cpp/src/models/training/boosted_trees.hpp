#pragma once

#include "models/added_tree.hpp"
#include "models/training/split_features.hpp"

namespace stillfair {

// What boosted trees are fitted to, by weighted least squares.
struct BoostingTargets {
  std::size_t outputs = 0;
  // By row, then by output.
  std::vector<float> values;
  // Of the first rows, which alone are fitted to. About 1 each.
  std::vector<float> weights;
};

struct BoostingSize {
  std::size_t trees = 60;
  std::size_t depth = 5;
  double learning_rate = 0.2;
  // Of a split, for each output. One fixed split gains 1 from a target that is all noise.
  double least_gain = 1.5;
};

// Trees whose leaves hold a value for each of several outputs. So any weighted sum of the outputs
// is the same few trees, with no further training.
class BoostedTrees {
 public:
  BoostedTrees(const FeatureRows& rows, std::span<const FeatureUse> uses, BoostingTargets targets,
               unsigned threads, BoostingSize size = {});

  // On every row, then by output.
  const std::vector<float>& predictions() const { return predictions_; }
  // With a factor for each output.
  std::vector<AddedTree> summed(std::span<const double> factors) const;

 private:
  std::vector<AddedTree> trees_;
  // By tree, then by node and output.
  std::vector<std::vector<double>> values_;
  std::vector<float> predictions_;
};

}  // namespace stillfair
