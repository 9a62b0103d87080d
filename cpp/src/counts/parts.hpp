#pragma once

#include "counts/cluster_reducer.hpp"
#include "counts/counts.hpp"

// Under `classes` or `cutoffs`, the same rows are counted as yes and no in several ways.

namespace stillfair {

// One class against the rest, one cut-off, or a step: every cut-off between two that are counted.
// A score inside a step could go either way, so its decision is unknown.
struct TallyPart {
  Tally tally;
  std::string label;
  double cutoff = 0;
  // A step's cut-offs lie above this, and reach `cutoff`. The next part is as at `cutoff`.
  std::optional<double> above;

  // The rows with neither decision known, by truth. Those with equal scores are decided alike.
  struct Open {
    std::array<Cell, 3> tied;
    std::array<Cell, 3> others;
  };
  // Of a step, by [group][update].
  std::vector<Open> open;
};

struct Parts {
  // Classes by label, or cut-offs and steps from the lowest up.
  std::vector<TallyPart> all;
  // The cut-offs that were fixed before any row was seen, or 0. Those that decide alike are one
  // part.
  std::size_t fixed_cutoffs = 0;
  // Set if some label is no yes or no. The plain cells then tell only which rows each model has
  // right, and this has the further rows that an update labels otherwise as its flips.
  std::optional<Tally> relabelled;
  // The few fixed cut-offs that a record stores, each labelled with its number.
  std::vector<TallyPart> landmarks;
};

// Counts the parts too, if the inputs ask for any. `clusters` is null, or those that `plain` reads.
std::unique_ptr<Reducer> with_parts(std::unique_ptr<Reducer> plain, const Inputs& inputs,
                                    std::shared_ptr<ClusterNumbers> clusters);

class KeptClusters;

}  // namespace stillfair
