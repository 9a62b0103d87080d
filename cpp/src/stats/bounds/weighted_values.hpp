#pragma once

#include <map>

#include "stats/bounds/contrast.hpp"

namespace stillfair {

// The rows that have each value. A possible value that no row has is listed with an empty cell.
using WeightedValues = std::map<double, Cell>;

// As condensed(), for rows that may carry sampling weights. It keeps their effective number.
Term weighted_term(const WeightedValues& values);

}  // namespace stillfair
