#include "data/typing.hpp"

#include "base/digits.hpp"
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

}  // namespace

void Typing::add(const Column& column, bool is_text) {
  const Column& held = column.dictionary ? *column.dictionary : column;
  std::visit(
      [&]<typename Values>(const Values&) {
        if constexpr (kHoldsText<Values>) {
          text_ = text_ || is_text;
          for (std::size_t row = 0; row < column.size && !text_; ++row) {
            add_text(trimmed(text_at(column, row)));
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
  if (distinct->size() < kMostDistinct) distinct->emplace(text);
}

ColumnType Typing::type() const {
  if (text_) return ColumnType::text;
  if (unreadable_) return numbers_.size() > words_.size() ? ColumnType::mistyped : ColumnType::text;
  if (reals_ || booleans_ == wholes_) return ColumnType::real;
  if (booleans_) return ColumnType::boolean;
  return gaps_ ? ColumnType::real : ColumnType::whole;
}

}  // namespace stillfair
