#include "tasks/results/numbers.hpp"

#include "stats/means.hpp"
#include "tasks/results/hiding.hpp"

namespace stillfair {
namespace {

// In standard deviations, and beside the means, they would tell that unit.
void hide_gaps(Json& metrics) {
  using namespace hiding;
  for (auto& [name, metric] : metrics.object()) {
    blank(metric);
    for (Json& group : at(metric, "groups").array()) hide(group, {"reference_difference"});
    if (metric.find("strata") == nullptr) continue;
    for (Json& stratum : at(metric, "strata").array()) blank(stratum);
  }
}

}  // namespace

Json numbers_json(const Tally& tally, const Policy& policy) {
  Json json = limited_json(tally, 0);
  if (!json.object().empty()) {
    const Amounts& amounts = *tally.summaries.find<Amounts>();
    json.add("range", Json::Array{amounts.range().low, amounts.range().high});
    json.add("range_was_seen", amounts.range_was_seen());
  }
  Json units;
  for (const Property& metric : policy.properties) {
    if (metric.in_sd) units.add(metric.name, unit_of(tally, metric));
  }
  if (!units.is_null()) json.add("sd", std::move(units));
  return json;
}

Json limited_json(const Tally& tally, std::size_t model) {
  const auto* amounts = tally.summaries.find<Amounts>();
  if (amounts == nullptr || amounts->range().is_empty()) return Json::Object();
  return Json::Object{{"rows_limited", amounts->rows_outside(model)}};
}

void conceal_numbers(Json& result) {
  using namespace hiding;
  if (result["range_was_seen"] == true && result["range"] != Json(Json::Array{0.0, 1.0})) {
    result.set("range", Json::Array{kHidden, kHidden});
  }
  if (result.find("sd") != nullptr) {
    blank(at(result, "sd"));
    if (result["kind"] == "audit") hide_gaps(at(result, "metrics"));
  }
  hide(result, {"rows_limited"});
  if (result.find("updates") == nullptr) return;
  for (Json& update : at(result, "updates").array()) {
    // That some lie outside a range that nobody chose is the reason for a verdict.
    const bool is_reason = result["range_was_seen"] == true;
    if (!is_reason || update["rows_limited"] != Json(0)) hide(update, {"rows_limited"});
  }
}

}  // namespace stillfair
