#pragma once

#include "stats/means.hpp"

namespace stillfair::measures {

// Of any number: a score, a price, a judge's mark.
inline Property mean() {
  Property measure = mean_of("mean", output_itself, false);
  measure.aliases = {"mean_prediction"};
  return measure;
}

}  // namespace stillfair::measures
