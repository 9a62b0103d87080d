#pragma once

#include "counts/counts.hpp"
#include "counts/cutoff_errors.hpp"

// Each model selects the spec's `top` share of the rows.

namespace stillfair {

// One reading finds the cut-offs. The observers see a second, which is the usual scan at those.
Scanned scan_top(Table& table, const Inputs& inputs, const Observers& observers);

// Of a source whose every score the tally counts as positive. Refuses scores that cannot be ranked.
Cut cut_of(const KeptScores& kept, const Tally& tally, std::size_t model, const Inputs& inputs);

// Adds the cut-offs that scan_top() found, and the allowance for their errors.
void add_cutoffs(Counts& counts, std::span<const double> cutoffs, double top);

}  // namespace stillfair
