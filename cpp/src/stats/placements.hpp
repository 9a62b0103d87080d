#pragma once

#include "counts/score_counts.hpp"
#include "stats/unknowns.hpp"

// A positive's placement is the share of its group's negatives that score lower, and a negative's
// the share of positives that score higher. A tie counts half. Either kind's mean is the AUC.

namespace stillfair {

// Some rows in the order of one model's scores. Those with no score, if any, are the first bin.
struct ScoreOrder {
  int dropped = 0;
  std::vector<std::uint64_t> keys;
  // For each bin: its weight by truth, and half of the weight below it less half of that above.
  std::vector<std::array<double, 3>> weights;
  std::vector<double> ranks;
  std::array<double, 3> totals{};
  // The weight of the pairs of a positive and a negative whose order is not known: at most this
  // much in bins of several scores, and with a row that has no score.
  double unordered = 0;
  double unscored = 0;

  ScoreOrder() = default;
  explicit ScoreOrder(const ScoreCounts::ByTruth& counts);

  // The first and last bin that could hold a score with a key in this range.
  std::array<std::uint32_t, 2> bins_of(std::uint64_t lowest, std::uint64_t highest) const;
  double weight_without_score() const;
  // The AUC of the rows with scores, or NaN, and the weight of those that it has to guess at. Rows
  // with no truth get the mix of truths of the others in their twentieth of the order.
  std::pair<double, double> estimate() const;
};

// The audited model's, and an update's.
using ScoreOrders = std::array<ScoreOrder, 2>;

// Rows of one truth, with the first and last bin that they could be in under each model.
struct RankedRows {
  std::array<std::array<std::uint32_t, 2>, 2> bins{};
  std::uint8_t truth = 0;
  std::uint32_t cluster = 0;
  Cell cell;
};

// A sum of two models' AUCs, with unknown values filled in so that it is highest. It refers to the
// orders, of which only those with a weight are read. They must have rows of both known truths.
class Placements {
 public:
  Placements(const ScoreOrders& orders, std::span<const RankedRows> rows, Weights weights);

  double highest() const { return highest_; }
  // Of the negatives or the positives, once all are filled in.
  double total(std::size_t truth) const { return totals_[truth]; }
  // The share of these rows that has this truth.
  double share(const RankedRows& rows, std::size_t truth) const;
  // The sum of their placements if they have this truth, and how far from that it could be.
  std::pair<double, double> placement(const RankedRows& rows, std::size_t truth) const;

 private:
  double pull(const RankedRows& rows) const;
  void fill_in_truths(std::span<const RankedRows> rows);
  void place(std::span<const RankedRows> rows, std::size_t model);

  const ScoreOrders& orders_;
  std::array<double, 2> weights_;
  double highest_ = 0;
  std::array<double, 2> totals_{};
  // Rows with no truth are positive above this pull, and this share of those at it is.
  double least_pull_;
  double share_at_least_ = 0;
  // By model, bin and truth.
  std::array<std::vector<std::array<double, 2>>, 2> placements_;
};

}  // namespace stillfair
