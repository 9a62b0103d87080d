#pragma once

#include "stats/property.hpp"

namespace stillfair::measures {

// The share of people who get the wrong decision.
inline Property error_rate() {
  return {.name = "error_rate",
          .outcome = wrongly_decided,
          .aliases = {"zero_one_loss"},
          .shown_by_default = 4};
}

}  // namespace stillfair::measures
