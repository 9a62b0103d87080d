#include "stats/estimators.hpp"

#include "stats/inferred_groups.hpp"
#include "stats/means.hpp"
#include "stats/over_clusters.hpp"
#include "stats/policy.hpp"
#include "stats/surveyed.hpp"

namespace stillfair {

std::shared_ptr<const Estimator> estimator_for(const Tally& tally, const Property& property,
                                               std::optional<std::size_t> update) {
  if (property.in_sd) {
    return standardised(estimator_for(tally, property.in_own_units(), update), tally, property);
  }
  // AUC follows clusters by itself.
  if (is_clustered(tally) && property.reads != Reads::scores)
    return over_clusters(tally, property, update);
  if (const auto* sample = tally.summaries.find<GroupSample>()) {
    return inferred_rate(sample->by_update[update.value_or(0)], property, update.has_value());
  }
  if (const auto* survey = tally.summaries.find<SurveyCounts>(); survey != nullptr && update) {
    return survey_estimator(*survey, property);
  }
  return property.is_rate() ? nullptr : property.estimator(tally, property, update);
}

bool has_ratios(const Tally& tally, const Property& property) {
  return property.amount == nullptr ||
         property.estimator(tally, property, {})->figure({{}, 1, 0}).lowest >= 0;
}

void require_ratios(const Policy& policy, const Property& property, bool has_them) {
  require(has_them || (policy.scale != GapScale::ratio && !policy.min_ratio),
          policy.min_ratio ? "`min_ratio`" : "`scale` ratio",
          " needs a measure that cannot be negative, and `metric` ", property.name,
          " can be here. Compare differences instead.");
}

}  // namespace stillfair
