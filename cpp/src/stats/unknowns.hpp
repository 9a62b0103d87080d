#pragma once

#include <optional>
#include <span>

#include "stats/rates.hpp"

namespace stillfair {

// An estimate is a guess if more than this share of its rows are.
inline constexpr double kMostGuessed = 0.001;

// A sum of one group's rates under the audited model and under an update.
struct Weights {
  double before = 0;
  double after = 0;

  Weights times(double factor) const { return {before * factor, after * factor}; }
  // The value of a row with the pair of outcomes 3 * before + after. None if it is outside.
  std::optional<double> value_of(int pair) const {
    const int old = pair / 3;
    const int updated = pair % 3;
    if ((before != 0 && old == 0) || (after != 0 && updated == 0)) return std::nullopt;
    return (old == 2 ? before : 0) + (updated == 2 ? after : 0);
  }
  // The value with which a row that could be any of these raises a mean of `pivot` most. None if
  // it does that by staying outside.
  std::optional<double> highest(Outcomes could_be, double pivot) const;
};

// The term of `known` and of these rows together, whose bounds hold whatever the unknown values
// are.
//
// Its estimate gives rows with no truth the mix of truths of the others with their decisions. It is
// a guess if over a thousandth of the rows have no such others, or no decision.
Term with_unknowns(const Term& known, std::span<const PartlyKnown> rows, Weights weights);

}  // namespace stillfair
