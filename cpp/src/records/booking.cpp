#include "records/booking.hpp"

#include "records/likeness.hpp"
#include "records/room.hpp"

namespace stillfair {

Booking::Booking(const Path& path, const Record& record, std::string_view command,
                 const RecordedData& data, const Counts& counts)
    : record_(record),
      path_(Ledger::path_for(path)),
      lock_(path_),
      ledger_(Ledger::at(path_)),
      rows_{.created = now(),
            .record_sha256 = record.sha256,
            .audited_sample_sha256 = record.data.sample_sha256,
            .sample_sha256 = data.sample_sha256,
            .people_sha256 = data.people_sha256,
            .rows = static_cast<std::uint64_t>(counts.tally.rows()),
            .counts_sha256 = counts_sha256(counts),
            .missing_truth = record.policy.missing_truth.value_or("unknown"),
            .command = std::string(command),
            .cluster_sketch = data.cluster_sketch} {}

double Booking::allow_check(bool fresh, std::size_t updates) {
  LedgerEntry& entry = check_.emplace(rows_);
  fresh ? ledger_.allow_fresh(record_, entry) : ledger_.allow_kept(record_, entry);
  require_ledger_room(path_, Texts(updates + 1));
  return entry.delta;
}

void Booking::allow_search(bool force) {
  Ledger::allow_search(record_, search_.emplace(rows_), force);
}

void Booking::add_verdict(const std::string& name, Verdict verdict, const Interval& change,
                          const std::optional<std::string>& model_sha256) {
  LedgerEntry& entry = check_.value();
  entry.updates.push_back({.name = printable(name),
                           .model_sha256 = model_sha256,
                           .verdict = std::string(name_of(verdict)),
                           .change = {change.estimate, change.low, change.high}});
  if (verdict == Verdict::fail || entry.verdict.value_or("pass") == "pass") {
    entry.verdict = name_of(verdict);
  }
}

void Booking::write(const std::optional<std::string>& audited_model) {
  if (check_ && check_->verdict) {
    ledger_.entries.emplace_back(*check_).audited_model = audited_model;
  }
  if (search_) ledger_.entries.push_back(*search_);
  write_document(path_, ledger_, true);
}

Json spending_json(const Path& path, const Record& record, const Ledger& ledger,
                   const std::vector<Group>& absent, const ModelConfirmation& audited) {
  const std::int64_t spent = ledger.spent(record);
  const std::size_t entry = ledger.entries.size() - (ledger.entries.back().use == "searched");
  Json json = Json::Object{{"record", printable(path.native())},
                           {"record_sha256", record.sha256},
                           {"delta", record.delta()},
                           {"checks", record.checks()},
                           {"spent", spent},
                           {"absent", absent}};
  Json model = audited.json();
  for (auto& [key, value] : model.object()) json.add(key, std::move(value));
  json.add("left", record.checks() - spent);
  json.add("entry", entry);
  json.add("use", ledger.entries.at(entry - 1).use);
  return json;
}

}  // namespace stillfair
