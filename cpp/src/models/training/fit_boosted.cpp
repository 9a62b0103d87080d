#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "kernels/training_kernels.hpp"
#include "models/limits.hpp"
#include "models/training/boosting_grower.hpp"
#include "models/training/fit.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kMaxBoostedDepth = 30;
// Of a row's weight: the least curvature of its loss, however sure the model is.
constexpr float kLeastCurvature = 1e-4F;
// Keeps the first log-odds finite where every label is the same.
constexpr double kPriorShare = 1e-6;

void require_sound(const BoostedSettings& settings) {
  require(settings.trees > 0 && settings.trees <= model_limits::kTrees, "trees is ", settings.trees,
          "; give from 1 to ", model_limits::kTrees, ".");
  require(settings.max_depth > 0 && settings.max_depth <= kMaxBoostedDepth, "max_depth is ",
          settings.max_depth, "; give from 1 to ", kMaxBoostedDepth, ".");
  require(settings.learning_rate > 0 && settings.l2 > 0 && settings.min_leaf_weight > 0 &&
              settings.min_category_weight >= 0,
          "learning_rate, l2 and min_leaf_weight must be positive, and min_category_weight at "
          "least 0.");
  require(settings.feature_share > 0 && settings.feature_share <= 1, "feature_share is ",
          settings.feature_share, "; give a number above 0 and at most 1.");
}

}  // namespace

// Newton's method on the log loss: each tree is fitted to its slopes, weighted by its curvature.
Model fit_boosted(const SplitFeatures& features, const Targets& targets,
                  const BoostedSettings& settings, unsigned threads) {
  require_sound(settings);
  const std::size_t rows = targets.weighted_rows.size();
  const std::size_t padded = kernels::whole_lanes(rows);
  std::vector<float> labels(padded), weights(padded), slopes(padded), sums(2 * rows);
  for (std::size_t at = 0; at < rows; ++at) {
    labels[at] = targets.labels[targets.weighted_rows[at]];
    weights[at] = targets.weights[targets.weighted_rows[at]];
  }
  const double share =
      std::clamp(targets.positive_weight / targets.total_weight, kPriorShare, 1 - kPriorShare);
  const auto base = static_cast<float>(std::log(share / (1 - share)));
  std::vector<float> log_odds(padded, base);

  const SplitRules rules{settings.l2, settings.min_leaf_weight, settings.min_category_weight, 1e-6};
  BoostingGrower grower(features, targets.weighted_rows, rows, 1,
                        {settings.max_depth, rules, settings.feature_share, settings.seed},
                        threads);
  Ensemble ensemble{.features = features.width, .base = base};
  for (bool has_split = true; has_split && ensemble.trees.size() < settings.trees;) {
    with_isa([&]<Isa I>() {
      kernels::log_loss_slopes<I>(log_odds.data(), labels.data(), weights.data(), padded,
                                  slopes.data());
    });
    for (std::size_t at = 0; at < rows; ++at) {
      const float miss = std::abs(slopes[at]);
      sums[2 * at] = miss * (1 - miss / weights[at]) + kLeastCurvature * weights[at];
      sums[2 * at + 1] = -slopes[at];
    }
    has_split = grower.grow(sums);
    for (const BoostingGrower::Leaf& leaf : grower.leaves) {
      const auto value = static_cast<float>(settings.learning_rate * leaf.steps[0]);
      grower.tree.nodes[leaf.node].value = value;
      for (const std::uint32_t at : leaf.fitted) log_odds[at] += value;
    }
    ensemble.trees.emplace_back(grower.tree.nodes, grower.tree.category_sets);
  }
  return Model(std::move(ensemble));
}

}  // namespace stillfair
