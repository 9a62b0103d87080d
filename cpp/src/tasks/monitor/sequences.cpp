#include "tasks/monitor/sequences.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>

#include "stats/bounds/betting.hpp"
#include "stats/bounds/bound.hpp"

namespace stillfair {
namespace {

// Pairs keep their place as members are added.
std::size_t place_of(std::size_t g, std::size_t h) { return g >= h ? g * g + g + h : h * h + g; }

// All stakes are powers of sqrt(2), so that a member's factors serve every pair that it is in.
double stake_at(int step) { return std::exp2(step / 2.0); }

constexpr int kConstant = INT_MAX;

int top_step(const Term& term) {
  const double limit = stake_limit(term);
  return std::isfinite(limit) ? static_cast<int>(std::floor(2 * std::log2(0.9 * limit)))
                              : kConstant;
}

// With unknown values, a bet is judged by whichever case it fares worst in.
std::vector<Term> cases_of(const Term& term) {
  std::vector<Term> cases;
  for (const Term::Case& own : term.cases(Bound(Method::betting), 0.5))
    cases.push_back(own.front());
  return cases;
}

double least_log_factor(std::span<const Term> cases, double stake) {
  double least = kInfinity;
  for (const Term& term : cases) least = std::min(least, log_betting_factor(term, stake));
  return least;
}

// A member's log factors for bets that its mean is high, and that it is low, by step.
struct Factors {
  std::size_t member;
  int top;
  double top_stake;
  double mean;
  std::array<std::vector<Term>, 2> cases;  // of minus its term, and of its term
  std::vector<double> high;
  std::vector<double> low;
};

}  // namespace

bool is_window_open(std::size_t start, std::size_t now) {
  return start == 1 || (now - start) >> std::countr_zero(start - 1) < 8;
}

void PairSequences::add(std::size_t number, std::span<const Term> terms, double error) {
  const double goal = std::log(kRungs / error);
  std::erase_if(windows_, [&, first = windows_.empty() ? 0 : windows_[0].start](const Window& one) {
    return one.start != first && !is_window_open(one.start, number);
  });
  windows_.push_back({number, goal, totals_});
  goal_on_joining_.resize(terms.size(), goal);
  totals_.resize(terms.size() * terms.size());

  std::vector<Factors> present;
  int lowest = INT_MAX;
  int highest = INT_MIN;
  for (std::size_t member = 0; member < terms.size(); ++member) {
    if (terms[member].rows() == 0) continue;
    const Term& term = terms[member];
    const std::array cases{cases_of(-term), cases_of(term)};
    int top = top_step(term);
    for (const std::vector<Term>& side : cases) {
      for (const Term& own : side) top = std::min(top, top_step(own));
    }
    present.push_back({member, top, stake_at(top), term.mean(), cases});
    if (top == kConstant) continue;
    lowest = std::min(lowest, top - 2 * (kRungs - 1));
    highest = std::max(highest, top);
  }
  for (Factors& factors : present) {
    for (int step = lowest; step <= std::min(factors.top, highest); ++step) {
      factors.high.push_back(least_log_factor(factors.cases[0], stake_at(step)));
      factors.low.push_back(least_log_factor(factors.cases[1], stake_at(step)));
    }
  }

  for (const Factors& g : present) {
    for (const Factors& h : present) {
      const int top = std::min(g.top, h.top);
      if (g.member == h.member || top == kConstant) continue;
      Sums& sums = totals_[place_of(g.member, h.member)];
      const double stake = std::min(g.top_stake, h.top_stake);
      sums.stakes += stake;
      sums.staked_differences += stake * (g.mean - h.mean);
      for (int rung = 0; rung < kRungs; ++rung) {
        const auto at = static_cast<std::size_t>(top - 2 * rung - lowest);
        sums.logs[rung] += g.high[at] + h.low[at];
      }
    }
  }
}

const PairSequences::Window& PairSequences::window_at(std::size_t start) const {
  return *std::ranges::lower_bound(windows_, start, {}, &Window::start);
}

PairSequences::Sums PairSequences::sums_in(const Window& window, std::size_t g,
                                           std::size_t h) const {
  const std::size_t place = place_of(g, h);
  Sums sums = totals_.at(place);
  if (place >= window.before.size()) return sums;
  const Sums& before = window.before[place];
  sums.stakes -= before.stakes;
  sums.staked_differences -= before.staked_differences;
  for (int rung = 0; rung < kRungs; ++rung) sums.logs[rung] -= before.logs[rung];
  return sums;
}

double PairSequences::lower(std::size_t start, std::size_t g, std::size_t h) const {
  const Window& window = window_at(start);
  const Sums sums = sums_in(window, g, h);
  if (sums.stakes == 0) return -kInfinity;
  const double goal = std::max(window.goal, goal_on_joining_[std::max(g, h)]);
  double best = -kInfinity;
  for (int rung = 0; rung < kRungs; ++rung) {
    best = std::max(best, (sums.logs[rung] - goal) * (1 << rung));
  }
  return best / sums.stakes;
}

double PairSequences::estimate(std::size_t start, std::size_t g, std::size_t h) const {
  const Sums sums = sums_in(window_at(start), g, h);
  return sums.stakes == 0 ? kUndefined : sums.staked_differences / sums.stakes;
}

}  // namespace stillfair
