#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <stillfair/fields.hpp>
#include <string_view>
#include <variant>
#include <vector>

namespace stillfair {

// Logistic regression. Numbers are standardised before the penalty applies; 0/1 columns are not.
struct LinearSettings {
  double l2 = 1;  // scikit-learn's 1 / C

  STILLFAIR_FIELDS(l2)
};

// A ReLU network, fitted by Adam with a rate that falls linearly to 0.
struct MlpSettings {
  std::vector<std::size_t> hidden = {32};
  double l2 = 1e-4;  // scikit-learn's alpha
  double learning_rate = 0.01;
  std::size_t epochs = 30;
  std::size_t batch_rows = 200;
  std::uint64_t seed = 0;

  STILLFAIR_FIELDS(batch_rows, epochs, hidden, l2, learning_rate)
};

// A random forest: Gini splits, each tree on a bootstrap sample of the rows that have weight.
struct ForestSettings {
  std::size_t trees = 100;
  std::size_t max_depth = 12;
  std::size_t min_leaf_rows = 1;
  double feature_share = 0.5;  // of the features, tried at each split; at least one
  std::uint64_t seed = 0;
  std::size_t max_draws = SIZE_MAX;  // in a tree's bootstrap sample

  STILLFAIR_FIELDS(feature_share, max_depth, min_leaf_rows, trees)
};

// Gradient-boosted trees on the log loss. A row at chance p weighs p(1 - p) times its own weight.
struct BoostedSettings {
  std::size_t trees = 100;
  std::size_t max_depth = 5;
  double learning_rate = 0.15;
  double l2 = 5;  // on the leaves' values
  double min_leaf_weight = 1;
  double min_category_weight = 5;  // in a node; lighter categories go with the missing values
  double feature_share = 1;        // of the features, tried at each split
  std::uint64_t seed = 0;

  STILLFAIR_FIELDS(l2, learning_rate, max_depth, trees)
};

enum class Family { linear, mlp, forest, boosted };
inline constexpr std::array<std::string_view, 4> kFamilyNames = {"linear", "mlp", "forest",
                                                                 "boosted"};

// Trees take missing values and category codes as they are.
constexpr bool has_trees(Family family) {
  return family == Family::forest || family == Family::boosted;
}

// In the order of Family. Their fields are what a result shows, which leaves out the seeds.
using Settings = std::variant<LinearSettings, MlpSettings, ForestSettings, BoostedSettings>;

// What a trainer fits: a label and a weight for each row, padded with zeros to whole lanes.
struct Targets {
  std::vector<float> labels;
  std::vector<float> weights;
  std::vector<std::uint32_t> weighted_rows;  // those whose weight is not 0
  double total_weight = 0;
  double positive_weight = 0;
};

}  // namespace stillfair
