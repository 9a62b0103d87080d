#pragma once

#include "stats/means.hpp"

namespace stillfair::measures {

// How far the output lies from the truth.
inline Property absolute_error() {
  Property measure = mean_of(
      "absolute_error", [](double output, double truth) { return std::abs(truth - output); }, true);
  measure.rate_title = "mean absolute error";
  measure.aliases = {"mean_absolute_error"};
  return measure;
}

}  // namespace stillfair::measures
