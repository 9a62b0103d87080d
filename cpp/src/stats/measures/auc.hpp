#pragma once

#include "stats/auc.hpp"

namespace stillfair::measures {

// The chance that someone who deserves a yes scores above someone who does not. A tie counts half.
inline Property auc() {
  return {
      .name = "auc",
      .outcome = [](Truth truth,
                    bool) { return outcome_if(truth != Truth::unknown, truth == Truth::positive); },
      .rate_title = "AUC",
      .aliases = {"roc_auc"},
      .estimator = auc_estimator,
      .reads = Reads::scores};
}

}  // namespace stillfair::measures
