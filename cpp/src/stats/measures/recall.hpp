#pragma once

#include "stats/property.hpp"

namespace stillfair::measures {

// The true positive rate, under the name that goes with precision.
inline Property recall() {
  return {.name = "recall",
          .outcome = [](Truth truth,
                        bool decision) { return outcome_if(truth == Truth::positive, decision); },
          .aliases = {"sensitivity"}};
}

}  // namespace stillfair::measures
