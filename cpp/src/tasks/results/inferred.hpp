#pragma once

#include "tasks/results/parts.hpp"

namespace stillfair {

// Under `group_probability`, a result gains that member: how many groups are known and, if none is,
// two estimates of each rate and how many people's groups to collect.
void add_inferred_groups(Json& result, const Counts& counts, const Policy& policy,
                         const References& references);

}  // namespace stillfair
