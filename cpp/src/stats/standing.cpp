#include "stats/standing.hpp"

#include <algorithm>
#include <cmath>

#include "stats/estimators.hpp"

namespace stillfair {

Units::Units(const Tally& tally, const Strata& strata, const Policy& policy, Tolerances held_to)
    : tolerances(std::move(held_to)) {
  std::vector<const std::vector<std::size_t>*> pool_of(tally.groups());
  for (const auto& pool : tolerances.pools) {
    for (const std::size_t group : pool) pool_of.at(group) = &pool;
  }
  const double small = kSmallShare * tally.rows();
  std::vector<Unit> others;
  for (const std::vector<std::size_t>& stratum : strata) {
    if (stratum.size() < 2) continue;
    all.push_back({{stratum[0]}, references++, tally.rows(stratum[0])});
    for (const std::size_t group : std::span(stratum).subspan(1)) {
      if (pool_of[group] != nullptr && pool_of[group]->front() != group) continue;
      Unit unit{pool_of[group] != nullptr ? *pool_of[group] : std::vector{group}, references - 1};
      for (const std::size_t member : unit.groups) unit.rows += tally.rows(member);
      unit.is_widened = tolerances.is_widened(group, policy.epsilon);
      // A small reference can move as far as the groups that are held loosely to it.
      all.back().is_widened |= unit.is_widened && all.back().rows < small;
      others.push_back(std::move(unit));
    }
  }
  std::ranges::stable_sort(others, std::greater(), &Unit::rows);
  all.insert(all.end(), others.begin(), others.end());
}

Standing::Standing(const Tally& tally, const Units& units, const Policy& policy,
                   std::optional<std::size_t> update, double error, unsigned threads)
    : tally_(tally),
      units_(units),
      policy_(policy),
      update_(update),
      error_(error),
      search_{policy.bound_for(tally), threads},
      moves_(policy.properties.size()) {
  for (std::size_t at = 0; at < moves_.size(); ++at) {
    for (const Units::Unit& unit : units.all) {
      moves_[at].push_back(transitions_of(tally, policy.properties[at], unit.groups, update));
    }
  }
}

std::vector<Standing::Members> Standing::strata_among(std::size_t count) const {
  std::vector<Members> strata(units_.references);
  for (std::size_t unit = 0; unit < count; ++unit) strata[units_.all[unit].stratum].push_back(unit);
  std::erase_if(strata, [](const Members& members) { return members.size() < 2; });
  return strata;
}

Comparison Standing::comparison(std::size_t property, const Members& members) const {
  if (members.empty()) return Comparison::of(tally_, policy_, {property}, update_);
  const Property& metric = policy_.properties[property];
  Comparison counts{.paired = metric.is_paired(), .has_ratios = has_ratios(tally_, metric)};
  for (const std::size_t unit : members) counts.groups.push_back(moves_[property][unit]);
  return counts;
}

// A pool goes by its first group.
Compared Standing::compared(std::size_t property, const Members& members) const {
  Compared named{property};
  for (const std::size_t unit : members) named.groups.push_back(units_.all[unit].groups[0]);
  return named;
}

double Standing::tolerance(std::size_t property, std::size_t unit) const {
  return units_.tolerances.of(property, units_.all[unit].groups[0], policy_.epsilon);
}

// A bound within a wider tolerance is out of the way. Any other must be within epsilon.
void Standing::hold(UpdateCheck& result, std::size_t property, const Members& members,
                    double tolerance) const {
  const Comparison counts = comparison(property, members);
  const Compared named = compared(property, members);
  CountedEvidence evidence(counts, search_);
  const bool is_widened = tolerance > policy_.epsilon;
  const double high =
      evidence.is_defined()
          ? change_under(policy_.rule, evidence, Side::high, error_, policy_.scale).value
          : kUndefined;
  if (is_widened && high <= tolerance) return;
  if (!std::isnan(result.deciding_high) && !(high <= result.deciding_high)) {
    result.deciding_high = high;
    result.limiting_property = property;
    if (!members.empty() && !(high <= policy_.epsilon)) {
      result.limiting_group = named.groups[least_sure_group(evidence, policy_, error_)];
    }
  }
  if (!is_widened && !result.worsening)
    result.worsening = doubted_ratio(evidence, named, policy_.rule);
}

// Within a wide tolerance a small group could lose most of its approvals, of its refusals, or of
// its approvals of the deserving.
std::optional<Collapse> Standing::collapse_of(const Units::Unit& unit) const {
  constexpr double kFewestLost = 3;
  static const Property selection = properties_named("selection_rate").front();
  static const Property deserved = properties_named("true_positive_rate").front();
  const bool by_truth = std::ranges::any_of(policy_.properties, &Property::needs_truth);
  const auto collapse_in = [&](std::span<const std::size_t> groups) -> std::optional<Collapse> {
    for (const auto& [rate, side] : {std::pair(&selection, &Rate::positive),
                                     {&selection, &Rate::negative},
                                     {by_truth ? &deserved : &selection, &Rate::positive}}) {
      const Transitions moves = transitions_of(tally_, *rate, groups, update_);
      const Rate audited = moves.before();
      const double mean_weight = (audited.positive + audited.negative).weight / audited.rows();
      const double before = (audited.*side).weight / mean_weight;
      const double after = (moves.after().*side).weight / mean_weight;
      const bool shut_out = before > 1.5 && after == 0 && side == &Rate::positive;
      if (shut_out || (before - after >= kFewestLost && after < before / 2)) {
        return Collapse{groups[0],         groups.size() > 1,  side == &Rate::positive,
                        rate == &deserved, std::round(before), std::round(after)};
      }
    }
    return {};
  };
  if (!unit.is_widened && unit.groups.size() < 2) return {};
  for (const std::size_t& group : unit.groups) {
    if (const auto collapse = collapse_in({&group, 1})) return collapse;
  }
  return collapse_in(unit.groups);
}

UpdateCheck Standing::among(std::size_t count, bool at_epsilon) const {
  UpdateCheck result{.deciding_high = -kInfinity};
  const std::vector<Members> strata = strata_among(count);
  // Under same-gaps each pair counts. Two widened groups are held through the others.
  const bool by_pairs = policy_.rule == Rule::same_gaps && policy_.scale == GapScale::difference;
  for (std::size_t property = 0; property < moves_.size(); ++property) {
    if (!policy_.properties[property].between_groups) {
      hold(result, property, {}, policy_.epsilon);
      continue;
    }
    for (const Members& members : strata) {
      Members strict;
      Members widened;
      for (const std::size_t unit : members) {
        (!at_epsilon && tolerance(property, unit) > policy_.epsilon ? widened : strict)
            .push_back(unit);
      }
      std::erase_if(widened,
                    [&](std::size_t unit) { return std::isinf(tolerance(property, unit)); });
      if (strict.size() > 1) hold(result, property, strict, policy_.epsilon);
      for (const std::size_t unit : widened) {
        for (const std::size_t other : std::span(strict).first(by_pairs ? strict.size() : 1)) {
          hold(result, property, {other, unit}, tolerance(property, unit));
        }
      }
      if (!policy_.min_ratio) continue;
      const Comparison counts = comparison(property, members);
      hold_to_floor(result.floor, CountedEvidence(counts, search_), compared(property, members),
                    policy_, error_, error_);
    }
  }
  // Only the check of all the groups, which splits its error, may fail the floor.
  if (result.floor && result.floor->verdict == Verdict::fail)
    result.floor->verdict = Verdict::undecided;
  for (std::size_t unit = 0; unit < count && !result.collapse; ++unit) {
    result.collapse = collapse_of(units_.all[unit]);
  }
  return result;
}

std::vector<std::size_t> Standing::settled(bool at_epsilon) const {
  const auto passes = [&](std::size_t count) {
    return among(count, at_epsilon).verdict_at(policy_.epsilon) == Verdict::pass;
  };
  std::size_t passed = units_.references;
  std::size_t stopped = units_.all.size();
  while (passed + 1 < stopped) {
    // Where a set passes only if all its parts do, skipping ahead and back changes nothing.
    const bool has_stopped = stopped < units_.all.size();
    if (has_stopped && !judges_each_group(policy_.rule)) break;
    const std::size_t step =
        has_stopped ? (stopped - passed) / 2 : (passed - units_.references) / 8;
    const std::size_t next = std::min(passed + std::max<std::size_t>(step, 1), stopped - 1);
    (passes(next) ? passed : stopped) = next;
  }
  std::vector<std::size_t> units;
  for (const Members& members : strata_among(passed))
    units.insert(units.end(), members.begin(), members.end());
  std::ranges::stable_sort(units, std::greater(), [&](auto unit) { return units_.all[unit].rows; });
  return units;
}

std::pair<double, double> Standing::bound_on(std::size_t unit) const {
  const Rule rule = policy_.rule == Rule::no_worse ? policy_.rule : Rule::same_gaps;
  std::pair<double, double> worst{-kInfinity, policy_.epsilon};
  for (std::size_t at = 0; at < moves_.size() && !std::isnan(worst.first); ++at) {
    const double allowed = tolerance(at, unit);
    if (!policy_.properties[at].between_groups || std::isinf(allowed)) continue;
    const Comparison pair = comparison(at, {units_.all[unit].stratum, unit});
    const double high = Change{rule, search_, policy_.scale}.over({&pair, 1}, Side::high, error_);
    if (!(high - allowed <= worst.first - worst.second)) worst = {high, allowed};
  }
  return worst;
}

std::vector<Comparison> Standing::at_epsilon() const {
  std::vector<Comparison> all;
  for (std::size_t property = 0; property < moves_.size(); ++property) {
    if (!policy_.properties[property].between_groups) {
      all.push_back(comparison(property, {}));
      continue;
    }
    for (Members members : strata_among(units_.all.size())) {
      std::erase_if(members,
                    [&](auto unit) { return tolerance(property, unit) > policy_.epsilon; });
      if (members.size() > 1) all.push_back(comparison(property, members));
    }
  }
  return all;
}

}  // namespace stillfair
