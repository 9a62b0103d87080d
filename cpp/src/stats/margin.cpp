#include "stats/margin.hpp"

#include <algorithm>
#include <cmath>

#include "stats/over_clusters.hpp"

namespace stillfair {
namespace {

constexpr double kFewestAlone = 30;
constexpr double kMarginError = 0.005;

// `pair` holds the reference, then the group, each unchanged.
double margin_of(Comparison pair, const Policy& policy, const Bound& bound) {
  const CountedEvidence evidence(pair, {bound});
  if (std::isnan(evidence.rate(Of::before, 1))) return kInfinity;
  if (!evidence.is_defined()) return 0;
  // What unknown values leave open is no margin of error, and must not widen a tolerance.
  const CountedEvidence unlimited(pair, {bound.at_unlimited_rows()});
  const auto sampling_part = [&](auto measure) {
    return measure(evidence) - (evidence.has_unknowns() ? measure(unlimited) : 0);
  };
  double margin = sampling_part([&](const Evidence& own) {
    const auto gap = [&](Side side) {
      return gap_on(policy.scale, own, Of::before, side, 1, 0, kMarginError / 2);
    };
    return (gap(Side::high) - gap(Side::low)) / 2;
  });

  // Even a group with no positives must be able to pass with one decision changed.
  const Transitions unchanged = pair.groups[1];
  for (const auto& [from, to] : {std::pair(Outcome::negative, Outcome::positive),
                                 std::pair(Outcome::positive, Outcome::negative)}) {
    const Cell& kept = unchanged.at(from, from);
    if (kept.rows < 1) continue;
    pair.groups[1] = unchanged;
    pair.groups[1].at(from, to) = kept.times(1 / kept.rows);
    pair.groups[1].at(from, from) = kept.times(1 - 1 / kept.rows);
    // A check at a tenth of 0.05 gives its shift nine tenths of that.
    const double one_flip = sampling_part([&](const Evidence& own) {
      return change_under(Rule::same_gaps, own, Side::high, 0.9 * kMarginError, policy.scale).value;
    });
    // In a real update the reference moves a little too.
    margin = std::max(margin, one_flip + policy.epsilon / 2);
  }
  // Where the reference leaves a ratio unbounded, that is no reason to let the group go.
  return std::isfinite(margin) ? margin : 0;
}

}  // namespace

bool Tolerances::is_widened(std::size_t group, double epsilon) const {
  return std::ranges::any_of(by_property, [&](const auto& each) { return each[group] > epsilon; });
}

Transitions transitions_of(const Tally& tally, const Property& property,
                           std::span<const std::size_t> groups, std::optional<std::size_t> update) {
  Transitions all = transitions_of(tally, property, groups[0], update);
  for (const std::size_t group : groups.subspan(1))
    all += transitions_of(tally, property, group, update);
  return all;
}

Tolerances margins_of(const Tally& audited, const Strata& strata, const Policy& policy) {
  if (!policy.by_margin || !judges_each_group(policy.rule)) return {};
  // A record keeps no clusters, so a margin is always that of independent rows.
  if (is_clustered(audited)) return margins_of(Tally(audited.state()), strata, policy);
  const Bound bound = policy.bound_for(audited);
  const double small = kSmallShare * audited.rows();
  Tolerances tolerances;
  tolerances.by_property.assign(policy.properties.size(),
                                std::vector(audited.groups(), policy.epsilon));
  const auto widen = [&](std::span<const std::size_t> groups, std::size_t reference) {
    double rows = 0;
    for (const std::size_t group : groups) rows += audited.rows(group);
    for (std::size_t at = 0; at < policy.properties.size() && rows < small; ++at) {
      const Property& property = policy.properties[at];
      if (!property.between_groups) continue;
      const double margin = margin_of({{transitions_of(audited, property, reference),
                                        transitions_of(audited, property, groups, {})},
                                       property.is_paired()},
                                      policy, bound);
      for (const std::size_t g : groups)
        tolerances.by_property[at][g] = std::max(policy.epsilon, margin);
    }
  };
  for (const std::vector<std::size_t>& stratum : strata) {
    std::vector<std::size_t> pool;
    for (std::size_t at = 1; at < stratum.size(); ++at) {
      if (audited.rows(stratum[at]) < kFewestAlone) {
        pool.push_back(stratum[at]);
      } else {
        widen({&stratum[at], 1}, stratum[0]);
      }
    }
    if (!pool.empty()) widen(pool, stratum[0]);
    if (pool.size() > 1) tolerances.pools.push_back(std::move(pool));
  }
  return tolerances;
}

}  // namespace stillfair
