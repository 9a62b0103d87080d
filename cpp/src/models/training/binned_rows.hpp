#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "models/feature_rows.hpp"
#include "models/training/settings.hpp"

namespace stillfair {

// A feature cut into at most 255 ordered bins, from 1 up. Bin 0 holds the missing values.
struct BinnedFeature {
  static constexpr std::size_t kBins = 256;

  std::size_t feature;
  std::vector<std::uint8_t> bins;         // by row
  std::vector<double> upper_edges;        // of a number, by bin
  std::vector<std::uint8_t> bin_of_code;  // of a category; 0 for a code that no row has

  // Every bin is below this.
  std::size_t size() const {
    return upper_edges.empty() ? std::min(kBins, bin_of_code.size() + 1) : upper_edges.size();
  }
};

BinnedFeature binned_number(std::size_t feature, const std::vector<double>& values);

// Training rows as forests read them.
class BinnedRows {
 public:
  static constexpr std::size_t kMaxCodes = 1'000'000;

  // The `categorical` features hold codes 0, 1, 2 and so on. Any value may be missing.
  BinnedRows(const FeatureRows& rows, std::span<const std::size_t> categorical);

  std::size_t features() const { return features_; }
  const std::vector<BinnedFeature>& numbers() const { return numbers_; }

  // Categories in order of their share of positives, where the best split of a set is a threshold.
  std::vector<BinnedFeature> ranked_categories(const Targets& targets) const;

 private:
  struct Categories {
    std::size_t feature;
    std::size_t count;
    std::vector<std::int32_t> codes;  // by row; -1 if missing
  };

  std::size_t features_;
  std::vector<BinnedFeature> numbers_;
  std::vector<Categories> categories_;
};

}  // namespace stillfair
