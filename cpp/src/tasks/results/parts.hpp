#pragma once

#include <stillfair/request.hpp>

#include "stats/settled.hpp"

// What the results of all tasks share.
//
// A result's `details` mirror its `json`: what text and reports need of json["a"][0] besides stands
// in details["a"][0]. Python's views read the two as one.

namespace stillfair {

// The statistics count rows in doubles, and JSON has them whole.
inline std::uint64_t whole(double rows) { return static_cast<std::uint64_t>(rows); }

// Starts its JSON with the format and the kind.
Result result_of_kind(std::string_view kind);
// Appends the members of one object to another.
void add_members(Json& object, Json more);
// To `notes`, and to the JSON's own, which the first call puts after its other members so far.
void add_notes(Result& result, const Texts& notes);
// A part that stands only in `details`, with details of its own.
Json embedded(Result part);

// Of a settled spec: metrics, rule, epsilon, delta, bound, max_weight, min_share, missing_truth.
Json policy_json(const Spec& spec);
// The same, with what reports need to word each metric. It goes in details["policy"]. How a mean is
// worded depends on its numbers, which are in `tally`.
Json policy_details(const Spec& spec, const Tally* tally = nullptr);

// The rows and groups behind a result, and those that are not. Its fields are members of the JSON.
struct Coverage {
  std::uint64_t rows = 0;
  std::uint64_t rows_dropped = 0;
  std::uint64_t rows_partly_decided = 0;
  std::uint64_t rows_without_truth = 0;
  bool weighted = false;
  Texts group_columns;
  Texts within_columns;
  // Groups under the least share, and those alone in their stratum.
  std::vector<Group> left_out;
  std::vector<Group> not_compared;
  std::optional<double> top;
  std::vector<Cutoff> cutoffs;
  // How many there are, the rows of the largest, and how many independent rows would give the
  // audited model's overall rate as precisely.
  Omitted<std::uint64_t> clusters;
  Omitted<std::uint64_t> largest_cluster;
  Omitted<std::uint64_t> effective_rows;
  // What no-worse judges each stratum's groups against. It goes in details["references"].
  std::vector<Group> references;

  static Coverage of(const Counts& counts, const Strata& strata);
  STILLFAIR_FIELDS(rows, rows_dropped, rows_partly_decided, rows_without_truth, weighted,
                   group_columns, within_columns, left_out, not_compared, top, cutoffs, clusters,
                   largest_cluster, effective_rows)
};

// How few people each group has in any of these tallies, which tells a page to share what to hide.
// It goes in details["sizes"]: for a monitor, of the tallies behind its groups; for a prospect, of
// the judging rows, with those of the confirming rows as well in details["attempt_sizes"].
Json::Array group_sizes(const std::vector<Group>& groups, const std::vector<const Tally*>& tallies,
                        const Policy& policy);

// A copy without what would tell the decisions or outcomes of a group of under `least` people. Such
// a figure is the text "hidden", and details["notice"] says what is hidden, if anything is.
Result concealed(Result result, std::uint64_t least);

}  // namespace stillfair
