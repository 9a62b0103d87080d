#include "tasks/results/audited.hpp"

#include <cmath>

#include "base/progress.hpp"
#include "stats/auc.hpp"
#include "stats/labelling.hpp"
#include "tasks/results/inferred.hpp"
#include "tasks/results/numbers.hpp"
#include "tasks/results/obstacles.hpp"
#include "tasks/results/over_parts.hpp"

namespace stillfair {
namespace {

Spec as_shown(Spec spec) {
  spec.metrics = spec.shown_metrics;
  return spec;
}

void add_rate(Json& json, const GroupAudit& audit, const Property& metric) {
  json.add("rows", whole(audit.counts.rows()));
  json.add("positives", metric.is_rate() ? Json(whole(audit.counts.positive.rows)) : Json());
  add_members(json, audit.rate);
}

Json group_json(const Group& group, const GroupAudit& audit, const Property& metric,
                bool has_reference) {
  Json json = group;
  add_rate(json, audit, metric);
  json.add("impact_ratio", audit.impact_ratio);
  if (has_reference) {
    json.add("reference_difference", audit.reference_difference);
    json.add("reference_ratio", audit.reference_ratio);
  }
  json.add("open_rows", whole(audit.counts.open.rows));
  return json;
}

Json metric_json(const PropertyAudit& audit, const Counts& counts, const Property& metric,
                 bool has_reference) {
  const bool between_groups = metric.between_groups;
  Json json;
  Json& groups = json.add("groups", Json::Array());
  for (std::size_t at = 0; at < counts.groups.size(); ++at) {
    groups.push_back(group_json(counts.groups[at], audit.groups.at(at), metric,
                                has_reference && between_groups));
  }
  add_rate(json.add("overall", {}), audit.overall, metric);
  json.add("gap", audit.disparity.gap);
  json.add("ratio", audit.disparity.ratio);
  json.add("value", between_groups ? audit.disparity.gap : audit.overall.rate);
  if (counts.within_columns.empty()) return json;

  Json strata;
  std::size_t at = 0;
  for (const Values& within : counts.within()) {
    const auto& [gap, ratio] = audit.strata.at(at++);
    strata.push_back(Json::Object{{"within", within}, {"gap", gap}, {"ratio", ratio}});
  }
  json.add("strata", std::move(strata));
  return json;
}

// Against the named reference, or else the highest rate of each stratum.
void add_shortfalls(Json& listed, const PropertyAudit& audit, const Strata& strata,
                    const References& references) {
  Json::Array& groups = listed.array();
  for (Json& group : groups) group.add("shortfall", {});
  for (const std::vector<std::size_t>& stratum : strata) {
    double highest = 0;
    for (const std::size_t at : stratum)
      highest = std::fmax(highest, audit.groups[at].rate.estimate);
    for (const std::size_t at : stratum.size() > 1 ? stratum : Strata::value_type()) {
      const double other = references.empty() ? highest
                           : references[at]   ? audit.groups[*references[at]].rate.estimate
                                              : kUndefined;
      const GroupAudit& own = audit.groups[at];
      groups[at].set("shortfall", shortfall(own.rate.estimate, other, own.counts.rows()));
    }
  }
}

Json metric_details(const PropertyAudit& audit, bool between_groups) {
  const Json::Object overall{{"open_rows", whole(audit.overall.counts.open.rows)},
                             {"impact_ratio", audit.overall.impact_ratio}};
  return Json::Object{
      {"between_groups", between_groups}, {"overall", overall}, {"strata", Json::Array()}};
}

}  // namespace

Audited audited_as(std::span<const PropertyAudit> audits, Counts counts, const Spec& given,
                   const Strata& strata, const References& references) {
  const Spec spec = as_shown(given);
  const Policy policy = policy_of(spec);
  Coverage coverage = Coverage::of(counts, strata);
  std::optional<Values> reference = reference_named(counts.groups, references);

  Result result = result_of_kind("audit");
  result.json.add("decision", counts.names.at(0));
  add_members(result.json, coverage);
  add_members(result.json, Json::Object{{"delta", spec.delta},
                                        {"bound", spec.bound},
                                        {"missing_truth", spec.missing_truth},
                                        {"reference", reference},
                                        {"min_ratio", spec.min_ratio},
                                        {"verdict", {}},
                                        {"floor", {}}});
  add_members(result.json, numbers_json(counts.tally, policy));
  result.details =
      Json::Object{{"policy", policy_details(spec, &counts.tally)},
                   {"references", coverage.references},
                   {"sizes", group_sizes(counts.groups, shown_tallies(counts.tally), policy)}};
  Json& metrics = result.json.add("metrics", {});
  Json& details = result.details.add("metrics", {});
  for (std::size_t at = 0; at < audits.size(); ++at) {
    const Property& metric = policy.properties.at(at);
    Json own = metric_json(audits[at], counts, metric, !references.empty());
    add_shortfalls(own.object().front().value, audits[at],
                   metric.between_groups && metric.is_rate() ? strata : Strata(), references);
    // Python converts them only if they are read.
    Json& groups = own.object().front().value;
    groups = Json::deferred(
        [all = std::make_shared<const Json::Array>(std::move(groups.array()))] { return *all; });
    metrics.add(metric.name, std::move(own));
    details.add(metric.name, metric_details(audits[at], metric.between_groups));
  }
  add_inferred_groups(result.json, counts, policy, references);
  add_notes(result, counts.notes);
  add_notes(result, notes_on_empty_cells(counts, policy, coverage.left_out));
  return {std::move(counts), std::move(coverage), std::move(reference), std::move(result)};
}

Audited audit_counts(Counts counts, const Spec& spec, unsigned threads) {
  const Policy policy = policy_of(as_shown(spec));
  const Strata strata = strata_of(counts, policy, spec.min_share.value_or(0));
  const References references = references_of(counts.groups, spec);
  const Progress progress("Bounding the rates");
  require_both_outcomes(counts, strata);
  counts.notes += auc_notes(counts);
  const auto audit_plainly = [&] {
    const auto audits = audit(counts.tally, strata, policy, {references, threads});
    return audited_as(audits, std::move(counts), spec, strata, references);
  };
  Audited audited = counts.tally.parts
                        ? audit_parts(counts, spec, policy, strata, {references, threads})
                        : audit_plainly();
  if (!spec.min_ratio) return audited;

  const Tally& tally = audited.counts.tally;
  const std::vector<Group>& groups = audited.counts.groups;
  const Policy gated = by_part(policy_of(spec), tally);
  const Strata led = led_by(strata, tally, groups, spec);
  Json& json = audited.result.json;
  const std::optional<Floor> found = audited_floor(tally, led, gated);
  Json floor = floor_json(found, groups, gated);
  if (found) name_part(floor, tally, gated.properties[found->property]);
  json.set("verdict", floor["verdict"]);
  json.set("floor", std::move(floor));
  audited.result.details.set("gated", spec.metrics);
  json.add("pooled",
           tolerances_json(margins_of(tally, led, gated), groups, gated.epsilon)["pooled"]);
  return audited;
}

Audited audit_rows(const Data& data, const Data& shifted, const Inputs& inputs,
                   const Observers& observers) {
  const Spec& spec = inputs.spec;
  if (spec.layout || spec.above_median || !spec.unknown.empty()) {
    require(!spec.min_ratio,
            "Local Law 144 sets no floor, and its tables give no verdict. Leave out "
            "`min_ratio`, or audit without `layout`.");
    return audit_categories(data, inputs, observers);
  }
  return audit_counts(count_rows(data, shifted, inputs, observers), spec, inputs.threads);
}

}  // namespace stillfair
