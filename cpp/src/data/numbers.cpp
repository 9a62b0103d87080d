#include "data/numbers.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "base/digits.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"

namespace stillfair {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t kParsedRows = std::size_t{1} << 14;

std::size_t leading_digits(std::string_view text) {
  return std::min(text.find_first_not_of("0123456789"), text.size());
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<double> parse_local(std::string_view text, char decimal_mark) {
  const std::string_view other_mark = decimal_mark == '.' ? "," : ".";
  std::string plain;
  if (take(text, "-") || take(text, "\xe2\x88\x92")) {
    plain = "-";
  } else {
    take(text, "+");
  }
  const std::size_t lead = leading_digits(text);
  const bool may_group = lead >= 1 && lead <= 3 && text.front() != '0';
  plain += text.substr(0, lead);
  text.remove_prefix(lead);
  while (may_group && (take(text, other_mark) || take(text, " ") || take(text, "'") ||
                       take(text, "\xc2\xa0") || take(text, "\xe2\x80\xaf"))) {
    if (leading_digits(text) != 3) return std::nullopt;
    plain += text.substr(0, 3);
    text.remove_prefix(3);
  }
  if (text.find(other_mark) != std::string_view::npos) return std::nullopt;
  if (lead == 0 && text.starts_with('-')) return std::nullopt;
  plain += text;
  std::ranges::replace(plain, ',', '.');
  return number_from<double>(plain);
}

double number_in(std::string_view text, char decimal_mark, std::size_t row, NumbersRead& read) {
  if (const auto number = parse_number(text, decimal_mark)) {
    read.marked = read.marked || text.find_first_of(".,") != std::string_view::npos;
    return *number;
  }
  text = trimmed(text);
  if (is_word(text, "true") || is_word(text, "false")) return text.size() == 4 ? 1 : 0;
  if (!read.first_bad && !spells_missing(text) && !is_word(text, "none")) read.first_bad = row;
  return kMissing;
}

double number_at(const Column& column, std::size_t row, char decimal_mark, std::size_t named_row,
                 NumbersRead& read) {
  require(row < column.size, "A dictionary index is past the dictionary's end.");
  if (!column.has_value(row)) return kMissing;
  return std::visit(
      [&]<typename Values>(const Values& values) {
        if constexpr (kHoldsText<Values>) {
          return number_in(values[column.offset + row], decimal_mark, named_row, read);
        } else {
          return static_cast<double>(values[column.offset + row]);
        }
      },
      column.values);
}

}  // namespace

bool is_word(std::string_view text, std::string_view word) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(text, word, {}, lower, lower);
}

bool has_leading_zero(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9';
}

bool spells_missing(std::string_view text) {
  constexpr std::array<std::string_view, 12> kSpellings{
      "", "na", "n/a", "nan", "null", "#n/a", "<na>", "\\n", "?", ".", "._", "#null!"};
  text = trimmed(text);
  // SAS and Stata also have .a to .z.
  if (text.size() == 2 && text[0] == '.' && is_letter(text[1])) return true;
  return std::ranges::any_of(kSpellings, [&](auto word) { return is_word(text, word); });
}

std::optional<double> parse_number(std::string_view text, char decimal_mark) {
  text = trimmed(text);
  if (text.empty()) return std::nullopt;
  if (decimal_mark == '.' || text.find('.') == std::string_view::npos) {
    if (const auto number = number_from<double>(text)) return number;
  }
  return is_letter(text[0]) ? std::nullopt : parse_local(text, decimal_mark);
}

NumbersRead read_numbers(const Column& column, char decimal_mark, std::span<double> out,
                         unsigned threads) {
  require(out.size() == column.size, "The output does not match the column's length.");
  std::vector<NumbersRead> reads((column.size + kParsedRows - 1) / kParsedRows);
  parallel_for(reads.size(), threads, [&](std::size_t task, unsigned) {
    NumbersRead read;
    const std::size_t stop = std::min(column.size, (task + 1) * kParsedRows);
    std::visit(
        [&]<typename Values>(const Values values) {
          for (std::size_t row = task * kParsedRows; row < stop; ++row) {
            const std::size_t i = column.offset + row;
            if (!column.has_value(row)) {
              out[row] = kMissing;
            } else if constexpr (kHoldsText<Values>) {
              out[row] = number_in(values[i], decimal_mark, row, read);
            } else if (column.dictionary) {
              const auto entry = entry_of(values[i]);
              out[row] = number_at(*column.dictionary, entry, decimal_mark, row, read);
            } else {
              out[row] = static_cast<double>(values[i]);
            }
          }
        },
        column.values);
    reads[task] = read;
  });

  NumbersRead total;
  for (const NumbersRead& read : reads) {
    if (!total.first_bad) total.first_bad = read.first_bad;
    total.marked = total.marked || read.marked;
  }
  return total;
}

}  // namespace stillfair
