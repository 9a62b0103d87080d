// Large trees, or few rows: many rows walk down a tree side by side, with no branch on their data.
// A row leaves the ensemble once the remaining trees cannot change its decision.

#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/parallel.hpp"
#include "models/scoring/scorer.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kAbreast = 128;
constexpr std::size_t kTreesBetweenExits = 4;
constexpr double kLowest = -std::numeric_limits<double>::infinity();

struct Walker {
  std::uint32_t row;
  std::uint32_t node;
};

// A block's values, in the order of Tree::Node::test: a column that sends every row left, so that
// leaves keep their rows, and then each feature with its missing values as NaN and as -infinity.
struct Columns {
  const double* values;
  std::size_t stride;
};

// A tree's category sets as bit maps, which take no search. Codes past the maps are rare.
class CategoryMaps {
 public:
  explicit CategoryMaps(const Tree& tree) {
    for (const CategorySet& set : tree.category_sets()) {
      if (!set.empty()) codes_ = std::clamp<std::size_t>(set.back() + 1, codes_, kMostCodes);
    }
    bits_ = Bits(codes_ * tree.category_sets().size());
    std::size_t first = 0;
    for (const CategorySet& set : tree.category_sets()) {
      for (const std::uint32_t code : set) {
        if (code < codes_) bits_.set(first + code);
      }
      first += codes_;
    }
  }

  bool goes_left(const Tree& tree, const Tree::Node& split, double x) const {
    if (!(x >= 0 && x < double(codes_))) return tree.goes_left(split, x);
    return bits_[std::uint32_t(split.value) * codes_ + std::uint32_t(x)];
  }

 private:
  static constexpr std::size_t kMostCodes = 1024;

  std::size_t codes_ = 0;
  Bits bits_;
};

// Moves each walker `levels` down. Records its node, and keeps it unless that is a leaf.
template <bool kCategorical>
std::size_t descend(const Tree& tree, const CategoryMaps& maps, Columns x, std::size_t levels,
                    Walker* walkers, std::size_t count, std::uint32_t* reached) {
  const Tree::Node* const nodes = tree.nodes().data();
  std::size_t kept = 0;
  for (std::size_t first = 0; first < count; first += kAbreast) {
    const std::span abreast(walkers + first, std::min(kAbreast, count - first));
    for (std::size_t level = 0; level < levels; ++level) {
#pragma GCC unroll 4
      for (Walker& walker : abreast) {
        const Tree::Node& node = nodes[walker.node];
        const double* const row = x.values + walker.row;
        if (kCategorical && node.is_categorical()) {
          walker.node =
              node.left + !maps.goes_left(tree, node, row[2 * (node.feature() + 1) * x.stride]);
        } else {
          walker.node = node.left + !(row[node.test * x.stride] <= node.value);
        }
        __builtin_prefetch(nodes + walker.node);
      }
    }
    for (const Walker walker : abreast) {
      reached[walker.row] = walker.node;
      walkers[kept] = walker;
      kept += nodes[walker.node].is_leaf() ? 0 : 1;
    }
  }
  return kept;
}

void find_leaves(const Tree& tree, const CategoryMaps& maps, Columns x,
                 std::span<const std::uint32_t> rows, Walker* walkers, std::uint32_t* reached) {
  const auto step = tree.category_sets().empty() ? descend<false> : descend<true>;
  std::size_t count = rows.size();
  for (std::size_t at = 0; at < count; ++at) walkers[at] = {rows[at], 0};
  // Few rows end before a balanced tree would.
  std::size_t levels = std::min<std::size_t>(tree.depth(), std::bit_width(tree.leaves()));
  for (; count > 0; levels = 4) count = step(tree, maps, x, levels, walkers, count, reached);
}

Columns read_block(RowRange block, Scratch& scratch, const ScoredRows& outcome) {
  const std::size_t rows = block.end - block.first;
  const std::size_t stride = rows | 8;  // never a power of 2 large enough to crowd a cache set
  const std::size_t features = outcome.rows().features();
  auto* const values = scratch.room<double>(0, 2 * (features + 1) * stride);
  std::fill_n(values, rows, kLowest);
  for (std::size_t feature = 0; feature < features; ++feature) {
    double* const column = values + 2 * (feature + 1) * stride;
    outcome.read(feature, block, rows, column);
    std::transform(column, column + rows, column + stride,
                   [](double x) { return x > kLowest ? x : kLowest; });
  }
  return {values, stride};
}

template <typename Visit>
void for_each_block(RowRange range, const ScoredRows& scored, Visit visit) {
  constexpr std::size_t kCachedValues = 1 << 16;
  const std::size_t rows =
      std::clamp(kCachedValues / scored.rows().features(), std::size_t{8}, kTaskRows);
  for (std::size_t first = range.first; first < range.end; first += rows) {
    visit(RowRange{first, std::min(range.end, first + rows)});
  }
}

class WalkingScorer : public Scorer {
 public:
  explicit WalkingScorer(Job job) : job_(std::move(job)), doubtful_(job_) {
    const std::vector<Tree>& trees = job_.model.ensemble()->trees;
    maps_ = std::vector<CategoryMaps>(trees.begin(), trees.end());
    least_to_come_.resize(trees.size() + 1);
    most_to_come_.resize(trees.size() + 1);
    for (std::size_t at = trees.size(); at-- > 0;) {
      least_to_come_[at] = least_to_come_[at + 1] + trees[at].lowest_leaf();
      most_to_come_[at] = most_to_come_[at + 1] + trees[at].highest_leaf();
    }
  }

