#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "tasks/monitor/watch.hpp"

namespace stillfair {

struct Look {
  // Whether the change is surely above epsilon, or the ratio of `groups` surely fell too far.
  bool alarm = false;
  bool by_ratio = false;
  // Or whether the second of `groups` is surely under `min_ratio` of the first, with these bounds.
  std::optional<Interval> under_floor;
  // Over the batches from `since`, counted from 1: those that show a change most surely, or all.
  // `high` is infinite while two compared groups have shared no batch there.
  Interval change;
  std::size_t since = 1;
  // The property that changed most, and the two groups if it has any.
  std::size_t property = 0;
  std::vector<std::size_t> groups;
};

// An alarm that may be looked at after every batch. If the change is within epsilon in every
// batch, the chance of ever raising it is at most delta, and all its intervals hold together.
// The policy's tests share that delta. It never passes anything, so `by_margin` changes nothing.
//
// Groups keep their numbers from batch to batch, and new ones come last. `stratum_of` is as for
// strata_of(). Batches must not overlap, and their sizes must not depend on their decisions.
class Monitor {
 public:
  // Ordered pairs of groups, over all strata and properties.
  static constexpr std::size_t kMaxPairs = 50'000;

  // Watches the change from each batch's decisions to its one update.
  // `range` is that of a mean's numbers.
  explicit Monitor(Policy policy, Span range = {});
  // Watches the change from an audit to each batch's decisions. Half of delta goes to the audit's
  // own uncertainty. Groups that the audit lacks are not compared. The policy's `max_cluster` is
  // that of the audit.
  Monitor(Policy policy, const Tally& audited, const std::vector<std::size_t>& stratum_of);

  // Up to `largest_cluster` of its rows may depend on each other.
  void add(const Tally& batch, const std::vector<std::size_t>& stratum_of = {},
           double largest_cluster = 1);

  // Compares the groups of these strata, which may depend on sizes alone. With none it compares
  // all, and each stratum's first is its reference.
  Look look(const Strata& compared = {}) const;

 private:
  struct Watched {
    std::size_t property;
    std::optional<std::size_t> stratum;  // none for a property without groups
    Watch watch;
  };

  void admit(std::size_t groups, const std::vector<std::size_t>& stratum_of);
  std::vector<Transitions> members_of(const Watched& watched, const Tally& tally,
                                      double largest_cluster) const;

  Policy policy_;
  Span range_;
  bool against_audit_ = false;
  std::size_t groups_ = 0;
  double pairs_ = 0;
  Strata strata_;
  std::vector<Watched> watched_;
  std::size_t batches_ = 0;
  // The batches that had rows. An empty one spends no error.
  std::vector<std::size_t> filled_;
};

}  // namespace stillfair
