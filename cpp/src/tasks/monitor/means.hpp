#pragma once

#include "tasks/monitor/state.hpp"

// What the monitor does to watch a mean. For other measures these do nothing.

namespace stillfair {

// A bet needs a range that was fixed before its rows were seen. Returns whether the request had
// none, and now has 0 to 1.
bool fix_range(Request& request);
void require_within_range(std::span<const Counts> first_batch);

void require_watchable(const Inputs& inputs);

// Under the state's numbers for the groups, which must all have one. Returns notes.
Texts store_amounts(const Counts& counts, const MonitorState& state, StoredBatch& batch);

}  // namespace stillfair
