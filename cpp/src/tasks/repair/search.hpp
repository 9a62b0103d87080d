#pragma once

#include "tasks/prospect/choice.hpp"
#include "tasks/repair/gaps.hpp"
#include "tasks/repair/mendable.hpp"

// The best classifier under limits on group rates is the score, less a price on what a row like
// this one adds to each gap. Trees learn those amounts once, from the features, and each candidate
// is another set of prices. The search is local, and proves nothing about better models.

namespace stillfair {

struct SearchedRows {
  // The training rows, and then those for choosing.
  StartRows scored;
  std::vector<SearchedTest> tests;
  std::optional<double> top;
  // Under `top`: counts a test's rows for choosing under these scores, with the cut-offs' errors.
  std::function<Tally(const AuditedRows& choosing, std::vector<double> scores)> top_tally;
  // Their number is all that is known of them.
  std::size_t confirming_rows = 0;
};

struct RepairCandidate {
  std::string name;
  // Log-odds for each priced gap.
  std::vector<double> prices;
  // Log-odds towards the audited decision. Fewer flips take fewer rows to confirm.
  double pull = 0;
  // On the rows for choosing.
  Bits decisions;
  Rank rank;
};

struct RepairSearch {
  // The first is the starting model as it is.
  std::vector<RepairCandidate> candidates;
  std::size_t chosen = 0;
  std::vector<AddedTree> trees;
};

RepairSearch search_repairs(const SearchedRows& rows, const Goal& goal, unsigned threads);

}  // namespace stillfair
