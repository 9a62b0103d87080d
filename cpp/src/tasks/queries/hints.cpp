#include "tasks/queries/hints.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "base/random.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kMostHintedRows = 50'000;
// Of each kind: for one feature, and for all.
constexpr std::size_t kMostFlags = 32;
constexpr std::size_t kMostFlagsInAll = 320;
constexpr std::size_t kMostTraits = 24;
constexpr std::size_t kTraitsOfACategory = 3;
// A feature has peers if it has many values, and each of them has some rows.
constexpr std::size_t kMostWithPeers = 4;
constexpr std::size_t kManyCategories = 30;
constexpr std::size_t kManyNumbers = 120;
constexpr std::size_t kRowsForAValue = 5;
// A mean is drawn towards that of all rows, as if by this many of those.
constexpr double kPriorRows = 10;

// Its place among the ascending `values`, or their count.
std::size_t place_among(const std::vector<double>& values, double value) {
  const auto found = std::ranges::lower_bound(values, value);
  return found != values.end() && *found == value ? found - values.begin() : values.size();
}

void drop_repeats(std::vector<double>& ascending) {
  ascending.erase(std::ranges::unique(ascending).begin(), ascending.end());
}

}  // namespace

std::vector<double> commonest(std::vector<double> values, std::size_t most) {
  std::ranges::sort(values);
  std::vector<std::pair<std::ptrdiff_t, double>> uses;
  for (const double value : values) {
    if (uses.empty() || uses.back().second != value) uses.emplace_back(0, value);
    --uses.back().first;
  }
  std::ranges::sort(uses);
  values.resize(std::min(uses.size(), most));
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = uses[at].second;
  std::ranges::sort(values);
  return values;
}

Hints::Hints(const Pool& pool) : pool_(&pool), columns_(pool.features.features()) {
  RowList rows(std::min(pool.size(), kMostHintedRows));
  Random random(0);
  for (std::uint32_t at = 0; at < rows.size(); ++at) {
    rows[at] =
        rows.size() == pool.size() ? at : static_cast<std::uint32_t>(random.below(pool.size()));
  }
  std::ranges::sort(rows);
  for (std::size_t feature = 0; feature < columns_.size(); ++feature) describe(feature, rows);
  traits_.resize(std::min(traits_.size(), kMostTraits));
  std::size_t with_peers = 0;
  for (std::size_t feature = 0; feature < columns_.size(); ++feature) {
    Column& column = columns_[feature];
    const std::size_t values = column.values.size();
    if (values >= (column.is_category ? kManyCategories : kManyNumbers) &&
        values * kRowsForAValue <= rows.size() && ++with_peers <= kMostWithPeers) {
      find_peers(feature, rows);
      numbers_ += traits_.size();
    }
    numbers_ += column.is_category && column.is_ordered ? 1 : 0;
    flags_ += column.edges.size() + column.common.size();
  }
}

double Hints::number_at(std::size_t row, std::size_t feature) const {
  double value = pool_->features.at(row, feature);
  if (columns_[feature].is_category && std::isfinite(value)) {
    value = pool_->spelled[feature][static_cast<std::size_t>(value)];
  }
  return std::isfinite(value) ? value : columns_[feature].mean;
}

void Hints::describe(std::size_t feature, const RowList& rows) {
  check_interrupt();
  Column& column = columns_[feature];
  column.is_category = std::ranges::count(pool_->categorical, feature) > 0;
  column.is_ordered =
      !column.is_category || (feature < pool_->spelled.size() && !pool_->spelled[feature].empty());
  std::vector<double> present;
  for (const std::uint32_t row : rows) {
    if (const double value = pool_->features.at(row, feature); std::isfinite(value))
      present.push_back(value);
  }
  std::ranges::sort(present);
  column.values = present;
  drop_repeats(column.values);
  if (!column.is_ordered) {
    const std::size_t traits = column.values.size() < kManyCategories ? kTraitsOfACategory : 0;
    for (const double value : commonest(present, traits)) traits_.push_back({feature, value});
    return;
  }
  traits_.push_back({feature, std::nullopt});
  const std::size_t flags = std::min(kMostFlags, kMostFlagsInAll / columns_.size());
  if (!column.is_category && column.values.size() > 2 &&
      column.values.size() * kRowsForAValue <= rows.size()) {
    column.common = commonest(present, flags);
  }
  if (column.is_category) {
    for (double& code : present) code = pool_->spelled[feature][static_cast<std::size_t>(code)];
    std::erase_if(present, [](double number) { return std::isnan(number); });
    std::ranges::sort(present);
  }
  if (present.empty()) return;
  column.mean =
      std::accumulate(present.begin(), present.end(), 0.0) / static_cast<double>(present.size());
  for (std::size_t step = 1; step < flags && column.values.size() > 2; ++step) {
    column.edges.push_back(present[present.size() * step / flags]);
  }
  drop_repeats(column.edges);
}

void Hints::find_peers(std::size_t feature, const RowList& rows) {
  Column& column = columns_[feature];
  const std::size_t width = traits_.size();
  // The last place is for any other value, and stays at the mean.
  column.peers.resize((column.values.size() + 1) * width);
  std::vector<double> counts(column.values.size()), totals(width);
  for (const std::uint32_t row : rows) {
    const std::size_t place = place_among(column.values, pool_->features.at(row, feature));
    if (place == counts.size()) continue;
    ++counts[place];
    for (std::size_t at = 0; at < width; ++at) {
      const auto& [other, value] = traits_[at];
      if (other == feature) continue;
      const double trait =
          value ? double(pool_->features.at(row, other) == *value) : number_at(row, other);
      column.peers[place * width + at] += trait;
      totals[at] += trait;
    }
  }
  const double all = std::accumulate(counts.begin(), counts.end(), 0.0);
  for (std::size_t at = 0; at < counts.size() * width; ++at) {
    const double count = counts[at / width];
    column.peers[at] = (column.peers[at] - count * totals[at % width] / all) / (count + kPriorRows);
  }
}

void Hints::write(std::size_t row, std::span<double> into) const {
  auto number = into.begin();
  auto flag = into.begin() + static_cast<std::ptrdiff_t>(numbers_);
  for (std::size_t feature = 0; feature < columns_.size(); ++feature) {
    const Column& column = columns_[feature];
    const double value = pool_->features.at(row, feature);
    const double ordered = column.is_ordered ? number_at(row, feature) : 0;
    if (column.is_category && column.is_ordered) *number++ = ordered;
    if (!column.peers.empty()) {
      number = std::copy_n(column.peers.data() + place_among(column.values, value) * traits_.size(),
                           traits_.size(), number);
    }
    if (into.size() == numbers_) continue;
    for (const double edge : column.edges) *flag++ = ordered > edge ? 1 : 0;
    for (const double common : column.common) *flag++ = value == common ? 1 : 0;
  }
}

}  // namespace stillfair
