#include "stats/advice.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/roots.hpp"
#include "stats/bounds/distributions.hpp"
#include "stats/by_part.hpp"
#include "stats/means.hpp"
#include "stats/plan.hpp"

namespace stillfair {
namespace {

bool is_of_means(const Comparison& comparison) {
  return with_more_rows(comparison.groups.at(0).estimator, 1) != nullptr;
}

// Much of a mean's bound is for one unseen row at the end of the range, and that part falls with
// the rows and not with their root. So the bound itself is found at other sizes, at an error that
// leaves room for the estimate to stray as well.
std::optional<double> rows_for_means(std::span<const Comparison> comparisons, double rows,
                                     const Change& change, const Planning& planning) {
  const double most = std::log(1e12 / rows);
  const double estimate = change.over(comparisons, Side::estimate);
  const double room = std::abs(planning.epsilon - estimate);
  if (!(room > 0)) return {};
  const double deviations =
      normal_upper_quantile(planning.error) + normal_upper_quantile(1 - kPlannedPower);
  const double error = std::erfc(deviations / std::numbers::sqrt2) / 2;
  const Side side = estimate < planning.epsilon ? Side::high : Side::low;
  const auto log_excess = [&](double log_times) {
    std::vector larger(comparisons.begin(), comparisons.end());
    for (Comparison& each : larger) {
      for (Transitions& group : each.groups) {
        group.estimator = with_more_rows(group.estimator, std::exp(log_times));
      }
    }
    return std::log(
        std::clamp(std::abs(change.over(larger, side, error) - estimate) / room, 1e-6, 1e6));
  };
  const double log_times = find_falling_root(log_excess, 0, 1.5, 0, most, 0.01);
  return log_times < most ? std::optional(rows * std::exp(log_times)) : std::nullopt;
}

}  // namespace

void plan_rows(UpdateCheck& result, std::vector<Comparison> comparisons, const Tally& tally,
               const Policy& policy, const CheckOptions& options, double error) {
  if (result.worsening || result.collapse || std::isnan(result.deciding_high)) return;
  std::optional<double> rows = 0;
  if (result.deciding_high > policy.epsilon) {
    // The simulation's effort is shared among the updates.
    Planning planning{.epsilon = policy.epsilon,
                      .error = error,
                      .effort = 400 / static_cast<double>(tally.updates()),
                      .seed = options.seed,
                      .threads = options.threads};
    const Change change{policy.rule, {policy.bound_for(tally), options.threads}, policy.scale};
    // A wider tolerance narrows as the rows grow, so more of them need not help its group.
    if (!(change.over(comparisons, Side::high, error) > policy.epsilon)) return;
    if (tally.parts && tally.parts->fixed_cutoffs > 0) {
      const std::size_t all = comparisons.size();
      keep_telling_cutoffs(comparisons, change, policy.epsilon, error);
      // Only the steps stand in the way, and more rows need not help them.
      if (change.over(comparisons, Side::high, error) <= policy.epsilon) return;
      const auto is_open = [](const Comparison& one) {
        return std::ranges::any_of(one.groups, [](auto& own) { return !own.partly_known.empty(); });
      };
      if (std::ranges::none_of(comparisons, is_open)) result.at_unlimited_rows.reset();
      if (change.over(comparisons, Side::estimate) > policy.epsilon) {
        planning.error *= static_cast<double>(comparisons.size()) / static_cast<double>(all);
      }
    }
    if (comparisons.at(0).groups.at(0).estimator == nullptr &&
        std::ranges::all_of(policy.properties, &Property::is_rate)) {
      for (Comparison& each : comparisons) steady_small_groups(each, policy.epsilon);
      rows = rows_to_settle(comparisons, tally.rows(), change, planning, result.at_unlimited_rows);
    } else if (!result.at_unlimited_rows && std::ranges::all_of(comparisons, is_of_means)) {
      rows = rows_for_means(comparisons, tally.rows(), change, planning);
    } else {
      // Only counts can be drawn afresh.
      rows = result.at_unlimited_rows
                 ? std::nullopt
                 : rows_to_clear(result.change, policy.epsilon, tally.rows(), error);
    }
  }
  if (rows && result.floor && result.floor->verdict == Verdict::undecided) {
    const auto more =
        rows_to_clear(result.floor->ratio, policy.min_ratio.value_or(0), tally.rows(), error);
    rows = more ? std::max(rows, more) : more;
  }
  if (rows) result.rows_needed = to_two_digits(*rows);
}

std::vector<Advice> advice_on(const UpdateCheck& result, const Tally& tally, const Policy& policy) {
  // More than this many times the rows is no help to anyone.
  constexpr double kWithinReach = 20;
  if (result.at_unlimited_rows && !result.rows_needed) return {Advice::labels};
  const double small = kSmallShare * tally.rows();
  const auto is_small = [&](std::size_t group) { return tally.rows(group) < small; };
  const bool by_small = result.limiting_group && is_small(*result.limiting_group);
  std::size_t large_unsettled = 0;
  for (std::size_t group = 0; group < tally.groups(); ++group) large_unsettled += !is_small(group);
  for (const std::size_t group : result.settled) large_unsettled -= !is_small(group);

  std::vector<Advice> advice;
  const bool by_floor = result.floor && result.floor->verdict != Verdict::pass;
  if (by_small && !policy.by_margin && judges_each_group(policy.rule) &&
      !(by_floor && result.deciding_high <= policy.epsilon)) {
    advice.push_back(Advice::margin);
  }
  if (by_small && !result.collapse) advice.push_back(Advice::merge);
  if (result.at_unlimited_rows) advice.push_back(Advice::labels);
  if (!by_small || large_unsettled > 1) {
    advice.insert(advice.begin(), Advice::rows);
  } else if (result.rows_needed.value_or(result.collapse ? 0 : kInfinity) <=
             kWithinReach * tally.rows()) {
    advice.push_back(Advice::rows);
  }
  return advice;
}

}  // namespace stillfair
