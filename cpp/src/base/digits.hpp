#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace stillfair {

// As number_from, for a standard library whose from_chars reads only integers, such as Apple's.
// Number is float, double or long double.
template <typename Number>
std::optional<Number> real_from(std::string_view text);

// The number that the whole text spells, in from_chars's grammar. None if Number cannot hold it.
template <typename Number>
std::optional<Number> number_from(std::string_view text) {
  Number number = 0;
  const char* const start = text.data();
  const char* const end = start + text.size();
  if constexpr (requires { std::from_chars(start, end, number); }) {
    const auto [stop, error] = std::from_chars(start, end, number);
    if (error != std::errc() || stop != end) return std::nullopt;
    return number;
  } else {
    return real_from<Number>(text);
  }
}

}  // namespace stillfair
