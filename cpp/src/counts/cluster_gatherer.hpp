#pragma once

#include "counts/tally.hpp"

namespace stillfair {

// The rows of a run of clusters, so few that they can be put in order within the cache.
struct ClusterRun {
  static constexpr int kBits = 15;
  struct Row {
    std::uint32_t cluster : kBits;
    Code group : Dictionary::kCodeBits;
  };
  std::vector<Row> rows;
  // By row, then update.
  std::vector<std::uint8_t> cells;
  // Empty where each is 1.
  std::vector<double> counts;
  std::vector<double> weights;
  // By row, amount and model.
  std::vector<double> amounts;
};

// Keeps each row until all of its cluster's have come.
class ClusterGatherer {
 public:
  // `cluster` numbers each row's, from 0 and with few gaps. `amounts` go by amount, then model.
  void add(const Rows& rows, std::span<const std::uint32_t> cluster,
           std::span<const std::span<const double>> amounts = {});
  // Gives the tally of the same rows its summary of their clusters.
  void finish(Tally& tally, unsigned threads);

 private:
  std::size_t models_ = 1;
  double bytes_ = 0;
  std::vector<ClusterRun> runs_;
};

}  // namespace stillfair
