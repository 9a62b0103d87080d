#pragma once

#include "stats/policy.hpp"

namespace stillfair {

// A shift of one margin over epsilon shows half of the time. Half a margin more is over one
// standard deviation at any usual delta.
inline constexpr double kMarginsToShow = 1.5;

// How far a model's gaps on new rows lie from those of its audit: the largest shift of any signed
// gap, or of the level of a property without groups. Undefined if no rate has rows in both.
struct Drift {
  // `low` and `high` are one-sided bounds, each at delta.
  Interval shift;
  // Whether the shift is surely over epsilon.
  bool exceeds = false;
  // About the least shift that is found to exceed four times in five, whichever gap it moves.
  double detectable = kUndefined;
};

// Whether a record's cells are enough to compare this measure, as drift() does.
bool is_in_cells(const Property& property, const Tally& current);

// `audited` starts with the groups of `current`, empty if need be. Each sample is bounded by
// itself, so the two may share any of their rows. Where the audit's cells are estimates, they tell
// only as much as the share of its rows whose group was `known`.
Drift drift(const Tally& audited, const Tally& current, const Strata& strata, const Policy& policy,
            unsigned threads = 0, double known = 1);

}  // namespace stillfair
