#pragma once

#include "counts/tally.hpp"
#include "stats/bounds/estimator.hpp"
#include "stats/property.hpp"

namespace stillfair {

struct Policy;

// Null for a rate of independent rows, which its counts bound. It is made for every group, so the
// making must be cheap. With no update, the audited model stands for it too.
std::shared_ptr<const Estimator> estimator_for(const Tally& tally, const Property& property,
                                               std::optional<std::size_t> update);

// Whether one group's value over another's means anything. It does not where they can be negative.
bool has_ratios(const Tally& tally, const Property& property);

// Refuses a policy that needs them, if the property has none.
void require_ratios(const Policy& policy, const Property& property, bool has_them);

}  // namespace stillfair
