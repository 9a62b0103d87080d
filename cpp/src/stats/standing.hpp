#pragma once

#include "stats/check.hpp"

namespace stillfair {

// The groups of a check as they are judged: each alone, or with its pool.
struct Units {
  struct Unit {
    std::vector<std::size_t> groups;
    std::size_t stratum = 0;
    double rows = 0;
    bool is_widened = false;
  };

  Units(const Tally& tally, const Strata& strata, const Policy& policy, Tolerances held_to);

  Tolerances tolerances;
  // The strata's references, then the rest from the largest down. No decision bears on that order.
  std::vector<Unit> all;
  std::size_t references = 0;
};

// How one update stands, group by group, or with none the audited model. It refers to its
// arguments.
class Standing {
 public:
  Standing(const Tally& tally, const Units& units, const Policy& policy,
           std::optional<std::size_t> update, double error, unsigned threads);

  // What keeps the first `count` units from a pass. It sets only the members that verdict_at()
  // reads for a pass, and the limiting property and group.
  UpdateCheck among(std::size_t count, bool at_epsilon = false) const;
  // The largest units that pass, of an update that does not. A fixed sequence of tests, stopped at
  // the first that does not pass, needs no correction.
  std::vector<std::size_t> settled(bool at_epsilon) const;
  // The most that the unit's gap to its reference can have changed, and the tolerance for that.
  std::pair<double, double> bound_on(std::size_t unit) const;
  // The comparisons of the units that are held to epsilon.
  std::vector<Comparison> at_epsilon() const;

 private:
  using Members = std::vector<std::size_t>;

  // Each stratum's reference comes first.
  std::vector<Members> strata_among(std::size_t count) const;
  Comparison comparison(std::size_t property, const Members& members) const;
  Compared compared(std::size_t property, const Members& members) const;
  double tolerance(std::size_t property, std::size_t unit) const;
  void hold(UpdateCheck& result, std::size_t property, const Members& members,
            double tolerance) const;
  std::optional<Collapse> collapse_of(const Units::Unit& unit) const;

  const Tally& tally_;
  const Units& units_;
  const Policy& policy_;
  std::optional<std::size_t> update_;
  double error_;
  PairSearch search_;
  // By property and unit.
  std::vector<std::vector<Transitions>> moves_;
};

}  // namespace stillfair
