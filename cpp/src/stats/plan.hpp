#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "stats/change.hpp"

namespace stillfair {

inline constexpr double kPlannedPower = 0.8;

struct Planning {
  double epsilon = 0.02;
  double error = 0.05;
  // About how many groups to draw at each size tried.
  double effort = 4000;
  std::uint64_t seed = 0;
  unsigned threads = 0;
};

// The number of rows at which the right verdict comes 80% of the time, if the cell shares in
// `comparisons`, which came from `rows` rows, are the true ones. Found by running the check itself
// on seeded draws. Nothing if that would take more than a trillion rows, or if the
// bounds that unknown values leave at unlimited rows lie on both sides of epsilon.
std::optional<double> rows_to_settle(std::span<const Comparison> comparisons, double rows,
                                     Change change, const Planning& planning,
                                     const std::optional<Interval>& at_unlimited_rows = {});

// A few rows say little of how a small group's decisions change, and a plan from them alone would
// swing a hundredfold between like updates. So it is drawn towards the other groups.
void steady_small_groups(Comparison& comparison, double epsilon);

// A bound at `error` clears a limit 80% of the time if the room is this many times its width.
double for_power(double error);

// The rows at which these one-sided bounds, from `rows` rows, would leave `limit` on one side 80%
// of the time, by the normal limit.
std::optional<double> rows_to_clear(const Interval& bounds, double limit, double rows,
                                    double error);

double to_two_digits(double number);

struct PlanOptions {
  // The share of decisions that differ, half turned on and half off.
  double disagreement = 0.05;
  std::size_t updates = 1;
  // The groups' relative sizes.
  std::vector<double> shares = {1, 1};
  std::uint64_t seed = 0;
  unsigned threads = 0;
};

struct Plan {
  double rows = 0;
  std::vector<double> group_rows;
};

// The rows under the metric at which an update that leaves every gap unchanged passes 80% of the
// time. The groups are given equal rates, the hardest case for the rules on the gap's value.
// Classes are equally common, and their errors are taken as independent.
Plan plan(const Policy& policy, const PlanOptions& options = {}, std::size_t classes = 2);

}  // namespace stillfair
