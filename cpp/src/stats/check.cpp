#include "stats/check.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "stats/advice.hpp"
#include "stats/means.hpp"
#include "stats/over_clusters.hpp"
#include "stats/shared_people.hpp"
#include "stats/standing.hpp"

namespace stillfair {
namespace {

// An undefined part leaves the largest undefined, but cannot lower a bound from below.
void take_largest(Interval& largest, const Interval& part) {
  const auto larger = [](double a, double b) {
    return std::isnan(a + b) ? kUndefined : std::max(a, b);
  };
  largest = {larger(largest.estimate, part.estimate), std::fmax(largest.low, part.low),
             larger(largest.high, part.high)};
}

constexpr Interval kNothingYet{-kInfinity, kUndefined, -kInfinity};

void describe(PropertyChange& result, const SampleEvidence& evidence,
              std::span<const std::size_t> groups) {
  result.value_before = std::fmax(result.value_before, evidence.spread(Of::before));
  result.value_after = std::fmax(result.value_after, evidence.spread(Of::after));
  if (groups.empty() || !evidence.is_defined() || !evidence.has_ratios()) return;
  std::size_t lowest = 0;
  std::size_t highest = 0;
  for (std::size_t at = 1; at < groups.size(); ++at) {
    const double rate = evidence.rate(Of::after, at);
    if (rate < evidence.rate(Of::after, lowest)) lowest = at;
    if (rate >= evidence.rate(Of::after, highest)) highest = at;
  }
  const double ratio = evidence.ratio(Of::after, Side::estimate, lowest, highest, 0);
  if (std::isnan(ratio) || ratio >= result.ratio_after) return;
  result.ratio_after = ratio;
  result.lowest_group = groups[lowest];
  result.highest_group = groups[highest];
}

Worsening worsening_of(const Found& found, const SampleEvidence& evidence, const Compared& compared,
                       bool by_ratio) {
  const bool is_below = found.g == compared.reference;
  const std::size_t group = is_below ? found.h : found.g;
  const auto ratio = [&](Of of) {
    return evidence.is_guess(of) || !evidence.has_ratios()
               ? kUndefined
               : evidence.ratio(of, Side::estimate, group, compared.reference, 0);
  };
  return {compared.groups[group],
          compared.groups[compared.reference],
          is_below,
          by_ratio,
          true,
          ratio(Of::before),
          ratio(Of::after),
          compared.property};
}

Interval at_unlimited_rows(std::span<const std::unique_ptr<SampleEvidence>> all,
                           const Policy& policy) {
  Interval limits = kNothingYet;
  for (const auto& evidence : all) {
    evidence->leave_out_sampling_error();
    const auto limit = [&](Side side) {
      return change_under(policy.rule, *evidence, side, 0.5, policy.scale).value;
    };
    take_largest(limits, {kUndefined, limit(Side::low), limit(Side::high)});
  }
  return limits;
}

void withhold_guesses(UpdateCheck& result, PropertyChange& property,
                      const SampleEvidence& evidence) {
  if (evidence.is_guess(Of::before)) property.value_before = kUndefined;
  if (evidence.is_guess(Of::after)) property.value_after = property.ratio_after = kUndefined;
  if (evidence.is_guess(Of::shift)) property.change.estimate = result.change.estimate = kUndefined;
}

std::unique_ptr<SampleEvidence> evidence_of(const Comparison& comparison, const Tally& tally,
                                            const Policy& policy, std::size_t property,
                                            std::size_t update, unsigned threads) {
  const PairSearch search{policy.bound_for(tally), threads};
  if (auto shared = SharedSamples::of(tally, policy, policy.properties[property], update)) {
    return std::make_unique<SharedEvidence>(comparison, search, std::move(*shared),
                                            Bound(policy.method));
  }
  return std::make_unique<CountedEvidence>(comparison, search);
}

double disagreement_of(const Tally& tally, std::size_t update) {
  static const Property selection = properties_named("selection_rate").front();
  const Transitions all = pooled_transitions(tally, selection, update);
  const double differ = all.at(Outcome::negative, Outcome::positive).weight +
                        all.at(Outcome::positive, Outcome::negative).weight;
  return differ / (differ + all.at(Outcome::negative, Outcome::negative).weight +
                   all.at(Outcome::positive, Outcome::positive).weight);
}

// Where the change itself is not what decides the verdict.
void name_other_obstacle(UpdateCheck& result, double epsilon) {
  const bool is_open = result.verdict == Verdict::undecided;
  const auto name = [&](std::size_t property, std::size_t group) {
    result.limiting_property = property;
    result.limiting_group = is_open ? std::optional(group) : std::nullopt;
  };
  if (result.worsening) return name(result.worsening->property, result.worsening->group);
  if (is_open && result.collapse) return name(result.limiting_property, result.collapse->group);
  const bool by_change = is_open ? !(result.deciding_high <= epsilon) : result.change.low > epsilon;
  if (!by_change && result.floor && result.floor->verdict != Verdict::pass) {
    name(result.floor->property, result.floor->group);
  }
}

// A fail stands as it is: a gap that surely moved by more than epsilon fails at any tolerance.
void judge_by_margin(UpdateCheck& result, const UpdateCheck& held, double epsilon) {
  result.deciding_high = held.deciding_high;
  result.collapse = held.collapse;
  if (result.verdict == Verdict::fail) return;
  result.floor = held.floor;
  result.worsening = held.worsening;
  result.verdict = result.verdict_at(epsilon);
  result.limiting_property = held.limiting_property;
  result.limiting_group = held.limiting_group;
  if (held.deciding_high <= epsilon) result.at_unlimited_rows.reset();
  name_other_obstacle(result, epsilon);
}

std::vector<Worsening> ratios_fallen_a_tenth(std::span<const Compared> compared,
                                             std::span<const Comparison> comparisons,
                                             const Bound& bound, double error) {
  std::vector<Worsening> fallen;
  for (std::size_t at = 0; at < compared.size(); ++at) {
    const CountedEvidence evidence(comparisons[at], {bound});
    if (evidence.groups() < 2 || !evidence.has_ratios()) continue;
    for (const Found& found :
         fallen_ratios(evidence, 0.9, error / static_cast<double>(compared.size()))) {
      fallen.push_back(worsening_of(found, evidence, compared[at], true));
    }
  }
  return fallen;
}

UpdateCheck check_update(const Tally& tally, std::span<const Compared> compared, const Units& units,
                         const Policy& policy, const CheckOptions& options, std::size_t update) {
  const double error = policy.delta / static_cast<double>(tally.updates());
  std::vector<Comparison> comparisons;
  std::vector<std::unique_ptr<SampleEvidence>> evidence;
  comparisons.reserve(compared.size());
  for (const Compared& each : compared) {
    const Comparison& counts =
        comparisons.emplace_back(Comparison::of(tally, policy, each, update));
    evidence.push_back(evidence_of(counts, tally, policy, each.property, update, options.threads));
  }
  UpdateCheck result = judge(compared, std::move(evidence), policy, error);
  if (std::ranges::count(policy.properties, Reads::decisions, &Property::reads) == 0) {
    result.disagreement = kUndefined;
  } else {
    result.disagreement = disagreement_of(tally, update);
  }
  for (std::size_t index = 0; index < result.properties.size(); ++index) {
    const Transitions overall =
        pooled_transitions(tally, policy.properties[index].in_own_units(), update);
    result.properties[index].overall_before = shown_mean(overall.term(1, 0));
    result.properties[index].overall_after = shown_mean(overall.term(0, 1));
  }

  result.beyond_range = rows_beyond_range(tally, update);
  if (result.beyond_range > 0 && result.verdict != Verdict::fail) {
    result.verdict = Verdict::undecided;
    return result;
  }

  const bool by_margin = !units.tolerances.by_property.empty();
  std::optional<Standing> standing;
  if (by_margin || (options.explain && result.verdict != Verdict::pass)) {
    standing.emplace(tally, units, policy, update, error, options.threads);
  }
  if (by_margin) judge_by_margin(result, standing->among(units.all.size()), policy.epsilon);
  if (result.verdict == Verdict::undecided && options.plan_rows) {
    plan_rows(result, by_margin ? standing->at_epsilon() : comparisons, tally, policy, options,
              error);
  }
  if (!options.explain) return result;

  std::vector<std::size_t> settled(units.all.size());
  std::iota(settled.begin(), settled.end(), 0);
  if (result.beyond_range > 0) return result;
  if (result.verdict == Verdict::pass) {
    result.ratios_fell =
        ratios_fallen_a_tenth(compared, comparisons, policy.bound_for(tally), error);
  } else {
    settled = standing->settled(result.verdict == Verdict::fail);
  }
  for (const std::size_t unit : settled) {
    std::ranges::copy(units.all[unit].groups, std::back_inserter(result.settled));
  }
  std::ranges::stable_sort(result.settled, std::greater(), [&](auto g) { return tally.rows(g); });
  if (result.verdict == Verdict::undecided) result.advice = advice_on(result, tally, policy);
  return result;
}

}  // namespace

std::size_t least_sure_group(const SampleEvidence& evidence, const Policy& policy, double error) {
  // Against a reference, only one pair's bound stands in the way.
  const bool by_pair = evidence.is_defined() &&
                       (policy.rule == Rule::no_worse ||
                        (policy.rule == Rule::same_gaps && policy.scale == GapScale::ratio));
  const Found pair =
      by_pair ? change_under(policy.rule, evidence, Side::high, error, policy.scale) : Found();
  std::vector<double> widths(evidence.groups());
  for (std::size_t at = 0; at < widths.size(); ++at) {
    if (!by_pair || at == pair.g || at == pair.h) widths[at] = evidence.width(at, error);
  }
  return std::ranges::max_element(widths) - widths.begin();
}

std::optional<Worsening> doubted_ratio(SampleEvidence& evidence, const Compared& compared,
                                       Rule rule) {
  const std::optional<Found> doubted = evidence.doubts_a_ratio(rule);
  if (!doubted) return {};
  Worsening worsening = worsening_of(*doubted, evidence, compared, true);
  worsening.is_sure = false;
  return worsening;
}

Verdict UpdateCheck::verdict_at(double epsilon) const {
  const bool by_ratio = worsening && worsening->by_ratio;
  const Verdict of_floor = floor ? floor->verdict : Verdict::pass;
  if (change.low > epsilon || (by_ratio && worsening->is_sure) || of_floor == Verdict::fail) {
    return Verdict::fail;
  }
  return deciding_high <= epsilon && !by_ratio && !collapse && beyond_range == 0
             ? of_floor
             : Verdict::undecided;
}

UpdateCheck judge(std::span<const Compared> compared,
                  std::vector<std::unique_ptr<SampleEvidence>> evidence, const Policy& policy,
                  double error) {
  UpdateCheck result{.change = kNothingYet};
  result.properties.resize(policy.properties.size(), {.change = kNothingYet});
  // A fail can come from any comparison of any test, and from its change or its floor.
  const double low_error =
      error / static_cast<double>(compared.size() * policy.tests * (policy.min_ratio ? 2 : 1));
  std::vector<Interval> parts(compared.size());
  std::vector<Found> lows(compared.size());
  std::optional<std::size_t> ratio_fell;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const SampleEvidence& own = *evidence[i];
    if (own.is_defined()) {
      const auto change = [&](Side side, double at) {
        return change_under(policy.rule, own, side, at, policy.scale);
      };
      lows[i] = change(Side::low, low_error);
      const double estimate = change(Side::estimate, error).value;
      parts[i] = {std::isfinite(estimate) ? estimate : kUndefined, lows[i].value,
                  change(Side::high, error).value};
      if (const auto fell = ratio_fell || !own.has_ratios()
                                ? std::nullopt
                                : ratio_against(policy.rule, own, low_error)) {
        result.worsening = worsening_of(*fell, own, compared[i], true);
        ratio_fell = i;
      }
    }
    hold_to_floor(result.floor, own, compared[i], policy, error, low_error);
    PropertyChange& property = result.properties[compared[i].property];
    describe(property, own, compared[i].groups);
    if (parts[i].estimate > property.change.estimate && !compared[i].groups.empty()) {
      property.changed_group = compared[i].groups.front();
    }
    take_largest(property.change, parts[i]);
    take_largest(result.change, parts[i]);
  }
  for (PropertyChange& property : result.properties) {
    if (!std::isnan(property.change.estimate)) continue;
    property.value_before = property.value_after = property.ratio_after = kUndefined;
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    withhold_guesses(result, result.properties[compared[i].property], *evidence[i]);
  }
  for (std::size_t i = 0; i < parts.size() && !ratio_fell && !(result.change.low > policy.epsilon);
       ++i) {
    result.worsening = doubted_ratio(*evidence[i], compared[i], policy.rule);
    if (result.worsening) ratio_fell = i;
  }

