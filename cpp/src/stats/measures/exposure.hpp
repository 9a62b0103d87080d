#pragma once

#include "stats/means.hpp"

namespace stillfair::measures {

// The attention that a place in a list gets, by the discount that DCG uses.
inline Property exposure() {
  Property measure =
      mean_of("exposure", [](double rank, double) { return 1 / std::log2(1 + rank); }, false);
  measure.of_ranks = true;
  return measure;
}

}  // namespace stillfair::measures
