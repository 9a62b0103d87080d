#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace stillfair {

class Bound;

// before * (a measure under the audited model) + after * (the same under the update), over the rows
// of these groups together.
struct Loading {
  std::vector<std::size_t> groups;
  double before = 0;
  double after = 0;

  auto operator<=>(const Loading&) const = default;
};

// One measure of one tally under one update, where that is more than a share of independent rows:
// a mean, an AUC, or any measure over clusters. It refers to the tally.
class Estimator {
 public:
  struct Figure {
    // NaN where some part has no rows.
    double estimate = 0;
    // The least and the most that the truth could be.
    double lowest = 0;
    double highest = 0;
    // Whether unknown values leave it open, and whether they leave the estimate a guess.
    bool has_unknowns = false;
    bool is_guess = false;
  };

  virtual ~Estimator() = default;

  virtual Figure figure(const Loading& loading) const = 0;
  // An upper bound on the loadings' sum. No two share a group. It turns the units into the terms of
  // a contrast, and gives those to `bound`. Several threads may call it at once.
  virtual double upper(std::span<const Loading> loadings, const Bound& bound,
                       double error) const = 0;
};

}  // namespace stillfair
