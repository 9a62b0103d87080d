#pragma once

#include "records/audited_model.hpp"
#include "records/ledger.hpp"
#include "stats/check.hpp"

namespace stillfair {

// The turn at a record's ledger of a command that makes or searches for models: prospect, explain
// or repair. Other runs wait while it lasts. Call write() before any finding is shown or saved.
class Booking {
 public:
  // The record at `path`, which must outlive it, and the hashes and counts of the command's rows.
  Booking(const Path& path, const Record& record, std::string_view command,
          const RecordedData& data, const Counts& counts);

  // Before the work, so that a refusal costs none. A command may do either or both.
  // The error at which this many updates may be judged together, as in a check.
  double allow_check(bool fresh, std::size_t updates = 1);
  // The rows will judge no later update. The record's own need `force`.
  void allow_search(bool force);

  void add_verdict(const std::string& name, Verdict verdict, const Interval& change,
                   const std::optional<std::string>& model_sha256 = {});
  // The check, if it has a verdict, and then the search.
  void write(const std::optional<std::string>& audited_model = {});

  double delta() const { return check_.value().delta; }
  const Ledger& ledger() const { return ledger_; }

 private:
  const Record& record_;
  Path path_;
  FileLock lock_;
  Ledger ledger_;
  LedgerEntry rows_;
  std::optional<LedgerEntry> check_;
  std::optional<LedgerEntry> search_;
};

// The "against" of a result whose check is the last in the ledger of the record at `path`.
Json spending_json(const Path& path, const Record& record, const Ledger& ledger,
                   const std::vector<Group>& absent, const ModelConfirmation& audited);

}  // namespace stillfair
