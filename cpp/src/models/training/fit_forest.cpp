#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "data/bits.hpp"
#include "models/limits.hpp"
#include "models/training/fit.hpp"
#include "models/training/forest_rows.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kBins = BinnedFeature::kBins;
constexpr std::size_t kMaxDepth = 200;
// Features that one pass over the rows sums.
constexpr std::size_t kAbreast = 4;

using Sums = ForestSums;
enum Lane { kWeight, kPositiveWeight, kRows, kPositiveRows };

// The larger the sum of this over a split's two sides, the lower their Gini impurity.
float purity(Sums sums) { return sums[kPositiveWeight] * sums[kPositiveWeight] / sums[kWeight]; }

struct Split {
  float purity = -1;
  std::optional<std::size_t> feature;
  std::size_t last_left_bin = 0;
  bool missing_left = false;
  Sums left = {};
  Sums right = {};
};

class TreeGrower {
 public:
  TreeGrower(const ForestRows& all, const ForestSettings& settings)
      : all_(all),
        settings_(settings),
        min_leaf_(static_cast<float>(settings.min_leaf_rows)),
        tries_(static_cast<std::size_t>(settings.feature_share * all.features.size())),
        features_(all.features.size()),
        times_(all.rows.size()),
        rows_(times_.size()),
        spare_(times_.size()) {}

  Tree grow(std::size_t index) {
    random_ = Random(settings_.seed, index);
    std::iota(features_.begin(), features_.end(), 0);
    nodes_.assign(1, {});
    const Rows rows = bootstrap();
    Sums total = {};
    for (const DrawnRow row : rows) total += row.sums();
    grow_node(0, rows, total, 0);
    return Tree(nodes_, std::exchange(sets_, {}));
  }

 private:
  using Rows = std::span<DrawnRow>;
  // Padded, since a processor takes addresses 4,096 bytes apart for the same one at first.
  using Histogram = std::array<Sums, kBins + 36>;

  Rows bootstrap() {
    const std::span times = times_;
    std::ranges::fill(times, 0);
    // Copies stay in registers.
    Random random = random_;
    for (std::size_t left = std::min(times.size(), settings_.max_draws); left > 0; --left) {
      ++times[random.below(times.size())];
    }
    random_ = random;
    const DrawnRow* const all = all_.rows.data();
    std::size_t drawn = 0;
    for (std::size_t at = 0; at < times.size(); ++at) {
      rows_[drawn].key = at;
      drawn += times[at] > 0 ? 1 : 0;
    }
    const Rows rows = Rows(rows_).first(drawn);
    for (DrawnRow& row : rows) {
      row = {all[row.key].key, all[row.key].weight * static_cast<float>(times[row.key])};
    }
    return rows;
  }

  bool may_split(Sums total, std::size_t depth) const {
    return depth < settings_.max_depth && total[kRows] >= 2 * min_leaf_ &&
           total[kPositiveRows] > 0 && total[kPositiveRows] < total[kRows];
  }

  void grow_node(std::size_t node, Rows rows, Sums total, std::size_t depth) {
    const Split split = may_split(total, depth) ? best_split(rows) : Split{};
    if (!split.feature) {
      nodes_[node].value = std::clamp(total[kPositiveWeight] / total[kWeight], 0.0F, 1.0F);
      return;
    }
    const std::size_t left = nodes_.size();
    nodes_.resize(left + 2);
    nodes_[node] = node_for(split, left);
    const bool deeper = may_split(split.left, depth + 1) || may_split(split.right, depth + 1);
    const std::size_t left_rows = deeper ? partition(rows, split) : 0;
    grow_node(left, rows.first(left_rows), split.left, depth + 1);
    grow_node(left + 1, rows.subspan(left_rows), split.right, depth + 1);
  }

