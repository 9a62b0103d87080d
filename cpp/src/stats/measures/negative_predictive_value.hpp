#pragma once

#include "stats/property.hpp"

namespace stillfair::measures {

// Of those who get a no, the share who deserve one.
inline Property negative_predictive_value() {
  return {.name = "negative_predictive_value", .outcome = [](Truth truth, bool decision) {
            return outcome_if(truth != Truth::unknown && !decision, truth == Truth::negative);
          }};
}

}  // namespace stillfair::measures
