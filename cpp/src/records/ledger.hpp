#pragma once

#include "records/record.hpp"

// The list of checks against a record, and what the next one may spend.
// docs/schemas/ledger.schema.json describes each field.

namespace stillfair {

struct LedgerUpdate {
  struct Change {
    std::optional<double> estimate;
    std::optional<double> low;
    std::optional<double> high;

    STILLFAIR_FIELDS(estimate, low, high)
  };

  std::string name;
  std::optional<std::string> model_sha256;
  // None for a model that was made from these rows.
  std::optional<std::string> decisions_sha256;
  std::string verdict;
  Change change;
  // As RowOrder gives it.
  std::optional<std::int64_t> order;

  STILLFAIR_FIELDS(name, model_sha256, decisions_sha256, verdict, change, order)
};

// One check, or one search of some rows.
struct LedgerEntry {
  std::string created;
  std::string record_sha256;
  std::string audited_sample_sha256;
  std::string sample_sha256;
  std::optional<std::string> people_sha256;
  std::uint64_t rows = 0;
  // kept if it drew on the planned checks, fresh, repeat, which names the earlier entry, or
  // searched
  std::string use;
  std::optional<std::uint64_t> repeats;
  double delta = 0;
  std::optional<double> max_weight;
  // A search has no verdict and no updates.
  std::optional<std::string> verdict;
  std::vector<LedgerUpdate> updates;
  std::optional<std::int64_t> order;
  std::optional<std::string> counts_sha256;
  // confirmed, not confirmed, or differs from the record
  std::optional<std::string> audited_model;
  std::optional<std::string> missing_truth;
  // The command that wrote it, unless that is check.
  Omitted<std::string> command;
  // Set if `force` let the record's own rows be searched.
  Omitted<bool> forced;
  // 1 if it was written in that format.
  Omitted<int> first_format;
  Omitted<std::string> cluster_sketch;
  Omitted<std::int64_t> max_cluster;

  // The part of `delta` that it used up: the shares of the updates that did not pass.
  double spent() const;
  void validate() const;
  STILLFAIR_FIELDS(created, record_sha256, audited_sample_sha256, sample_sha256, people_sha256,
                   rows, use, repeats, delta, max_weight, verdict, updates, order, counts_sha256,
                   audited_model, missing_truth, command, forced, first_format, cluster_sketch,
                   max_cluster)
};

// Every check against one audit record, oldest first.
//
// Until the first wrong pass, each bad update has spent its error, and a call needs all of its own
// to be left. So that pass comes from the first bad updates, whose errors add up to at most delta.
struct Ledger {
  int format = kStoredFormat;
  std::string kind = "ledger";
  std::vector<LedgerEntry> entries;
  std::string sha256;

  // Beside the record itself, so that a link to it shares its ledger.
  static Path path_for(const Path& record);
  // Empty if there is no file yet.
  static Ledger at(const Path& path);

  // Counted by the error used, so saving the audit again with another plan gives none back.
  std::int64_t spent(const Record& record) const;
  // Each sets the `use`, `delta` and `repeats` of the next entry, or refuses it.
  void allow_fresh(const Record& record, LedgerEntry& next) const;
  void allow_kept(const Record& record, LedgerEntry& next) const;
  // Once it is entered, its rows judge no later update. The record's own need `force`.
  static void allow_search(const Record& record, LedgerEntry& next, bool force);

  void validate() const;
  STILLFAIR_FIELDS(format, kind, entries, sha256)
};

}  // namespace stillfair