  // Goes past its number of tries only while every feature was constant on these rows.
  Split best_split(Rows rows) {
    if (rows.size() > 10'000) check_interrupt();
    Split best;
    bool varied = false;
    for (std::size_t first = 0; first < features_.size() && (first < tries_ || !varied);) {
      const std::size_t count = first < tries_ ? std::min(tries_ - first, kAbreast) : 1;
      for (std::size_t at = first; at < first + count; ++at) {
        std::swap(features_[at], features_[at + random_.below(features_.size() - at)]);
      }
      constexpr std::array kFills = {&TreeGrower::fill<1>, &TreeGrower::fill<2>,
                                     &TreeGrower::fill<3>, &TreeGrower::fill<kAbreast>};
      (this->*kFills[count - 1])(&features_[first], rows);
      for (std::size_t at = 0; at < count; ++at) {
        varied |= try_feature(features_[first++], rows, histograms_[at], best);
      }
    }
    return best;
  }

  // An addition must wait for the last one to its bin. So several features are summed at once,
  // and the rows of a large node take turns between two histograms.
  template <std::size_t kCount>
  void fill(const std::uint32_t* features, Rows rows) {
    std::array<const std::uint8_t*, kCount> bins;
    for (std::size_t at = 0; at < kCount; ++at) bins[at] = all_.bins_of(features[at]);
    Histogram* const histograms = histograms_.data();
    const auto add = [=](DrawnRow row, std::size_t first) {
      const Sums sums = row.sums();
      std::array<std::size_t, kCount> own;
      for (std::size_t at = 0; at < kCount; ++at) own[at] = bins[at][row.start()];
      for (std::size_t at = 0; at < kCount; ++at) histograms[first + at][own[at]] += sums;
    };
    const std::size_t in_turns = rows.size() < kBins ? 0 : rows.size() / 2 * 2;
    for (std::size_t at = 0; at < in_turns; at += 2) {
      add(rows[at], 0);
      add(rows[at + 1], kAbreast);
    }
    for (const DrawnRow row : rows.subspan(in_turns)) add(row, 0);
    for (std::size_t at = 0; at < kCount && in_turns > 0; ++at) {
      for (std::size_t bin = 0; bin < all_.features[features[at]]->size(); ++bin) {
        histograms_[at][bin] += std::exchange(histograms_[kAbreast + at][bin], Sums{});
      }
    }
  }

  // Empties the histogram, and returns whether the feature varies on these rows.
  bool try_feature(std::size_t feature, Rows rows, Histogram& histogram, Split& best) {
    const std::size_t used = list_used_bins(feature, rows, histogram);
    const Sums missing = std::exchange(histogram[0], Sums{});
    // Summed in the scan's order, so that rounding cancels when the left side is subtracted.
    Sums total = missing;
    for (std::size_t index = 0; index < used; ++index) {
      total += used_sums_[index] = std::exchange(histogram[used_bins_[index]], Sums{});
    }
    scan(feature, used, total, Sums{}, best);
    if (missing[kRows] > 0) scan(feature, used, total, missing, best);
    // With no missing value to learn from, one follows the majority.
    if (best.feature == feature && missing[kRows] == 0) {
      best.missing_left = best.left[kWeight] > best.right[kWeight];
    }
    return used + (missing[kRows] > 0 ? 1 : 0) > 1;
  }

  // Lists the value bins that are not empty in used_bins_, and returns their number.
  std::size_t list_used_bins(std::size_t feature, Rows rows, const Histogram& histogram) {
    const std::size_t end = all_.features[feature]->size();
    std::size_t used = 0;
    if (4 * rows.size() < end) {
      const std::uint8_t* bins = all_.bins_of(feature);
      std::array<std::uint64_t, kBins / 64> seen = {};
      for (const DrawnRow row : rows) {
        seen[bins[row.start()] / 64] |= std::uint64_t{1} << bins[row.start()] % 64U;
      }
      seen[0] &= ~std::uint64_t{1};
      for (std::size_t word = 0; word < seen.size(); ++word) {
        for_each_bit(seen[word], 64 * word, [&](std::size_t bin) { used_bins_[used++] = bin; });
      }
      return used;
    }
    for (std::size_t bin = 1; bin < end; ++bin) {
      used_bins_[used] = bin;
      used += histogram[bin][kRows] > 0 ? 1 : 0;
    }
    return used;
  }

  // Tries each threshold, with the `left` rows (none, or the missing ones) on the left.
  void scan(std::size_t feature, std::size_t used, Sums total, Sums left, Split& best) const {
    const bool missing_left = left[kRows] > 0;
    for (std::size_t index = 0; index < used; ++index) {
      left += used_sums_[index];
      const Sums right = total - left;
      if (right[kRows] < min_leaf_ || right[kWeight] <= 0) break;
      const float found = purity(left) + purity(right);
      if (found <= best.purity || left[kRows] < min_leaf_) continue;
      const std::size_t next = used_bins_[std::min(index + 1, used - 1)];
      const std::size_t bin = used_bins_[index];
      best = {found, feature, std::max(bin, (bin + next - 1) / 2), missing_left, left, right};
    }
  }

  std::size_t partition(Rows rows, const Split& split) {
    const std::uint8_t* bins = all_.bins_of(*split.feature);
    const unsigned first = split.missing_left ? 0 : 1;
    const unsigned reach = split.last_left_bin - first;
    DrawnRow* const spare = spare_.data();
    std::size_t left = 0;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const auto row = std::bit_cast<std::uint64_t>(rows[at]);
      const std::size_t goes_left = bins[rows[at].start()] - first <= reach ? 1 : 0;
      std::memcpy(&rows[left], &row, sizeof row);
      std::memcpy(&spare[at - left], &row, sizeof row);
      left += goes_left;
    }
    std::ranges::copy(std::span(spare, rows.size() - left), rows.subspan(left).begin());
    return left;
  }

