#include <algorithm>

#include "base/error.hpp"
#include "models/features_read.hpp"
#include "tasks/explain/explain.hpp"
#include "tasks/explain/study.hpp"
#include "tasks/results/numbers.hpp"
#include "tasks/results/parts.hpp"

namespace stillfair {
namespace {

// Its metric and groups, and then these members.
Json about(const Question& question, const Study& study, Json::Object more = {}) {
  Json json = Json::Object{{"metric", question.property.name}};
  if (question.group) {
    const Counts& counts = study.sample.whole->counts;
    json.add("group_columns", counts.group_columns);
    add_members(json, counts.groups[*question.group]);
    json.add("reference", counts.groups[question.reference].values);
  }
  add_members(json, std::move(more));
  return json;
}

Json segment_json(const Subgroup& segment, const Study& study) {
  Texts words;
  for (const Condition& condition : segment.conditions) words.push_back(condition.text);
  const double share =
      static_cast<double>(segment.rows) / static_cast<double>(study.confirming_rows);
  Json json = about(*segment.question, study,
                    {{"text", joined(words, ", ")},
                     {"conditions", segment.conditions},
                     {"rows", segment.rows},
                     {"share", share}});
  add_members(json, segment.figure);
  add_members(json, Json::Object{{"elsewhere", segment.elsewhere},
                                 {"excess", segment.excess},
                                 {"confirmed", segment.confirmed},
                                 {"sharpest", segment.is_sharpest}});
  return json;
}

// The fewest people behind any comparison that could have led, or had a segment.
double fewest_searched(std::span<const Study> studies) {
  double fewest = kInfinity;
  for (const Study& study : studies) {
    for (const Question& question : study.questions) {
      if (std::ranges::count(study.found.too_small, &question) > 0) continue;
      fewest = std::min(fewest, question.fewest_rows(study.sample.whole->counts.tally));
    }
  }
  return fewest;
}

void hide_figures(Json& json) {
  for (auto& [key, value] : json.object()) {
    if (key == "estimate" || key == "low" || key == "high") value = "hidden";
    if (value.kind() == Json::Kind::object) hide_figures(value);
  }
}

}  // namespace

Result described(std::span<const Study> studies, const Study& leading, const Drivers& drivers,
                 const Decisions& decisions) {
  Json::Array segments, proxies, too_small, fewest;
  Texts notes;
  for (const Study& study : studies) {
    for (const Subgroup& segment : study.found.segments) {
      segments.push_back(segment_json(segment, study));
      fewest.emplace_back(segment.fewest_rows);
    }
    for (const auto& [feature, question, accuracy] : study.proxies) {
      proxies.push_back(about(*question, study, {{"feature", feature}, {"accuracy", accuracy}}));
    }
    for (const Question* each : study.found.too_small) too_small.push_back(about(*each, study));
    for (const std::string& said : study.sample.whole->counts.notes) {
      // The features here are for wording segments, and no model is trained on them.
      const bool is_on_training = said.starts_with("The models read ") ||
                                  said.find(" models tell apart ") != std::string::npos;
      if (!is_on_training && std::ranges::count(notes, said) == 0) notes.push_back(said);
    }
  }
  const HeldRows& held = *leading.sample.whole;
  const std::vector<DecisionSource>& sources = decisions.sources;
  Texts features;
  for (const Feature& feature : held.features) features.push_back(feature.name);
  Json overall = about(*leading.leading, leading);
  add_members(overall, leading.overall);

  const Coverage coverage = Coverage::of(held.counts, held.strata);
  Result result = result_of_kind("explain");
  add_members(result.json, Json::Object{{"decision", sources[0].name},
                                        {"update", sources.size() > 1 ? sources[1].name : Json()}});
  add_members(result.json, coverage);
  add_members(result.json, numbers_json(held.counts.tally, {}));
  add_members(result.json,
              Json::Object{{"delta", held.spec.delta},
                           {"bound", held.spec.bound},
                           {"features", features},
                           {"searched_rows", leading.sample.size() - leading.confirming_rows},
                           {"confirming_rows", leading.confirming_rows},
                           {"overall", overall},
                           {"segments", segments},
                           {"too_small", too_small},
                           {"drivers_of", drivers.of},
                           {"drivers", drivers.each},
                           {"shuffled_rows", drivers.rows},
                           {"unshuffled", drivers.figure},
                           {"new_features", new_features(sources.front(), sources.back())},
                           {"proxies", proxies}});
  if (held.spec.top) {
    for (const Cutoff& each : held.counts.cutoffs) {
      notes.push_back(say("The figures of ", quote(each.name), " are at its cut-off of ",
                          general(each.cutoff), ", which segments take as fixed."));
    }
  }
  add_notes(result, notes);
  const double overall_rows = leading.leading->fewest_rows(held.counts.tally);
  result.details = Json::Object{{"policy", policy_details(held.spec, &held.counts.tally)},
                                {"references", coverage.references},
                                {"sizes", held.counts.groups},
                                {"missing", held.spec.missing},
                                {"hashes", studies[0].sample.whole->hashes},
                                {"fewest_in_segments", fewest},
                                {"fewest_searched", fewest_searched(studies)},
                                {"fewest_overall", std::min(overall_rows, drivers.fewest_rows)}};
  return result;
}

std::string conceal_explained(Result& result, std::uint64_t least) {
  bool hid = false;
  const auto hides = [&](const Json& rows) {
    const bool is_few = !rows.is_null() && rows.number() < static_cast<double>(least);
    hid = hid || is_few;
    return is_few;
  };
  // Which comparison stands out would tell how a small group fared, even if it is another's.
  const bool is_withheld = hides(result.details["fewest_searched"]);
  if (is_withheld) {
    result.details.set("withheld", true);
    result.json.set("segments", Json::Array());
    Json overall = result.json["overall"];
    std::erase_if(overall.object(), [](const auto& each) {
      return each.key.starts_with("group") || each.key == "within" || each.key == "reference";
    });
    result.json.set("overall", std::move(overall));
  }
  Json segments = result.json["segments"];
  for (std::size_t at = 0; at < segments.array().size(); ++at) {
    if (hides(result.details["fewest_in_segments"].array().at(at)))
      hide_figures(segments.array()[at]);
  }
  result.json.set("segments", std::move(segments));
  if (is_withheld || hides(result.details["fewest_overall"])) {
    hide_figures(result.json.set("overall", result.json["overall"]));
    result.json.set("unshuffled", "hidden");
    result.json.set("drivers", Json::Array());
  }
  if (!hid) return "";
  conceal_numbers(result.json);
  return say("Figures are hidden where they could tell the decisions or outcomes of under ",
             with_commas(least), " people.");
}

}  // namespace stillfair
