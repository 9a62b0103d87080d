#include "models/training/boosting_grower.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kBlockFeatures = 12;
// Threads take longer to start than a smaller node takes to sum.
constexpr std::size_t kThreadedRows = 20'000;
// Of all the weight: what subtracting one histogram from another may leave in an empty bin.
constexpr double kEmptyShare = 1e-11;

using SumPair = double __attribute__((vector_size(16), aligned(8), may_alias));

// For one output. With the features counted at compile time, a row is a straight run of additions.
template <std::size_t kFeatures>
void add_pairs(const std::uint16_t* block, const float* sums, std::span<const std::uint32_t> rows,
               double* histogram) {
  auto* const pairs = reinterpret_cast<SumPair*>(histogram);
  for (const std::size_t row : rows) {
    const SumPair pair = {sums[2 * row], sums[2 * row + 1]};
    const std::uint16_t* bins = block + row * kFeatures;
#pragma GCC unroll 16
    for (std::size_t at = 0; at < kFeatures; ++at) pairs[bins[at]] += pair;
  }
}

template <std::size_t... kLess>
constexpr auto pair_adders(std::index_sequence<kLess...> /*counts*/) {
  return std::array{add_pairs<kLess + 1>...};
}
constexpr auto kPairAdders = pair_adders(std::make_index_sequence<kBlockFeatures>());

}  // namespace

BoostingGrower::BoostingGrower(const SplitFeatures& features, std::span<const std::uint32_t> rows,
                               std::size_t fitted, std::size_t outputs, const Growth& growth,
                               unsigned threads)
    : features_(features.used),
      fitted_(fitted),
      width_(outputs + 1),
      growth_(growth),
      threads_(threads),
      random_(growth.seed),
      places_(rows.size()),
      spare_(rows.size()),
      tried_(features_.size()),
      histograms_(growth.max_depth + 1) {
  std::iota(tried_.begin(), tried_.end(), 0);
  bins_.resize(features_.size() * rows.size());
  for (std::size_t at = 0; at < features_.size(); ++at) {
    std::uint16_t* const bins = bins_.data() + at * rows.size();
    std::ranges::transform(rows, bins, [&](std::uint32_t row) { return features_[at].bins[row]; });
    const std::size_t first = at / kBlockFeatures * kBlockFeatures;
    const std::size_t count = std::min(kBlockFeatures, features_.size() - first);
    if (at == first) blocks_.emplace_back(fitted * count);
    for (std::size_t row = 0; row < fitted; ++row) {
      blocks_.back()[row * count + at - first] = starts_[at] - starts_[first] + bins[row];
    }
    starts_.push_back(starts_[at] + features_[at].size());
  }
}

bool BoostingGrower::grow(std::span<const float> sums) {
  check_interrupt();
  sums_ = sums.data();
  tree = {{{}}, {}, {fitted_}};
  leaves.clear();
  if (features_.empty()) return false;
  std::iota(places_.begin(), places_.end(), 0);
  Part root{0, Places(places_).first(fitted_), Places(places_).subspan(fitted_),
            std::vector<double>(width_)};
  fill(histograms_[0], root.fitted);
  for (std::size_t at = 0; at < starts_[1] * width_; ++at) {
    root.total[at % width_] += histograms_[0][at];
  }
  empty_ = kEmptyShare * root.total[0];
  divide(root, histograms_[0], 0);
  return leaves.size() > 1;
}

void BoostingGrower::fill(Histogram& histogram, Places rows) const {
  histogram.assign(starts_.back() * width_, 0);
  const auto add_block = [&](std::size_t block, unsigned) {
    const std::size_t first = block * kBlockFeatures;
    const std::size_t count = std::min(kBlockFeatures, features_.size() - first);
    const std::uint16_t* const bins = blocks_[block].data();
    double* const sums = &histogram[starts_[first] * width_];
    if (width_ == 2) return kPairAdders[count - 1](bins, sums_, rows, sums);
    std::vector<double> own(width_);
    for (const std::size_t row : rows) {
      std::copy_n(sums_ + row * width_, width_, own.begin());
      for (const std::size_t bin : std::span(bins + row * count, count)) {
        double* __restrict const into = sums + bin * width_;
        for (std::size_t at = 0; at < own.size(); ++at) into[at] += own[at];
      }
    }
  };
  parallel_for(blocks_.size(), rows.size() < kThreadedRows ? 1 : threads_, add_block);
}

