#include "stats/sound_numbers.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "stats/means.hpp"

namespace stillfair {
namespace {

// One mistyped number could otherwise make the unit, and so the tolerance, as large as it liked.
void require_steady_unit(const Tally& tally, const Property& metric) {
  constexpr double kFewRows = 10;
  constexpr double kFewShare = 0.01;
  constexpr double kMostOfVariance = 0.75;
  const double few = std::min(kFewShare, kFewRows / tally.rows());
  require(share_of_variance(tally, metric, few) <= kMostOfVariance,
          "A few extreme rows make most of the standard deviation under `metric` ", metric.name,
          ", so `scale` sd would hide a large gap. Mend them, limit them with `range`, or give "
          "`epsilon` in the numbers' own units.");
}

// Ratios are judged only where the range has nothing negative, and that must not be up to an
// update.
void require_kept_ratios(const Amounts& amounts, const Property& metric) {
  const std::vector<Histograms>& values = amounts.of(metric.name).values;
  if (!amounts.range_was_seen() || values.empty() || values[0].seen().low < 0) return;
  require(std::ranges::all_of(values, [](const Histograms& own) { return own.seen().low >= 0; }),
          "An update gives negative numbers and the audited model none, which would stop `rule` "
          "no-worse from judging ratios. Give `range`: from 0 to judge them, or from below 0 to "
          "judge differences alone.");
}

void require_telling_range(const Amounts& amounts, double rows) {
  constexpr double kMostLimited = 0.9;
  const Span range = amounts.range();
  if (range.is_empty()) return;
  require(range.low < range.high, "Every number is ", range.low,
          ", so these rows cannot show what others could be. Give `range`.");
  require(static_cast<double>(amounts.rows_outside(0)) <= kMostLimited * rows,
          "Nearly every row has a number outside `range`, which is ", range.low, " to ", range.high,
          ", so no gap could show. Give the widest values that can occur.");
}

}  // namespace

void require_sound_numbers(const Tally& tally, const Policy& policy) {
  const auto* amounts = tally.summaries.find<Amounts>();
  if (amounts == nullptr) return;
  for (const Property& metric : policy.properties) {
    if (metric.amount == nullptr) continue;
    if (metric.in_sd) require_steady_unit(tally, metric);
    if (metric.of_ranks) continue;
    require_telling_range(*amounts, tally.rows());
    if (policy.rule == Rule::no_worse && !metric.needs_truth()) {
      require_kept_ratios(*amounts, metric);
    }
  }
}

}  // namespace stillfair