  TreeNode node_for(const Split& split, std::size_t left) {
    const BinnedFeature& feature = *all_.features[*split.feature];
    TreeNode node{.feature = static_cast<std::int32_t>(feature.feature),
                  .left = static_cast<std::int32_t>(left),
                  .right = static_cast<std::int32_t>(left + 1),
                  .missing_left = split.missing_left};
    if (!feature.upper_edges.empty()) {
      node.value = feature.upper_edges[split.last_left_bin];
      return node;
    }
    // List the side that missing values do not take, so that an unseen code goes with them.
    CategorySet& listed = sets_.emplace_back(feature.bin_of_code.size());
    const std::size_t first = split.missing_left ? split.last_left_bin + 1 : 1;
    const std::size_t bins = (split.missing_left ? kBins : split.last_left_bin + 1) - first;
    std::size_t count = 0;
    for (std::uint32_t code = 0; code < feature.bin_of_code.size(); ++code) {
      listed[count] = code;
      count += feature.bin_of_code[code] - first < bins ? 1 : 0;
    }
    listed.resize(count);
    listed.shrink_to_fit();
    if (split.missing_left) std::swap(node.left, node.right);
    node.missing_left = false;
    node.categories = static_cast<std::int32_t>(sets_.size() - 1);
    return node;
  }

  const ForestRows& all_;
  const ForestSettings& settings_;
  float min_leaf_;
  std::size_t tries_;
  Random random_{0};
  std::vector<std::uint32_t> features_;
  std::vector<std::uint16_t> times_;  // that each row was drawn
  std::vector<DrawnRow> rows_, spare_;
  std::array<Histogram, 2 * kAbreast> histograms_ = {};  // all 0 between nodes
  std::array<std::uint16_t, kBins> used_bins_ = {};
  Histogram used_sums_ = {};
  std::vector<TreeNode> nodes_;
  std::vector<CategorySet> sets_;
};

}  // namespace

Model fit_forest(const BinnedRows& rows, const Targets& targets, const ForestSettings& settings,
                 unsigned threads) {
  require(settings.trees > 0 && settings.trees <= model_limits::kTrees, "trees is ", settings.trees,
          "; give from 1 to ", model_limits::kTrees, ".");
  require(settings.max_depth <= kMaxDepth, "max_depth is ", settings.max_depth, "; give at most ",
          kMaxDepth, ".");
  require(settings.min_leaf_rows > 0 && settings.max_draws > 0,
          "min_leaf_rows or max_draws is 0; give 1 or more.");
  require(settings.feature_share >= 0 && settings.feature_share <= 1, "feature_share is ",
          settings.feature_share, "; give a number from 0 to 1.");

  const std::vector<BinnedFeature> categories = rows.ranked_categories(targets);
  std::vector<const BinnedFeature*> features;
  features.reserve(rows.features());
  for (const BinnedFeature& feature : rows.numbers()) features.push_back(&feature);
  for (const BinnedFeature& feature : categories) features.push_back(&feature);

  const ForestRows weighted(features, targets);
  std::vector<TreeGrower> growers(worker_count(threads, settings.trees),
                                  TreeGrower(weighted, settings));
  const TreeNode leaf;
  std::vector<Tree> trees(settings.trees, Tree({&leaf, 1}));
  parallel_for(settings.trees, threads, [&](std::size_t index, unsigned worker) {
    check_interrupt();
    trees[index] = growers[worker].grow(index);
  });
  return Model(Ensemble{.features = rows.features(), .trees = std::move(trees), .averaged = true},
               Scale::probability);
}

}  // namespace stillfair
