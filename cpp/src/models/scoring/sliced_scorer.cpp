// Ensembles of small and middling trees, through kernels/score_trees.hpp.

#include <cmath>
#include <utility>

#include "base/parallel.hpp"
#include "kernels/score_trees.hpp"
#include "models/scoring/split_table.hpp"

namespace stillfair {
namespace {

using kernels::kBlockRows;
using kernels::kTableSplits;
using kernels::SplitStep;

constexpr double kLargestSum = 2e9;

// The steps of one ensemble's trees.
class Steps {
 public:
  // Moves `masks` past its splits. Returns its leaves' values from the left, until the next call.
  std::span<const double> add(const Tree& tree, const std::uint32_t*& masks) {
    const auto nodes = tree.nodes();
    places_.resize(nodes.size());
    leaves_.resize(tree.leaves());
    for (std::size_t at = nodes.size(); at-- > 0;) {
      const std::size_t left = nodes[at].left;
      places_[at] = {nodes[at].is_leaf() ? 1 : places_[left].leaves + places_[left + 1].leaves};
    }
    const auto word = [](std::size_t leaf) { return std::uint16_t(leaf * SplitStep::kWords); };
    const std::uint16_t spare = word(tree.leaves() + 1);
    const std::size_t first_step = steps_.size();
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      const Tree::Node& node = nodes[at];
      auto [leaves, low, step, part] = places_[at];
      if (node.is_leaf()) {
        leaves_[low] = node.value;
        continue;
      }
      Place& left = places_[node.left];
      Place& right = places_[node.left + 1];
      if (part == 0) {
        step = steps_.size();
        steps_.push_back({{}, {spare, spare, spare}, word(low), word(low + leaves)});
      }
      left = {left.leaves, low, step, part == 0 ? 1U : 0U};
      right = {right.leaves, low + left.leaves, step, part == 0 ? 2U : 0U};
      steps_[step].tests[part] = *masks++ * SplitStep::kWords;
      steps_[step].middles[part] = word(right.first_leaf);
    }
    sizes_.push_back({std::uint16_t(tree.leaves() - 1), std::uint16_t(steps_.size() - first_step)});
    return leaves_;
  }

  kernels::SlicedTrees view() const { return {sizes_.data(), sizes_.size(), steps_.data()}; }

 private:
  struct Place {
    std::uint32_t leaves;  // under the node
    std::uint32_t first_leaf;
    std::uint32_t step;  // its parent's, if it has a part in that
    std::uint32_t part;
  };

  std::vector<kernels::TreeSize> sizes_;
  std::vector<SplitStep> steps_;
  std::vector<Place> places_;
  std::vector<double> leaves_;
};

// The room that the kernels need for `past`.
std::size_t most_masks(std::span<const Job> jobs) {
  std::size_t leaves = 0;
  for (const Job& job : jobs) {
    for (const Tree& tree : job.model.ensemble()->trees) leaves = std::max(leaves, tree.leaves());
  }
  return leaves + kTableSplits + 1;
}

// One ensemble. A leaf is held as a whole number of ticks above the lowest leaf of its tree.
class SlicedEnsemble {
 public:
  // Moves `masks` past the ensemble's splits.
  SlicedEnsemble(const Job& job, const std::uint32_t*& masks) {
    const std::vector<Tree>& trees = job.model.ensemble()->trees;
    double widest = 1e-200;
    double total_width = 0;
    double lowest_sum = 0;
    std::size_t splits = 0;
    for (const Tree& tree : trees) {
      widest = std::max(widest, tree.highest_leaf() - tree.lowest_leaf());
      total_width += tree.highest_leaf() - tree.lowest_leaf();
      lowest_sum += tree.lowest_leaf();
      splits += tree.leaves() - 1;
    }
    ticks_per_unit_ = 1 / std::max(widest / 0xffff, total_width / kLargestSum);
    tables_.reserve(splits / kTableSplits + trees.size());
    std::vector<std::uint32_t> ticks;
    for (const Tree& tree : trees) {
      if (tree.leaves() == 1) continue;
      ticks.resize(tree.leaves());
      // Twice the ticks, rounded down, then halved upwards: the nearest, without a library call.
      std::ranges::transform(steps_.add(tree, masks), ticks.begin(), [&](double leaf) {
        return (std::uint32_t(2 * (leaf - tree.lowest_leaf()) * ticks_per_unit_) + 1) / 2;
      });
      add_tables(ticks);
    }

    const DoubtfulSums doubtful(job);
    const auto in_ticks = [&](double sum, double margin) {
      const double above = (sum - lowest_sum) * ticks_per_unit_ + margin;
      return static_cast<std::int32_t>(std::clamp(above, -1.0, 1.05 * kLargestSum));
    };
    const double rounded_by = 0.5 * double(steps_.view().tree_count) + 2;
    positive_above_ = in_ticks(doubtful.high, rounded_by);
    negative_below_ = in_ticks(doubtful.low, -rounded_by);
  }

  kernels::SlicedTrees view() const {
    const kernels::SlicedTrees own = steps_.view();
    return {own.sizes, own.tree_count,  own.steps,      tables_.data(),
            offset_,   positive_above_, negative_below_};
  }

 private:
  // A row reads the leaves that neighbouring tables share, besides its own. The offset takes
  // those back.
  void add_tables(std::span<const std::uint32_t> ticks) {
    for (std::size_t first = 0; first + 1 < ticks.size(); first += kTableSplits) {
      kernels::LeafTable& table = tables_.emplace_back();
      for (std::size_t at = 0; at <= kTableSplits && first + at < ticks.size(); ++at) {
        table.low_bytes[at ^ at >> 1] = std::uint8_t(ticks[first + at]);
        table.high_bytes[at ^ at >> 1] = std::uint8_t(ticks[first + at] >> 8);
      }
      if (first > 0) offset_ -= ticks[first];
    }
  }

