#include <stillfair/tasks.hpp>

#include "models/features_read.hpp"
#include "records/room.hpp"
#include "stats/reading.hpp"
#include "tasks/abilities.hpp"
#include "tasks/against.hpp"
#include "tasks/keeper.hpp"
#include "tasks/results/checked.hpp"

namespace stillfair {
namespace {

// To each update of a check, or of a policy and its tests, where both it and the audited one are
// models.
void add_new_features(Json& result, std::span<const DecisionSource> sources) {
  for (auto& [key, value] : result.object()) {
    if (key == "tests" && value.kind() == Json::Kind::array) {
      for (Json& test : value.array()) add_new_features(test, sources);
    }
    for (std::size_t at = 1; key == "updates" && at < sources.size(); ++at) {
      if (!sources[0].model || !sources[at].model) continue;
      value.array().at(at - 1).set("new_features", new_features(sources[0], sources[at]));
    }
  }
}

}  // namespace

Result check(Request request) {
  require(request.against || !request.fresh,
          "`fresh` declares rows new to a record's ledger. Give `against` too.");
  std::optional<Against> against;
  if (request.against) against.emplace(*request.against).fill(request);
  require(!request.spec.checks,
          "`checks` plans the checks against an audit. Give it to the audit.");
  request.spec.shown_metrics.clear();
  require_able("check", request);
  const Tests tests(request, {.labels = LabelUse::classes});
  for (const Inputs& test : tests.inputs) require_tolerance(test.spec);
  const Inputs& inputs = tests.inputs[0];
  require(inputs.decisions.sources.size() > 1,
          "Give `update`: the column, array or model to compare with `decision`.");

  Keeper keeper(request, inputs);
  std::optional<RecordRoom> room;
  if (request.save) keeper.observers.push_back(&room.emplace(inputs, request.save));
  if (against) keeper.observers.push_back(against->admit(inputs));
  const TestCounts counts = tests.count(request, keeper.observers);
  for (std::size_t at = 0; room && tests.is_policy && at < counts.size(); ++at) {
    room->add_test(tests.inputs[at], counts[at]->groups);
  }

  const auto judged = [&](std::size_t at) {
    return check_counts(counts[at], tests.inputs[at].spec, inputs.threads).result();
  };
  Result result = against && keeper.recorder
                      ? against->check(counts, tests, *keeper.recorder, request.fresh)
                      : tests.result(tests.each(judged));
  std::vector<RecordedTest> recorded = tests.recorded(result.json, counts);
  result = keeper.keep(std::move(result), *counts[0], std::move(recorded));
  add_new_features(result.json, inputs.decisions.sources);
  return result;
}

}  // namespace stillfair
