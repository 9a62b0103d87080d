#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "data/column.hpp"

namespace stillfair {

// Of ASCII, in either case.
constexpr bool is_letter(char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; }

// Whether they are equal but for ASCII letter case.
bool is_word(std::string_view text, std::string_view word);

// As a code such as 007 has, and no number as programs write it.
bool has_leading_zero(std::string_view text);

// Whether the text is empty, or one of the ways that programs write a missing value: NA, null...
bool spells_missing(std::string_view text);

// The number that `text` spells with this decimal mark ('.' or ','). The other mark, a space or an
// apostrophe may separate thousands.
std::optional<double> parse_number(std::string_view text, char decimal_mark);

struct NumbersRead {
  // The first row that is neither a number nor missing.
  std::optional<std::size_t> first_bad;
  // Whether any number held a point or a comma, so that the decimal mark mattered.
  bool marked = false;
};

// Writes each row's number to `out`, and NaN where it is missing.
NumbersRead read_numbers(const Column& column, char decimal_mark, std::span<double> out,
                         unsigned threads = 0);

}  // namespace stillfair
