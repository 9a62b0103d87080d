#pragma once

#include "counts/group_sample.hpp"
#include "stats/bounds/estimator.hpp"
#include "stats/property.hpp"

// Rates of groups that are known only as probabilities, and for a sample of the rows.

namespace stillfair {

// It refers to the cells. Without `has_update`, the audited model stands for the update too.
std::shared_ptr<const Estimator> inferred_rate(const SampledCells& cells, const Property& property,
                                               bool has_update);

}  // namespace stillfair
