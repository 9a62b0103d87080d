#include "tasks/results/parts.hpp"

#include <algorithm>
#include <cmath>

#include "counts/clusters.hpp"
#include "counts/score_counts.hpp"
#include "stats/estimators.hpp"
#include "stats/means.hpp"
#include "stats/over_clusters.hpp"

namespace stillfair {
namespace {

constexpr int kFormat = 1;

// To one digit, which tells nothing of any row.
double spread_of(const Property& metric, const Tally* tally) {
  if (tally == nullptr || metric.amount == nullptr) return kUndefined;
  const double spread = standard_deviation(*tally, metric);
  const double unit = std::pow(10.0, std::floor(std::log10(spread)));
  return std::round(spread / unit) * unit;
}

Json measure_json(const Property& metric, const Tally* tally) {
  std::string title = metric.name;
  std::ranges::replace(title, '_', ' ');
  const bool is_selection = metric.is_rate() && !metric.needs_truth() &&
                            metric.outcome(Truth::unknown, false) == Outcome::negative &&
                            metric.outcome(Truth::unknown, true) == Outcome::positive;
  return Json::Object{{"rate", metric.rate_title.empty() ? title : metric.rate_title},
                      {"between_groups", metric.between_groups},
                      {"by_sample", metric.by_sample},
                      {"needs_truth", metric.needs_truth()},
                      {"is_paired", metric.is_paired()},
                      {"is_selection", is_selection},
                      {"of_decisions", metric.reads == Reads::decisions},
                      {"is_rate", metric.is_rate()},
                      {"is_amount", metric.amount != nullptr},
                      {"spread", spread_of(metric, tally)},
                      {"has_ratios", tally == nullptr || has_ratios(*tally, metric)}};
}

}  // namespace

Result result_of_kind(std::string_view kind) {
  return {Json::Object{{"format", kFormat}, {"kind", kind}}, Json::Object()};
}

void add_members(Json& object, Json more) {
  for (auto& [key, value] : more.object()) object.add(key, std::move(value));
}

void add_notes(Result& result, const Texts& notes) {
  result.notes += notes;
  result.json.set("notes", result.notes);
}

Json embedded(Result part) {
  Json both;
  both.add("json", std::move(part.json));
  both.add("details", std::move(part.details));
  return both;
}

Json policy_json(const Spec& spec) {
  Json json = Json::Object{{"metrics", spec.metrics},
                           {"rule", spec.rule},
                           {"epsilon", spec.epsilon},
                           {"delta", spec.delta},
                           {"bound", spec.bound},
                           {"max_weight", spec.max_weight},
                           {"min_share", spec.min_share},
                           {"missing_truth", spec.missing_truth},
                           {"scale", spec.scale.value_or("difference")},
                           {"min_ratio", spec.min_ratio},
                           {"small_groups", spec.small_groups.value_or("strict")}};
  if (spec.cluster) json.add("cluster", spec.cluster->name);
  if (spec.max_cluster) json.add("max_cluster", *spec.max_cluster);
  return json;
}

Json policy_details(const Spec& spec, const Tally* tally) {
  Json measures;
  for (const Property& metric : policy_of(spec).properties) {
    measures.add(metric.name, measure_json(metric, tally));
  }
  return embedded({policy_json(spec), Json::Object{{"measures", measures},
                                                   {"threshold", spec.threshold},
                                                   {"update_threshold", spec.update_threshold}}});
}

Coverage Coverage::of(const Counts& counts, const Strata& strata) {
  Coverage coverage{whole(counts.tally.rows()), counts.dropped,          counts.partly_decided,
                    counts.rows_without_truth,  counts.tally.weighted(), counts.group_columns,
                    counts.within_columns};
  if (const auto* clusters = counts.tally.summaries.find<Clusters>()) {
    coverage.clusters = clusters->sizes.clusters;
    coverage.largest_cluster = whole(clusters->sizes.most_rows);
    // It is of a rate or a mean, and would be taken for an AUC's or a class's.
    if (counts.tally.summaries.find<ScoreCounts>() == nullptr && !counts.tally.parts) {
      coverage.effective_rows = whole(std::round(stillfair::effective_rows(counts.tally)));
    }
  }
  coverage.top = counts.top;
  coverage.cutoffs = counts.cutoffs;
  // A record that is recomputed keeps its models' names.
  for (std::size_t at = 0; at < counts.cutoffs.size(); ++at) {
    coverage.cutoffs[at].name = counts.names.at(at);
  }
  std::vector<bool> kept(counts.groups.size());
  for (const std::vector<std::size_t>& stratum : strata) {
    for (const std::size_t group : stratum) kept.at(group) = true;
    if (stratum.size() > 1) coverage.references.push_back(counts.groups[stratum[0]]);
    if (stratum.size() == 1 && !counts.within_columns.empty()) {
      coverage.not_compared.push_back(counts.groups[stratum[0]]);
    }
  }
  for (std::size_t group = 0; group < kept.size(); ++group) {
    if (!kept[group]) coverage.left_out.push_back(counts.groups[group]);
  }
  return coverage;
}

}  // namespace stillfair
