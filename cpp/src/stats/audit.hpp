#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "stats/policy.hpp"
#include "stats/rates.hpp"

namespace stillfair {

// Each interval is two-sided and holds at 1 - delta by itself.
struct GroupAudit {
  Rate counts;
  Interval rate;
  // Its rate over the highest in its stratum. Undefined for a group that is not compared.
  Interval impact_ratio;
  Interval reference_difference;
  Interval reference_ratio;
};

struct Disparity {
  // The highest rate minus the lowest.
  Interval gap;
  // The lowest rate over the highest.
  Interval ratio;
};

struct PropertyAudit {
  std::vector<GroupAudit> groups;
  // The rate over all rows, whatever their group.
  GroupAudit overall;
  // The worst over the strata.
  Disparity disparity;
  std::vector<Disparity> strata;
};

struct AuditOptions {
  // For each group, the group to show it against. Empty for none.
  std::vector<std::optional<std::size_t>> references;
  unsigned threads = 0;
};

// What is known of a rate. It is the mean of `term`, which is counts.term() if it was counted.
struct RateEvidence {
  Rate counts;
  Term term;
};

struct PropertyEvidence {
  std::vector<RateEvidence> groups;
  RateEvidence overall;
  bool between_groups = true;
  bool has_ratios = true;
};

// One property's audit, from rates that may be estimates, as in an audit with few queries.
PropertyAudit audit_rates(const PropertyEvidence& evidence, const Strata& strata,
                          const Bound& bound, double delta, const AuditOptions& options = {});

// One result for each of the policy's properties.
std::vector<PropertyAudit> audit(const Tally& tally, const Strata& strata, const Policy& policy,
                                 const AuditOptions& options = {});

}  // namespace stillfair
