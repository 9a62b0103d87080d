#pragma once

#include "counts/amount.hpp"
#include "counts/decisions.hpp"
#include "counts/groups.hpp"
#include "counts/tally.hpp"
#include "data/table.hpp"

// One pass over the rows: batches in, counts out.

namespace stillfair {

// All that a scan reads.
struct Inputs {
  // With its defaults filled in.
  Spec spec;
  Decisions decisions;
  unsigned threads = 0;
  // Whether rows that share an id are perturbations of one row, which count as their worst.
  bool perturbed = false;
  // Whether each table that is scanned is a group, as the two samples of stability are.
  bool by_sample = false;
  // Columns that an observer reads.
  std::vector<ColumnName> more_columns;
  // The columns by which a policy's other tests group the rows.
  std::vector<ColumnName> other_groups;
  // Those of them that hold the known groups under `group_probability`.
  std::vector<ColumnName> other_known_groups;
  // Of the spec's shown metrics.
  Reads reads = Reads::decisions;
  std::vector<Amount> amounts;

  Wanted wanted() const;
};

// They refer to the arguments. `truth` may be null.
Rows rows_of(std::span<const Code> group, std::size_t groups, std::span<const Decided> decided,
             const Decided* truth, bool with_undecided);

// A batch as it is counted. The codes of `rows.group` index `spelled`.
struct ReadRows {
  const std::shared_ptr<const Batch>& batch;
  const Rows& rows;
  const std::vector<Spelled>& spelled;
  // The rows that some model left undecided, or null.
  const Bits* incomplete;
  std::span<const Decided> decided;
};

// Sees each batch as it is counted.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void see(const ReadRows& read) = 0;
  // After the last batch of a scan, on the machine that saw them.
  virtual void finish() {}
  // To follow the rows to other machines, it gives a recipe from which scan_part() makes an empty
  // copy, and absorbs the state of each copy. With no recipe, the rows are brought here.
  virtual std::string recipe() const { return {}; }
  virtual std::string state() const { return {}; }
  virtual void absorb(std::string_view /*state*/) {}
};

using Observers = std::vector<Observer*>;

// The counts of some rows, by group as spelled. Those of other rows can be added.
struct Scanned {
  Tally tally;
  std::vector<Spelled> spelled;
  // For each source, for the truth, and for each of the spec's bins.
  std::vector<Seen> decisions;
  Seen truth;
  std::vector<Seen> binned;
  // The rows that no model decided, and those that only some did.
  std::uint64_t dropped = 0;
  std::uint64_t partly_decided = 0;
  // The groups that dropped rows belonged to.
  std::set<Spelled> thinned;
  Texts notes;
  // For each source, if `top` found them.
  std::vector<double> cutoffs;

  static Scanned none(const Inputs& inputs);
  void absorb(const Scanned& later);
  STILLFAIR_FIELDS(tally, spelled, decisions, truth, binned, dropped, partly_decided, thinned,
                   notes)
};

// Where the table's rows are, if every observer can follow.
Scanned scan(Table& table, const Inputs& inputs, const Observers& observers = {});

}  // namespace stillfair
