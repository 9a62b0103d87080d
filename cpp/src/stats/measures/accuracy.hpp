#pragma once

#include "stats/confusion.hpp"

namespace stillfair::measures {

// The share of people who get the right decision.
inline Property accuracy() { return {.name = "accuracy", .outcome = rightly_decided}; }

}  // namespace stillfair::measures
