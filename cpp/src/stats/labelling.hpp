#pragma once

#include "counts/counts.hpp"
#include "stats/standing.hpp"

// Which rows are worth a label, which is an outcome or a known group, and how many it takes. No
// verdict rests on it.

namespace stillfair {

// Rows among which labels are drawn at random.
struct LabelCell {
  // The group whose rates they bear on or, for known groups, the stratum.
  std::size_t owner = 0;
  std::size_t before = 0;
  std::size_t after = 0;
  double rows = 0;
  double labelled = 0;
  // How far its labels move a result. 0 if they cannot.
  double pull = 0;
};

// Under `missing_truth` random: names the groups in which some cell that matters has no label.
Texts notes_on_empty_cells(const Counts& counts, const Policy& policy,
                           const std::vector<Group>& left_out);

// Raises each pull to what the policy needs, from the decisions alone. Outcomes play no part, so
// that a later round of labels leaves each cell's a random sample.
void weigh(std::span<LabelCell> cells, const Policy& policy, bool has_update, bool for_groups);

// The further labels for each cell: `labels` in all, unless too few rows are left, or more are
// needed to leave no cell empty.
std::vector<double> allocated(std::span<const LabelCell> cells, double labels);

// Of a tally with one update, whose check is undecided: about how many more labels would settle it
// 80% of the time, if those seen are typical. None if labels for all of its rows would not.
std::optional<double> labels_to_settle(const Tally& tally, const Units& units, Policy policy);

// Under `group_probability`: about how many more known groups would give the gap between these two
// groups to within `margin` either way or, with an update, its shift. At most all that are unknown.
double groups_to_collect(const Tally& tally, const Policy& policy, const Property& property,
                         std::array<std::size_t, 2> groups, double margin);

}  // namespace stillfair
