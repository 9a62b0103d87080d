#include "stats/advice.hpp"

#include <algorithm>
#include <cmath>

#include "stats/plan.hpp"

namespace stillfair {

void plan_rows(UpdateCheck& result, std::vector<Comparison> comparisons, const Tally& tally,
               const Policy& policy, const CheckOptions& options, double error) {
  if (result.worsening || result.collapse || std::isnan(result.deciding_high)) return;
  std::optional<double> rows = 0;
  if (result.deciding_high > policy.epsilon) {
    // The simulation's effort is shared among the updates.
    const Planning planning{.epsilon = policy.epsilon,
                            .error = error,
                            .effort = 400 / static_cast<double>(tally.updates()),
                            .seed = options.seed,
                            .threads = options.threads};
    const Change change{policy.rule, {policy.bound_for(tally), options.threads}, policy.scale};
    // A wider tolerance narrows as the rows grow, so more of them need not help its group.
    if (!(change.over(comparisons, Side::high, error) > policy.epsilon)) return;
    if (comparisons.at(0).groups.at(0).estimator == nullptr &&
        std::ranges::all_of(policy.properties, &Property::is_rate)) {
      for (Comparison& each : comparisons) steady_small_groups(each, policy.epsilon);
      rows = rows_to_settle(comparisons, tally.rows(), change, planning, result.at_unlimited_rows);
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
  const auto is_small = [&](std::size_t group) {
    return tally.rows(group) < kSmallShare * tally.rows();
  };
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
