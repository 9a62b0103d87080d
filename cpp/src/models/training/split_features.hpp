#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/feature_rows.hpp"

namespace stillfair {

enum class FeatureUse : std::uint8_t { none, number, category };

// A feature as boosting reads it. Bin 0 holds the missing values, and categories past the
// commonest.
struct SplitFeature {
  static constexpr std::size_t kMostBins = 1024;

  std::size_t feature;
  std::vector<std::uint16_t> bins;   // by row
  std::vector<double> upper_edges;   // of a number, by bin
  std::vector<std::uint32_t> codes;  // of a category, by bin

  bool is_number() const { return !upper_edges.empty(); }
  std::size_t size() const { return is_number() ? upper_edges.size() : codes.size(); }
};

// Rows that are ready for any number of boosted models.
struct SplitFeatures {
  SplitFeatures(const FeatureRows& rows, std::span<const FeatureUse> uses);

  std::size_t width;
  std::vector<SplitFeature> used;
};

}  // namespace stillfair
