#include "data/typing.hpp"

#include "base/digits.hpp"
#include "base/error.hpp"
#include "data/bits.hpp"
#include "data/numbers.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kMostDistinct = 1000;

bool is_whole(std::string_view text) { return number_from<std::int64_t>(text).has_value(); }

bool is_number(std::string_view text) { return parse_number(text, '.') || parse_number(text, ','); }

bool is_amount(std::string_view text) {
  std::string bare(text);
  for (const std::string_view unit : {"%", "$", "\xe2\x82\xac", "\xc2\xa3", "\xc2\xa5"}) {
    if (const std::size_t at = bare.find(unit); at != std::string::npos)
      bare.erase(at, unit.size());
  }
  return is_number(bare);
}

// Those of a column's dictionary that some row has.
Bits used_entries(const Column& column, bool& has_gaps) {
  Bits used(column.dictionary->size);
  std::visit(
      [&]<typename Values>(const Values& indexes) {
        if constexpr (std::is_integral_v<ElementOf<Values>>) {
          for (std::size_t row = 0; row < column.size; ++row) {
            if (!column.has_value(row)) {
              has_gaps = true;
              continue;
            }
            const std::size_t entry = entry_of(indexes[column.offset + row]);
            require(entry < used.size(), "A dictionary index is past the dictionary's end.");
            if (!used[entry]) used.set(entry);
          }
        }
      },
      column.values);
  return used;
}

}  // namespace

void Typing::add(const Column& column, bool is_text) {
  const Column& held = column.dictionary ? *column.dictionary : column;
  std::visit(
      [&]<typename Values>(const Values& values) {
        if constexpr (kHoldsText<Values>) {
          text_ = text_ || is_text;
          if (text_) return;
          const Bits used = column.dictionary ? used_entries(column, gaps_) : Bits();
          for (std::size_t at = 0; at < held.size && !text_; ++at) {
            if (column.dictionary && !used[at]) continue;
            add_text(held.has_value(at) ? trimmed(values[held.offset + at]) : "");
          }
        } else if constexpr (std::is_same_v<Values, PackedBools>) {
          booleans_ = true;
        } else {
          (std::is_integral_v<ElementOf<Values>> ? wholes_ : reals_) = true;
        }
      },
      held.values);
}

void Typing::add_text(std::string_view text) {
  auto* distinct = &numbers_;
  if (has_leading_zero(text)) {
    text_ = true;
  } else if (is_whole(text)) {
    wholes_ = true;
  } else if (spells_missing(text) || is_word(text, "none")) {
    gaps_ = true;
    return;
  } else if (is_number(text)) {
    reals_ = true;
  } else if (is_word(text, "true") || is_word(text, "false")) {
    booleans_ = true;
    distinct = &words_;
  } else {
    unreadable_ = true;
    if (!is_amount(text)) distinct = &words_;
  }
  if (distinct->size() < kMostDistinct) distinct->insert(std::string(text));
}

ColumnType Typing::type() const {
  if (text_) return ColumnType::text;
  if (unreadable_) return numbers_.size() > words_.size() ? ColumnType::mistyped : ColumnType::text;
  if (reals_ || booleans_ == wholes_) return ColumnType::real;
  if (booleans_) return ColumnType::boolean;
  return gaps_ ? ColumnType::real : ColumnType::whole;
}

}  // namespace stillfair
