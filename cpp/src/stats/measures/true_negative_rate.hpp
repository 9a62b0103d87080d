#pragma once

#include "stats/property.hpp"

namespace stillfair::measures {

// Of those who deserve a no, the share who get one.
inline Property true_negative_rate() {
  return {.name = "true_negative_rate",
          .outcome = [](Truth truth,
                        bool decision) { return outcome_if(truth == Truth::negative, !decision); },
          .aliases = {"specificity"}};
}

}  // namespace stillfair::measures
