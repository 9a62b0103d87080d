#include "stats/plan.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "base/roots.hpp"
#include "stats/bounds/distributions.hpp"
#include "stats/margin.hpp"

namespace stillfair {
namespace {

constexpr double kMostRows = 1e12;

// Draws samples of any size from given cell shares. A trial keeps its uniforms at every size, and
// they form a Latin hypercube, so the power moves smoothly with the size and few trials suffice.
class Trials {
 public:
  Trials(std::span<const Comparison> truth, std::size_t count, std::uint64_t seed)
      : truth_(truth), count_(count) {
    Random random(seed);
    for (const Comparison& comparison : truth_) {
      for (const Transitions& group : comparison.groups) {
        Transitions::for_each_cell(group, [&](const Cell&) {
          for (std::size_t trial = 0; trial < count; ++trial) {
            uniforms_.push_back((static_cast<double>(trial) + 0.5) / static_cast<double>(count));
          }
          random.shuffle(std::span(uniforms_).last(count));
        });
      }
    }
  }

  std::vector<Comparison> draw(std::size_t trial, double scale) const {
    std::vector<Comparison> drawn(truth_.begin(), truth_.end());
    const double* uniform = &uniforms_[trial];
    for (Comparison& comparison : drawn) {
      for (Transitions& group : comparison.groups) {
        // The rows that a cut-off's error moves grow with the root of all rows.
        for (auto& move : std::span(group.moved).first(kNormalMoves)) {
          for (auto& model : move) {
            for (double& weight : model) weight *= std::sqrt(scale);
          }
        }
        double share_left = group.rows();
        double rows_left = std::max(1.0, std::round(share_left * scale));
        Transitions::for_each_cell(group, [&](Cell& cell) {
          const double rows = binomial_quantile(rows_left, cell.rows / share_left, *uniform);
          uniform += count_;
          rows_left -= rows;
          share_left -= cell.rows;
          cell = {rows, cell.weight / cell.rows * rows, cell.squared_weight / cell.rows * rows};
        });
      }
    }
    return drawn;
  }

