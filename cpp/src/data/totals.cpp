#include "data/totals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/error.hpp"
#include "data/bits.hpp"
#include "data/numbers.hpp"
#include "data/packing.hpp"

namespace stillfair {
namespace {

// The first few also count with other words, as in "North total" and "Total (n = 200)".
constexpr std::size_t kJoiningLabels = 5;
constexpr auto kLabels = std::to_array<std::string_view>(
    {"total", "totals", "subtotal", "gesamt", "summe", "sum", "all", "overall", "average", "mean",
     "totale", "totaal", "totaux", "insgesamt", "gesamtergebnis"});

constexpr std::string_view kDecoration = " \t:*\"";

constexpr char lower(char c) { return static_cast<char>(c | 0x20); }

bool is_label(std::string_view text) {
  const auto spells = [](std::string_view part, std::string_view label) {
    return std::ranges::equal(part, label, {}, lower);
  };
  text.remove_prefix(std::min(text.find_first_not_of(kDecoration), text.size()));
  text = text.substr(0, text.find_last_not_of(kDecoration) + 1);
  const auto first = text.substr(0, std::ranges::find_if_not(text, is_letter) - text.begin());
  const auto last =
      text.substr(text.rend() - std::find_if_not(text.rbegin(), text.rend(), is_letter));
  const std::size_t labels = first.size() == text.size() ? kLabels.size() : kJoiningLabels;
  return std::any_of(kLabels.begin(), kLabels.begin() + labels, [&](std::string_view label) {
    return spells(first, label) || spells(last, label);
  });
}

// By two outer characters. Every cell of a text file is asked, so most must leave at a glance.
bool may_be_label(std::string_view text) {
  using Pairs = std::array<std::array<bool, 128>, 128>;
  static constexpr auto kEdges = [] {
    std::array<Pairs, 2> edges{};
    for (const std::string_view label : kLabels) edges[0][label[0]][label[1]] = true;
    for (const std::string_view label : std::span(kLabels).first(kJoiningLabels)) {
      edges[1][label.back()][label[label.size() - 2]] = true;
    }
    for (const char mark : kDecoration) {
      for (Pairs& pairs : edges) pairs[lower(mark)].fill(true);
    }
    return edges;
  }();
  const auto at = [&](std::size_t place) {
    return static_cast<std::size_t>(lower(text[place]) & 0x7f);
  };
  const std::size_t size = text.size();
  return size > 2 && (kEdges[0][at(0)][at(1)] || kEdges[1][at(size - 1)][at(size - 2)]);
}

Bits labelled_rows(const Column& column) {
  const Bits entries = column.dictionary ? labelled_rows(*column.dictionary) : Bits();
  Bits rows(column.size);
  std::visit(
      [&]<typename Values>(const Values& values) {
        if constexpr (kHoldsText<Values>) {
          for (std::size_t row = 0; row < column.size; ++row) {
            if (!column.has_value(row)) continue;
            const std::string_view text = values[column.offset + row];
            if (is_label_of_totals(text)) rows.set(row);
          }
        } else if (entries.count() != 0) {
          for (std::size_t row = 0; row < column.size; ++row) {
            if (column.has_value(row))
              rows.set(row, entries[entry_of(values[column.offset + row])]);
          }
        }
      },
      column.values);
  return rows;
}

bool is_empty(const Column& column, std::size_t row) {
  const std::string text = text_at(column, row);
  return spells_missing(trimmed(text)) || trimmed(text) == "-";
}

// Empty if the column is not one of numbers.
std::vector<double> numbers_in(const Column& column) {
  std::vector<double> values;
  const auto read = [&](char mark, std::size_t rows) {
    values.resize(rows);
    return !read_numbers(column.slice(0, rows), mark, values, 1).first_bad;
  };
  for (const char mark : {'.', ','}) {
    // Most columns of text show it at once.
    if (read(mark, std::min<std::size_t>(column.size, 1)) && read(mark, column.size)) return values;
  }
  return {};
}

bool holds_sums(const Column& column, const Bits& rows) {
  if (std::holds_alternative<PackedBools>(column.values)) return false;
  struct Part {
    double sum = 0, size = 0, largest = 0, count = 0;
  } own, rest;
  bool whole = true;
  const std::vector<double> values = numbers_in(column);
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!std::isfinite(values[row])) continue;
    Part& part = rows[row] ? own : rest;
    const double size = std::abs(values[row]);
    part = {part.sum + values[row], part.size + size, std::max(part.largest, size), part.count + 1};
    whole = whole && size == std::floor(size);
  }
  // Small whole numbers, such as decisions, add up alike by chance.
  if (own.sum == 0 || rest.sum == 0 || (whole && own.largest <= rest.largest)) return false;
  // These rows may be only the end of what was summed.
  if (rest.count >= 1000 * own.count && std::abs(own.sum) > rest.size) return true;
  // Subtotals and a grand total together hold the sum twice.
  const double times = own.count > 2 && own.sum / rest.sum > 1.5 ? 2 : 1;
  return std::abs(own.sum - times * rest.sum) <= (whole ? 0 : 1e-5 * std::abs(own.sum));
}

