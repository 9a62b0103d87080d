#pragma once

#include "base/random.hpp"
#include "models/added_tree.hpp"
#include "models/training/split_search.hpp"

namespace stillfair {

struct Growth {
  std::size_t max_depth;
  SplitRules rules;
  // Of the features, tried at each split.
  double feature_share = 1;
  std::uint64_t seed = 0;
};

// Grows the trees of every boosted model, by weighted least squares. Each sum is taken in the order
// of the rows, so a tree does not depend on the threads or the processor.
class BoostingGrower {
 public:
  // Places among the grower's rows.
  using Places = std::span<std::uint32_t>;

  struct Leaf {
    std::size_t node;
    Places fitted;
    Places others;
    // For each output, the mean residual after the penalty.
    std::vector<double> steps;
  };

  // It fits the first `fitted` of the rows, and only finds the leaves of the others.
  BoostingGrower(const SplitFeatures& features, std::span<const std::uint32_t> rows,
                 std::size_t fitted, std::size_t outputs, const Growth& growth, unsigned threads);

  // For each fitted row, `sums` has its weight and then each output's weighted residual. Returns
  // whether the tree has a split.
  bool grow(std::span<const float> sums);

  // Of the last tree. Its leaves' values are left to the caller.
  AddedTree tree;
  std::vector<Leaf> leaves;

 private:
  struct Part {
    std::size_t node;
    Places fitted;
    Places others;
    std::vector<double> total;
  };
  using Histogram = std::vector<double>;

  void fill(Histogram& histogram, Places rows) const;
  BinSplit best_split(const Histogram& histogram, std::span<const double> total);
  void divide(const Part& part, Histogram& histogram, std::size_t depth);
  void end_in_leaf(const Part& part);
  TreeNode node_for(const BinSplit& split);
  std::size_t partition(Places rows, std::size_t feature, const std::uint8_t* goes_left);

  std::span<const SplitFeature> features_;
  std::size_t fitted_;
  std::size_t width_;
  Growth growth_;
  unsigned threads_;
  Random random_;
  // Where each feature's bins start in a histogram, and then its end.
  std::vector<std::size_t> starts_ = {0};
  // Features are summed a few at a time, so that their bins stay in the cache. For each such block,
  // by fitted row and then by feature: the bin's place among the block's.
  std::vector<std::vector<std::uint16_t>> blocks_;
  // By feature, then by row.
  std::vector<std::uint16_t> bins_;
  std::vector<std::uint32_t> places_, spare_, tried_;
  // By depth.
  std::vector<Histogram> histograms_;
  const float* sums_ = nullptr;
  double empty_ = 0;
};

}  // namespace stillfair
