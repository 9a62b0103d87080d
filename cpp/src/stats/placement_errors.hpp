#pragma once

#include "counts/cluster_scores.hpp"
#include "stats/placements.hpp"

namespace stillfair {

// The least and the most that a sum of two AUCs can be.
std::pair<double, double> auc_range(Weights weights);

// A sum of AUCs lies under `value`, but for a sampling error whose mean is 0.
struct AucSide {
  double value = 0;
  // Of independent rows: DeLong's two terms for each group, each with a pseudo-row.
  std::vector<Term> terms;
  // Of clusters: what each adds, in their order, and what a row of weight 1 could.
  std::vector<std::pair<std::uint32_t, double>> worths;
  double lowest = 0;
  double highest = 0;

  // With unknown values filled in so that it is highest.
  static AucSide of(const ScoreOrders& orders, std::span<const RankedRows> rows, Weights weights,
                    bool by_cluster);
  void add(const AucSide& more, double factor);
};

// The counts are of one of the orders' scores, or of both as pairs.
std::vector<RankedRows> ranked(const ScoreCounts::ByTruth& counts, const ScoreOrders& orders);
// Each row by itself. `models` are the places of the orders' among all the models.
std::vector<RankedRows> ranked(const ClusterScores& scores, std::span<const std::size_t> groups,
                               std::array<std::size_t, 2> models, const ScoreOrders& orders);

}  // namespace stillfair
