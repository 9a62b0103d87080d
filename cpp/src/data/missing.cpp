#include "data/missing.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <set>

#include "base/text.hpp"
#include "data/names.hpp"
#include "data/numbers.hpp"
#include "kernels/amount_kernels.hpp"

namespace stillfair {
namespace {

constexpr double kLongScale = 50;

// A text's number, unless it is a code or depends on the decimal mark.
std::optional<double> certain_number(std::string_view text) {
  if (has_leading_zero(text)) return std::nullopt;
  const auto by_point = parse_number(text, '.');
  if (text.find(',') == std::string_view::npos) return by_point;
  const auto by_comma = parse_number(text, ',');
  if (by_point && by_comma) return std::nullopt;
  return by_point ? by_point : by_comma;
}

// -1 and -7 to -9; one digit repeated, as 8888 or -99; nines with another end, as 997 or 999.9.
bool looks_like_code(double number) {
  if (number == -1 || number == -7 || number == -8 || number == -9) return true;
  const double size = std::abs(number);
  if (size < 66 || size > 1e15) return std::isinf(number);
  const double power = std::pow(10.0, std::floor(std::log10(size)) + 1);
  const double below = power - size;
  if (size != std::floor(size))
    return std::abs(below - 0.1) < 1e-3 || std::abs(below - 0.01) < 1e-3;
  const double digit = 9 * size / (power - 1);
  return below <= 4 || (digit == std::floor(digit) && (digit >= 6 || size == 1111));
}

}  // namespace

Bits pack_listed(const Column& column, std::span<const std::string> values) {
  std::vector<double> numbers;
  for (const std::string& value : values) {
    if (const auto number = certain_number(trimmed(value))) numbers.push_back(*number);
  }
  const Bits entries = column.dictionary ? pack_listed(*column.dictionary, values) : Bits(0);
  // Outside ASCII, letter case takes the host's rules, so each such text is looked up once.
  std::set<std::string> keys;
  for (const std::string& value : values) {
    if (!is_ascii(value)) keys.insert(name_key(value));
  }
  std::map<std::string_view, bool> looked_up;
  const auto is_listed = [&]<typename Value>(const Value& value) {
    if constexpr (std::is_convertible_v<Value, std::string_view>) {
      const std::string_view text = trimmed(value);
      if (std::ranges::any_of(values, [&](auto& each) { return is_word(text, each); })) return true;
      if (!keys.empty() && !is_ascii(text)) {
        const auto [entry, is_new] = looked_up.try_emplace(text);
        if (is_new) entry->second = keys.contains(name_key(text));
        return entry->second;
      }
      const auto number = numbers.empty() ? std::nullopt : certain_number(text);
      return number && std::ranges::count(numbers, *number) > 0;
    } else {
      if (column.dictionary) return entry_of(value) < entries.size() && entries[entry_of(value)];
      using Precision = std::conditional_t<std::is_same_v<Value, float>, float, double>;
      return std::ranges::any_of(numbers, [&](double number) {
        return static_cast<Precision>(number) == static_cast<Precision>(value);
      });
    }
  };
  Bits listed(column.size);
  std::visit(
      [&](const auto& held) {
        for (std::size_t row = 0; row < column.size; ++row) {
          if (column.has_value(row) && is_listed(held[column.offset + row])) listed.set(row, true);
        }
      },
      column.values);
  return listed;
}

template <typename Number>
void Spread::add(std::span<const Number> numbers) {
  std::uint64_t absent = 0;
  std::uint64_t zero = 0;
  const auto take = [&](double number) {
    zero += number == 0 ? 1 : 0;
    if (number >= low && number <= high) [[likely]]
      return;
    if (std::isnan(number)) {
      ++absent;
    } else if (codes.contains(number) || looks_like_code(number)) {
      ++codes[number];
    } else {
      low = std::min(low, number);
      high = std::max(high, number);
    }
  };
  constexpr std::size_t kAtOnce = 1024;
  for (std::size_t first = 0; first < numbers.size(); first += kAtOnce) {
    const std::span some = numbers.subspan(first, std::min(kAtOnce, numbers.size() - first));
    if constexpr (std::same_as<Number, double>) {
      const kernels::Extent own =
          with_isa([&]<Isa I>() { return kernels::extent_of<I>(some.data(), some.size()); });
      if (own.low >= low && own.high <= high) {
        zero += own.zeros;
        absent += own.missing;
        continue;
      }
    }
    std::ranges::for_each(some, take);
  }
  rows += numbers.size() - absent;
  zeros += zero;
  short_scale = short_scale && high < kLongScale &&
                std::ranges::none_of(
                    numbers,
                    [](double number) {
                      return std::abs(number) < 1e15 &&
                             number != static_cast<double>(static_cast<std::int64_t>(number));
                    });
}

template void Spread::add(std::span<const float>);
template void Spread::add(std::span<const double>);

void Spread::absorb(const Spread& other) {
  low = std::min(low, other.low);
  high = std::max(high, other.high);
  for (const auto& [code, count] : other.codes) codes[code] += count;
  rows += other.rows;
  zeros += other.zeros;
  short_scale = short_scale && other.short_scale;
}

double Spread::lowest() const { return codes.empty() ? low : std::min(low, codes.begin()->first); }

double Spread::highest() const {
  return codes.empty() ? high : std::max(high, codes.rbegin()->first);
}

std::vector<double> Spread::far_out() const {
  std::vector<double> found;
  if (low >= high) return found;
  // An amount that is mostly zero has a long, thin tail, in which a real cap stands alone.
  const double ranges = 2 * zeros > rows ? 30 : 4;
  double bottom = low;
  double top = high;
  const auto is_far = [&](double code, double gap) {
    return gap > ranges * (top - bottom) && std::abs(code) > 3 * std::max(top, -bottom);
  };
  // Outwards from the other numbers, which a code that is near them joins.
  for (const auto& [code, count] : codes) {
    if (code <= top || std::isinf(code)) continue;
    if (is_far(code, code - top)) {
      found.push_back(code);
    } else {
      top = code;
    }
  }
  for (const auto& [code, count] : codes | std::views::reverse) {
    if (code >= bottom || std::isinf(code)) continue;
    // A short scale of points may really start at -1.
    const bool ends_scale = short_scale && bottom - code <= 3 && top < kLongScale &&
                            (top < 10 || count <= 2 * zeros + 5);
    if (bottom >= 0 ? !ends_scale : is_far(code, bottom - code)) {
      found.push_back(code);
    } else {
      bottom = code;
    }
  }
  if (std::ranges::none_of(found, [&](double code) { return codes.at(code) > 1; })) found.clear();
  return found;
}

}  // namespace stillfair
