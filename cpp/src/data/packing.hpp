#pragma once

#include <optional>
#include <span>

#include "data/bits.hpp"
#include "data/column.hpp"
#include "data/dictionary.hpp"

namespace stillfair {

// The rows that hold 1 or true, if the column is boolean or numeric and every row holds 0 or 1.
std::optional<Bits> pack_binary(const Column& column);

// The rows whose code is one of `chosen`.
Bits pack_codes(std::span<const Code> codes, std::span<const Code> chosen);
// Or 0 if there are none.
Code highest_code(std::span<const Code> codes);

// The rows that score `threshold` or more. Scores kept as float are compared as float, so that a
// stored 0.7 reaches a threshold of 0.7.
Bits pack_at_least(std::span<const double> scores, double threshold);
Bits pack_at_least(std::span<const float> scores, double threshold);

// The rows that are missing, NaN or nothing but space.
Bits pack_blank(const Column& column);

}  // namespace stillfair