 private:
  std::span<const Comparison> truth_;
  std::size_t count_;
  std::vector<double> uniforms_;
};

}  // namespace

std::optional<double> rows_to_settle(std::span<const Comparison> comparisons, double rows,
                                     Change change, const Planning& planning,
                                     const std::optional<Interval>& at_unlimited_rows) {
  const double truth =
      at_unlimited_rows
          ? std::max(at_unlimited_rows->low, std::min(planning.epsilon, at_unlimited_rows->high))
          : change.over(comparisons, Side::estimate);
  const double room = std::abs(planning.epsilon - truth);
  if (room < 1e-9) return std::nullopt;
  change.search.rough = true;

  double groups = 0;
  for (const Comparison& comparison : comparisons)
    groups += static_cast<double>(comparison.groups.size());
  const auto count =
      static_cast<std::size_t>(std::clamp(std::max(planning.effort, 50.0) / groups, 5.0, 10'000.0));
  const Trials trials(comparisons, count, planning.seed);

  // How far the deciding bound strays from the truth, at the planned power, against the room.
  std::vector<double> strays(count);
  const auto log_excess = [&](double log_rows) {
    parallel_for(count, planning.threads, [&](std::size_t trial, unsigned) {
      const std::vector<Comparison> drawn = trials.draw(trial, std::exp(log_rows) / rows);
      const double stray = truth < planning.epsilon
                               ? change.over(drawn, Side::high, planning.error) - truth
                               : truth - change.over(drawn, Side::low, planning.error);
      strays[trial] = std::isnan(stray) ? 4 : stray;
    });
    const auto at_power =
        strays.begin() + static_cast<int>(kPlannedPower * static_cast<double>(count));
    std::ranges::nth_element(strays, at_power);
    return std::log(std::max(*at_power, 1e-12) / room);
  };
  // A bound narrows with the square root of the rows, or faster.
  const double log_rows =
      find_falling_root(log_excess, std::log(rows), 2.05, std::log(groups), std::log(kMostRows),
                        0.1 / std::sqrt(static_cast<double>(count) * groups));
  if (log_rows >= std::log(kMostRows)) return std::nullopt;
  return std::ceil(std::exp(log_rows));
}

void steady_small_groups(Comparison& comparison, double epsilon) {
  Transitions all;
  for (const Transitions& group : comparison.groups) all += group;
  if (!all.partly_known.empty()) return;
  const double flips = all.at(Outcome::negative, Outcome::positive).rows +
                       all.at(Outcome::positive, Outcome::negative).rows;
  // A group of this size would know its own shift to a quarter of epsilon.
  const double telling = 16 * flips / all.rows() / (epsilon * epsilon);
  for (Transitions& group : comparison.groups) {
    const double rows = group.rows();
    if (rows >= kSmallShare * all.rows() || !(telling > 0)) continue;
    const double own = rows / (rows + telling);
    for (std::size_t at = 0; at < 9; ++at) {
      Cell& cell = group.cells[at / 3][at % 3];
      cell = cell.times(own) + all.cells[at / 3][at % 3].times((1 - own) * rows / all.rows());
    }
  }
}

double for_power(double error) {
  return 1 + normal_upper_quantile(1 - kPlannedPower) / normal_upper_quantile(std::min(error, 0.4));
}

std::optional<double> rows_to_clear(const Interval& bounds, double limit, double rows,
                                    double error) {
  const double width =
      bounds.estimate > limit ? bounds.estimate - bounds.low : bounds.high - bounds.estimate;
  const double needed = rows * std::pow(width * for_power(error) / (bounds.estimate - limit), 2);
  return needed < kMostRows ? std::optional(needed) : std::nullopt;
}

double to_two_digits(double number) {
  const double step = std::pow(10.0, std::max(0.0, std::floor(std::log10(number)) - 1));
  return std::round(number / step) * step;
}

Plan plan(const Policy& policy, const PlanOptions& options, std::size_t classes) {
  policy.validate();
  const double differ = options.disagreement;
  require(differ >= 0 && differ <= 1, "`disagreement` is ", differ,
          ". It is a share from 0 to 1; write 5% as 0.05.");
  require(options.updates >= 1 && options.updates <= Tally::kMaxUpdates, "`updates` is ",
          options.updates, ". It must be from 1 to 100,000.");
  require(options.shares.size() >= 2 && options.shares.size() <= Tally::kMaxGroups,
          "`shares` needs from 2 to 1,000 groups, such as 0.7,0.3.");
  const double total = std::accumulate(options.shares.begin(), options.shares.end(), 0.0);
  require(std::isfinite(total) && std::ranges::min(options.shares) > 0,
          "Each of `shares` must be above 0, such as 0.7,0.3.");

  constexpr double kFirstGuess = 10'000;
  Comparison unchanged;
  for (const double share : options.shares) {
    const double each = kFirstGuess * share / total / static_cast<double>(classes);
    const double others = static_cast<double>(classes) - 1;
    unchanged.groups.push_back(Transitions::of(each * (others - differ), each * differ,
                                               each * differ, each * (1 - differ)));
  }
  unchanged.reference = std::ranges::max_element(options.shares) - options.shares.begin();
  const Planning planning{.epsilon = policy.epsilon,
                          .error = policy.delta / static_cast<double>(options.updates),
                          .effort = 16'000,
                          .seed = options.seed,
                          .threads = options.threads};
  const std::optional<double> rows =
      rows_to_settle(std::vector(classes > 2 ? classes : 1, unchanged), kFirstGuess,
                     {policy.rule, {Bound(policy.method)}}, planning);
  require(rows.has_value(), "No number of rows up to a trillion would do at `epsilon` ",
          policy.epsilon, ". Allow a larger one.");

  Plan result;
  for (const double share : options.shares) {
    result.rows += result.group_rows.emplace_back(std::ceil(*rows * share / total));
  }
  return result;
}

}  // namespace stillfair
