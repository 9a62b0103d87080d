#pragma once

#include <map>

#include "stats/bounds/contrast.hpp"

namespace stillfair {

// How many rows have each value. A possible value that no row has is listed with 0.
using RowsByValue = std::map<double, double>;

// A term holds six values. This is the one with the same lowest and highest value and the same
// first nine moments as `values`: their Gauss-Lobatto rule. That rule never overstates the sum of a
// function whose even derivatives are negative, such as the log of a betting factor, so a betting
// bound on the term is a bound on the values.
Term condensed(const RowsByValue& values);

}  // namespace stillfair
