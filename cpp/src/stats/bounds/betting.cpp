#include "stats/bounds/betting.hpp"

#include "stats/bounds/bound.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>

namespace stillfair {
namespace {

constexpr int kMaxStakes = 64;

// Stakes are the powers of sqrt(2) from `first` to `last`.
struct Grid {
  int first = INT_MAX;
  int last = INT_MAX;
};

double stake_at(int step) { return std::exp2(step / 2.0); }

// In units of the largest weight.
Cell staked(const Cell& cell, double max_weight) {
  if (max_weight <= 0) return Cell::of(cell.rows);
  return {cell.rows, cell.weight / max_weight, cell.squared_weight / max_weight / max_weight};
}

Cell staked(const Term& term, double max_weight) {
  Cell all;
  for (const Term::Entry& entry : term.entries()) all += staked(entry.cell, max_weight);
  return all;
}

bool is_random(const Term& term, double max_weight) {
  return staked(term, max_weight).weight > 0 && term.highest() > term.lowest();
}

// The least sum of log(1 - x * weight) over a cell's rows, whose weights are at most 1. Over the
// weight that log is concave for a loss, so it lies above its chord, and convex for a gain.
double least_log_product(const Cell& cell, double x) {
  if (x > 0) return cell.squared_weight * std::log1p(-x) - x * (cell.weight - cell.squared_weight);
  const double usual = cell.squared_weight / cell.weight;
  return cell.weight / usual * std::log1p(-x * usual);
}

// From the best stake at the largest possible variance to the largest stake that is safe.
Grid grid_of(const Term& term, double max_weight) {
  const double limit = stake_limit(term, max_weight);
  const double spread = std::sqrt(staked(term, max_weight).squared_weight);
  const auto last = static_cast<int>(std::floor(2 * std::log2(0.95 * limit)));
  const auto first = static_cast<int>(std::floor(2 * std::log2(limit / spread)));
  return {std::clamp(first, last - kMaxStakes + 1, last), last};
}

// The least theta at which one stake alone reaches a log wealth of `goal`.
double best_single_stake(const Term& term, Grid grid, double goal, double max_weight) {
  double best = kInfinity;
  for (int step = grid.first; step <= grid.last; ++step) {
    const double stake = stake_at(step);
    best = std::min(best, (goal - log_betting_factor(term, stake, max_weight)) / stake);
  }
  return best;
}

}  // namespace

double stake_limit(const Term& term, double max_weight) {
  if (!is_random(term, max_weight)) return kInfinity;
  return 2 * staked(term, max_weight).weight / (term.highest() - term.lowest());
}

double log_betting_factor(const Term& term, double stake, double max_weight) {
  if (!is_random(term, max_weight)) return -stake * term.highest();
  const double middle = (term.highest() + term.lowest()) / 2;
  const double stake_per_row = stake / staked(term, max_weight).weight;
  double sum = -stake * middle;
  for (const auto& [z, cell] : term.entries()) {
    const Cell own = staked(cell, max_weight);
    if (own.weight > 0 && z != middle) sum += least_log_product(own, stake_per_row * (z - middle));
  }
  return sum;
}

double betting_upper(Contrast contrast, double error, double max_weight) {
  Grid grid;
  double highest = 0;
  for (const Term& term : contrast) {
    highest += term.highest();
    if (!is_random(term, max_weight)) continue;
    const Grid own = grid_of(term, max_weight);
    grid = {std::min(grid.first, own.first), std::min(grid.last, own.last)};
  }
  if (grid.last == INT_MAX) return highest;

  const int size = grid.last - grid.first + 1;
  const double goal = std::log(size / error);
  std::array<double, kMaxStakes> stakes{};
  std::array<double, kMaxStakes> logs{};
  double theta = kInfinity;
  for (int i = 0; i < size; ++i) {
    stakes[i] = stake_at(grid.first + i);
    logs[i] = -goal;
    for (const Term& term : contrast) logs[i] += log_betting_factor(term, stakes[i], max_weight);
    theta = std::min(theta, -logs[i] / stakes[i]);
  }
  // The log of the sum is convex, so Newton's method stays above the root, where the bound holds.
  for (int step = 0; step < 50; ++step) {
    double sum = 0;
    double slope = 0;
    for (int i = 0; i < size; ++i) {
      const double wealth = std::exp(stakes[i] * theta + logs[i]);
      sum += wealth;
      slope += wealth * stakes[i];
    }
    if (!(sum > 1 + 1e-9)) break;
    theta -= std::log(sum) * sum / slope;
  }
  return std::min(theta, highest);
}

// The smallest of the terms' own best stakes is on the contrast's grid, and -log_factor / stake
// only grows with the stake.
double betting_ceiling(const Term& term, double error, double max_weight) {
  if (!is_random(term, max_weight)) return term.highest();
  return best_single_stake(term, grid_of(term, max_weight), std::log(kMaxStakes / error),
                           max_weight);
}

// An average reaches 1 / error only where one stake does. Each term takes half of that goal, at
// whichever stake suits it; one below its grid needs at least the mean plus the goal over that
// stake.
double betting_floor(const Term& term, double error, double max_weight) {
  if (!is_random(term, max_weight)) return -kInfinity;
  const Grid grid = grid_of(term, max_weight);
  const double goal = std::log(1 / error) / 2;
  const double below_grid = term.mean() + goal / stake_at(grid.first - 1);
  const double floor = std::min(best_single_stake(term, grid, goal, max_weight), below_grid);
  // Past its highest value the contrast's bound may be cut to its range.
  return std::min(floor, term.highest());
}

}  // namespace stillfair
