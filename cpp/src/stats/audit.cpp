#include "stats/audit.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "stats/disparity.hpp"
#include "stats/estimators.hpp"
#include "stats/means.hpp"
#include "stats/pairs.hpp"
#include "stats/shared_people.hpp"

namespace stillfair {
namespace {

// The least and the most that a measure can be.
std::pair<double, double> ends_of(const Term& term) {
  return term.estimator() != nullptr ? std::pair(term.lowest(), term.highest())
                                     : std::pair(0.0, 1.0);
}

GroupAudit audit_rate(const RateEvidence& evidence, const Bound& bound, double delta) {
  Interval rate = bound.interval(std::array{evidence.term}, delta);
  if (!std::isnan(rate.estimate)) {
    rate.estimate = rate_in(evidence.term);
    const auto [least, most] = ends_of(evidence.term);
    rate.low = std::clamp(rate.low, least, rate.estimate);
    rate.high = std::clamp(rate.high, rate.estimate, most);
  }
  return {.counts = evidence.counts, .rate = rate};
}

void compare_with_reference(GroupAudit& group, const Term& own, const Term& other,
                            const Bound& bound, double delta, bool has_ratios) {
  group.reference_difference = bound.interval(std::array{own, -other}, delta);
  if (has_ratios && !std::isnan(own.mean()) && rate_in(other) > 0) {
    const bool is_guess = own.is_guess() || other.is_guess();
    group.reference_ratio = {is_guess ? kUndefined : rate_in(own) / rate_in(other),
                             bound.lower_ratio(own, other, delta / 2),
                             bound.upper_ratio(own, other, delta / 2)};
  }
}

RateEvidence counted_rate(const Transitions& counts) {
  return {counts.before(), counts.term(1, 0)};
}

// What rests on both samples is bounded again, person by person.
void pair_samples(PropertyAudit& result, const SharedSamples& samples, const Tally& tally,
                  const Policy& policy, const AuditOptions& options) {
  const Bound bound(policy.method);
  const double share = tally.rows(0) / tally.rows();
  result.overall = audit_rate({result.overall.counts, samples.term(share, 1 - share, 1, 0)}, bound,
                              policy.delta);
  if (std::isnan(result.disparity.gap.high)) return;
  const std::array apart{constant_term(0), samples.term(-1, 1, 1, 0)};
  const PairSearch search{bound};
  result.disparity.gap.low = search.largest_lower(apart, policy.delta / 2 / ordered_pairs(2));
  result.disparity.gap.high = search.largest_upper(apart, policy.delta / 2);
  result.strata = {result.disparity};
  for (std::size_t group = 0; group < options.references.size(); ++group) {
    if (options.references[group] != 1 - group) continue;
    result.groups[group].reference_difference =
        bound.interval(std::array{apart[1].scaled(group == 1 ? 1 : -1)}, policy.delta);
  }
}

// Each group keeps its own units.
void divide_gaps(PropertyAudit& result, double unit) {
  const auto divide = [&](Interval& gap) {
    gap = {gap.estimate / unit, gap.low / unit, gap.high / unit};
  };
  divide(result.disparity.gap);
  for (Disparity& stratum : result.strata) divide(stratum.gap);
  for (GroupAudit& group : result.groups) divide(group.reference_difference);
}

}  // namespace

PropertyAudit audit_rates(const PropertyEvidence& evidence, const Strata& strata,
                          const Bound& bound, double delta, const AuditOptions& options) {
  const std::vector<RateEvidence>& groups = evidence.groups;
  require(options.references.empty() || options.references.size() == groups.size(),
          "Each group needs a reference, or none.");
  PropertyAudit result;
  result.groups.resize(groups.size());
  parallel_for(
      groups.size(), threads_for_groups(groups.size(), options.threads),
      [&](auto at, unsigned) { result.groups[at] = audit_rate(groups[at], bound, delta); });
  result.overall = audit_rate(evidence.overall, bound, delta);
  result.strata.resize(strata.size());
  if (!evidence.between_groups) return result;

  compare_groups(result, evidence, strata, bound, delta, options.threads);
  for (std::size_t group = 0; group < options.references.size(); ++group) {
    const std::optional<std::size_t> reference = options.references[group];
    if (!reference) continue;
    GroupAudit& own = result.groups[group];
    if (*reference != group) {
      compare_with_reference(own, groups[group].term, groups.at(*reference).term, bound, delta,
                             evidence.has_ratios);
    } else if (!std::isnan(own.rate.high)) {
      own.reference_difference = {0, 0, 0};
      if (evidence.has_ratios && rate_in(groups[group].term) > 0) own.reference_ratio = {1, 1, 1};
    }
  }
  return result;
}

std::vector<PropertyAudit> audit(const Tally& tally, const Strata& strata, const Policy& policy,
                                 const AuditOptions& options) {
  policy.validate();
  require_comparable(tally, strata, policy);
  const Bound bound = policy.bound_for(tally);

  std::vector<PropertyAudit> results;
  for (const Property& property : policy.properties) {
    PropertyEvidence evidence{.between_groups = property.between_groups,
                              .has_ratios = has_ratios(tally, property)};
    Transitions overall;
    for (std::size_t group = 0; group < tally.groups(); ++group) {
      const Transitions counts = transitions_of(tally, property.in_own_units(), group);
      evidence.groups.push_back(counted_rate(counts));
      overall += counts;
    }
    evidence.overall = counted_rate(overall);
    PropertyAudit& result =
        results.emplace_back(audit_rates(evidence, strata, bound, policy.delta, options));
    if (property.in_sd) divide_gaps(result, unit_of(tally, property));
    if (const auto samples = SharedSamples::of(tally, policy, property, {})) {
      pair_samples(result, *samples, tally, policy, options);
    }
  }
  return results;
}

}  // namespace stillfair
