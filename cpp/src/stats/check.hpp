#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "stats/floor.hpp"
#include "stats/margin.hpp"

namespace stillfair {

struct PropertyChange {
  // Its part of the update's change: the same errors, over this property alone.
  Interval change;
  // The gap, the worst of any stratum's, or the level of a property without groups.
  double value_before = kUndefined;
  double value_after = kUndefined;
  // The rate over all rows.
  double overall_before = kUndefined;
  double overall_after = kUndefined;
  // The lowest rate over the highest under the update, the worst of any stratum's, and the two
  // groups.
  double ratio_after = kUndefined;
  std::size_t lowest_group = 0;
  std::size_t highest_group = 0;
  // A group of the stratum whose estimated change is largest.
  std::size_t changed_group = 0;
};

// Under no_worse, the group that fared worst against its reference.
struct Worsening {
  std::size_t group = 0;
  std::size_t reference = 0;
  bool is_below = false;
  // Whether it is the ratio that fell by over a fifth, and whether that is sure or only likely.
  bool by_ratio = false;
  bool is_sure = true;
  // Its rate over the reference's. NaN for a guess.
  double ratio_before = kUndefined;
  double ratio_after = kUndefined;
  std::size_t property = 0;
};

// A group, or the pool that it leads, that lost over half of its positive or negative decisions.
struct Collapse {
  std::size_t group = 0;
  bool is_pool = false;
  bool of_positives = true;
  // Whether it counts only those with a positive truth. Weighted rows count as average ones.
  bool of_deserving = false;
  double before = 0;
  double after = 0;
};

// What would settle an undecided check.
enum class Advice { margin, merge, labels, rows };

struct UpdateCheck {
  Verdict verdict = Verdict::undecided;
  // `low` and `high` are one-sided bounds, each at the update's share of delta.
  Interval change;
  // The share of rows that the two models decide differently.
  double disagreement = 0;
  std::vector<PropertyChange> properties;
  // The property that decides the verdict or stands in its way and, if undecided, the group that
  // leaves it least sure.
  std::size_t limiting_property = 0;
  std::optional<std::size_t> limiting_group;
  // If undecided: about how many new rows like these, judged alone, would settle it 80% of the
  // time.
  std::optional<double> rows_needed;
  // If undecided with unknown values: the bounds that unlimited rows like these would leave.
  std::optional<Interval> at_unlimited_rows;
  // Of a fail, or of a ratio that leaves it undecided.
  std::optional<Worsening> worsening;

  // The bound that must be within epsilon: `change.high`, but for those within a wider tolerance.
  double deciding_high = kUndefined;
  std::optional<Floor> floor;
  std::optional<Collapse> collapse;
  // The numbers outside a range that nobody chose. Harm could hide there, so they allow no pass.
  double beyond_range = 0;

  // These need CheckOptions::explain. The groups that pass, the largest first.
  std::vector<std::size_t> settled;
  // The most useful first.
  std::vector<Advice> advice;
  // Of a pass: the ratios to the reference that surely fell by a tenth.
  std::vector<Worsening> ratios_fell;

  // Fail if the change is above epsilon, a ratio fell or the floor is broken. Pass if none may be.
  Verdict verdict_at(double epsilon) const;
};

// The verdict on one update, from the evidence on each thing compared. It leaves out what needs all
// the rows: the overall rates, the disagreement and the rows needed. The evidence is used up.
UpdateCheck judge(std::span<const Compared> compared,
                  std::vector<std::unique_ptr<SampleEvidence>> evidence, const Policy& policy,
                  double error);

// The place of the group that leaves the evidence furthest from a pass.
std::size_t least_sure_group(const SampleEvidence& evidence, const Policy& policy, double error);

// A ratio that is likely, but not sure, to have fallen by over a fifth.
std::optional<Worsening> doubted_ratio(SampleEvidence& evidence, const Compared& compared,
                                       Rule rule);

struct CheckOptions {
  bool plan_rows = true;
  std::uint64_t seed = 0;
  unsigned threads = 0;
  // Whether to say what is settled, and what would help.
  bool explain = false;
  // If null, those that the audited model's counts in these rows give.
  const Tolerances* tolerances = nullptr;
};

// Judges each of the tally's n updates at delta / n, so that the chance of any wrong pass is at
// most delta, and so is that of any wrong fail.
std::vector<UpdateCheck> check(const Tally& tally, const Strata& strata, const Policy& policy,
                               const CheckOptions& options = {});

// Of the audited model, at delta. Empty if the policy has none.
std::optional<Floor> audited_floor(const Tally& tally, const Strata& strata, const Policy& policy);

// How far an update moved one group's signed gap to another: two-sided, at 1 - delta by itself.
Interval shift_against(const Tally& tally, const Policy& policy, std::size_t property,
                       std::size_t update, std::size_t group, std::size_t reference);

// Fail if any fails, else undecided if any is.
Verdict overall_verdict(std::span<const UpdateCheck> checks);

}  // namespace stillfair
