#pragma once

#include "counts/group_sample.hpp"
#include "stats/bounds/estimator.hpp"
#include "stats/property.hpp"

// Rates of groups that are known only as probabilities, and for a sample of the rows.

namespace stillfair {

// It refers to the cells. Without `has_update`, the audited model stands for the update too.
std::shared_ptr<const Estimator> inferred_rate(const SampledCells& cells, const Property& property,
                                               bool has_update);

// An upper bound on how many of the rows are in this group.
double most_rows_of(const SampledCells& cells, std::size_t group, double error);

}  // namespace stillfair
