#pragma once

#include "stats/confusion.hpp"

namespace stillfair::measures {

// The harmonic mean of precision and recall.
inline Property f1() {
  return {.name = "f1",
          .outcome = rightly_decided,
          .rate_title = "F1 score",
          .estimator = f1_estimator};
}

}  // namespace stillfair::measures
