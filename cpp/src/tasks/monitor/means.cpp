#include "tasks/monitor/means.hpp"

#include <algorithm>

#include "records/tests.hpp"
#include "stats/estimators.hpp"
#include "stats/means.hpp"
#include "stats/reading.hpp"
#include "stats/settled.hpp"

namespace stillfair {
namespace {

std::uint64_t rows_limited(const Counts& counts) {
  const auto* amounts = counts.tally.summaries.find<Amounts>();
  return amounts != nullptr ? amounts->rows_outside(1) : 0;
}

}  // namespace

bool fix_range(Request& request) {
  const auto has_mean = [](const Spec& spec) {
    return std::ranges::any_of(policy_of(spec).properties, &Property::amount);
  };
  // No later call may widen it.
  request.spec.range_was_seen.reset();
  if (request.spec.range || std::ranges::none_of(specs_of(request), has_mean)) return false;
  request.spec.range = std::vector{0.0, 1.0};
  return true;
}

void require_within_range(std::span<const Counts> first_batch) {
  require(!first_batch.empty() && std::ranges::none_of(first_batch, rows_limited),
          "The monitor's bounds need a range that is fixed from the start, and this batch does not "
          "show that the numbers lie from 0 to 1. Give `range`.");
}

void require_watchable(const Inputs& inputs) {
  if (inputs.amounts.empty()) return;
  const Spec& spec = inputs.spec;
  require(inputs.decisions.sources.size() > 1,
          "A record stores no numbers, so the monitor cannot watch a mean against it alone. Give "
          "`update` too.");
  require(spec.scale != "sd",
          "The monitor does not take `scale` sd: each batch would have a unit of its own. Give "
          "`epsilon` in the numbers' units.");
  require(!spec.cluster,
          "The monitor of a mean takes each row to be independent, and so no `cluster`.");
  require_tolerance(spec);
  const Policy policy = policy_of(spec);
  for (const Property& metric : policy.properties) {
    if (metric.amount == nullptr) continue;
    require_ratios(policy, metric, reach_of(metric, range_in(spec), 1, 0).low >= 0);
  }
}

Texts store_amounts(const Counts& counts, const MonitorState& state, StoredBatch& batch) {
  const auto* counted_here = counts.tally.summaries.find<Amounts>();
  if (counted_here == nullptr) return {};
  std::map<Group, std::int64_t> numbers;
  for (std::size_t at = 0; at < state.groups.size(); ++at) numbers[state.groups[at].key()] = at;
  std::vector<std::int64_t> places;
  for (const Group& group : counts.groups) {
    const auto found = numbers.find(group.key());
    places.push_back(found == numbers.end() ? -1 : found->second);
  }
  Amounts placed;
  placed.absorb(*counted_here, places);
  batch.amounts.emplace(placed.stored());
  if (rows_limited(counts) == 0) return {};
  return {note("The numbers of ", counted(rows_limited(counts), "row"),
               " lie outside `range`, and count as its nearest end. No change beyond it can raise "
               "the alarm.")};
}

}  // namespace stillfair
