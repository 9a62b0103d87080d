#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "counts/tally.hpp"
#include "stats/property.hpp"
#include "stats/rule.hpp"

namespace stillfair {

struct Policy {
  std::vector<Property> properties = properties_named("selection_rate");
  Rule rule = Rule::same_gaps;
  double epsilon = 0.02;
  double delta = 0.05;
  Method method = Method::melded;
  // The largest weight that the sampling design allows. A check of weighted rows needs it; an
  // audit falls back on the largest seen.
  std::optional<double> max_weight;
  // The same for the rows of a cluster.
  std::optional<double> max_cluster;
  MissingTruth missing_truth = MissingTruth::unknown;
  GapScale scale = GapScale::difference;
  // The least that a group's rate may be of the reference's, or of the highest if none is named.
  std::optional<double> min_ratio;
  bool names_reference = false;
  // Whether small groups are held to the audit's margin of error.
  bool by_margin = false;
  // The tests of a policy file share the error of a fail.
  std::size_t tests = 1;

  bool judges_by_reference() const {
    return rule == Rule::no_worse || scale == GapScale::ratio || min_ratio || by_margin;
  }
  void validate() const;
  Bound bound_for(const Tally& tally) const;
};

// The groups that are compared with each other, stratum by stratum. A group in no stratum is left
// out, and a stratum of one group is not compared. A stratum's first group is its reference.
using Strata = std::vector<std::vector<std::size_t>>;

// Group g belongs to stratum_of[g], or all to one if that is empty. Groups with less than
// `min_share` of their stratum's rows are left out, and the largest comes first.
Strata strata_of(const Tally& tally, const std::vector<std::size_t>& stratum_of = {},
                 double min_share = 0);

// The strata, each led by its group among `references`, or else by its largest.
Strata led_by(Strata strata, const Tally& tally, const std::vector<std::size_t>& references = {});

// One property in one stratum.
struct Compared {
  std::size_t property = 0;
  // In rising order. None for a property without groups.
  std::vector<std::size_t> groups;
  // A place in `groups`.
  std::size_t reference = 0;
};

// All that a policy compares.
std::vector<Compared> compared_under(const Policy& policy, const Strata& strata);

// Refuses a policy with a gap if no stratum has two groups, and any with too many groups.
void require_comparable(const Tally& tally, const Strata& strata, const Policy& policy);

}  // namespace stillfair