// Whether the row has a gap, and no words but labels.
bool is_bare(std::span<const Column> asked, std::span<const Column> others, std::size_t row) {
  const auto has_gap = [&](const Column& column) { return is_empty(column, row); };
  const auto is_wordless = [&](const Column& column) {
    const std::string text = text_at(column, row);
    return has_gap(column) || is_label(text) || std::ranges::none_of(text, is_letter);
  };
  return std::ranges::any_of(asked, has_gap) && std::ranges::all_of(asked, is_wordless) &&
         std::ranges::all_of(others, is_wordless);
}

Bits only_row(std::size_t row, std::size_t size) {
  Bits rows(size);
  rows.set(row);
  return rows;
}

}  // namespace

bool is_label_of_totals(std::string_view text) { return may_be_label(text) && is_label(text); }

std::optional<std::size_t> find_totals(std::span<const Column> asked,
                                       std::span<const Column> others) {
  for (const auto columns : {asked, others}) {
    for (const Column& labels : columns) {
      const Bits rows = labelled_rows(labels);
      const std::size_t count = rows.count();
      if (count == 0) continue;
      const auto betrays = [&](const Column& column) {
        return holds_sums(column, rows) ||
               (pack_blank(column) == rows && numbers_in(column).empty());
      };
      // Each line of totals stands for two rows or more.
      if (3 * count <= labels.size && std::ranges::any_of(asked, betrays)) return rows.first();
      for (const std::size_t end : {labels.size - 1, std::size_t{0}}) {
        const auto sums = [&](const Column& column) {
          return labels.size > 2 && holds_sums(column, only_row(end, labels.size));
        };
        if (!rows[end]) continue;
        if ((count == 1 && is_bare(asked, others, end)) || std::ranges::any_of(asked, sums)) {
          return end;
        }
      }
    }
  }
  return std::nullopt;
}

bool ends_in_sums(std::span<const Column> asked) {
  // Among fewer, one row may well equal the rest by chance.
  constexpr std::size_t kFewestRows = 6;
  bool found = false;
  for (const Column& column : asked) {
    if (column.size < kFewestRows) return false;
    if (is_empty(column, column.size - 1)) continue;
    if (!holds_sums(column, only_row(column.size - 1, column.size))) return false;
    found = true;
  }
  return found;
}

void require_no_totals(std::span<const Column> asked, std::span<const Column> others, bool is_end,
                       const std::function<std::string(std::size_t)>& where) {
  std::optional<std::size_t> row = find_totals(asked, others);
  if (!row && is_end && ends_in_sums(asked)) row = asked[0].size - 1;
  if (!row) return;
  refuse("R", where(*row).substr(1),
         " looks like a total of other rows, and would be counted as one ",
         "of them. Remove every line of totals.");
}

}  // namespace stillfair
