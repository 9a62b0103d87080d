#pragma once

#include "records/audited_model.hpp"
#include "records/ledger.hpp"
#include "records/likeness.hpp"
#include "records/recorder.hpp"
#include "tasks/tests.hpp"

namespace stillfair {

// A check against an audit record: its policy, its model, its groups and its ledger.
class Against {
 public:
  explicit Against(Path path);

  void fill(Request& request) const { fill_from_record(request, record_); }
  // Refuses another model before any row is read. Show the result the rows.
  Observer* admit(const Inputs& inputs);
  // For an update that is known only from these answers: other answers make another check.
  void rest_on(std::string answers_sha256) { answers_sha256_ = std::move(answers_sha256); }
  // No verdict leaves here before the ledger holds it. `counts` gains the groups that it lacks.
  Result check(const TestCounts& counts, const Tests& tests, const Recorder& recorder, bool fresh);

 private:
  Proof proof_with(const RecordedData& data, const Counts& counts, bool needs_truth) const;
  LedgerEntry entry_for(const Counts& counts, const Spec& spec, const Recorder& recorder);

  Path path_;
  Record record_;
  Proof proof_;
  bool known_by_id_ = false;
  RowOrder order_{0};
  std::optional<std::string> answers_sha256_;
};

}  // namespace stillfair
