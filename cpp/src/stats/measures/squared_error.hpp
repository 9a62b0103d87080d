#pragma once

#include "stats/means.hpp"

namespace stillfair::measures {

// For probabilities, it is the Brier score.
inline Property squared_error() {
  Property measure = mean_of(
      "squared_error",
      [](double output, double truth) { return (truth - output) * (truth - output); }, true);
  measure.rate_title = "mean squared error";
  measure.aliases = {"mean_squared_error", "brier_score_loss"};
  return measure;
}

}  // namespace stillfair::measures
