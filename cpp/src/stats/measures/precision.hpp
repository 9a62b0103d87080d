#pragma once

#include "stats/property.hpp"

namespace stillfair::measures {

// Of those who get a yes, the share who deserve one.
inline Property precision() {
  return {.name = "precision",
          .outcome =
              [](Truth truth, bool decision) {
                return outcome_if(truth != Truth::unknown && decision, truth == Truth::positive);
              },
          .aliases = {"positive_predictive_value"},
          .shown_by_default = 5};
}

}  // namespace stillfair::measures
