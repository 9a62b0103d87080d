#pragma once

#include <array>
#include <functional>
#include <vector>

#include "stats/confusion.hpp"
#include "stats/unknowns.hpp"

namespace stillfair {

// Rows whose truth and two decisions are all known, at 4 * truth + 2 * before + after.
using Completed = std::array<Cell, 8>;

// The counts under the audited model (0) or the update (1).
Confusion confusion_of(const Completed& cells, std::size_t model);

// The ways that some rows' unknown values could be, for a measure that right decisions raise.
class Completions {
 public:
  // The rows with two decisions, and the places that they have with each truth.
  struct Pattern {
    std::array<Cell, 3> by_truth;
    std::array<std::size_t, 2> places;
  };

  // A missing decision is right if its model's weight is positive, and otherwise wrong. If
  // `imputes`, rows with no truth get the mix of truths of the others with their decisions.
  Completions(const Patterns& patterns, Weights weights, bool imputes);

  // The weight of the rows that are left open, or lack a decision that has a weight.
  double guessed() const { return guessed_; }
  const std::vector<Pattern>& imputed() const { return imputed_; }
  // With half of the open rows positive.
  Completed middle() const;
  // The one with the highest score. Once the number of positives is fixed, the measure must be
  // linear in the counts. Its highest then has at most one pattern with both truths.
  Completed highest(const std::function<double(const Completed&)>& score) const;

 private:
  Completed known_{};
  std::vector<Pattern> open_;
  std::vector<Pattern> imputed_;
  double guessed_ = 0;
};

}  // namespace stillfair
