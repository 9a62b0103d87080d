#pragma once

#include "tasks/explain/drivers.hpp"
#include "tasks/explain/segments.hpp"

namespace stillfair {

// All that is found for one test of a policy. Its parts point into `questions`.
struct Study {
  Sample sample;
  std::vector<Question> questions;
  std::size_t confirming_rows = 0;
  Proposed found;
  std::vector<Proxy> proxies;
  // The searched question whose figure is most surely far from 0, and that figure on all the rows.
  const Question* leading = nullptr;
  Interval overall;
  double sureness = -kInfinity;
};

// With a segment of every study, and the drivers of the `leading` one.
Result described(std::span<const Study> studies, const Study& leading, const Drivers& drivers,
                 const Decisions& decisions);

}  // namespace stillfair