  result.deciding_high = result.change.high;
  result.verdict = result.verdict_at(policy.epsilon);
  const auto weight_in_verdict = [&](const Interval& part) {
    if (result.verdict == Verdict::fail) return std::isnan(part.low) ? -kInfinity : part.low;
    return std::isnan(part.high) ? kInfinity : part.high;
  };
  const std::size_t limiting =
      ratio_fell.value_or(std::ranges::max_element(parts, {}, weight_in_verdict) - parts.begin());
  const std::vector<std::size_t>& groups = compared[limiting].groups;
  result.limiting_property = compared[limiting].property;
  if (result.change.low > policy.epsilon && policy.rule == Rule::no_worse && !ratio_fell &&
      !groups.empty()) {
    result.worsening = worsening_of(lows[limiting], *evidence[limiting], compared[limiting], false);
  }
  if (result.verdict == Verdict::undecided && !groups.empty()) {
    result.limiting_group = groups[least_sure_group(*evidence[limiting], policy, error)];
  }
  // A doubt explains nothing once the floor has failed.
  if (result.verdict == Verdict::fail && result.worsening && !result.worsening->is_sure) {
    result.worsening.reset();
  }
  name_other_obstacle(result, policy.epsilon);
  if (result.verdict != Verdict::undecided) return result;

