#include "tasks/monitor/monitor.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "stats/over_clusters.hpp"
#include "stats/pairs.hpp"

namespace stillfair {
namespace {

// With no update, a tally's decisions are the same before and after.
Transitions transitions_in(const Tally& tally, const Property& property, std::size_t group) {
  if (group >= tally.groups()) return {};
  return transitions_of(tally, property, group,
                        tally.updates() > 0 ? std::optional<std::size_t>(0) : std::nullopt);
}

}  // namespace

Monitor::Monitor(Policy policy, Span range) : policy_(std::move(policy)), range_(range) {
  policy_.validate();
  policy_.delta /= static_cast<double>(policy_.tests);
  require(policy_.missing_truth == MissingTruth::unknown,
          "The monitor does not take `missing_truth` random: the small bias of each batch's "
          "estimate would add up to a false alarm. Give a batch once its outcomes are in.");
  for (std::size_t index = 0; index < policy_.properties.size(); ++index) {
    const Property& property = policy_.properties[index];
    if (!property.between_groups) watched_.push_back({index, {}, Watch(property, policy_, range_)});
  }
}

Monitor::Monitor(Policy policy, const Tally& audited, const std::vector<std::size_t>& stratum_of)
    : Monitor(std::move(policy)) {
  against_audit_ = true;
  admit(audited.groups(), stratum_of);
  require(pairs_ > 0, "The audit has no two groups to compare.");
  const Bound bound = policy_.bound_for(audited);
  for (Watched& watched : watched_) {
    watched.watch.fix_before(members_of(watched, audited, policy_.max_cluster.value_or(1)), bound,
                             policy_.delta / 2 / pairs_);
  }
}

void Monitor::admit(std::size_t groups, const std::vector<std::size_t>& stratum_of) {
  const auto require_at_most = [](std::size_t count, std::size_t limit) {
    require(count <= limit, "There are more groups than the limit of ", with_commas(limit),
            ". Merge rare values, or use `bins` for a number.");
  };
  require_at_most(groups, Tally::kMaxGroupsInAll);
  require(stratum_of.empty() || stratum_of.size() >= groups, "Each group needs a stratum.");
  for (; groups_ < groups; ++groups_) {
    const std::size_t stratum = stratum_of.empty() ? 0 : stratum_of[groups_];
    require(stratum < Tally::kMaxGroupsInAll, "Number the strata from 0.");
    strata_.resize(std::max(strata_.size(), stratum + 1));
    require_at_most(strata_[stratum].size() + 1, Tally::kMaxGroups);
    strata_[stratum].push_back(groups_);
    for (std::size_t index = 0; index < policy_.properties.size(); ++index) {
      const Property& property = policy_.properties[index];
      if (property.between_groups && strata_[stratum].size() == 2) {
        watched_.push_back({index, stratum, Watch(property, policy_, range_)});
      }
    }
  }
  pairs_ = 0;
  for (const Watched& watched : watched_) {
    pairs_ += ordered_pairs(watched.stratum ? strata_[*watched.stratum].size() : 2);
  }
  require(pairs_ <= kMaxPairs, "These groups and metrics make ", pairs_,
          " ordered pairs to watch, more than the limit of 50,000. Merge rare values, or use "
          "`within`.");
}

std::vector<Transitions> Monitor::members_of(const Watched& watched, const Tally& tally,
                                             double largest_cluster) const {
  const Property& property = policy_.properties[watched.property];
  std::vector<Transitions> members;
  if (watched.stratum) {
    for (const std::size_t group : strata_[*watched.stratum]) {
      members.push_back(thinned(transitions_in(tally, property, group), 1 / largest_cluster));
    }
    return members;
  }
  members.emplace_back();
  for (std::size_t group = 0; group < tally.groups(); ++group) {
    members[0] += thinned(transitions_in(tally, property, group), 1 / largest_cluster);
  }
  return members;
}

void Monitor::add(const Tally& batch, const std::vector<std::size_t>& stratum_of,
                  double largest_cluster) {
  require(!batch.weighted(), "The monitor takes no weights: its proof needs equal ones.");
  require(batch.updates() == (against_audit_ ? 0 : 1),
          "The monitor needs one update, or an audit and none.");
  if (!against_audit_ && batch.rows() > 0) admit(batch.groups(), stratum_of);
  ++batches_;
  if (batch.rows() == 0) return;
  filled_.push_back(batches_);
  // The shares 1 / (j (j + 1)) of the windows add up to 1.
  const auto number = static_cast<double>(filled_.size());
  const double error = policy_.delta / (against_audit_ ? 2 : 1) / (number * (number + 1)) / pairs_;
  for (Watched& watched : watched_) {
    watched.watch.add(filled_.size(), members_of(watched, batch, largest_cluster), error);
  }
}

Look Monitor::look(const Strata& strata) const {
  // Each compared group's stratum is led by its reference.
  std::vector<std::optional<std::size_t>> reference_of(groups_);
  for (const std::vector<std::size_t>& groups : strata.empty() ? strata_ : strata) {
    for (const std::size_t group : groups) {
      if (group < groups_) reference_of[group] = groups.front();
    }
  }
  struct Members {
    const Watched* watched;
    std::vector<std::size_t> places;
    std::size_t reference = 0;

    Watch::Window from(std::size_t start) const {
      return {watched->watch, start, places, reference};
    }
  };
  std::vector<Members> compared;
  for (const Watched& watched : watched_) {
    Members members{&watched};
    for (std::size_t at = 0; watched.stratum && at < strata_[*watched.stratum].size(); ++at) {
      const std::size_t group = strata_[*watched.stratum][at];
      if (reference_of[group] == group) members.reference = members.places.size();
      if (reference_of[group]) members.places.push_back(at);
    }
    if (!watched.stratum) members.places = {0};
    if (!watched.stratum || members.places.size() > 1) compared.push_back(std::move(members));
  }
  Look look;
  if (filled_.empty()) return look;
  const auto blame = [&](const Members& members, const Found& pair) {
    look.property = members.watched->property;
    look.groups.clear();
    if (!members.watched->stratum) return;
    const std::vector<std::size_t>& groups = strata_[*members.watched->stratum];
    look.groups = {groups[members.places[pair.g]], groups[members.places[pair.h]]};
  };
  const auto change_in = [&](const Members& members, std::size_t start, Side side) {
    return change_under(policy_.rule, members.from(start), side, policy_.delta, policy_.scale);
  };
  // Whether a ratio that fell, or one under the floor, raises the alarm in this window.
  const auto ratio_alarm = [&](const Members& members, std::size_t start) -> std::optional<Found> {
    if (members.watched->watch.reach().low < 0) return {};
    const Watch::Window window = members.from(start);
    if (const std::optional<Found> fell = ratio_against(policy_.rule, window, 0.5)) {
      look.by_ratio = true;
      return fell;
    }
    if (!policy_.min_ratio || window.groups() < 2) return {};
    const Found most = floor_of(window, policy_.names_reference, Side::high, 0.5);
    if (!(most.value < *policy_.min_ratio)) return {};
    const auto ratio = [&](Side side) { return window.ratio(Of::after, side, most.h, most.g, 0); };
    const bool is_guess = members.watched->watch.is_guess(start);
    look.under_floor = {is_guess ? kUndefined : ratio(Side::estimate), ratio(Side::low),
                        most.value};
    return most;
  };

  // A later window is shown only if it holds a change, and more surely than all batches do.
  std::size_t shown = 1;
  Interval change{-kInfinity, -kInfinity, -kInfinity};
  for (std::size_t start = 1; start <= filled_.size() && !look.alarm; ++start) {
    if (!is_window_open(start, filled_.size())) continue;
    check_interrupt();
    for (const Members& members : compared) {
      const Found low = change_in(members, start, Side::low);
      if (low.value <= change.low || (start > 1 && low.value <= 0)) continue;
      change.low = low.value;
      shown = start;
      blame(members, low);
    }
    for (const Members& members : compared) {
      if (change.low > policy_.epsilon || look.alarm) break;
      const std::optional<Found> fell = ratio_alarm(members, start);
      if (!fell) continue;
      look.alarm = true;
      change.low = change_in(members, start, Side::low).value;
      shown = start;
      blame(members, *fell);
    }
  }
  bool is_guess = false;
  double widest_gap = 0;
  for (const Members& members : compared) {
    const Span& reach = members.watched->watch.reach();
    widest_gap = std::max(widest_gap, reach.high - reach.low);
    is_guess = is_guess || members.watched->watch.is_guess(shown);
    change.high = std::max(change.high, change_in(members, shown, Side::high).value);
    const Found estimate = change_in(members, shown, Side::estimate);
    if (estimate.value <= change.estimate) continue;
    change.estimate = estimate.value;
    if (change.low <= 0 && !look.alarm) blame(members, estimate);
  }
  look.alarm = look.alarm || change.low > policy_.epsilon;
  // A reference that has lost all its positives leaves a ratio bounded, but with no estimate.
  is_guess = is_guess || !std::isfinite(change.estimate);
  if (!std::isfinite(change.estimate) && !look.alarm) return {};

  const bool can_fall = policy_.rule == Rule::no_worse || policy_.rule == Rule::no_wider;
  change.low = std::max(change.low, can_fall ? -widest_gap : 0.0);
  if (std::isfinite(change.high) && policy_.scale == GapScale::difference) {
    // A signed gap can go from minus that to plus that.
    change.high = std::min(change.high, 2 * widest_gap);
  }
  change.high = std::max(change.high, change.low);
  change.estimate = is_guess ? kUndefined : std::clamp(change.estimate, change.low, change.high);
  look.change = change;
  look.since = shown == 1 ? 1 : filled_[shown - 1];
  return look;
}

}  // namespace stillfair
