#include "models/scoring/split_table.hpp"

#include <bit>
#include <cmath>
#include <functional>
#include <iterator>
#include <limits>
#include <numeric>
#include <optional>
#include <tuple>
#include <unordered_map>

#include "base/random.hpp"

namespace stillfair {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// x is `code` or more where it is above this.
double just_below(double code) { return std::nextafter(code, -kInfinity); }

// Calls visit(code) with the first of each run of consecutive codes, and the one after its last.
template <typename Visit>
void for_each_edge(const CategorySet& codes, Visit visit) {
  for (std::size_t at = 0; at < codes.size(); ++at) {
    if (at == 0 || codes[at - 1] + 1 != codes[at]) visit(codes[at]);
    if (at + 1 == codes.size() || codes[at] + 1 != codes[at + 1]) visit(codes[at] + 1);
  }
}

// Numbers the distinct splits in order of appearance. A direct-mapped cache finds nearly all
// repeats; one that it misses only gets a second number.
class DistinctSplits {
 public:
  struct Split {
    const Tree* tree;
    Tree::Node node;
    std::size_t job;
  };

  std::uint32_t number_of(const Tree& tree, const Tree::Node& node, std::size_t job) {
    std::uint64_t key = std::bit_cast<std::uint64_t>(node.value);
    if (node.is_categorical()) {
      const CategorySet& codes = tree.categories_of(node);
      key = scramble(std::reduce(codes.begin(), codes.end(), 0U) + (codes.size() << 32U));
    }
    std::uint32_t& known = cache_[scramble(key + node.test) % kSlots];
    if (known >= splits_.size() || !same(splits_[known], tree, node)) {
      known = splits_.size();
      splits_.push_back({&tree, node, job});
    }
    return known;
  }
  const std::vector<Split>& splits() const { return splits_; }

 private:
  static constexpr std::size_t kSlots = 1 << 14;

  static bool same(const Split& split, const Tree& tree, const Tree::Node& node) {
    return split.node.test == node.test &&
           (node.is_categorical()
                ? split.tree->categories_of(split.node) == tree.categories_of(node)
                : split.node.value == node.value);
  }

  std::vector<std::uint32_t> cache_ = std::vector<std::uint32_t>(kSlots);
  std::vector<Split> splits_;
};

// A categorical split, as the codes that it adds to an earlier one or to the empty set.
struct SetSplit {
  std::size_t split;
  std::optional<std::size_t> base;
  CategorySet added;
};

// Trainers that rank a feature's categories once for each model make sets that hold one another.
std::vector<SetSplit> nested_sets(std::span<const DistinctSplits::Split> splits) {
  constexpr std::size_t kLookBack = 8;
  const auto codes = [&](const SetSplit& set) -> const CategorySet& {
    return splits[set.split].tree->categories_of(splits[set.split].node);
  };
  std::vector<SetSplit> sets;
  for (std::size_t at = 0; at < splits.size(); ++at) {
    if (splits[at].node.is_categorical()) sets.push_back({at});
  }
  std::ranges::sort(sets, {}, [&](const SetSplit& set) {
    return std::tuple(splits[set.split].node.test, splits[set.split].job, codes(set).size());
  });
  for (std::size_t at = 0; at < sets.size(); ++at) {
    SetSplit& set = sets[at];
    for (std::size_t back = 1; back <= std::min(at, kLookBack) && !set.base; ++back) {
      const SetSplit& earlier = sets[at - back];
      if (splits[earlier.split].node.test == splits[set.split].node.test &&
          std::ranges::includes(codes(set), codes(earlier))) {
        set.base = earlier.split;
        std::ranges::set_difference(codes(set), codes(earlier), std::back_inserter(set.added));
      }
    }
    if (!set.base) set.added = codes(set);
  }
  return sets;
}

}  // namespace

void SplitTable::Feature::make_ladder() {
  std::ranges::sort(thresholds);
  thresholds.erase(std::ranges::unique(thresholds).begin(), thresholds.end());
  const auto count = static_cast<std::uint32_t>(thresholds.size());

  // The outermost thresholds often stand for infinity, so the grid spans the others.
  const std::size_t cells = std::min<std::size_t>(8 * std::size_t{count} + 1, 1 << 14);
  kernels::Grid grid{0, 1, double(cells - 1)};
  if (count >= 4) {
    const double cells_per_unit = double(cells - 3) / (thresholds[count - 2] - thresholds[1]);
    const double low = thresholds[1] - 1.5 / cells_per_unit;
    if (std::isnormal(cells_per_unit) && std::isfinite(low))
      grid = {low, cells_per_unit, grid.last_cell};
  }
  cell_starts.assign(cells, 0);
  for (const double threshold : thresholds) ++cell_starts[grid.cell_of(threshold)];
  const std::uint32_t first_stride = std::bit_floor(std::max(1U, std::ranges::max(cell_starts)));
  std::exclusive_scan(cell_starts.begin(), cell_starts.end(), cell_starts.begin(), 0U);
  thresholds.resize(count + 2 * first_stride, kInfinity);
  ladder = {thresholds.data(), count, grid, cell_starts.data(), first_stride};
}

