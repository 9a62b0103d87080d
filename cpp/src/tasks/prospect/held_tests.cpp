#include "tasks/prospect/held_tests.hpp"

#include <algorithm>

#include "data/held_table.hpp"
#include "records/outputs.hpp"
#include "stats/over_clusters.hpp"
#include "tasks/abilities.hpp"
#include "tasks/results/obstacles.hpp"

namespace stillfair {

HeldTests::HeldTests(Request given, std::string_view command, bool wants_truth)
    : request(std::move(given)), command_(command) {
  require(request.against || !request.fresh,
          "`fresh` declares rows new to a record's ledger. Give `against` too.");
  if (!request.against) return;
  const Record& record = record_.emplace(read_gating_record(*request.against));
  if (wants_truth && !request.spec.truth) request.spec.truth = record.policy.truth;
  fill_from_record(request, record);
}

const Tests& HeldTests::open() {
  if (tests_) return *tests_;
  require_able(command_, request);
  return tests_.emplace(request);
}

void HeldTests::read(const Texts& features, std::size_t updates, Batches* kept) {
  const Tests& tests = open();
  const std::vector<DecisionSource>& sources = tests.inputs[0].decisions.sources;
  std::vector<Path> ledger;
  if (request.against) ledger.push_back(Ledger::path_for(*request.against));
  require_safe_outputs(request, sources, std::move(ledger));
  const Proof proof = record_ ? proof_of(record_->models[0], sources[0]) : Proof();

  Batches batches;
  const Request again{.data = [&](const Wanted&) { return std::make_unique<HeldTable>(batches); }};
  samples = tests.each([&](std::size_t at) {
    return read_sample(at == 0 ? request : again, tests.inputs[at], features,
                       at == 0 && (tests.is_policy || kept) ? &batches : nullptr,
                       [&](HeldRows& held) {
                         require_max_cluster(held.counts.tally, held.spec.max_cluster.has_value());
                         if (record_) hold_to_record(held, at, proof, updates);
                       });
  });
  if (kept != nullptr) *kept = std::move(batches);
}

void HeldTests::hold_to_record(HeldRows& held, std::size_t test, Proof proof, std::size_t updates) {
  const Record& record = record_.value();
  Counts& counts = held.counts;
  const Policy policy = policy_of(held.spec);
  if (test == 0) {
    booking.emplace(request.against.value(), record, command_, held.data, counts);
    booking->allow_check(request.fresh, updates);
    const bool needs_truth = any_needs_truth(specs_of(request));
    proof = proof_on(std::move(proof), record.data, held.data, needs_truth, counts.names[0]);
  } else {
    proof = audited_[0].confirmed_by;
  }
  held.spec.delta = booking.value().delta();

  const RecordedGroups groups = record.each_test().at(test).groups;
  const std::size_t present = counts.groups.size();
  Strata strata = recorded_strata(counts, groups, policy);
  absent_.push_back(absent_groups(counts, strata, present));
  held.strata = led_by(std::move(strata), counts.tally, counts.groups, held.spec);
  if (policy.by_margin) {
    held.tolerances =
        std::make_shared<Tolerances>(tolerances_from(groups, counts, held.strata, policy));
  }
  audited_.push_back(
      confirmation_of(proof, groups, counts.tally, counts.groups, policy, request.threads));
  require(!audited_.back().withheld(), "`decision` ", quote(counts.names[0]),
          " may not be the audited model: no hash confirms it, and its gaps on these rows differ ",
          "from the record's by more than epsilon. Give the audited model or, if the applicants ",
          "have changed, audit it again on recent rows.");
}

void HeldTests::enter(std::span<Result> results) {
  if (!booking) return;
  booking->write(audited_[0].confirmed_by ? "confirmed" : "not confirmed");
  const Ledger& ledger = booking->ledger();
  for (std::size_t at = 0; at < results.size(); ++at) {
    results[at].json.add("against", spending_json(request.against.value(), record_.value(), ledger,
                                                  absent_[at], audited_[at]));
    results[at].details.add("against", Json::Object{{"entries", ledger.entries}});
  }
}

}  // namespace stillfair
