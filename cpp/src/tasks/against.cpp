#include "tasks/against.hpp"

#include <algorithm>

#include "records/booking.hpp"
#include "records/room.hpp"
#include "tasks/audited_figures.hpp"
#include "tasks/results/checked.hpp"
#include "tasks/results/policy_result.hpp"

namespace stillfair {
namespace {

// One test, as it is judged against the record.
struct Judged {
  Checked checked;
  ModelConfirmation audited;
  std::vector<Group> absent;
};

double share_with_known_groups(const Json& result) {
  const Json& known = result["group_probability"]["known"];
  return known.is_null() ? 1 : known.number() / result["rows"].number();
}

// An update has the verdict, and the change, of the first test in which it fares worst.
void enter_verdicts(LedgerEntry& entry, const std::vector<Judged>& tests, bool withheld) {
  entry.created = now();
  entry.rows = tests[0].checked.coverage.rows;
  std::string_view overall = "pass";
  for (std::size_t at = 0; at < entry.updates.size(); ++at) {
    const UpdateCheck* worst = &tests[0].checked.updates[at];
    for (const Judged& test : tests) {
      const UpdateCheck& own = test.checked.updates[at];
      if (is_worse(name_of(own.verdict), name_of(worst->verdict))) worst = &own;
    }
    entry.updates[at].verdict = name_of(worst->verdict);
    entry.updates[at].change = {worst->change.estimate, worst->change.low, worst->change.high};
    if (is_worse(name_of(worst->verdict), overall)) overall = name_of(worst->verdict);
  }
  entry.verdict = overall;
  entry.audited_model = withheld                        ? "differs from the record"
                        : tests[0].audited.confirmed_by ? "confirmed"
                                                        : "not confirmed";
}

}  // namespace

Against::Against(Path path) : path_(std::move(path)), record_(read_gating_record(path_)) {}

Observer* Against::admit(const Inputs& inputs) {
  const DecisionSource& source = inputs.decisions.sources[0];
  proof_ = proof_of(record_.models[0], source);
  // A model's features are in the hash of its rows, so another form has another hash.
  known_by_id_ = inputs.spec.id && !source.column == record_.models[0].is_model();
  order_ = RowOrder(inputs.decisions.sources.size() - 1);
  return &order_;
}

Result Against::check(const TestCounts& counts, const Tests& tests, const Recorder& recorder,
                      bool fresh) {
  const std::vector<RecordedTest> recorded = record_.each_test();
  const std::vector<Spec> specs = tests.each([&](std::size_t at) { return tests.inputs[at].spec; });
  const unsigned threads = tests.inputs[0].threads;
  const Proof proof = proof_with(recorder.data(), *counts[0], any_needs_truth(specs));
  const auto present = tests.each([&](std::size_t at) { return counts[at]->groups.size(); });
  const std::vector<Strata> strata = tests.each([&](std::size_t at) {
    return recorded_strata(*counts[at], recorded[at].groups, policy_of(specs[at]));
  });
  LedgerEntry entry = entry_for(*counts[0], specs[0], recorder);

  const Path path = Ledger::path_for(path_);
  const FileLock lock(path);
  Ledger ledger = Ledger::at(path);
  fresh ? ledger.allow_fresh(record_, entry) : ledger.allow_kept(record_, entry);
  require_ledger_room(path, counts[0]->names);
  std::vector<Judged> judged = tests.each([&](std::size_t at) {
    const Counts& own = *counts[at];
    const RecordedGroups& audited = recorded[at].groups;
    Spec allowed = specs[at];
    allowed.delta = entry.delta;
    const Policy policy = policy_of(specs[at]);
    const Json& audit = record_.result_of(at);
    Judged test{check_counts(counts[at], allowed, threads, strata[at], &audited),
                confirmation_of(proof, audited, own.tally, own.groups, policy, threads,
                                share_with_known_groups(audit)),
                absent_groups(own, strata[at], present[at])};
    test.audited.drift = with_drift_of_figures(test.audited.drift, audit, own, strata[at], policy);
    return test;
  });
  // If one test shows another model, it is another model in all.
  const bool withheld =
      std::ranges::any_of(judged, [](const Judged& test) { return test.audited.withheld(); });
  for (Judged& test : judged) {
    if (withheld) test.checked.withhold();
    test.audited.differs_elsewhere = withheld;
  }
  enter_verdicts(entry, judged, withheld);
  ledger.entries.push_back(std::move(entry));
  write_document(path, ledger, true);

  Result result = tests.result(tests.each([&](std::size_t at) {
    const auto& [checked, audited, absent] = judged[at];
    Result own = checked.result(spending_json(path_, record_, ledger, absent, audited));
    own.details.set("against", Json::Object{{"entries", ledger.entries}});
    return own;
  }));
  if (ledger.entries.size() == 1) {
    add_notes(result,
              {say("Started the ledger ", printable(path.native()), ". Keep it with the record.")});
  }
  return result;
}

Proof Against::proof_with(const RecordedData& data, const Counts& counts, bool needs_truth) const {
  Proof proof = proof_on(proof_, record_.data, data, needs_truth, counts.names[0]);
  if (data.sample_sha256 == record_.data.sample_sha256) return proof;
  // Among many updates, one might have those counts by chance.
  if (!proof_ && !known_by_id_ && counts.names.size() == 2) {
    const Hash recorded = counts_sha256(record_.groups);
    if (recorded && counts_sha256(counts, 1) == recorded && counts_sha256(counts) != recorded) {
      refuse("The update ", quote(counts.names[1]),
             " has the audited model's very counts in every group, and ", quote(counts.names[0]),
             " does not. They look swapped: give the audited model's decisions as `decision`.");
    }
  }
  return proof;
}

// All that is known of the check before it is judged.
LedgerEntry Against::entry_for(const Counts& counts, const Spec& spec, const Recorder& recorder) {
  const RecordedData data = recorder.data();
  if (data.people_sha256) order_.forget();
  LedgerEntry entry{.record_sha256 = record_.sha256,
                    .audited_sample_sha256 = record_.data.sample_sha256,
                    .sample_sha256 = data.sample_sha256,
                    .people_sha256 = data.people_sha256,
                    .max_weight = spec.max_weight,
                    .order = order_.sums()[0],
                    .counts_sha256 = known_by_id_ ? std::nullopt : counts_sha256(counts),
                    .missing_truth = spec.missing_truth,
                    .cluster_sketch = data.cluster_sketch,
                    .max_cluster = spec.max_cluster};
  const std::vector<RecordedModel> models = recorder.models(counts);
  for (std::size_t at = 1; at < models.size(); ++at) {
    entry.updates.push_back(
        {.name = models[at].name,
         .model_sha256 = answers_sha256_ ? answers_sha256_ : models[at].model_sha256,
         .decisions_sha256 = models[at].decisions_sha256,
         .order = order_.sums()[at]});
  }
  return entry;
}

}  // namespace stillfair
