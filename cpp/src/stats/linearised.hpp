#pragma once

#include "counts/clusters.hpp"
#include "counts/tally.hpp"
#include "stats/bounds/bound.hpp"
#include "stats/property.hpp"

namespace stillfair {

// A loading, to first order: a constant, plus what each row is worth.
struct Linearised {
  double constant = 0;
  std::vector<Clusters::Priced> groups;
  // For each of those, how far below 0 and how far above it a row of weight 1 could be worth.
  std::vector<double> most_below;
  std::vector<double> most_above;

  void add(const Linearised& other);
};

// One for each way that unknown values could matter to an upper bound. For `melded` the constant is
// the estimate, so the rows' worth adds up to 0. For `betting` it is the middle of the range, so no
// worth depends on an estimate.
std::vector<Linearised> linearised(const Tally& tally, const Property& property,
                                   std::optional<std::size_t> update, const Loading& loading,
                                   const Bound& bound);

}  // namespace stillfair
