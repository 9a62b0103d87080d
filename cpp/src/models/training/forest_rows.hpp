#pragma once

#include <array>

#include "models/training/binned_rows.hpp"

namespace stillfair {

// The weight of some rows, that of their positives, and the two counts, added in one instruction.
// Counts are exact up to 2^24 rows.
using ForestSums = float __attribute__((vector_size(16)));

// A row of a tree's sample.
struct DrawnRow {
  // Twice where its bins start in a tile, plus its label.
  std::uint32_t key;
  float weight;

  std::size_t start() const { return key / 2; }
  ForestSums sums() const {
    static constexpr std::array<ForestSums, 2> kByLabel = {ForestSums{1, 0, 1, 0},
                                                           ForestSums{1, 1, 1, 1}};
    return ForestSums{weight, weight, 1, 1} * kByLabel[key % 2];
  }
};

// The rows that have weight. A tile holds a few features side by side, so that a row's bins are
// read from one line of the cache.
class ForestRows {
 public:
  ForestRows(std::span<const BinnedFeature* const> all, const Targets& targets)
      : features(all), stride_(std::min(all.size(), kTileFeatures)) {
    for (const std::uint32_t row : targets.weighted_rows) {
      const auto key = 2 * rows.size() * stride_ + (targets.labels[row] > 0 ? 1 : 0);
      rows.push_back({static_cast<std::uint32_t>(key), targets.weights[row]});
    }
    tiles_.resize((all.size() + stride_ - 1) / stride_ * stride_ * rows.size());
    for (std::size_t feature = 0; feature < all.size(); ++feature) {
      std::uint8_t* const bins = &tiles_[first_of(feature)];
      for (std::size_t at = 0; at < rows.size(); ++at) {
        bins[at * stride_] = all[feature]->bins[targets.weighted_rows[at]];
      }
    }
  }

  // By DrawnRow::start().
  const std::uint8_t* bins_of(std::size_t feature) const { return &tiles_[first_of(feature)]; }

  std::span<const BinnedFeature* const> features;
  std::vector<DrawnRow> rows;

 private:
  static constexpr std::size_t kTileFeatures = 16;

  std::size_t first_of(std::size_t feature) const {
    return feature / stride_ * stride_ * rows.size() + feature % stride_;
  }

  std::size_t stride_;
  std::vector<std::uint8_t> tiles_;
};

}  // namespace stillfair