  void run(RowRange range, Scratch& scratch, ScoredRows& outcome) const override {
    for_each_block(range, outcome, [&](RowRange block) { decide_block(block, scratch, outcome); });
  }

 private:
  void decide_block(RowRange block, Scratch& scratch, ScoredRows& outcome) const {
    const Ensemble& ensemble = *job_.model.ensemble();
    const std::size_t size = block.end - block.first;
    const Columns x = read_block(block, scratch, outcome);
    auto* const walkers = scratch.room<Walker>(1, size);
    auto* const leaves = scratch.room<std::uint32_t>(2, size);
    std::vector<double> sums(size);
    std::vector<std::uint32_t> open(size);
    std::iota(open.begin(), open.end(), 0);

    for (std::size_t done = 0; done < ensemble.trees.size() && !open.empty();) {
      find_leaves(ensemble.trees[done], maps_[done], x, open, walkers, leaves);
      const Tree::Node* const nodes = ensemble.trees[done++].nodes().data();
      for (const std::uint32_t row : open) sums[row] += nodes[leaves[row]].value;
      if (done % kTreesBetweenExits != 0) continue;
      check_interrupt();
      std::erase_if(open, [&](std::uint32_t row) {
        const bool positive = sums[row] + least_to_come_[done] > doubtful_.high;
        if (positive) outcome.set_positive(job_, block.first + row);
        return positive || sums[row] + most_to_come_[done] < doubtful_.low;
      });
    }
    for (const std::uint32_t row : open) {
      outcome.settle(job_, block.first + row, ensemble.score_from(sums[row]), job_.error.constant);
    }
  }

  Job job_;
  DoubtfulSums doubtful_;
  std::vector<CategoryMaps> maps_;
  std::vector<double> least_to_come_;  // from the trees at each index and after
  std::vector<double> most_to_come_;
};

bool split_alike(const Tree& a, const Tree& b) {
  return a.category_sets() == b.category_sets() &&
         std::ranges::equal(a.nodes(), b.nodes(), [](const Tree::Node& x, const Tree::Node& y) {
           return x.left == y.left && x.test == y.test && (x.is_leaf() || x.value == y.value);
         });
}

class WalkingSummer : public Summer {
 public:
  WalkingSummer(std::vector<Job> jobs, bool single) : jobs_(std::move(jobs)), single_(single) {
    const auto trees_of = [](const Job& job) -> auto& { return job.model.ensemble()->trees; };
    const bool are_alike =
        jobs_.size() > 1 && std::ranges::all_of(jobs_, [&](const Job& job) {
          return std::ranges::equal(trees_of(job), trees_of(jobs_[0]), split_alike);
        });
    for (std::size_t job = 0; job < (are_alike ? 1 : jobs_.size()); ++job) {
      for (const Tree& tree : trees_of(jobs_[job]))
        turns_.push_back({job, &tree, CategoryMaps(tree)});
    }
    for (std::size_t at = 0; are_alike && at < turns_.size(); ++at) {
      std::vector<double>& values = turns_[at].of_each_job;
      values.resize(turns_[at].tree->nodes().size() * jobs_.size());
      for (std::size_t job = 0; job < jobs_.size(); ++job) {
        const std::span nodes = trees_of(jobs_[job])[at].nodes();
        for (std::size_t node = 0; node < nodes.size(); ++node)
          values[node * jobs_.size() + job] = nodes[node].value;
      }
    }
  }

  void run(RowRange range, Scratch& scratch, const ScoredRows& rows, double* sums) const override {
    for_each_block(range, rows, [&](RowRange block) {
      const std::size_t size = block.end - block.first;
      const Columns x = read_block(block, scratch, rows);
      auto* const walkers = scratch.room<Walker>(1, size);
      auto* const leaves = scratch.room<std::uint32_t>(2, size);
      const std::span all(scratch.room<std::uint32_t>(3, size), size);
      std::iota(all.begin(), all.end(), 0);
      const auto add = [&](std::size_t job, auto value_at) {
        double* const own = sums + job * kTaskRows + (block.first - range.first);
        for (std::size_t row = 0; row < size; ++row) own[row] += value_at(leaves[row]);
        for (std::size_t row = 0; single_ && row < size; ++row) own[row] = float(own[row]);
      };
      for (const Turn& turn : turns_) {
        check_interrupt();
        find_leaves(*turn.tree, turn.maps, x, all, walkers, leaves);
        if (turn.of_each_job.empty()) {
          add(turn.job,
              [nodes = turn.tree->nodes()](std::size_t leaf) { return nodes[leaf].value; });
          continue;
        }
        for (std::size_t job = 0; job < jobs_.size(); ++job) {
          add(job, [values = &turn.of_each_job[job], width = jobs_.size()](std::size_t leaf) {
            return values[leaf * width];
          });
        }
      }
    });
  }

 private:
  struct Turn {
    std::size_t job;
    const Tree* tree;
    CategoryMaps maps;
    // By node, if every job's trees split alike, as a forest's do for each class.
    std::vector<double> of_each_job;
  };

  std::vector<Job> jobs_;
  bool single_;
  std::vector<Turn> turns_;
};

}  // namespace

std::unique_ptr<Summer> walking_summer(std::vector<Job> jobs, bool single) {
  return std::make_unique<WalkingSummer>(std::move(jobs), single);
}

std::unique_ptr<Scorer> walking_scorer(std::vector<Job> jobs) {
  return std::make_unique<WalkingScorer>(std::move(jobs.front()));
}

}  // namespace stillfair