  double ticks_per_unit_;
  Steps steps_;
  std::vector<kernels::LeafTable> tables_;
  std::uint32_t offset_ = 0;
  std::int32_t positive_above_;
  std::int32_t negative_below_;
};

class SlicedScorer : public Scorer {
 public:
  explicit SlicedScorer(std::vector<Job> jobs) : jobs_(std::move(jobs)), splits_(jobs_) {
    const std::uint32_t* masks = splits_.mask_of_splits().data();
    for (const Job& job : jobs_) ensembles_.emplace_back(job, masks);
  }

  void run(RowRange range, Scratch& scratch, ScoredRows& outcome) const override {
    auto* const masks = scratch.room<kernels::RowMask>(0, splits_.masks());
    auto* const past = scratch.room<kernels::RowMask>(1, most_masks_);
    for (std::size_t first = range.first; first < range.end; first += kBlockRows) {
      check_interrupt();
      splits_.evaluate(outcome, {first, std::min(range.end, first + kBlockRows)}, masks);
      for (std::size_t at = 0; at < jobs_.size(); ++at) {
        kernels::Verdict verdict;
        with_isa([&]<Isa I>() {
          kernels::decide_trees<I>(ensembles_[at].view(), masks, past, verdict);
        });
        outcome.take(jobs_[at], first, verdict);
      }
    }
  }

 private:
  std::vector<Job> jobs_;
  SplitTable splits_;
  std::vector<SlicedEnsemble> ensembles_;
  std::size_t most_masks_ = most_masks(jobs_);
};

template <typename Number>
class SlicedSummer : public Summer {
 public:
  explicit SlicedSummer(std::vector<Job> jobs) : jobs_(std::move(jobs)), splits_(jobs_) {
    const std::uint32_t* masks = splits_.mask_of_splits().data();
    for (const Job& job : jobs_) {
      auto& [steps, tables] = ensembles_.emplace_back();
      for (const Tree& tree : job.model.ensemble()->trees)
        add_tables(steps.add(tree, masks), tables);
    }
  }

  void run(RowRange range, Scratch& scratch, const ScoredRows& rows, double* sums) const override {
    auto* const masks = scratch.room<kernels::RowMask>(0, splits_.masks());
    auto* const past = scratch.room<kernels::RowMask>(1, most_masks_);
    for (std::size_t first = range.first; first < range.end; first += kBlockRows) {
      check_interrupt();
      splits_.evaluate(rows, {first, std::min(range.end, first + kBlockRows)}, masks);
      for (std::size_t at = 0; at < jobs_.size(); ++at) {
        double* const own = sums + at * kTaskRows + (first - range.first);
        Number held[kBlockRows];
        std::copy_n(own, kBlockRows, held);
        with_isa([&]<Isa I>() {
          kernels::sum_trees<I>(ensembles_[at].first.view(), ensembles_[at].second[0].entries,
                                masks, past, held);
        });
        std::ranges::copy(held, own);
      }
    }
  }

 private:
  struct alignas(64) ValueTable {
    Number entries[kTableSplits + 1];
  };

  static void add_tables(std::span<const double> leaves, std::vector<ValueTable>& tables) {
    for (std::size_t first = 0;; first += kernels::kOwnLeaves) {
      ValueTable& table = tables.emplace_back();
      const bool is_last = leaves.size() - first <= kTableSplits + 1;
      const std::size_t end = is_last ? leaves.size() - first : kTableSplits;
      for (std::size_t at = first == 0 ? 0 : 1; at < end; ++at) {
        table.entries[at ^ at >> 1] = static_cast<Number>(leaves[first + at]);
      }
      if (is_last) return;
    }
  }

  std::vector<Job> jobs_;
  SplitTable splits_;
  std::vector<std::pair<Steps, std::vector<ValueTable>>> ensembles_;
  std::size_t most_masks_ = most_masks(jobs_);
};

}  // namespace

// Slicing costs by the leaf and block, and walking by the level and row. The costs are rough
// nanoseconds.
bool slicing_pays(const Ensemble& ensemble, std::size_t rows) {
  constexpr double kMostLeaves = 4e6;  // whose masks could take 128 bytes each, for every thread
  constexpr double kPreparing = 30;
  const Isa isa = active_isa();
  double leaves = 0;
  double levels = 0;
  for (const Tree& tree : ensemble.trees) {
    if (tree.leaves() > kernels::kMaxSlicedLeaves) return false;
    leaves += double(tree.leaves());
    levels += std::min(double(tree.depth()), 1.4 * std::log2(double(tree.leaves()))) + 2;
  }
  // In a large ensemble, the masks no longer fit the cache.
  const double per_leaf = (isa == Isa::avx512 ? 1.2
                           : isa == Isa::avx2 ? 1.6
                                              : 6) +
                          std::min(leaves / 1e5, 1.5);
  const double blocks = std::ceil(double(rows) / kBlockRows);
  return leaves <= kMostLeaves &&
         leaves * (kPreparing + blocks * per_leaf) < 0.6 * levels * double(rows);
}

std::unique_ptr<Summer> sliced_summer(std::vector<Job> jobs, bool single) {
  if (single) return std::make_unique<SlicedSummer<float>>(std::move(jobs));
  return std::make_unique<SlicedSummer<double>>(std::move(jobs));
}

std::unique_ptr<Scorer> sliced_scorer(std::vector<Job> jobs) {
  return std::make_unique<SlicedScorer>(std::move(jobs));
}

}  // namespace stillfair
