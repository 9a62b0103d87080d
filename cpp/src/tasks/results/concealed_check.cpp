#include "tasks/results/concealed_check.hpp"

#include <algorithm>

namespace stillfair::hiding {
namespace {

void conceal_changes(Json& json, Json& details, const std::shared_ptr<const Hidden>& hidden) {
  const auto rows = [hidden, groups = json["groups"]] {
    Json::Array all = std::move(Json(groups).array());
    for (Json& row : all) {
      if (hidden->has(row)) blank_group(row, *hidden);
      if (hidden->has_reference_of(row)) hide(row, {"reference_shift"});
      if (hidden->is_tied(row)) hide(row, {"tolerance"});
      if (!hidden->is_led_by_one(row)) continue;
      hide(row,
           {"tolerance", "ratio_before", "ratio_after", "shortfall_before", "shortfall_after"});
    }
    return all;
  };
  const auto more = [hidden, rows, groups = details["groups"]] {
    Json::Array all = std::move(Json(groups).array());
    std::size_t place = 0;
    for (const Json& row : rows()) {
      Json& own = all.at(place++);
      if (hidden->has(row)) blank(at(own, "after_interval").array().at(0));
    }
    return all;
  };
  json.set("groups", Json::deferred(rows));
  details.set("groups", Json::deferred(more));
}

// The groups are tested in order of size, so from a hidden one on, the lists would tell of it.
void conceal_settled(Json& json, const Hidden& hidden) {
  Json::Array& settled = at(at(json, "settled"), "groups").array();
  Json::Array& unsettled = at(json, "unsettled").array();
  const auto cut = [&](Json::Array& groups) {
    const auto first = std::ranges::find_if(groups, [&](const Json& group) {
      return hidden.is_tied(group) || hidden.is_led_by_one(group);
    });
    const bool found = first != groups.end();
    groups.erase(first, groups.end());
    return found;
  };
  if (cut(settled)) unsettled.clear();
  cut(unsettled);
  // A reference is listed only once another group passes beside it.
  std::map<Values, int> listed;
  for (const Json& group : settled) ++listed[values_in(group["within"])];
  std::erase_if(settled, [&](const Json& group) { return listed[values_in(group["within"])] < 2; });
  double people = 0;
  for (const Json& group : settled) {
    const auto found = hidden.people.find(group_in(group));
    people += found == hidden.people.end() ? 0 : found->second;
  }
  at(json, "settled").set("share", people / hidden.everyone);
}

// All that names a group, or tells why the verdict is what it is.
void conceal_reasons(Json& json, Json& details, const Hidden& hidden) {
  const bool fails = json["verdict"].text() == "fail";
  clear(json, {"rows_needed", "labels_needed", "limiting_group", "at_unlimited_rows"});
  json.set("advice", Json::Array());
  if (!fails || json["worsening"].is_null() || hidden.has_either_of(json["worsening"])) {
    clear(json, {"worsening"});
    details.erase("worsening");
  }
  if (const Json* pair = details.find("failing_groups");
      pair != nullptr &&
      std::ranges::any_of(pair->array(), [&](const Json& group) { return hidden.has(group); })) {
    details.erase("failing_groups");
  }
  if (!json["collapsed"].is_null() && hidden.is_tied(json["collapsed"])) clear(json, {"collapsed"});
  std::erase_if(at(json, "ratios_fell").array(),
                [&](const Json& fallen) { return hidden.has_either_of(fallen); });
  conceal_floor(at(json, "floor"), hidden);
  conceal_settled(json, hidden);
}

}  // namespace

HiddenByMetric hidden_by_metric(const Result& result, const SmallGroups& small) {
  HiddenByMetric all;
  for (const auto& [name, measure] : measures_in(result.details).object()) {
    all[name] = std::make_shared<Hidden>(small, result, measure["needs_truth"].boolean());
  }
  return all;
}

void conceal_update(Json& json, Json& details, const HiddenByMetric& by_metric) {
  // Of the metrics whose change is hidden, the one that hides most.
  const Hidden* widest = nullptr;
  for (auto& [name, metric] : at(json, "metrics").object()) {
    const std::shared_ptr<const Hidden>& hidden = by_metric.at(name);
    if (hidden->groups.empty()) continue;
    Json& more = at(at(details, "metrics"), name);
    const bool is_moved = !hidden->strata.empty() || more["between_groups"] == Json(false);
    const auto conceal = [&](Json& own, Json& its) {
      conceal_changes(own, its, hidden);
      hide(own, {"overall_before", "overall_after"});
      if (!is_moved) return;
      blank(own);
      its.erase("extremes");
      its.erase("changed_most");
    };
    conceal(metric, more);
    for_each_class(metric, more, conceal);
    if (!is_moved) continue;
    if (widest == nullptr || hidden->needs_truth) widest = hidden.get();
    if (!conceal_part(metric)) continue;
    for (Json& row : at(more, "groups").array()) blank(at(row, "after_interval").array().at(0));
    details.erase("failing_groups");
    json.erase("limiting_step");
  }
  hide(json, {"disagreement"});
  for (const char* key : {"accuracy_before", "accuracy_after"}) {
    if (!json[key].is_null()) hide(json, {key});
  }
  if (widest == nullptr) return;
  blank(json, {"worsening", "floor", "collapsed", "accuracy_before", "accuracy_after"});
  conceal_reasons(json, details, *widest);
  // A fail names its metric, as part of the verdict.
  if (json["verdict"].text() != "fail" && by_metric.size() > 1)
    json.set("limiting_metric", kHidden);
}

void conceal_check(Result& result, const SmallGroups& small) {
  const HiddenByMetric hidden = hidden_by_metric(result, small);
  Json::Array& updates = at(result.json, "updates").array();
  for (std::size_t place = 0; place < updates.size(); ++place) {
    conceal_update(updates[place], at(result.details, "updates").array().at(place), hidden);
  }
  if (result.json.find("against")) hide(at(result.json, "against"), {"drift", "detectable"});
}

}  // namespace stillfair::hiding
