#pragma once

#include "stats/audit.hpp"

// How far apart an audit's groups are: gaps, ratios and impact ratios.

namespace stillfair {

// An estimated rate may stray past 0 or 1, or miss 0 by a rounding error. A counted one cannot.
double rate_in(const Term& term);

// Starting a thread takes as long as a few groups' bounds do.
unsigned threads_for_groups(std::size_t groups, unsigned threads);

// Fills in each stratum's disparity, the worst of them, and each group's impact ratio.
void compare_groups(PropertyAudit& result, const PropertyEvidence& evidence, const Strata& strata,
                    const Bound& bound, double delta, unsigned threads);

}  // namespace stillfair
