#include "records/ledger.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "data/id_sketch.hpp"
#include "records/likeness.hpp"

namespace stillfair {
namespace {

// Rows that share any of these hashes are the same rows. Other rows about the same clusters depend
// on them, so they count as the same too.
struct Marks {
  std::array<std::optional<std::string>, 3> hashes;
  std::string clusters;
};

Marks marks_of(const Record& record) {
  return {{record.data.sample_sha256, record.data.people_sha256, counts_sha256(record.groups)},
          record.data.cluster_sketch.value_or("")};
}

Marks marks_of(const LedgerEntry& entry) {
  return {{entry.sample_sha256, entry.people_sha256, entry.counts_sha256},
          entry.cluster_sketch.value_or("")};
}

bool are_same_rows(const Marks& ours, const Marks& theirs) {
  const auto is_shared = [&](const auto& hash) {
    return hash && std::ranges::count(theirs.hashes, hash) > 0;
  };
  return std::ranges::any_of(ours.hashes, is_shared) ||
         surely_overlap(ours.clusters, theirs.clusters);
}

// An update's hash covers its rows, so an equal one is the same look at the same rows. Where they
// come in the same order as then, its decisions must too.
bool is_repeat(const LedgerEntry& next, const LedgerEntry& earlier) {
  if (next.command || earlier.command) return false;
  if (next.record_sha256 != earlier.record_sha256 || next.max_weight != earlier.max_weight ||
      next.max_cluster.value_or(0) != earlier.max_cluster.value_or(0) ||
      next.missing_truth != earlier.missing_truth || next.updates.size() > earlier.updates.size()) {
    return false;
  }
  const bool in_order = next.order && next.order == earlier.order;
  // Two columns can flip equally many rows of each cell, so a column's name counts too.
  const auto identity = [&](const LedgerUpdate& update) {
    return std::tuple(update.model_sha256.value_or(update.name), update.decisions_sha256,
                      in_order ? update.order : std::nullopt);
  };
  std::set<decltype(identity({}))> judged;
  for (const LedgerUpdate& update : earlier.updates) judged.insert(identity(update));
  return std::ranges::all_of(
      next.updates, [&](const LedgerUpdate& update) { return judged.contains(identity(update)); });
}

void require_unsearched(const std::vector<LedgerEntry>& entries, const LedgerEntry& next) {
  for (std::size_t at = 0; at < entries.size(); ++at) {
    if (entries[at].use != "searched" || !are_same_rows(marks_of(next), marks_of(entries[at]))) {
      continue;
    }
    refuse("These rows", next.cluster_sketch ? ", or others about their clusters," : "",
           " were searched by ", printable(entries[at].command.value_or("")), " (entry ", at + 1,
           " of the ledger), so they can judge no later update, which may be tuned to ",
           "them. Give other rows, with `fresh` if no earlier check has seen them.");
  }
}

void require_verdict(std::string_view verdict) {
  require_one_of(verdict, {"pass", "fail", "undecided"}, "verdict");
}

}  // namespace

double LedgerEntry::spent() const {
  if (use != "kept") return 0;
  // Some passes of format 1 rest on methods that have been corrected since.
  if (first_format == 1) return delta;
  const auto passed = std::ranges::count(updates, "pass", &LedgerUpdate::verdict);
  return delta * static_cast<double>(std::ssize(updates) - passed) /
         static_cast<double>(updates.size());
}

void LedgerEntry::validate() const {
  require_sha256(audited_sample_sha256, "audited_sample_sha256");
  for (const auto& mark : marks_of(*this).hashes) require_sha256(mark, "sample_sha256");
  require_valid(static_cast<double>(rows) <= Tally::kMaxRows, "rows");
  require_one_of(use, {"kept", "fresh", "repeat", "searched"}, "use");
  require_valid(repeats != 0U, "repeats");
  require_valid(delta > 0 && delta <= 0.5, "delta");
  if (use != "searched") require_verdict(verdict.value_or(""));
  require_one_of(audited_model.value_or("confirmed"),
                 {"confirmed", "not confirmed", "differs from the record"}, "audited_model");
  require_valid(updates.empty() == (use == "searched"), "updates");
  for (const LedgerUpdate& update : updates) {
    require_sha256(update.model_sha256, "model_sha256");
    require_sha256(update.decisions_sha256, "decisions_sha256");
    require_verdict(update.verdict);
  }
}

void Ledger::validate() const {
  require_valid(kind == Ledger().kind, "kind");
  for (const LedgerEntry& entry : entries) entry.validate();
}

Path Ledger::path_for(const Path& record) {
  std::error_code error;
  Path path = is_symlink(record, error) ? real_path(record) : record;
  std::string name = path.filename();
  constexpr std::string_view kEnding = ".json";
  if (name.ends_with(kEnding)) name.resize(name.size() - kEnding.size());
  return path.replace_filename(name + ".ledger.json");
}

Ledger Ledger::at(const Path& path) {
  if (std::error_code error; !exists(symlink_status(path, error))) return {};
  auto [ledger, intact] = read_document<Ledger>(path, "ledger");
  require(intact, "The ledger ", printable(path.native()), " has been changed by hand, so the ",
          "checks that were spent are unknown. Restore it.");
  for (LedgerEntry& entry : ledger.entries) {
    entry.missing_truth = entry.missing_truth.value_or("unknown");
    if (ledger.format == 1) entry.first_format = 1;
  }
  ledger.format = kStoredFormat;
  return std::move(ledger);
}

std::int64_t Ledger::spent(const Record& record) const {
  const Marks audited = marks_of(record);
  ExactSum used;
  for (const LedgerEntry& entry : entries) {
    if (entry.audited_sample_sha256 == record.data.sample_sha256 ||
        are_same_rows(audited, marks_of(entry))) {
      used += ExactSum::of(entry.spent());
    }
  }
  const auto checks = static_cast<double>(record.checks());
  return std::llround(std::ceil(std::min(checks, used.value() / record.delta() * checks) - 1e-9));
}

void Ledger::allow_fresh(const Record& record, LedgerEntry& next) const {
  const auto require_other_rows = [ours = marks_of(next)](const Marks& held,
                                                          std::string_view holder) {
    require(!surely_overlap(ours.clusters, held.clusters),
            "`fresh` is refused: these rows share clusters with those in ", holder,
            ", so they depend on them. Leave it out, or give only new clusters. If they are new, "
            "and only numbered alike, give them values of their own.");
    require(!are_same_rows(ours, held), "`fresh` is refused: these rows have the hash or the very ",
            "counts of those in ", holder,
            ". Leave it out; repeating an earlier check spends nothing.");
  };
  require_unsearched(entries, next);
  require_other_rows(marks_of(record), "the audit");
  for (std::size_t at = 0; at < entries.size(); ++at) {
    require_other_rows(marks_of(entries[at]), say("check ", at + 1, " of the ledger"));
  }
  require(std::ranges::count(entries, next.sample_sha256, &LedgerEntry::audited_sample_sha256) == 0,
          "`fresh` is refused: these rows have the hash of those in an earlier audit of the ",
          "ledger. Leave it out.");
  next.use = "fresh";
  next.delta = record.delta();
}

void Ledger::allow_kept(const Record& record, LedgerEntry& next) const {
  for (std::size_t at = 0; at < entries.size(); ++at) {
    if (!is_repeat(next, entries[at])) continue;
    next.use = "repeat";
    next.repeats = at + 1;
    // Each update keeps the share of delta that it had then.
    next.delta = entries[at].delta * (static_cast<double>(next.updates.size()) /
                                      static_cast<double>(entries[at].updates.size()));
    return;
  }
  require_unsearched(entries, next);
  require(spent(record) < record.checks(), "The record planned ", counted(record.checks(), "check"),
          " on kept rows, and none is left. Collect fresh rows, which no earlier check has seen, ",
          "and pass them with `fresh`.");
  next.use = "kept";
  next.delta = record.delta() / static_cast<double>(record.checks());
}

void Ledger::allow_search(const Record& record, LedgerEntry& next, bool force) {
  if (are_same_rows(marks_of(next), marks_of(record))) {
    require(
        force, "These are the record's own rows", next.cluster_sketch ? " or clusters" : "",
        ", and once they are searched they can judge no ",
        "later update. Give other rows, such as recent applicants, or `force` to give these up.");
    next.forced = true;
  }
  next.use = "searched";
  next.delta = record.delta();
}

}  // namespace stillfair
