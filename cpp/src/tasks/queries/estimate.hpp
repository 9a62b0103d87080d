#pragma once

#include <span>
#include <string_view>

#include "stats/surveyed.hpp"
#include "tasks/queries/design.hpp"

namespace stillfair {

Scope scope_named(std::string_view name);

// `positive` holds the answers, and `other` another model's decision on every row, if any.
BandCounts counts_in(const Band& band, const Bits& positive, const Bits* other);

// As surveyed_rate(). With `other`, the term is for that model's rate minus the black box's.
RateEvidence estimate_rate(std::span<const Band* const> bands, const Bits& positive,
                           const Property& property, Scope scope, const Bits* other = nullptr);

}  // namespace stillfair
