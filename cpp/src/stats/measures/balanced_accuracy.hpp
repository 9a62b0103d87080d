#pragma once

#include "stats/confusion.hpp"

namespace stillfair::measures {

// The mean of the true positive rate and the true negative rate.
inline Property balanced_accuracy() {
  return {.name = "balanced_accuracy",
          .outcome = rightly_decided,
          .estimator = balanced_accuracy_estimator};
}

}  // namespace stillfair::measures
