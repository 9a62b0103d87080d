#include "tasks/repair/repair.hpp"

#include <algorithm>

#include "data/sha256.hpp"
#include "tasks/prospect/held_tests.hpp"
#include "tasks/repair/booster.hpp"
#include "tasks/repair/parted_rows.hpp"
#include "tasks/results/checked.hpp"
#include "tasks/results/policy_result.hpp"

namespace stillfair {
namespace {

Goal goal_of(const Request& request, const RepairOptions& options) {
  const std::string prefer = options.prefer.value_or("accuracy");
  require(prefer == "accuracy" || prefer == "fairness", "`prefer` is ", quote(prefer),
          ". Use accuracy or fairness.");
  Goal goal{preference_named(prefer)};
  goal.max_accuracy_loss = options.max_accuracy_loss.value_or(goal.max_accuracy_loss);
  require(request.updates.size() <= 1, "Give one `update` to repair.");
  if (goal.prefer == Preference::accuracy) {
    require(!request.updates.empty(),
            "Give the `update` to repair, or `prefer` fairness to narrow the audited model's gap.");
    require(!options.max_accuracy_loss, "`max_accuracy_loss` is for `prefer` fairness.");
  }
  return goal;
}

// Gives every test a rule under which a gap may narrow. Returns whether that sets aside a record's.
bool let_gaps_narrow(Request& request) {
  bool sets_aside = false;
  const auto open = [&](std::optional<std::string>& name) {
    if (!name || matching_rule(rule_named(*name)) != rule_named(*name)) return;
    require(
        request.against.has_value(),
        "`prefer` fairness narrows a gap, which this `rule` forbids. Use no-wider or no-worse.");
    name = rule_named(*name) == Rule::same_gaps ? "no-worse" : "no-wider";
    sets_aside = true;
  };
  request.spec.rule = request.spec.rule.value_or("no-wider");
  open(request.spec.rule);
  for (Spec& test : request.tests) open(test.rule);
  return sets_aside;
}

void require_gaps(const Spec& spec) {
  require(spec.truth.has_value(), "A repair measures accuracy, so it needs `truth`.");
  for (const Property& property : policy_of(spec).properties) {
    require(property.between_groups && !property.by_sample && !property.by_worst_case,
            "A repair mends gaps between groups, and ", property.name,
            " has none. Name another `metric`.");
  }
}

std::unique_ptr<Mendable> start_of(const Tests& tests, const RepairOptions& options,
                                   const HostMendable& hosted) {
  const DecisionSource& source = tests.inputs[0].decisions.sources.back();
  std::unique_ptr<Mendable> start;
  if (source.model) start = mendable_booster(source.model, options.save_model);
  if (!start && source.model && source.model->live && hosted) start = hosted(source.model);
  if (!start) {
    refuse_to_mend(source.name,
                   "it is no XGBoost, LightGBM or scikit-learn classifier. For any other, prospect "
                   "with `prefer` chooses and confirms one of a family");
  }
  for (const Inputs& test : tests.inputs) start->require_blind_to(test.spec.group);
  return start;
}

// The trees gain ever less from more rows. Keeping a gap takes far more rows to confirm than
// narrowing one.
double usual_train_share(std::size_t rows, const Goal& goal) {
  const double share = std::min(0.2, 45 / std::sqrt(static_cast<double>(rows)));
  return goal.prefer == Preference::fairness ? 2 * share : share;
}

// Sets "audited" and "candidates", whose figures are those of the worst test. Returns each test's
// tally of them.
std::vector<Tally> describe_search(Json& json, const SearchedRows& rows, const RepairSearch& search,
                                   unsigned threads) {
  const std::size_t count = search.candidates.size();
  std::vector<Bits> decisions(count);
  std::ranges::transform(search.candidates, decisions.begin(), &RepairCandidate::decisions);
  std::vector<Tally> tallies;
  std::vector<JudgedModel> judged;
  std::vector<double> gaps(count, kUndefined), changes = gaps;
  double audited_gap = kUndefined;
  for (const SearchedTest& test : rows.tests) {
    const Tally& tally = tallies.emplace_back(test.choosing.tally(decisions, nullptr, threads));
    judged = with_accuracy(
        check(tally, test.choosing.strata, test.policy, {.plan_rows = false, .threads = threads}),
        tally);
    for (std::size_t at = 0; at < count; ++at) {
      changes[at] = std::fmax(changes[at], judged[at].check.change.estimate);
      for (const PropertyChange& property : judged[at].check.properties) {
        gaps[at] = std::fmax(gaps[at], property.value_after);
        audited_gap = std::fmax(audited_gap, property.value_before);
      }
    }
  }
  json.add("audited",
           Json::Object{{"gap", audited_gap}, {"accuracy", audited_accuracy(tallies[0])}});
  Json& candidates = json.add("candidates", {});
  for (std::size_t at = 0; at < count; ++at) {
    candidates.push_back(Json::Object{{"name", search.candidates[at].name},
                                      {"gap", gaps[at]},
                                      {"accuracy", judged[at].accuracy},
                                      {"change", changes[at]},
                                      {"disagreement", judged[at].check.disagreement},
                                      {"clears", search.candidates[at].rank.shortfall == 0},
                                      {"chosen", at == search.chosen}});
  }
  return tallies;
}

// The one model on the confirming rows, under every test.
struct Trial {
  std::vector<Result> checks;
  // Those of the first test in which it fares worst. A pass that misses the goal is undecided.
  Verdict verdict = Verdict::pass;
  Interval change;
  Confirmation last;
  Json harmed_group;
};

Trial trial_of(const HeldTests& held, const TestCounts& counts, std::span<const Tally> searched,
               const Goal& goal) {
  const unsigned threads = held.request.threads;
  Trial trial;
  for (std::size_t at = 0; at < counts.size(); ++at) {
    const HeldRows& whole = *held.samples[at].whole;
    const Policy policy = policy_of(whole.spec);
    const RecordedGroups recorded =
        held.record() ? held.record()->each_test().at(at).groups : RecordedGroups();
    const Checked checked = check_counts(counts[at], whole.spec, threads, whole.strata,
                                         held.record() ? &recorded : nullptr);
    trial.last =
        confirm(counts[at]->tally, whole.strata, policy, goal,
                {.plan_rows = false, .threads = threads, .tolerances = &checked.units->tolerances});
    Verdict verdict = checked.verdict();
    if (verdict == Verdict::pass && goal.prefer == Preference::fairness && !trial.last.confirmed) {
      verdict = Verdict::undecided;
    }
    if (at == 0 || is_worse(name_of(verdict), name_of(trial.verdict))) {
      trial.verdict = verdict;
      trial.change = checked.updates[0].change;
    }
    if (const auto group = trial.last.harmed_group) trial.harmed_group = counts[at]->groups[*group];
    // A page shows figures of the rows for choosing too.
    trial.checks.emplace_back(checked.result())
        .details.set("sizes",
                     group_sizes(counts[at]->groups, {&searched[at], &counts[at]->tally}, policy));
  }
  return trial;
}

// As Keeper::keep() does for a check.
void add_origin(Result& result, const HeldTests& held, const Hash& model) {
  if (!held.request.about.object().empty()) result.json.set("about", held.request.about);
  Json hashes = held.samples[0].whole->hashes;
  if (model && held.request.hashed) hashes.set("model repaired", model);
  if (const std::optional<Record>& record = held.record()) {
    hashes.set("record " + printable(held.request.against.value().native()), record->sha256);
  }
  result.details.set("own_notes", result.notes.size());
  result.details.set("hashes", std::move(hashes));
}

}  // namespace

Repaired repair(Request request, const RepairOptions& options, const HostMendable& hosted) {
  const Goal goal = goal_of(request, options);
  const bool narrows = goal.prefer == Preference::fairness;
  request.hashed = request.hashed || request.against;
  HeldTests held(std::move(request), "repair", true);
  const bool sets_rule_aside = narrows && let_gaps_narrow(held.request);
  held.request.spec.shown_metrics.clear();
  const Tests& tests = held.open();
  const Inputs& inputs = tests.inputs[0];
  for (const Inputs& test : tests.inputs) require_gaps(test.spec);
  const std::unique_ptr<Mendable> start = start_of(tests, options, hosted);

  Batches batches;
  held.read({}, 1, &batches);
  if (held.booking) held.booking->allow_search(held.request.force);
  const PartedRows parted(
      held.samples, batches, inputs,
      options.train_share.value_or(usual_train_share(held.samples[0].size(), goal)));
  const SearchedRows rows = parted.searched(*start);
  goal.validate(rows.tests[0].choosing, rows.tests[0].policy);
  RepairSearch search = search_repairs(rows, goal, inputs.threads);
  Json searched;
  const std::vector<Tally> tallies = describe_search(searched, rows, search, inputs.threads);

  const std::size_t added = search.trees.size();
  const MendedModel mended = start->with(std::move(search.trees));
  Trial trial = trial_of(held, parted.confirming(mended.model), tallies, goal);
  const bool confirmed = trial.verdict == Verdict::pass;
  const double start_accuracy = parted.start_accuracy();
  const Hash hash = mended.file.empty() ? Hash() : sha256(mended.file);
  if (sets_rule_aside) {
    held.booking.value().write();
  } else if (held.booking) {
    held.booking->add_verdict(mended.model->name, trial.verdict, trial.change, hash);
    held.enter(trial.checks);
  }
  if (confirmed && options.save_model) write_atomically(*options.save_model, mended.file);

  const DecisionSource& source = inputs.decisions.sources.back();
  Result result = result_of_kind("repair");
  add_members(
      result.json,
      Json::Object{
          {"confirmed", confirmed},
          {"prefer", options.prefer.value_or("accuracy")},
          {"max_accuracy_loss", narrows ? Json(goal.max_accuracy_loss) : Json()},
          {"start", source.name},
          {"library", start->library()},
          {"added_trees", added},
          {"threshold", inputs.spec.top ? Json() : Json(source.threshold)},
          {"top", inputs.spec.top ? Json(*inputs.spec.top) : Json()},
          {"saved", confirmed && options.save_model ? Json(options.save_model->string()) : Json()},
          {"sets_rule_aside", sets_rule_aside},
          {"seed", inputs.spec.seed},
          {"split", parted.sizes()},
          {"accuracy", Json::Object{{"audited", trial.last.audited_accuracy},
                                    {"start", start_accuracy},
                                    {"repaired", trial.last.model.accuracy}}},
          {"accuracy_loss", trial.last.accuracy_loss},
          {"harmed_group", trial.harmed_group}});
  for (auto& [key, value] : searched.object()) result.json.add(key, std::move(value));
  Result checked = tests.result(std::move(trial.checks));
  result.json.add("check", std::move(checked.json));
  result.details.add("check", std::move(checked.details));
  if (confirmed) checked.notes += mended.notes;
  add_notes(result, checked.notes);
  add_origin(result, held, hash);
  if (!confirmed) return {std::move(result)};
  return {std::move(result), mended.file, mended.model->given.object};
}

}  // namespace stillfair
