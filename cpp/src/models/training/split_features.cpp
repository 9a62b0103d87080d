#include "models/training/split_features.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "models/training/binned_rows.hpp"
#include "models/training/standardised_rows.hpp"

namespace stillfair {
namespace {

SplitFeature split_category(std::size_t feature, const std::vector<double>& values) {
  const auto is_code = [](double value) { return value >= 0 && value < BinnedRows::kMaxCodes; };
  std::vector<std::size_t> uses;
  for (const double value : values) {
    if (!is_code(value)) continue;
    const auto code = static_cast<std::size_t>(value);
    uses.resize(std::max(uses.size(), code + 1));
    ++uses[code];
  }
  std::vector<std::uint32_t> codes = {0};
  for (std::uint32_t code = 0; code < uses.size(); ++code) {
    if (uses[code] > 0) codes.push_back(code);
  }
  std::ranges::stable_sort(std::span(codes).subspan(1), std::greater(),
                           [&](std::uint32_t code) { return uses[code]; });
  codes.resize(std::min(codes.size(), SplitFeature::kMostBins));
  std::ranges::sort(std::span(codes).subspan(1));

  std::vector<std::uint16_t> bin_of_code(uses.size()), bins;
  for (std::size_t bin = 1; bin < codes.size(); ++bin) bin_of_code[codes[bin]] = bin;
  bins.reserve(values.size());
  for (const double value : values) {
    bins.push_back(is_code(value) ? bin_of_code[static_cast<std::size_t>(value)] : 0);
  }
  return {feature, std::move(bins), {}, std::move(codes)};
}

SplitFeature split_number(std::size_t feature, std::vector<double> values) {
  // LightGBM takes infinite values.
  for (double& value : values) value = std::clamp(value, -1e300, 1e300);
  BinnedFeature binned = binned_number(feature, values);
  return {feature, {binned.bins.begin(), binned.bins.end()}, std::move(binned.upper_edges), {}};
}

}  // namespace

SplitFeatures::SplitFeatures(const FeatureRows& rows, std::span<const FeatureUse> uses)
    : width(rows.features()) {
  for (std::size_t at = 0; at < uses.size(); ++at) {
    if (uses[at] == FeatureUse::none) continue;
    check_interrupt();
    used.push_back(uses[at] == FeatureUse::category ? split_category(at, column_values(rows, at))
                                                    : split_number(at, column_values(rows, at)));
  }
}

}  // namespace stillfair
