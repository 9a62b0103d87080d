#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "base/parallel.hpp"
#include "stats/bounds/bound.hpp"

namespace stillfair {

// How to find the largest bound over ordered pairs of groups.
struct PairSearch {
  Bound bound;
  unsigned threads = 1;
  // Solves only the most promising pairs. For planning alone: it voids an upper bound.
  bool rough = false;

  // With so few groups, solving every pair is cheaper than bracketing them.
  static bool worth_bracketing(std::size_t groups) { return groups > 3; }

  // The largest solve(g, h, best) over g != h, clamped to `range`, given ceiling(g, h) at or above
  // it. A pair is skipped only when its ceiling shows that it cannot be the largest. `solve` may
  // return early with anything up to `best`, the largest so far.
  struct Range {
    double lowest = -kInfinity;
    double highest = kInfinity;
  };
  template <typename Ceiling, typename Solve>
  double largest(std::size_t groups, Range range, Ceiling ceiling, Solve solve) const;

  // Whether each term could give the largest bound when it is added to any other. One cannot if two
  // others have as many rows at the higher value, and as few at the lower. With a `sign` of -1 it
  // is subtracted.
  std::vector<bool> contenders(std::span<const Term> terms, double sign) const;

  // The largest upper bound on mean(g) - mean(h), each at `error`.
  double largest_upper(std::span<const Term> terms, double error) const;
  // The largest lower bound on mean(g) - mean(h), each at `error`, and at least 0.
  double largest_lower(std::span<const Term> terms, double error) const;
};

inline double ordered_pairs(std::size_t groups) {
  return static_cast<double>(groups) * (static_cast<double>(groups) - 1);
}

// Groups with equal counts have equal bounds, and two of a kind form every pair that more would.
template <typename Counts>
std::vector<Counts> at_most_two_alike(std::span<const Counts> groups) {
  std::vector<Counts> sorted(groups.begin(), groups.end());
  if (!PairSearch::worth_bracketing(groups.size())) return sorted;
  std::ranges::sort(sorted, [](const Counts& a, const Counts& b) { return a < b; });
  std::vector<Counts> kept;
  kept.reserve(sorted.size());
  for (const Counts& group : sorted) {
    if (kept.size() < 2 || group != kept[kept.size() - 2]) kept.push_back(group);
  }
  return kept;
}

template <typename Ceiling, typename Solve>
double PairSearch::largest(std::size_t groups, Range range, Ceiling ceiling, Solve solve) const {
  struct Pair {
    double ceiling;
    std::size_t g;
    std::size_t h;
  };
  const bool bracketed = worth_bracketing(groups);
  const auto raise = [&](double& best, const Pair& pair) {
    if (pair.ceiling > best && best < range.highest)
      best = std::max(best, solve(pair.g, pair.h, best));
  };
  const auto for_each_pair = [&](std::size_t g, auto visit) {
    for (std::size_t h = 0; h < groups; ++h) {
      if (g != h) visit(Pair{bracketed ? ceiling(g, h) : kInfinity, g, h});
    }
  };

  // The most promising pairs set a bar that most others fall under.
  constexpr std::size_t kPromising = 16;
  double bar = range.lowest;
  std::vector<Pair> promising;
  const auto higher = [](const Pair& a, const Pair& b) { return a.ceiling > b.ceiling; };
  for (std::size_t g = 0; g < groups; ++g) {
    for_each_pair(g, [&](const Pair& pair) {
      if (promising.size() == kPromising) {
        if (!higher(pair, promising.back())) return;
        promising.pop_back();
      }
      promising.insert(std::ranges::upper_bound(promising, pair, higher), pair);
    });
  }
  for (const Pair& pair : promising) raise(bar, pair);
  if (rough || promising.size() < kPromising || promising.back().ceiling <= bar) {
    return std::min(bar, range.highest);
  }

  // Each task keeps a bar of its own, so that threads cannot change which pairs are solved.
  constexpr std::size_t kGroupsPerTask = 64;
  std::vector<double> bars((groups + kGroupsPerTask - 1) / kGroupsPerTask);
  parallel_for(bars.size(), threads, [&](std::size_t task, unsigned) {
    double best = bar;
    for (std::size_t g = task * kGroupsPerTask; g < std::min(groups, (task + 1) * kGroupsPerTask);
         ++g) {
      for_each_pair(g, [&](const Pair& pair) {
        if (pair.ceiling <= promising.back().ceiling) raise(best, pair);
      });
    }
    bars[task] = best;
  });
  return std::min(std::ranges::max(bars), range.highest);
}

}  // namespace stillfair
