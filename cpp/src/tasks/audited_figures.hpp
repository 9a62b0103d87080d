#pragma once

#include "counts/counts.hpp"
#include "stats/drift.hpp"

namespace stillfair {

// `drift`, raised to the shift of the gaps in any measure that a record's cells do not hold. So
// each group's interval in the `audit`'s result stands for its rows. It is widened to its share of
// delta, which is approximate.
Drift with_drift_of_figures(Drift drift, const Json& audit, const Counts& counts,
                            const Strata& strata, const Policy& policy);

}  // namespace stillfair