BinSplit BoostingGrower::best_split(const Histogram& histogram, std::span<const double> total) {
  BinSplit best{growth_.rules.min_gain};
  if (total[0] < 2 * growth_.rules.min_leaf_weight) return best;
  const auto tries = std::size_t(std::ceil(growth_.feature_share * double(tried_.size())));
  // Goes past its tries only until some feature can split.
  for (std::size_t at = 0; at < tried_.size() && (at < tries || best.left.empty()); ++at) {
    if (tries < tried_.size())
      std::swap(tried_[at], tried_[at + random_.below(tried_.size() - at)]);
    search_splits(features_[tried_[at]], tried_[at], &histogram[starts_[tried_[at]] * width_],
                  total, growth_.rules, empty_, best);
  }
  return best;
}

void BoostingGrower::divide(const Part& part, Histogram& histogram, std::size_t depth) {
  const BinSplit split = best_split(histogram, part.total);
  if (split.left.empty()) return end_in_leaf(part);

  std::array<std::uint8_t, SplitFeature::kMostBins> goes_left = {};
  Part left{tree.nodes.size(), {}, {}, std::vector<double>(width_)};
  for (const std::size_t bin : split.left) {
    goes_left[bin] = 1;
    for (std::size_t at = 0; at < width_; ++at) {
      left.total[at] += histogram[(starts_[split.feature] + bin) * width_ + at];
    }
  }
  left.fitted = part.fitted.first(partition(part.fitted, split.feature, goes_left.data()));
  left.others = part.others.first(partition(part.others, split.feature, goes_left.data()));
  Part right{left.node + 1, part.fitted.subspan(left.fitted.size()),
             part.others.subspan(left.others.size()), part.total};
  std::ranges::transform(right.total, left.total, right.total.begin(), std::minus());
  tree.nodes[part.node] = node_for(split);
  tree.nodes.resize(right.node + 1);
  tree.rows.insert(tree.rows.end(), {left.fitted.size(), right.fitted.size()});
  if (++depth == growth_.max_depth) {
    end_in_leaf(left);
    return end_in_leaf(right);
  }

  // Only the smaller side is summed. The larger has what that leaves of the whole.
  if (left.fitted.size() > right.fitted.size()) std::swap(left, right);
  Histogram& smaller = histograms_[depth];
  fill(smaller, left.fitted);
  std::ranges::transform(histogram, smaller, histogram.begin(), std::minus());
  divide(left, smaller, depth);
  divide(right, histogram, depth);
}

void BoostingGrower::end_in_leaf(const Part& part) {
  std::vector<double> steps(part.total.begin() + 1, part.total.end());
  for (double& step : steps) step /= part.total[0] + growth_.rules.l2;
  leaves.push_back({part.node, part.fitted, part.others, std::move(steps)});
}

TreeNode BoostingGrower::node_for(const BinSplit& split) {
  const SplitFeature& feature = features_[split.feature];
  const auto left = static_cast<std::int32_t>(tree.nodes.size());
  TreeNode node{0, static_cast<std::int32_t>(feature.feature), left, left + 1, split.left[0] == 0};
  if (feature.is_number()) {
    node.value = feature.upper_edges[split.left.back()];
    return node;
  }
  node.categories = static_cast<std::int32_t>(tree.category_sets.size());
  CategorySet& set = tree.category_sets.emplace_back(split.left.size());
  std::ranges::transform(split.left, set.begin(), [&](auto bin) { return feature.codes[bin]; });
  std::ranges::sort(set);
  return node;
}

// Keeps the order within each side, and returns the size of the left.
std::size_t BoostingGrower::partition(Places rows, std::size_t feature,
                                      const std::uint8_t* goes_left) {
  const std::uint16_t* const bins = bins_.data() + feature * places_.size();
  std::uint32_t* const spare = spare_.data();
  std::size_t left = 0;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const std::uint32_t row = rows[at];
    rows[left] = spare[at - left] = row;
    left += goes_left[bins[row]];
  }
  std::ranges::copy(std::span(spare, rows.size() - left), rows.subspan(left).begin());
  return left;
}

}  // namespace stillfair
