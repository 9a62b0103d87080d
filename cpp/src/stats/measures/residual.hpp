#pragma once

#include "stats/means.hpp"

namespace stillfair::measures {

// The truth minus the output. For probabilities, it is calibration in the large.
inline Property residual() {
  Property measure =
      mean_of("residual", [](double output, double truth) { return truth - output; }, true);
  measure.rate_title = "mean residual";
  return measure;
}

}  // namespace stillfair::measures