  if (!std::isnan(result.change.high) &&
      std::ranges::any_of(evidence, [](const auto& own) { return own->has_unknowns(); })) {
    result.at_unlimited_rows = at_unlimited_rows(evidence, policy);
  }
  return result;
}

std::vector<UpdateCheck> check(const Tally& tally, const Strata& strata, const Policy& policy,
                               const CheckOptions& options) {
  policy.validate();
  require(tally.updates() > 0, "A check needs at least one `update`.");
  require(!tally.weighted() || policy.max_weight,
          "A check with `weight` needs `max_weight`, the largest weight that the sampling design "
          "allows, since a rare heavy row may not be in the sample. The largest here is ",
          tally.largest_weight(), ".");
  require_max_cluster(tally, policy.max_cluster.has_value());
  require_comparable(tally, strata, policy);

  const std::vector<Compared> compared = compared_under(policy, strata);
  const Units units(
      tally, strata, policy,
      options.tolerances != nullptr ? *options.tolerances : margins_of(tally, strata, policy));
  std::vector<UpdateCheck> checks(tally.updates());
  parallel_for(checks.size(), options.threads, [&](std::size_t update, unsigned) {
    checks[update] = check_update(tally, compared, units, policy, options, update);
  });
  return checks;
}

std::optional<Floor> audited_floor(const Tally& tally, const Strata& strata, const Policy& policy) {
  if (!policy.min_ratio) return {};
  const std::vector<Compared> compared = compared_under(policy, strata);
  const double fail_error = policy.delta / static_cast<double>(compared.size() * policy.tests);
  const PairSearch search{policy.bound_for(tally)};
  std::optional<Floor> floor;
  for (const Compared& each : compared) {
    const Comparison counts = Comparison::of(tally, policy, each, {});
    hold_to_floor(floor, CountedEvidence(counts, search), each, policy, policy.delta, fail_error);
  }
  const Units units(tally, strata, policy, margins_of(tally, strata, policy));
  if (units.tolerances.pools.empty() || !floor || floor->verdict == Verdict::fail) return floor;
  return Standing(tally, units, policy, {}, policy.delta, 1).among(units.all.size()).floor;
}

Interval shift_against(const Tally& tally, const Policy& policy, std::size_t property,
                       std::size_t update, std::size_t group, std::size_t reference) {
  if (group == reference) return {0, 0, 0};
  const auto [first, second] = std::minmax(group, reference);
  const Comparison both = Comparison::of(tally, policy, {property, {first, second}}, update);
  const auto evidence = evidence_of(both, tally, policy, property, update, 1);
  if (!evidence->is_defined()) return {};
  const auto shift = [&](Side side) {
    return evidence->gap(Of::shift, side, group > reference, group < reference, policy.delta / 2);
  };
  return {evidence->is_guess(Of::shift) ? kUndefined : shift(Side::estimate), shift(Side::low),
          shift(Side::high)};
}

Verdict overall_verdict(std::span<const UpdateCheck> checks) {
  for (const Verdict worst : {Verdict::fail, Verdict::undecided}) {
    if (std::ranges::find(checks, worst, &UpdateCheck::verdict) != checks.end()) return worst;
  }
  return Verdict::pass;
}

}  // namespace stillfair
