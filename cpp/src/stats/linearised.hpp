#pragma once

#include "counts/clusters.hpp"
#include "counts/tally.hpp"
#include "stats/bounds/bound.hpp"
#include "stats/confusion.hpp"

namespace stillfair {

// A loading, to first order: a constant, plus what each row is worth.
struct Linearised {
  double constant = 0;
  std::vector<Clusters::Priced> groups;
  // What a row of weight 1 could be worth.
  double lowest = 0;
  double highest = 0;
};

// One for each way that unknown values could matter to an upper bound. For `melded` the constant is
// the estimate, so the rows' worth adds up to 0. For `betting` it is the middle of the range, so no
// worth depends on an estimate.
std::vector<Linearised> linearised(const Tally& tally, std::span<const Quotient> measure,
                                   std::optional<std::size_t> update, const Loading& loading,
                                   const Bound& bound);

}  // namespace stillfair
