#pragma once

#include "counts/counts.hpp"
#include "tasks/prospect/audited_rows.hpp"

// `top` on some of the held rows, whose cut-offs no other row may move.

namespace stillfair {

// The highest score that selects at least this share. NaN scores count for nothing, and `weights`
// may be empty. It is quick enough for a search, and allows for no error.
double top_cut(std::span<const double> scores, std::span<const double> weights, double top);

// Sets the counts' tally and cut-offs as a check of just these rows would. The scores are those of
// the inputs' two sources.
void count_top(Counts& counts, AuditedRows rows, std::array<std::vector<double>, 2> scores,
               const Inputs& inputs);

}  // namespace stillfair
