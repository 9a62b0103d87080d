#pragma once

#include "counts/groups.hpp"
#include "counts/tally.hpp"

// A tally's cells as files store them. Nothing else reads or writes them.

namespace stillfair {

// The rows with one truth and one audited decision, and how many of them each update flips or
// leaves undecided. A row with no audited decision is flipped by a positive one.
struct RecordedCell {
  // Each is 0, 1 or unknown.
  std::optional<int> truth;
  std::optional<int> decision;
  std::uint64_t rows = 0;
  Omitted<std::vector<std::uint64_t>> flips;
  Omitted<double> weight;
  Omitted<double> squared_weight;
  Omitted<std::vector<double>> flipped_weights;
  Omitted<std::vector<double>> flipped_squared_weights;
  Omitted<std::vector<std::uint64_t>> undecided;
  Omitted<std::vector<double>> undecided_weights;
  Omitted<std::vector<double>> undecided_squared_weights;

  STILLFAIR_FIELDS(truth, decision, rows, flips, weight, squared_weight, flipped_weights,
                   flipped_squared_weights, undecided, undecided_weights, undecided_squared_weights)
};

// Empty cells are left out.
struct RecordedGroup {
  Values group;
  Values within;
  bool compared = true;
  std::vector<RecordedCell> cells;
  // Under `classes`, those of each against the rest.
  Omitted<std::vector<std::pair<std::string, std::vector<RecordedCell>>>> classes;
  // Under `cutoffs`, those at a few of them.
  decltype(classes) cutoffs;

  Group name() const { return {group, within}; }
  // "Female, truth 1, decision 0"
  std::string name_of(const RecordedCell& cell) const;
  void validate() const;
  STILLFAIR_FIELDS(group, within, compared, cells, classes, cutoffs)
};

using RecordedGroups = std::vector<RecordedGroup>;

// All are marked as compared.
RecordedGroups recorded_groups(const Tally& tally, const std::vector<Group>& groups);
// The audited model's counts, with the groups in their order.
Tally audited_tally(const RecordedGroups& groups, bool weighted);

// The same for each of these classes or cut-offs, in their order. One that the audit never met has
// no rows.
std::shared_ptr<const Parts> audited_parts(const RecordedGroups& groups, const Parts& parts,
                                           std::span<const std::int64_t> group_of,
                                           std::size_t in_all);

// The rows of every cell under the audited model (0) or an update, as RowHash::decisions takes
// them.
std::vector<std::uint64_t> cell_rows(const Tally& tally, std::size_t model);

// Names the counts so small that a person could be recognised from them.
inline constexpr std::uint64_t kFewPeople = 5;
Texts small_cells(const RecordedGroups& groups, std::span<const std::string> updates);

// The short form of a monitor's state, for unweighted rows: a group's number, its counts as in
// Tally::State, and then those of its undecided rows if it has any.
using ShortCells = std::vector<std::uint64_t>;
ShortCells short_cells(const Tally& tally, std::size_t group, std::size_t number);
// Refuses a number from `groups` on. The tally ends at the last group that is listed.
Tally tally_of(std::size_t updates, std::size_t groups, const std::vector<ShortCells>& listed);

}  // namespace stillfair
