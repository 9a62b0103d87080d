// The copy of a result that HTML, Markdown, JUnit and CSV are made from.
//
// A figure is hidden whenever a small group takes part in it, and not only when that group sets it:
// otherwise the hiding itself would tell whether the group's rate is the highest or the lowest.

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "tasks/explain/explain.hpp"
#include "tasks/results/concealed_check.hpp"
#include "tasks/results/numbers.hpp"

namespace stillfair {
namespace {

using namespace hiding;

// Whoever knows the other rows can try each decision of a small group against a hash.
std::string without_batch_hashes(std::string text) {
  for (auto sign = text.find('@'); sign < text.size(); sign = text.find('@', sign + 1)) {
    const auto end = std::min(text.find_first_not_of("0123456789abcdef", sign + 1), text.size());
    const bool goes_on = std::isalnum(static_cast<unsigned char>(text[end])) || text[end] == '_';
    if (end - sign > 8 && !goes_on) text.replace(sign + 1, end - sign - 1, kHidden);
  }
  return text;
}

void conceal_rates(Json& metric, Json& details, const Json& measure, const Hidden& hidden) {
  const auto is_moved = [&](const Json& row) {
    return hidden.strata.contains(values_in(row["within"]));
  };
  for (Json& row : at(metric, "groups").array()) {
    if (hidden.has(row)) blank_group(row, hidden);
    if (is_moved(row)) hide(row, {"impact_ratio"});
    if (hidden.has_reference_of(row)) hide(row, {"reference_difference", "reference_ratio"});
    if (hidden.reference ? hidden.has_reference_of(row) : is_moved(row)) hide(row, {"shortfall"});
  }
  if (!hidden.strata.empty()) blank(metric);
  if (!measure["between_groups"].boolean()) hide(metric, {"value"});
  blank(at(metric, "overall"));
  blank(at(details, "overall"));
  if (metric.find("strata") == nullptr) return;
  for (Json& stratum : at(metric, "strata").array()) {
    if (is_moved(stratum)) blank(stratum);
  }
}

void conceal_audit(Json& json, Json& details, const SmallGroups& small) {
  if (json.find("floor")) conceal_floor(at(json, "floor"), Hidden(small, json, true));
  for (auto& [name, metric] : at(json, "metrics").object()) {
    const Json& measure = measures_in(details)[name];
    const Hidden hidden(small, json, measure["needs_truth"].boolean());
    if (hidden.groups.empty()) continue;
    Json& more = at(at(details, "metrics"), name);
    conceal_rates(metric, more, measure, hidden);
    for_each_class(metric, more,
                   [&](Json& own, Json& its) { conceal_rates(own, its, measure, hidden); });
    if (!hidden.strata.empty() || !measure["between_groups"].boolean()) conceal_part(metric);
  }
}

// A category's total less its shown intersections must not leave a few people either.
std::vector<Group> leaving_few(const Json& table, std::size_t column, const Json& finest,
                               std::uint64_t least) {
  std::map<Group, double> shown;
  for (const Json& row : finest["groups"].array()) {
    const Group both = group_in(row);
    if (is_under(row["rows"], least)) continue;
    shown[{{both.values.at(column)}, both.within}] += row["rows"].number();
  }
  std::vector<Group> few;
  for (const Json& row : table["groups"].array()) {
    const double rest = row["rows"].number() - shown[group_in(row)];
    if (rest > 0 && is_under(rest, least)) few.push_back(group_in(row));
  }
  return few;
}

SmallGroups conceal_categories(Result& result, std::uint64_t least) {
  Json::Array& tables = at(result.json, "tables").array();
  const SmallGroups finest = SmallGroups::among(result.details["sizes"], least);
  SmallGroups all{least};
  for (std::size_t place = 0; place < tables.size(); ++place) {
    Json& audit = at(at(result.details, "tables").array().at(place), "audit");
    SmallGroups small = SmallGroups::among(audit["details"]["sizes"], least);
    all.few.insert(all.few.end(), small.few.begin(), small.few.end());
    if (place + 1 < tables.size()) {
      small.few = leaving_few(tables[place], place, tables.back(), least);
      for (Group group : finest.empty() ? small.few : std::vector<Group>()) {
        group.values.emplace_back("unknown");
        all.few.push_back(std::move(group));
      }
      for (const Group& both : finest.few)
        small.few.push_back({{both.values.at(place)}, both.within});
    }
    conceal_audit(at(audit, "json"), at(audit, "details"), small);
    const Json& metrics = result.json.set("metrics", audit["json"]["metrics"]);
    for (const auto& [key, value] : metrics.object().front().value.object()) {
      tables[place].set(key, value);
    }
    result.details.set("metrics", audit["details"]["metrics"]);
  }
  return all;
}

// A group that is left out of the gaps still counts in a metric over all rows.
bool moves_verdicts(const Result& result, const SmallGroups& small) {
  const auto is_level = [](const auto& each) { return !each.value["between_groups"].boolean(); };
  return std::ranges::any_of(measures_in(result.details).object(), is_level) ||
         !Hidden(small, result.json, true).strata.empty();
}

void conceal_model(Json& model, bool moves) {
  blank(model, {"rows", "accuracy", "limiting_group", "harmed_group", "settings", "change",
                "rows_needed", "gap", "audited_gap"});
  if (!model["accuracy"].is_null()) hide(model, {"accuracy"});
  if (!moves) return;
  hide(model, {"change", "gap", "audited_gap"});
  clear(model, {"rows_needed", "limiting_group"});
  for (auto& [name, values] : at(model, "metrics").object()) blank(values);
}

SmallGroups conceal_prospect(Result& result, const SmallGroups& judged) {
  Json& json = result.json;
  SmallGroups small = judged;
  for (const char* key : {"chosen", "unconfirmed"}) {
    if (json[key].is_null()) continue;
    small = SmallGroups::among(result.details["attempt_sizes"], judged.least);
    if (small.empty()) break;
    const HiddenByMetric hidden = hidden_by_metric(result, small);
    Json& choice = at(json, key);
    Json& details = at(result.details, key);
    Json& update = at(details, "update");
    conceal_update(at(update, "json"), at(update, "details"), hidden);
    conceal_model(choice, moves_verdicts(result, small));
    clear(choice, {"harmed_group"});
    choice.set("groups", update["json"]["metrics"].object().front().value["groups"]);
    details.set("groups", update["details"]["metrics"].object().front().value["groups"]);
  }
  if (judged.empty()) return small;
  const bool moves = moves_verdicts(result, judged);
  for (Json& model : at(json, "models").array()) conceal_model(model, moves);
  if (!json["audited"]["accuracy"].is_null()) hide(at(json, "audited"), {"accuracy"});
  clear(json, {"rashomon", "widened"});
  if (json.find("against")) hide(at(json, "against"), {"drift", "detectable"});
  if (!moves) return small;
  hide(at(json, "audited"), {"gap"});
  json.set("curve", Json::Array());
  clear(json, {"diameter", "family_diameter"});
  return small;
}

// Whether it hid the change at any batch.
bool conceal_monitor(Result& result, const SmallGroups& small) {
  Json& json = result.json;
  const Json& measure = measures_in(result.details)[json["metric"].text()];
  const Hidden hidden(small, json, measure["needs_truth"].boolean());
  const Hidden anywhere(small, json, true);
  bool compared = false;
  for (Json& row : at(json, "groups").array()) {
    compared = compared || (row["compared"].boolean() && anywhere.has(row));
    if (hidden.has(row)) blank_group(row, hidden);
    if (anywhere.has(row) && !row["in_alarm"].is_null()) blank(at(row, "in_alarm"));
  }
  bool hid = false;
  Json::Array& looks = at(json, "history").array();
  for (std::size_t place = 0; place < looks.size(); ++place) {
    Json& more = at(result.details, "history").array().at(place);
    if (!compared && !is_under(more["smallest_group"], small.least)) continue;
    blank(looks[place], {"rows"});
    blank(more);
    hid = true;
  }
  if (small.empty() && !hid) return false;
  for (Json& look : looks) look.set("id", without_batch_hashes(look["id"].text()));
  if (!compared) return hid;
  hide(json, {"change", "since"});
  clear(json, {"under_floor"});
  json.set("between", Json::Array());
  result.details.set("lacking", 0);
  if (json.find("audited_model")) hide(at(json, "audited_model"), {"drift", "detectable"});
  return hid;
}

// Either side may have a small group, and even a cell's name tells a decision.
void conceal_difference(Json& difference) {
  const std::string what = difference["what"].text();
  if (what.ends_with("verdict")) return;
  if (!what.starts_with("hash of") && !what.starts_with("the record's own hash")) {
    difference.set("what", "a count or a figure");
  }
  difference.set("recorded", kHidden);
  difference.set("found", kHidden);
}

// Returns the sentences that say what it hid. The page also shows the groups of `other_columns`.
std::string conceal_small_groups(Result& result, std::uint64_t least,
                                 const std::vector<Texts>& other_columns = {}) {
  const std::string kind = result.json["kind"].text();
  if (kind == "explain") return conceal_explained(result, least);
  SmallGroups small = SmallGroups::among(result.details["sizes"], least);
  for (const Texts& columns : other_columns) small.cover(result, columns);
  if (!small.few.empty() && !result.json["top"].is_null()) {
    // The share that is selected tells how many are in all.
    small.cover(result, {});
  }
  if (kind == "monitor") {
    if (conceal_monitor(result, small) && small.empty()) {
      return say("The change is hidden for the batches by which a group had under ",
                 with_commas(least), " people.");
    }
  } else if (kind == "prospect") {
    small = conceal_prospect(result, small);
  } else if (result.json.find("tables") != nullptr) {
    small = conceal_categories(result, least);
  } else if (kind == "audit") {
    if (!small.empty()) conceal_numbers(result.json);
    conceal_audit(result.json, result.details, small);
  } else if (kind != "check") {
    throw std::logic_error("Nothing hides the small groups of a result of kind " + kind);
  } else if (!small.empty()) {
    conceal_numbers(result.json);
    conceal_check(result, small);
  }
  if (!small.empty() && result.json.find("group_probability") != nullptr) {
    Json& inferred = at(result.json, "group_probability");
    inferred.set("estimates", Json::Array());
    inferred.set("collect", {});
    if (inferred["known"].number() > 0) {
      return small.notice() + " Only the people whose group is known count towards that number.";
    }
  }
  Texts said = conceal_calibration(result.json, small);
  if (!small.empty()) said.insert(said.begin(), small.notice());
  return joined(said, " ");
}

// One test's groups add up to totals that another's show.
std::string conceal_tests(Result& result, std::uint64_t least) {
  Json::Array& tests = at(result.json, "tests").array();
  Json::Array& details = at(result.details, "tests").array();
  std::vector<Texts> columns;
  std::ranges::transform(tests, std::back_inserter(columns), columns_of);
  Texts notices;
  for (std::size_t place = 0; place < tests.size(); ++place) {
    std::vector<Texts> others = columns;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(place));
    Result test{std::move(tests[place]), std::move(details.at(place))};
    const std::string notice = conceal_small_groups(test, least, others);
    if (!notice.empty() && std::ranges::count(notices, notice) == 0) notices.push_back(notice);
    tests[place] = std::move(test.json);
    details[place] = std::move(test.details);
  }
  return joined(notices, " ");
}

std::string conceal_any(Result& result, std::uint64_t least) {
  return result.json["kind"].text().starts_with("policy_") ? conceal_tests(result, least)
                                                           : conceal_small_groups(result, least);
}

std::string conceal_repair(Result& result, std::uint64_t least) {
  Json& json = result.json;
  Result check{json["check"], result.details["check"]};
  std::string notice = conceal_any(check, least);
  if (notice.empty()) return notice;
  json.set("check", std::move(check.json));
  result.details.set("check", std::move(check.details));
  for (const char* key : {"accuracy", "accuracy_loss", "audited"}) blank(at(json, key));
  for (Json& candidate : at(json, "candidates").array()) {
    blank(candidate);
    candidate.set("clears", nullptr);
  }
  clear(json, {"harmed_group"});
  return notice;
}

}  // namespace

Result concealed(Result result, std::uint64_t least) {
  const std::string kind = result.json["kind"].text();
  if (kind == "verify") {
    std::ranges::for_each(at(result.json, "differences").array(), conceal_difference);
  }
  if (kind == "verify" || least == 0) return result;
  // That of a record's small cells lists them.
  std::erase_if(result.notes, [](const std::string& said) {
    return said.find("could be recognised") != std::string::npos;
  });
  const std::string notice = (kind == "repair" ? conceal_repair : conceal_any)(result, least);
  if (!notice.empty()) {
    result.details.set("notice", notice);
    std::ranges::transform(result.notes, result.notes.begin(), without_batch_hashes);
  }
  add_notes(result, {});
  return result;
}

}  // namespace stillfair
