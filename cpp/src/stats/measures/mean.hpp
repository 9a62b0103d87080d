#pragma once

#include "stats/means.hpp"

namespace stillfair::measures {

// Of any number: a score, a price, a judge's mark.
inline Property mean() { return mean_of("mean", output_itself, false); }

}  // namespace stillfair::measures
