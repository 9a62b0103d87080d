#include "tasks/results/hiding.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace stillfair::hiding {
namespace {

// Hides a number or an interval. That it is undefined would tell something too.
void hide_figure(Json& json) {
  using enum Json::Kind;
  if (json.kind() == null || json.kind() == whole || json.kind() == real) json = kHidden;
  if (json.find("estimate") != nullptr && json.find("low") != nullptr) blank(json);
}

}  // namespace

Json& at(Json& object, std::string_view key) {
  const Json* found = object.find(key);
  return found != nullptr ? const_cast<Json&>(*found) : object.add(key, {});
}

void blank(Json& object, Keys kept) {
  for (auto& [key, value] : object.object()) {
    if (std::ranges::count(kept, key) == 0) hide_figure(value);
  }
}

void hide(Json& object, Keys keys) {
  for (const std::string_view key : keys) {
    if (object.find(key) != nullptr) hide_figure(at(object, key));
  }
}

void clear(Json& object, Keys keys) {
  for (const std::string_view key : keys) object.set(key, {});
}

void blank_group(Json& row, const Hidden& hidden) {
  hidden.needs_truth ? blank(row) : blank(row, {"rows", "open_rows"});
}

void conceal_floor(Json& floor, const Hidden& hidden) {
  if (floor.is_null() || hidden.strata.empty()) return;
  floor.erase("class");
  floor.erase("cutoff");
  if (floor["verdict"].text() == "fail" && !hidden.has_either_of(floor)) return;
  floor.erase("within");
  floor.set("metric", kHidden);
  floor.set("group", Json::Array());
  floor.set("reference", Json::Array());
  hide(floor, {"ratio"});
}

bool conceal_part(Json& metric) {
  if (metric.find("class") == nullptr && metric.find("cutoff") == nullptr) return false;
  for (const char* key : {"class", "cutoff"}) {
    if (metric.find(key) != nullptr) metric.set(key, kHidden);
  }
  metric.erase("curve");
  for (const char* key : {"groups", "strata"}) {
    if (metric.find(key) == nullptr) continue;
    for (Json& row : at(metric, key).array()) blank(row);
  }
  return true;
}

void for_each_class(Json& metric, Json& details, const std::function<void(Json&, Json&)>& visit) {
  if (metric.find("classes") == nullptr) return;
  for (auto& [label, own] : at(metric, "classes").object())
    visit(own, at(at(details, "classes"), label));
}

Texts conceal_calibration(Json& result, const SmallGroups& small) {
  if (result.find("calibration") == nullptr) return {};
  const Hidden hidden(small, result, true);
  std::set<Group> thin;
  for (const Json& band : result["calibration"].array()) {
    for (const Json& row : band["groups"].array()) {
      // A group's total less its other bands would give a thin one away.
      if (!hidden.has(row) && row["rows"] != 0 && is_under(row["rows"], small.least))
        thin.insert(group_in(row));
    }
  }
  for (Json& band : at(result, "calibration").array()) {
    for (Json& row : at(band, "groups").array()) {
      if (hidden.has(row) || thin.contains(group_in(row))) blank(row);
    }
  }
  if (thin.empty()) return {};
  return {say("The calibration of ", names_of({thin.begin(), thin.end()}),
              " is hidden, since a band of scores has under ", with_commas(small.least),
              " people.")};
}

const Json& measures_in(const Json& details) { return details["policy"]["details"]["measures"]; }

}  // namespace stillfair::hiding
