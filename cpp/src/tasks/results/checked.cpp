#include "tasks/results/checked.hpp"

#include <array>
#include <cmath>

#include "base/progress.hpp"
#include "stats/auc.hpp"
#include "stats/estimators.hpp"
#include "stats/labelling.hpp"
#include "tasks/results/inferred.hpp"
#include "tasks/results/numbers.hpp"
#include "tasks/results/over_parts.hpp"

namespace stillfair {
namespace {

// What an update's groups are listed from. There can be a thousand for each of many updates.
struct Listing {
  std::shared_ptr<const Counts> counts;
  Policy policy;
  References references;
  std::shared_ptr<const Units> units;
  // For each compared group, its stratum's reference.
  References leaders;
};

// One metric under one update.
struct Listed {
  std::shared_ptr<const Listing> from;
  std::size_t metric;
  std::size_t update;

  const Tally& tally() const { return from->counts->tally; }
  Property rate() const { return from->policy.properties[metric].in_own_units(); }

  Json group_json(std::size_t group) const {
    const Transitions moves = transitions_of(tally(), rate(), group, update);
    const Flips flips = flips_of(tally(), rate(), group, update);
    Json json = from->counts->groups[group];
    json.add("rows", whole(moves.before().rows()));
    json.add("before", shown_mean(moves.term(1, 0)));
    json.add("after", shown_mean(moves.term(0, 1)));
    const bool decides = rate().reads == Reads::decisions;
    json.add("turned_on", decides ? Json(whole(flips.turned_on)) : Json());
    json.add("turned_off", decides ? Json(whole(flips.turned_off)) : Json());
    json.add("open_rows", whole(std::max(moves.before().open.rows, moves.after().open.rows)));
    if (const auto reference = from->references.empty() ? std::nullopt : from->references[group]) {
      json.add("reference_shift",
               shift_against(tally(), from->policy, metric, update, group, *reference));
    }
    const double epsilon = from->policy.epsilon;
    json.add("tolerance",
             from->units ? from->units->tolerances.of(metric, group, epsilon) : epsilon);
    add_standing(json, moves, rate().between_groups ? from->leaders[group] : std::nullopt);
    return json;
  }

  void add_standing(Json& json, const Transitions& own, std::optional<std::size_t> leader) const {
    const Transitions other =
        leader ? transitions_of(tally(), rate(), *leader, update) : Transitions();
    for (const bool after : {false, true}) {
      const double value = shown_mean(own.term(!after, after));
      const double reference = shown_mean(other.term(!after, after));
      json.add(after ? "ratio_after" : "ratio_before",
               has_ratios(tally(), rate()) ? value / reference : kUndefined);
      json.add(after ? "shortfall_after" : "shortfall_before",
               rate().is_rate()
                   ? shortfall(value, reference, (after ? own.after() : own.before()).rows())
                   : Json());
    }
  }

  // A lower bound on how far the gap between two groups moved, either way.
  double sure_move(std::size_t group, std::size_t other) const {
    const Policy& policy = from->policy;
    const Comparison pair = Comparison::of(tally(), policy, {metric, {other, group}}, update);
    const Change change{Rule::same_gaps, {policy.bound_for(tally())}, policy.scale};
    return change.over({&pair, 1}, Side::low, policy.delta);
  }

  // Two groups for a fail to name. The one that moved most may be tiny, and have done so by chance.
  Json::Array surest_to_move() const {
    const References& leaders = from->leaders;
    std::tuple<double, std::size_t, std::size_t> best{0, 0, 0};
    auto& [most, first, second] = best;
    for (std::size_t group = 0; group < leaders.size() && rate().between_groups; ++group) {
      const std::size_t leader = leaders[group].value_or(group);
      if (leader != group) best = std::max(best, {sure_move(group, leader), group, leader});
    }
    if (!(most > 0)) return {};
    for (std::size_t group = 0; group < leaders.size(); ++group) {
      if (from->policy.scale == GapScale::ratio || leaders[group] != leaders[first]) continue;
      if (group != first) best = std::max(best, {sure_move(first, group), first, group});
    }
    return {from->counts->groups[first], from->counts->groups[second]};
  }

  Json group_details(std::size_t group) const {
    const auto bounded = [*this, group] {
      const std::array after{transitions_of(tally(), rate(), group, update).term(0, 1)};
      return Json::Array{from->policy.bound_for(tally()).interval(after, from->policy.delta)};
    };
    return Json::Object{{"after_interval", Json::deferred(bounded)}};
  }

