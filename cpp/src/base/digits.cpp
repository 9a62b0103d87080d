#include "base/digits.hpp"

#include <cerrno>
#include <clocale>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>
#include <type_traits>

#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace stillfair {
namespace {

// Most cells hold a few digits and a point. Both the digits and the power of ten are then exact,
// so their quotient is rounded once, and correctly.
template <typename Number>
std::optional<Number> short_decimal(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  if (text.empty() || text == "." || text.size() > std::numeric_limits<Number>::digits10 ||
      text.size() > std::numeric_limits<std::int64_t>::digits10) {
    return std::nullopt;
  }
  std::int64_t digits = 0;
  std::int64_t power = 0;  // 0 until the point
  for (const char c : text) {
    if (c >= '0' && c <= '9') {
      digits = digits * 10 + (c - '0');
      power *= 10;
    } else if (c == '.' && power == 0) {
      power = 1;
    } else {
      return std::nullopt;
    }
  }
  const Number size = static_cast<Number>(digits) / static_cast<Number>(power == 0 ? 1 : power);
  return is_negative ? -size : size;
}

// The process's own locale might take a comma for the point.
template <typename Number>
Number read_in_c_locale(const char* text, char** stop) {
  static const auto plain = newlocale(LC_ALL_MASK, "C", nullptr);
  if constexpr (std::is_same_v<Number, float>) {
    return strtof_l(text, stop, plain);
  } else if constexpr (std::is_same_v<Number, double>) {
    return strtod_l(text, stop, plain);
  } else {
    return strtold_l(text, stop, plain);
  }
}

}  // namespace

template <typename Number>
std::optional<Number> real_from(std::string_view text) {
  if (const auto number = short_decimal<Number>(text)) return number;
  // strtod also takes leading space, a plus sign and hexadecimal.
  if (text.empty() || text[0] <= ' ' || text[0] == '+') return std::nullopt;
  const std::string_view start = text.substr(text[0] == '-' ? 1 : 0, 2);
  if (start == "0x" || start == "0X") return std::nullopt;

  const std::string ended(text);
  char* stop = nullptr;
  errno = 0;
  const auto number = read_in_c_locale<Number>(ended.c_str(), &stop);
  const bool is_out_of_range = errno == ERANGE && (number == 0 || std::isinf(number));
  if (is_out_of_range || stop != ended.c_str() + ended.size()) return std::nullopt;
  return number;
}

template std::optional<float> real_from(std::string_view);
template std::optional<double> real_from(std::string_view);
template std::optional<long double> real_from(std::string_view);

}  // namespace stillfair
