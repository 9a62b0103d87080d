#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/training/split_features.hpp"

// Sums over some rows are `width` numbers: their weight, then each output's weighted residual. A
// histogram holds them for each bin.

namespace stillfair {

struct SplitRules {
  // A leaf's value is pulled to 0 as if by this weight.
  double l2;
  double min_leaf_weight;
  // A lighter category's place in the order would be noise, so it goes with the missing values.
  double min_category_weight;
  double min_gain;
};

struct BinSplit {
  double gain = 0;
  // Among the used features.
  std::size_t feature = 0;
  // The bins that go left. A number's are in order, and a category's leave out bin 0.
  std::vector<std::uint16_t> left;
};

// Replaces `best` if this feature has a split that gains more. Bins lighter than `empty` are so
// only by rounding.
void search_splits(const SplitFeature& feature, std::size_t place, const double* histogram,
                   std::span<const double> total, const SplitRules& rules, double empty,
                   BinSplit& best);

}  // namespace stillfair