  Json each_group(Json (Listed::*item)(std::size_t) const) const {
    return Json::deferred([*this, item] {
      Json::Array items(from->counts->groups.size());
      for (std::size_t at = 0; at < items.size(); ++at) items[at] = (this->*item)(at);
      return items;
    });
  }
};

void describe_metric(const PropertyChange& change, const Listed& listed, Json& json,
                     Json& details) {
  json.add("change", change.change);
  json.add("before", change.value_before);
  json.add("after", change.value_after);
  json.add("overall_before", change.overall_before);
  json.add("overall_after", change.overall_after);
  json.add("ratio_after", change.ratio_after);
  json.add("groups", listed.each_group(&Listed::group_json));

  const Counts& counts = *listed.from->counts;
  details.add("groups", listed.each_group(&Listed::group_details));
  if (std::isfinite(change.ratio_after)) {
    details.add("extremes", Json::Array{counts.groups[change.lowest_group],
                                        counts.groups[change.highest_group]});
  }
  if (!listed.rate().between_groups) {
    details.add("between_groups", false);
  } else if (!counts.within_columns.empty()) {
    details.add("changed_most", counts.groups[change.changed_group].within);
  }
}

// With the groups of the class or cut-off that decides.
void describe_measure(const UpdateCheck& check, const std::shared_ptr<const Listing>& from,
                      std::size_t update, PartPlaces places, Json& json, Json& details) {
  const Tally& tally = from->counts->tally;
  const Policy& policy = from->policy;
  const std::size_t deciding = deciding_place(check, tally, policy, places);
  describe_metric(change_over_parts(check, tally, policy, places), {from, deciding, update}, json,
                  details);
  name_part(json, tally, policy.properties[deciding]);
  if (!policy.properties[deciding].part) return;
  if (tally.parts->fixed_cutoffs > 0) {
    json.add("curve", curve_json(check, tally, policy, places));
    return;
  }
  Json& classes = json.add("classes", {});
  Json& more = details.add("classes", {});
  for (const std::size_t at : places) {
    const std::string& label = part_of(tally, policy.properties[at])->label;
    describe_metric(check.properties[at], {from, at, update}, classes.add(label, {}),
                    more.add(label, {}));
  }
}

void describe_worsening(const Worsening& worse, const std::vector<Group>& groups, Json& json,
                        Json& details) {
  json = groups[worse.group];
  add_members(json, Json::Object{{"reference", groups[worse.reference].values},
                                 {"side", worse.is_below ? "below" : "above"},
                                 {"by_ratio", worse.by_ratio},
                                 {"sure", worse.is_sure},
                                 {"ratio_before", worse.ratio_before},
                                 {"ratio_after", worse.ratio_after}});
  details =
      Json::Object{{"reference_group", groups[worse.reference]}, {"is_below", worse.is_below}};
}

void describe_update(const UpdateCheck& check, const std::shared_ptr<const Listing>& from,
                     std::size_t update, Json& json, Json& details) {
  const std::vector<Group>& groups = from->counts->groups;
  const std::vector<Property>& rates = from->policy.properties;
  json.add("name", from->counts->names.at(update + 1));
  json.add("verdict", name_of(check.verdict));
  json.add("change", check.change);
  json.add("disagreement", check.disagreement);
  json.add("rows_needed", check.rows_needed ? Json(whole(*check.rows_needed)) : Json());
  const Tally& tally = from->counts->tally;
  // A verdict that is withheld has no advice, and label chooses rows for yes and no alone.
  const auto labels = !check.advice.empty() && tally.updates() == 1 && from->units && !tally.parts
                          ? labels_to_settle(tally, *from->units, from->policy)
                          : std::nullopt;
  json.add("labels_needed", labels ? Json(whole(*labels)) : Json());
  json.add("limiting_metric", rates.at(check.limiting_property).name);
  json.add("limiting_group", check.limiting_group ? Json(groups[*check.limiting_group]) : Json());
  Json& metrics = json.add("metrics", {});
  Json& more = details.add("metrics", {});
  const std::size_t limiting =
      check.limiting_property + is_step(tally, rates[check.limiting_property]);
  for (const PartPlaces places : places_by_measure(from->policy)) {
    const std::string& name = rates[places.front()].name;
    describe_measure(check, from, update, places, metrics.add(name, {}), more.add(name, {}));
  }
  json.add("at_unlimited_rows", check.at_unlimited_rows);
  Json& worse = json.add("worsening", {});
  if (check.worsening) {
    describe_worsening(*check.worsening, groups, worse, details.add("worsening", {}));
  }
  if (check.change.low > from->policy.epsilon && from->policy.rule == Rule::same_gaps) {
    const Listed failed{from, limiting, update};
    details.add("failing_groups", Json::deferred([failed] { return failed.surest_to_move(); }));
  }
  add_members(json, obstacles_json(check, from->counts, from->units, from->policy, update));
  add_members(json, limited_json(from->counts->tally, update + 1));
  name_parts(json, check, tally, from->policy);
  Property wrong = properties_named("risk").front();
  if (tally.parts && tally.parts->fixed_cutoffs > 0) wrong.part = rates[limiting].part;
  const Transitions errors = pooled_transitions(tally, wrong, update);
  const bool has_truth = errors.before().rows() > 0 &&
                         std::ranges::count(rates, Reads::decisions, &Property::reads) > 0;
  json.add("accuracy_before", has_truth ? 1 - shown_mean(errors.term(1, 0)) : kUndefined);
  json.add("accuracy_after", has_truth ? 1 - shown_mean(errors.term(0, 1)) : kUndefined);
}

}  // namespace

void Checked::withhold() {
  for (UpdateCheck& update : updates) {
    update.verdict = Verdict::undecided;
    update.rows_needed.reset();
    update.worsening.reset();
    update.floor.reset();
    update.settled.clear();
    update.advice.clear();
    update.ratios_fell.clear();
  }
}

Result Checked::described_updates() const {
  References leaders(counts->groups.size());
  for (const Units::Unit& unit : units ? std::span(units->all) : std::span<const Units::Unit>()) {
    for (const std::size_t group : unit.groups) leaders[group] = units->all[unit.stratum].groups[0];
  }
  const auto from = std::make_shared<const Listing>(Listing{
      counts, by_part(policy_of(spec), counts->tally), references, units, std::move(leaders)});
  Result all{Json::Array(updates.size()), Json::Array(updates.size())};
  for (std::size_t at = 0; at < updates.size(); ++at) {
    describe_update(updates[at], from, at, all.json.array()[at], all.details.array()[at]);
  }
  return all;
}

Result Checked::result(Json against) const {
  Result result = result_of_kind("check");
  Json& json = result.json;
  const Policy policy = policy_of(spec);
  json.add("verdict", name_of(verdict()));
  json.add("decision", counts->names.at(0));
  add_members(json, coverage);
  add_members(json, policy_json(spec));
  add_members(json, numbers_json(counts->tally, policy));
  json.add("reference", reference());
  (policy.judges_by_reference() ? json : result.details).add("references", coverage.references);
  add_members(json, tolerances_json(units ? units->tolerances : Tolerances(), counts->groups,
                                    policy.epsilon));
  Result described = described_updates();
  json.add("updates", std::move(described.json));
  add_parts(json, *counts, spec);
  if (!against.is_null()) json.add("against", std::move(against));
  add_inferred_groups(json, *counts, policy, references);
  add_notes(result, counts->notes);
  add_notes(result, auc_notes(*counts));
  add_notes(result, notes_on_empty_cells(*counts, policy, coverage.left_out));

  result.details.add("updates", std::move(described.details));
  result.details.add("policy", policy_details(spec, &counts->tally));
  result.details.add("sizes", Json::deferred([kept = counts, policy] {
                       return group_sizes(kept->groups, shown_tallies(kept->tally), policy);
                     }));
  return result;
}

Checked check_counts(std::shared_ptr<const Counts> counts, const Spec& spec, unsigned threads,
                     std::optional<Strata> strata, const RecordedGroups* audited,
                     const Json* recorded) {
  const Policy policy = policy_of(spec);
  if (!strata) strata = strata_of(*counts, policy, spec.min_share.value_or(0));
  const Strata led = led_by(std::move(*strata), counts->tally, counts->groups, spec);
  const Progress progress("Judging the updates");
  require_both_outcomes(*counts, led);
  Tolerances tolerances = !policy.by_margin     ? Tolerances()
                          : audited != nullptr  ? tolerances_from(*audited, *counts, led, policy)
                          : recorded != nullptr ? tolerances_from(*recorded, *counts, policy)
                                                : margins_of(counts->tally, led, policy);
  const Policy parted = by_part(policy, counts->tally);
  Checked checked{
      .spec = spec,
      .updates = check(counts->tally, led, parted, {true, spec.seed, threads, true, &tolerances}),
      .coverage = Coverage::of(*counts, led),
      .references = references_of(counts->groups, spec),
      .units = std::make_shared<Units>(counts->tally, led, parted, std::move(tolerances))};
  for (std::size_t at = 0; at < checked.updates.size(); ++at) {
    conclude_parts(checked.updates[at], counts->tally, parted, at);
  }
  checked.counts = std::move(counts);
  return checked;
}

}  // namespace stillfair
