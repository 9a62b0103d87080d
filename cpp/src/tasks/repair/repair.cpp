#include "tasks/repair/repair.hpp"

#include <algorithm>

#include "base/progress.hpp"
#include "data/held_table.hpp"
#include "models/model_group.hpp"
#include "models/runner.hpp"
#include "records/booking.hpp"
#include "tasks/abilities.hpp"
#include "tasks/against.hpp"
#include "tasks/keeper.hpp"
#include "tasks/repair/booster.hpp"
#include "tasks/results/checked.hpp"

namespace stillfair {
namespace {

constexpr double kTrainShare = 0.2;
constexpr double kMostTrainingRows = 200'000;

// Refuses what a repair cannot serve, and gives fairness a rule under which a gap may narrow.
Goal goal_of(Request& request, const RepairOptions& options) {
  const std::string prefer = options.prefer.value_or("accuracy");
  require(prefer == "accuracy" || prefer == "fairness", "`prefer` is ", quote(prefer),
          ". Use accuracy or fairness.");
  Goal goal{preference_named(prefer)};
  goal.max_accuracy_loss = options.max_accuracy_loss.value_or(goal.max_accuracy_loss);
  require(request.updates.size() <= 1, "Give one `update` to repair.");
  require(request.against || !request.fresh,
          "`fresh` declares rows new to a record's ledger. Give `against` too.");
  if (goal.prefer == Preference::accuracy) {
    require(!request.updates.empty(),
            "Give the `update` to repair, or `prefer` fairness to narrow the audited model's gap.");
    require(!options.max_accuracy_loss, "`max_accuracy_loss` is for `prefer` fairness.");
    return goal;
  }
  require(!request.against,
          "`prefer` fairness looks for a model with other gaps than the record's, which needs an "
          "audit of its own. Leave out `against`.");
  request.spec.rule = request.spec.rule.value_or("no-wider");
  const Rule rule = rule_named(*request.spec.rule);
  require(matching_rule(rule) != rule,
          "`prefer` fairness narrows a gap, which this `rule` forbids. Use no-wider or no-worse.");
  return goal;
}

void require_repairable(const Request& request) {
  require(request.tests.empty(), "A repair keeps one test, and this policy lists ",
          counted(request.tests.size(), "test"),
          ". Give the options of the one that failed, and "
          "then check the repaired model under the whole policy, on other rows.");
  require(!request.spec.top,
          "A repair confirms a model at one fixed cut-off, which `top` would move. Give the "
          "cut-offs that check reports as `threshold` and `update_threshold`.");
  require(request.spec.truth.has_value(), "A repair measures accuracy, so it needs `truth`.");
  for (const Property& property : policy_of(request.spec).properties) {
    require(property.between_groups && !property.by_sample && !property.by_worst_case,
            "A repair mends gaps between groups, and ", property.name,
            " has none. Name another `metric`.");
  }
}

// Those that train come first.
Positions searched_places(const std::vector<Part>& parts) {
  Positions places;
  for (const Part part : {Part::training, Part::choosing}) {
    for (std::uint32_t at = 0; at < parts.size(); ++at) {
      if (parts[at] == part) places.push_back(at);
    }
  }
  return places;
}

struct Choice {
  std::size_t place = 0;
  std::vector<AddedTree> trees;
  // The audited model and every candidate, on the rows for choosing.
  Tally tally;
  Json audited;
  Json candidates;
};

Choice choose(const SearchedRows& rows, const Policy& policy, const Goal& goal, unsigned threads) {
  const Progress progress("Training and choosing added trees");
  const Candidates found = candidates_for(rows, policy, goal.prefer, threads);
  std::vector<Bits> decisions(found.all.size());
  std::ranges::transform(found.all, decisions.begin(), &Mended::decisions);
  const Bits choosing = rows.choosing();
  const std::vector<Rank> ranks =
      rank_candidates(rows.audited, choosing, decisions, policy, goal, threads);

  Choice choice{.place = static_cast<std::size_t>(std::ranges::min_element(ranks) - ranks.begin()),
                .tally = rows.audited.tally(decisions, &choosing, threads)};
  const std::vector<double>& factors = found.all[choice.place].factors;
  if (std::ranges::count(factors, 0.0) < std::ssize(factors)) {
    choice.trees = found.trees.summed(factors);
  }
  const std::vector<JudgedModel> judged = with_accuracy(
      check(choice.tally, rows.audited.strata, policy, {.plan_rows = false, .threads = threads}),
      choice.tally);
  const auto widest = [](const JudgedModel& model, double PropertyChange::* value) {
    return std::ranges::max(model.check.properties, {}, value).*value;
  };
  choice.audited = Json::Object{{"gap", widest(judged[0], &PropertyChange::value_before)},
                                {"accuracy", audited_accuracy(choice.tally)}};
  for (std::size_t at = 0; at < judged.size(); ++at) {
    choice.candidates.push_back(
        Json::Object{{"name", found.all[at].name},
                     {"gap", widest(judged[at], &PropertyChange::value_after)},
                     {"accuracy", judged[at].accuracy},
                     {"change", judged[at].check.change.estimate},
                     {"disagreement", judged[at].check.disagreement},
                     {"clears", ranks[at].shortfall == 0},
                     {"chosen", at == choice.place}});
  }
  return choice;
}

// The one update's decision on every row, from the same scan as a check's.
Bits update_decisions(const Batches& batches, const Inputs& inputs, Observers observers) {
  struct Gatherer final : Observer {
    void see(const ReadRows& read) override { parts.push_back(*read.rows.updates[0]); }
    std::vector<Bits> parts;
  } gatherer;
  observers.push_back(&gatherer);
  HeldTable table(batches);
  scan(table, inputs, observers);
  return joined(gatherer.parts);
}

Inputs with_update(Inputs inputs, const std::shared_ptr<ModelSource>& model) {
  inputs.decisions.sources.resize(1);
  add_model(inputs.decisions, model);
  add_runner(inputs.decisions, model->terms);
  return inputs;
}

// The error that the ledger would allow the confirming check. It refuses before any work.
double allowed_delta(const Request& request, const HeldRows& held) {
  const Record record = read_audit_record(request.against.value());
  Booking booking(*request.against, record, "repair", held.data, held.counts);
  booking.allow_search(request.force);
  return booking.allow_check(request.fresh);
}

// After the confirming check, which searched rows could not judge.
void enter_search(const Request& request, const HeldRows& held) {
  const Record record = read_audit_record(request.against.value());
  Booking booking(*request.against, record, "repair", held.data, held.counts);
  booking.allow_search(request.force);
  booking.write();
}

}  // namespace

Repaired repair(Request request, const RepairOptions& options) {
  const Goal goal = goal_of(request, options);
  std::optional<Against> against;
  if (request.against) {
    // A check would leave out a truth that no gated metric needs.
    if (!request.spec.truth) request.spec.truth = read_audit_record(*request.against).policy.truth;
    against.emplace(*request.against).fill(request);
  }
  request.spec.shown_metrics.clear();
  require_able("repair", request);
  require_repairable(request);
  Tests tests(request);
  const Inputs inputs = tests.inputs[0];
  const Spec& spec = inputs.spec;
  Policy policy = policy_of(spec);
  const unsigned threads = inputs.threads;
  const DecisionSource& start = inputs.decisions.sources.back();
  const Booster booster(start, spec);
  require(
      !options.save_model || !booster.is_xgboost() || options.save_model->extension() == ".json",
      "An XGBoost model is written as JSON, so end `save_model` in .json.");
  // It refuses a bad path, and another model than the record's, before any work.
  const Keeper paths(request, inputs);
  if (against) against->admit(inputs);

  Batches batches;
  const Sample sample = read_sample(request, inputs, {}, &batches);
  const HeldRows& held = *sample.whole;
  if (against) policy.delta = allowed_delta(request, held);
  const std::vector<Part> parts =
      sample.split(options.train_share.value_or(std::min(
                       kTrainShare, kMostTrainingRows / static_cast<double>(sample.size()))),
                   spec.seed);
  Json split;
  for (std::size_t part = 0; part < kPartNames.size(); ++part) {
    const auto rows = std::ranges::count(parts, static_cast<Part>(part));
    require(rows > 0, "None of the ", counted(parts.size(), "row"), " is left for ",
            kPartNames[part], ". Give more rows, or another `train_share`.");
    split.add(kPartNames[part], rows);
  }
  const Sample confirming = sample.only(rows_in(parts, Part::confirming));
  const AuditedRows judging = confirming.audited();
  goal.validate(judging, policy);
  Choice choice = choose(booster.searched(sample.at(searched_places(parts)),
                                          std::ranges::count(parts, Part::training), batches),
                         policy, goal, threads);

  // From here on only the written file decides.
  const std::size_t added = choice.trees.size();
  const std::shared_ptr<ModelSource> model = booster.with(std::move(choice.trees), "repaired");
  const Inputs& mended = tests.inputs[0] = with_update(inputs, model);
  Keeper keeper(request, mended);
  if (against) keeper.observers.push_back(against->admit(mended));
  const Bits decisions =
      taken(update_decisions(batches, mended, keeper.observers), confirming.rows);
  const auto counts = std::make_shared<Counts>(held.counts);
  counts->tally = judging.tally({&decisions, 1}, nullptr, threads);
  counts->names = mended.decisions.names();
  const Confirmation found =
      confirm(counts->tally, held.strata, policy, goal, {.plan_rows = false, .threads = threads});
  const Json sizes = group_sizes(held.counts.groups, {&choice.tally, &counts->tally}, policy);
  Result checked = against && keeper.recorder
                       ? against->check({counts}, tests, *keeper.recorder, request.fresh)
                       : check_counts(counts, spec, threads, held.strata).result();
  if (against) enter_search(request, held);
  const bool confirmed = checked.json["verdict"] == Json("pass") &&
                         (goal.prefer == Preference::accuracy || found.confirmed);
  if (confirmed && options.save_model)
    write_atomically(*options.save_model, model->given.file->bytes);

  const Bits before = taken(held.decisions.back(), confirming.rows);
  const Tally unrepaired = judging.tally({&before, 1}, nullptr, threads);
  Result result = result_of_kind("repair");
  add_members(
      result.json,
      Json::Object{
          {"confirmed", confirmed},
          {"prefer", options.prefer.value_or("accuracy")},
          {"max_accuracy_loss",
           goal.prefer == Preference::fairness ? Json(goal.max_accuracy_loss) : Json()},
          {"start", start.name},
          {"library", booster.is_xgboost() ? "xgboost" : "lightgbm"},
          {"added_trees", added},
          {"threshold", start.threshold},
          {"top", nullptr},
          {"saved", confirmed && options.save_model ? Json(options.save_model->string()) : Json()},
          {"seed", spec.seed},
          {"split", split},
          {"accuracy", Json::Object{{"audited", found.audited_accuracy},
                                    {"start", with_accuracy({{}}, unrepaired)[0].accuracy},
                                    {"repaired", found.model.accuracy}}},
          {"accuracy_loss", found.accuracy_loss},
          {"harmed_group", found.harmed_group ? Json(counts->groups[*found.harmed_group]) : Json()},
          {"audited", choice.audited},
          {"candidates", choice.candidates}});
  result.json.add("check", std::move(checked.json));
  add_notes(result, checked.notes);
  result.details.add("check", std::move(checked.details));
  result.details.add("sizes", sizes);
  return {keeper.keep(std::move(result), *counts), confirmed ? model->given.file->bytes : ""};
}

}  // namespace stillfair
