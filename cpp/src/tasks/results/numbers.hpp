#pragma once

#include <stillfair/json.hpp>

#include "stats/policy.hpp"

// What a result says of the numbers behind its means. Without any, these have no members.

namespace stillfair {

// `range`, `range_was_seen`, the audited model's `rows_limited` and, on that scale, `sd`.
Json numbers_json(const Tally& tally, const Policy& policy);
// `rows_limited`. Model 0 is the audited one.
Json limited_json(const Tally& tally, std::size_t model);

// Of an audit or a check with a hidden group, whose numbers could have set those figures.
void conceal_numbers(Json& result);

}  // namespace stillfair
