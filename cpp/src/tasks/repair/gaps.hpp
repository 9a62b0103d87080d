#pragma once

#include "tasks/prospect/audited_rows.hpp"

// The gaps that a repair steers. All that is here rests on normal approximations, and only guides
// the search: no verdict does.

namespace stillfair {

// The rows that may be searched, in one test's groups. Trees fit the training rows too well for
// those to set prices or choose.
struct SearchedTest {
  Policy policy;
  AuditedRows training;
  AuditedRows choosing;
};

struct GapAim {
  // The share of each audited gap to keep.
  double kept = 1;
  // The share to use of the room that sampling error leaves within the tolerance.
  double slack = 0;
};

// A group's rate on the rows for choosing, under the audited model and under a candidate.
struct Movement {
  double rows = 0;
  double before = 0;
  double after = 0;
  double shift_variance = 0;
  double after_variance = 0;
};

// One group's rate minus its reference's.
struct Gap {
  std::size_t test = 0;
  const Property* property = nullptr;
  std::size_t group = 0;
  std::size_t reference = 0;
  // Under the audited model.
  Rate own;
  Rate other;
  // What the confirming check is expected to allow.
  double tolerance = 0;
};

class PricedGaps {
 public:
  // The tests must outlive it.
  PricedGaps(std::span<const SearchedTest> tests, std::size_t confirming_rows);

  // Only the largest groups get a price. Every group is judged all the same.
  std::size_t priced() const { return priced_; }
  // How much a positive decision on a training row adds to a gap, times the smaller side's weight.
  double effect(std::size_t gap, std::size_t row) const;
  // How much sampling error a changed decision on that row brings, as against the tolerances.
  double strain(std::size_t row) const;
  // A test's strata without the groups whose tolerance is widened, which chance() answers for.
  const Strata& strict_strata(std::size_t test) const { return strict_[test]; }

  // For each gap: its group, then its reference.
  using Moved = std::vector<std::array<Movement, 2>>;
  Moved moved_by(const Bits& decisions) const;
  // How far a gap lies outside its aim. A price that is already paid stays only while the gap is at
  // the end that it pushes from.
  double miss(std::size_t gap, const Moved& moved, const GapAim& aim, double price) const;
  // That the confirming rows hold every gap within its tolerance at once.
  double chance(const Moved& moved) const;

 private:
  void add_gaps(std::size_t test);
  bool are_compared(std::size_t gap, std::size_t other) const;
  const Policy& policy_of(std::size_t gap) const { return tests_[all_[gap].test].policy; }

  std::span<const SearchedTest> tests_;
  // The rows for choosing over those for confirming.
  double row_ratio_;
  std::vector<Gap> all_;
  std::size_t priced_ = 0;
  std::vector<Strata> strict_;
  // Each test's rows for choosing without their clusters, which are slow to count.
  std::vector<AuditedRows> plain_;
};

}  // namespace stillfair
