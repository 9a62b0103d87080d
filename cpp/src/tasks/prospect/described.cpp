#include "tasks/prospect/described.hpp"

#include <algorithm>

#include "tasks/results/checked.hpp"
#include "tasks/results/policy_result.hpp"

namespace stillfair {
namespace {

Json group_or_null(const Counts& counts, std::optional<std::size_t> group) {
  return group ? Json(counts.groups[*group]) : Json();
}

Json model_json(const JudgedModel& model, const std::string& name, Json settings,
                const HeldRows& held) {
  const UpdateCheck& check = model.check;
  Json metrics;
  for (std::size_t at = 0; at < check.properties.size(); ++at) {
    const PropertyChange& one = check.properties[at];
    metrics.add(held.spec.metrics[at], Json::Object{{"change", one.change},
                                                    {"before", one.value_before},
                                                    {"after", one.value_after}});
  }
  Json json =
      Json::Object{{"name", name},
                   {"verdict", name_of(check.verdict)},
                   {"change", check.change},
                   {"disagreement", check.disagreement},
                   {"rows_needed", check.rows_needed ? Json(whole(*check.rows_needed)) : Json()},
                   {"limiting_group", group_or_null(held.counts, check.limiting_group)},
                   {"accuracy", model.accuracy},
                   {"gap", check.properties[0].value_after}};
  if (check.floor) {
    json.add("floor_verdict", name_of(check.floor->verdict));
    json.add("floor_ratio", check.floor->ratio);
  }
  json.add("metrics", std::move(metrics));
  json.add("settings", std::move(settings));
  return json;
}

// Those that these rows of the sample were held to.
Tolerances tolerances_on(const Tally& tally, const HeldRows& held) {
  const Policy policy = policy_of(held.spec);
  if (!policy.by_margin) return {};
  return held.tolerances ? *held.tolerances : margins_of(tally, held.strata, policy);
}

// Its details hold the same check as an update's, with the groups of every metric.
Result described(const Attempt& attempt, const HeldRows& held) {
  const Confirmation& found = attempt.found;
  const PropertyChange& first = found.model.check.properties[0];
  const Tally& tally = attempt.counts->tally;
  Checked checked{attempt.counts, held.spec, {found.model.check}};
  checked.units =
      std::make_shared<Units>(tally, held.strata, policy_of(held.spec), tolerances_on(tally, held));
  const Result updates = checked.described_updates();
  const Result update{updates.json.array()[0], updates.details.array()[0]};
  Result choice{model_json(found.model, attempt.counts->names[1], attempt.settings, held)};
  add_members(choice.json,
              Json::Object{{"confirmed", found.confirmed},
                           {"harmed_group", group_or_null(held.counts, found.harmed_group)},
                           {"rows", whole(attempt.counts->tally.rows())},
                           {"audited_gap", first.value_before},
                           {"audited_accuracy", found.audited_accuracy},
                           {"accuracy_loss", found.accuracy_loss},
                           {"overall_before", first.overall_before},
                           {"overall_after", first.overall_after},
                           {"groups", update.json["metrics"][held.spec.metrics[0]]["groups"]}});
  choice.details.add("groups", update.details["metrics"][held.spec.metrics[0]]["groups"]);
  choice.details.add("update", embedded(update));
  return choice;
}

Json curve_json(const Prospect& found) {
  Json curve;
  for (const auto& [epsilon, ratio] : found.curve) {
    Json point = Json::Object{{"epsilon", epsilon}};
    add_members(point, ratio);
    curve.push_back(std::move(point));
  }
  return curve;
}

}  // namespace

Verdict verdict_under_all(std::span<const Attempt> attempts) {
  const auto is_confirmed = [](const Attempt& each) { return each.found.confirmed; };
  const auto fails = [](const Attempt& each) {
    return each.found.model.check.verdict == Verdict::fail;
  };
  if (std::ranges::all_of(attempts, is_confirmed)) return Verdict::pass;
  return std::ranges::any_of(attempts, fails) ? Verdict::fail : Verdict::undecided;
}

Result described_under_all(std::vector<Result> tests, std::span<const Prospect> found,
                           const Interval& ratio, std::span<const Attempt> attempts) {
  Result result = result_of_kind("policy_prospect");
  Json& json = result.json;
  const Json& first = tests.at(0).json;
  for (const char* key : {"decision", "rows", "family", "drawn", "delta", "split", "prefer"}) {
    json.add(key, first[key]);
  }
  Json models;
  for (std::size_t at = 0; at < found[0].models.size(); ++at) {
    models.push_back(Json::Object{{"name", first["models"].array()[at]["name"]},
                                  {"verdict", name_of(verdict_under_all(found, at))}});
  }
  add_members(json, Json::Object{{"ratio", ratio}, {"chosen", nullptr}, {"unconfirmed", nullptr}});
  json.add("models", std::move(models));
  if (!attempts.empty()) {
    const Verdict verdict = verdict_under_all(attempts);
    json.set(verdict == Verdict::pass ? "chosen" : "unconfirmed",
             Json::Object{{"name", attempts[0].counts->names[1]}, {"verdict", name_of(verdict)}});
  }
  result.details.add("hashes", tests[0].details["hashes"]);
  result.details.add("save_model", tests[0].details["save_model"]);
  // One test cannot tell whether it was saved.
  for (Result& test : tests) test.details.set("save_model", {});
  add_tests(result, std::move(tests));
  return result;
}

Result described(const Prospected& run, const FamilyPlan& plan, const AuditedRows& judging,
                 const Prospect& found, const Attempt* attempt) {
  const HeldRows& held = *run.sample.whole;
  const ModelFamily& family = *run.family;
  const Coverage coverage = Coverage::of(held.counts, held.strata);
  Json split, models;
  for (std::size_t part = 0; part < kPartNames.size(); ++part) {
    split.add(kPartNames[part], std::ranges::count(run.parts, static_cast<Part>(part)));
  }
  for (std::size_t at = 0; at < found.models.size(); ++at) {
    models.push_back(
        model_json(found.models[at], family.name_of(at), family.settings_of(at), held));
  }

  Result result = result_of_kind("prospect");
  Json& json = result.json;
  add_members(json, Json::Object{{"decision", held.counts.names[0]},
                                 {"family", family.name},
                                 {"recipe", family.recipe},
                                 {"drawn", plan.drawn},
                                 {"features", plan.features},
                                 {"seed", plan.seed}});
  add_members(json, coverage);
  add_members(json, policy_json(held.spec));
  json.add("reference",
           reference_named(held.counts.groups, references_of(held.counts.groups, held.spec)));
  const Json audited = Json::Object{{"gap", found.models[0].check.properties[0].value_before},
                                    {"accuracy", found.audited_accuracy}};
  add_members(json, Json::Object{{"split", split},
                                 {"audited", audited},
                                 {"ratio", found.ratio},
                                 {"curve", curve_json(found)},
                                 {"diameter", found.diameter},
                                 {"family_diameter", found.family_diameter},
                                 {"rashomon", found.rashomon},
                                 {"prefer", plan.options.prefer},
                                 {"max_accuracy_loss", plan.options.max_accuracy_loss},
                                 {"chosen", nullptr},
                                 {"unconfirmed", nullptr}});
  json.add("models", std::move(models));
  add_notes(result, held.counts.notes);

  const Policy policy = policy_of(held.spec);
  const Tally judged = judging.tally({}, nullptr, plan.threads);
  const auto wider_on = [&](const Tally& tally) {
    return tolerances_json(tolerances_on(tally, held), held.counts.groups, policy.epsilon);
  };
  // Fewer rows confirm a model than judge the family, so their margins may differ.
  add_members(json, wider_on(attempt ? attempt->counts->tally : judged));
  json.add("family_tolerances", wider_on(judged));
  const auto& saved = plan.options.save_model;
  result.details = Json::Object{{"policy", policy_details(held.spec)},
                                {"references", coverage.references},
                                {"sizes", group_sizes(held.counts.groups, {&judged}, policy)},
                                {"hashes", held.hashes},
                                {"save_model", saved ? Json(saved->string()) : Json()}};
  if (attempt != nullptr) {
    Result choice = described(*attempt, held);
    const char* const key = attempt->found.confirmed ? "chosen" : "unconfirmed";
    json.set(key, std::move(choice.json));
    result.details.add(key, std::move(choice.details));
    result.details.add("attempt_sizes",
                       group_sizes(held.counts.groups, {&judged, &attempt->counts->tally}, policy));
  }
  return result;
}

}  // namespace stillfair