std::uint32_t SplitTable::Feature::mask_above(double threshold) const {
  const double* found = &thresholds[cell_starts[ladder.grid.cell_of(threshold)]];
  found = std::lower_bound(found, found + 2 * ladder.first_stride, threshold);
  return missing_mask + 1 + static_cast<std::uint32_t>(found - thresholds.data());
}

SplitTable::SplitTable(std::span<const Job> jobs) {
  DistinctSplits distinct;
  for (const Job& job : jobs) {
    for (const Tree& tree : job.model.ensemble()->trees) {
      for (const Tree::Node& node : tree.nodes()) {
        if (!node.is_leaf()) mask_of_splits_.push_back(distinct.number_of(tree, node, job.index));
      }
    }
  }

  constexpr std::uint32_t kUnused = -1;
  std::vector<std::uint32_t> place(jobs.front().model.features(), kUnused);
  const auto& splits = distinct.splits();
  for (const auto& [tree, node, job] : splits) {
    if (place[node.feature()] == kUnused) {
      place[node.feature()] = features_.size();
      features_.push_back({node.feature()});
    }
    if (!node.is_categorical()) features_[place[node.feature()]].thresholds.push_back(node.value);
  }
  const std::vector<SetSplit> sets = nested_sets(splits);
  // For each of features_, the mask at each edge. Thousands of sets may share a few hundred edges.
  std::vector<std::unordered_map<std::uint32_t, std::uint32_t>> edges(features_.size());
  for (const SetSplit& set : sets) {
    const std::uint32_t at = place[splits[set.split].node.feature()];
    for_each_edge(set.added, [&](std::uint32_t edge) {
      if (edges[at].try_emplace(edge).second) features_[at].thresholds.push_back(just_below(edge));
    });
  }
  for (Feature& feature : features_) {
    feature.make_ladder();
    feature.missing_mask = basic_masks_;
    basic_masks_ += feature.ladder.count + 1;
    for (auto& [edge, mask] : edges[place[feature.index]])
      mask = feature.mask_above(just_below(edge));
  }

  // A threshold's own mask leaves the missing rows out. Splits that send them right get a copy
  // with them in, or the mask itself if no other split reads it.
  std::vector<std::uint32_t> masks(splits.size());
  std::vector<std::uint8_t> read_as_is(basic_masks_);
  for (const SetSplit& set : sets) {
    const Tree::Node& node = splits[set.split].node;
    const std::uint32_t at = place[node.feature()];
    // Starts from its base or from every row, and flips the rows above each edge.
    std::vector<std::uint32_t> terms;
    if (!set.base && node.missing_left()) terms.push_back(features_[at].missing_mask);
    for_each_edge(set.added, [&](std::uint32_t edge) { terms.push_back(edges[at][edge]); });
    for (const std::uint32_t term : terms) read_as_is[term] = 1;
    terms.push_back(set.base ? masks[*set.base] : 0);
    masks[set.split] = add_recipe(terms);
  }
  for (std::size_t at = 0; at < splits.size(); ++at) {
    const Tree::Node& node = splits[at].node;
    if (node.is_categorical()) continue;
    masks[at] = features_[place[node.feature()]].mask_above(node.value);
    if (node.missing_left()) read_as_is[masks[at]] = 1;
  }
  std::vector<std::uint32_t> with_missing(basic_masks_, kUnused);
  for (std::size_t at = 0; at < splits.size(); ++at) {
    const Tree::Node& node = splits[at].node;
    if (node.is_categorical() || node.missing_left()) continue;
    Feature& feature = features_[place[node.feature()]];
    const std::uint32_t above = masks[at];
    if (with_missing[above] == kUnused) {
      with_missing[above] = read_as_is[above] ? add_recipe({{above, feature.missing_mask}}) : above;
      if (!read_as_is[above]) feature.with_missing.push_back(above);
    }
    masks[at] = with_missing[above];
  }
  for (std::uint32_t& split : mask_of_splits_) split = masks[split];
}

std::uint32_t SplitTable::add_recipe(std::span<const std::uint32_t> terms) {
  recipes_.push_back(terms.size());
  recipes_.insert(recipes_.end(), terms.begin(), terms.end());
  return basic_masks_ + recipe_count_++;
}

void SplitTable::evaluate(const ScoredRows& outcome, RowRange block,
                          kernels::RowMask* masks) const {
  std::ranges::fill(masks[0].words, ~std::uint64_t{0});
  with_isa([&]<Isa I>() {
    alignas(64) double x[kernels::kBlockRows];
    for (const Feature& feature : features_) {
      outcome.read(feature.index, block, kernels::kBlockRows, x);
      kernels::climb<I>(feature.ladder, x, masks + feature.missing_mask);
      const kernels::RowMask missing = masks[feature.missing_mask];
      if (std::ranges::max(missing.words) == 0) continue;
      for (const std::uint32_t mask : feature.with_missing) {
        std::ranges::transform(masks[mask].words, missing.words, masks[mask].words, std::bit_or{});
      }
    }
    kernels::combine<I>(recipes_.data(), recipe_count_, masks, masks + basic_masks_);
  });
}

}  // namespace stillfair
