#include "counts/labels.hpp"

#include <algorithm>
#include <cmath>

#include "counts/classes.hpp"
#include "data/names.hpp"
#include "data/numbers.hpp"
#include "data/packing.hpp"

namespace stillfair {
namespace {

Bits at_least(const Numbers& numbers, double threshold) {
  return std::visit([&](auto all) { return pack_at_least(all, threshold); }, numbers.values);
}

// Yes and no are 1 and 0, so that an update's decisions can stand beside audited scores.
Numbers scores_in(const Batch& batch, const ColumnName& column) {
  try {
    return batch.known_numbers(column);
  } catch (const InputError& not_numbers) {
    Seen unused;
    Decided labels;
    try {
      labels = LabelReader(column, {}, "positive").read(batch, unused);
    } catch (const InputError&) {
      refuse(not_numbers.message());
    }
    std::vector<double> scores(batch.rows);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      scores[row] = labels.missing && (*labels.missing)[row] ? NAN : labels.positive[row];
    }
    return Numbers::of(std::move(scores));
  }
}

// The least, so that the order of the rows cannot rename a class.
void keep_spelling(Seen& seen, const std::string& key, const std::string& text) {
  std::string& kept = seen.labels.try_emplace(key, text).first->second;
  kept = std::min(kept, text);
}

// As #REF! and #NAME?, in any of a spreadsheet's languages.
bool is_broken_formula(std::string_view text) {
  return text.size() > 3 && text.front() == '#' && (text.back() == '!' || text.back() == '?') &&
         std::ranges::none_of(text, [](char c) { return c == ' ' || (c >= 'a' && c <= 'z'); });
}

// Such a number is a score, and no label.
bool is_fraction(std::string key) {
  std::ranges::replace(key, ',', '.');
  const long double number = number_in(key).value_or(0);
  return number != std::floor(number);
}

}  // namespace

void ModelSeen::absorb(const ModelSeen& later) {
  if (own_predict.empty()) own_predict = later.own_predict;
  for (const auto& label : later.unseen) {
    const auto is_its_column = [&](const auto& known) { return known.first == label.first; };
    if (std::ranges::none_of(unseen, is_its_column)) unseen.push_back(label);
  }
  leaf_counts.resize(std::max(leaf_counts.size(), later.leaf_counts.size()));
  for (std::size_t at = 0; at < later.leaf_counts.size(); ++at) {
    leaf_counts[at] += later.leaf_counts[at];
  }
  rows += later.rows;
  for (const auto& [feature, spread] : later.spreads) spreads[feature].absorb(spread);
  deciding_codes.insert(later.deciding_codes.begin(), later.deciding_codes.end());
}

void Seen::add_numbers(const Batch& batch, const Numbers& values) {
  std::visit([&](auto all) { numbers.add(all); }, values.values);
  trusted = batch.file->trusts_numbers;
}

void Seen::absorb(const Seen& later) {
  for (const auto& [key, text] : later.labels) keep_spelling(*this, key, text);
  numbers.absorb(later.numbers);
  trusted = trusted || later.trusted;
  only_binary_scores = only_binary_scores && later.only_binary_scores;
  missing += later.missing;
  if (first_missing.empty()) first_missing = later.first_missing;
  model.absorb(later.model);
}

Texts Seen::spellings() const {
  Texts texts;
  for (const auto& [key, text] : labels) texts.push_back(text);
  std::ranges::sort(texts);
  return texts;
}

std::set<std::string> label_keys(const Texts& labels) {
  std::set<std::string> keys;
  for (const std::string& label : labels) keys.insert(label_key(label));
  return keys;
}

LabelReader::LabelReader(ColumnName column, const Texts& positive, std::string option,
                         unsigned threads, LabelUse use)
    : column_(std::move(column)),
      positive_(positive.empty() ? std::set<std::string>{"1"} : label_keys(positive)),
      is_named_(!positive.empty() || use == LabelUse::classes),
      option_(std::move(option)),
      threads_(threads),
      use_(use) {}

Decided LabelReader::read(const Batch& batch, Seen& seen) {
  const Column column = batch.known(column_);
  if (std::optional<Bits> ones = pack_binary(column)) {
    if (!seen.labels.contains("0") && ones->count() < batch.rows) seen.labels.emplace("0", "0");
    if (!seen.labels.contains("1") && ones->count() > 0) seen.labels.emplace("1", "1");
    const Bits zeros = positive_.contains("0") ? ~*ones : Bits(0);
    Bits positive = positive_.contains("1") ? *std::move(ones) : Bits(batch.rows);
    return {zeros.size() > 0 ? positive | zeros : std::move(positive)};
  }

  const auto held = std::make_unique_for_overwrite<Code[]>(batch.rows);
  const std::span codes(held.get(), batch.rows);
  const std::size_t known = values_.values().size();
  try {
    values_.encode(column, codes, threads_);
  } catch (const TooManyValues&) {
    Texts first(std::min<std::size_t>(5, batch.rows));
    for (std::size_t row = 0; row < first.size(); ++row) first[row] = batch.text(column_, row);
    refuse("Column ", quote(column_.name), " has thousands of distinct values, such as ",
           listed(first), ". ", remedy(true, false));
  }
  std::vector<Code> strange;
  for (std::size_t code = known; code < values_.values().size(); ++code) {
    if (!learn(code, seen)) strange.push_back(code);
  }
  if (strange.empty()) {
    Decided decided{pack_codes(codes, positive_codes_)};
    if (!missing_codes_.empty()) decided.missing = pack_codes(codes, missing_codes_);
    if (std::ranges::any_of(numbers_, [](double number) { return number > 1; })) {
      // Beside yes and no, 'none' is missing. Beside mild and severe it may well be a label.
      for (const Code code : missing_codes_) {
        const std::string text = as_utf8(values_.values()[code]);
        require(spells_missing(label_key(text)), "Column ", quote(column_.name), " has ",
                quote(text),
                " among its labels. If that is a label, give `classes` all. If it means missing, "
                "leave those cells empty.");
      }
      const std::shared_ptr<double[]> numbers(new double[batch.rows]);
      std::ranges::transform(codes, numbers.get(), [&](Code code) { return numbers_[code]; });
      decided.scores = {std::span<const double>(numbers.get(), batch.rows), numbers};
    }
    return decided;
  }

  const std::size_t row = pack_codes(codes, strange).first();
  const std::string text = batch.text(column_, row);
  const std::string place =
      say("Column ", quote(column_.name), " has ", quote(text), " in ", batch.where(row));
  require(name_key(text) != name_key(column_.name), place,
          ": the header stands there again. Remove that row.");
  const bool are_numbers = std::ranges::all_of(seen.labels, [](const auto& label) {
    std::string key = label.first;
    std::ranges::replace(key, ',', '.');
    return number_in(key).has_value();
  });
  const bool may_be_classes =
      seen.labels.size() > 2 &&
      std::ranges::none_of(seen.labels, [](const auto& label) { return is_fraction(label.first); });
  refuse(place, ", which is not 0/1, true/false or yes/no. Its values include ",
         listed(seen.spellings()), ". ", remedy(are_numbers, may_be_classes));
}

// Sorts a new value, and says whether it can be a label.
bool LabelReader::learn(Code code, Seen& seen) {
  const std::string text = as_utf8(values_.values()[code]);
  const std::string key = label_key(text);
  // Where labels are free text, these two could be labels.
  const bool is_missing = spells_missing(key) || (!is_named_ && (key == "none" || key == "-"));
  if (use_ != LabelUse::yes_or_no) numbers_.push_back(is_missing ? NAN : label_number(key));
  if (positive_.contains(key)) {
    positive_codes_.push_back(code);
  } else if (is_missing) {
    missing_codes_.push_back(code);
    return true;
  } else {
    require(!is_broken_formula(trimmed(text)), "Column ", quote(column_.name), " has ", quote(text),
            ", a spreadsheet's broken formula. Mend it, or give that as `missing`.");
  }
  keep_spelling(seen, key, spelling(text));
  return is_named_ || is_binary(key) || (use_ == LabelUse::compared && !is_fraction(key));
}

std::string LabelReader::remedy(bool may_be_scores, bool may_be_classes) const {
  return say(may_be_scores && option_ == "positive"
                 ? "If they are scores, give `threshold` (`update_threshold` for updates alone); "
                   "if they are labels, "
                 : "Correct the value, or ",
             "name the positive values with ", option(option_), ".",
             may_be_classes ? say(" That makes all the others one class. To keep them apart, give "
                                  "an audit or a check `classes` all, or only `metric` accuracy.")
                            : "");
}

Decided decided_at(Numbers scores, double threshold) {
  Decided decided{at_least(scores, threshold), ~at_least(scores, -HUGE_VAL), std::move(scores)};
  if (decided.missing->count() == 0) decided.missing.reset();
  return decided;
}

Bits scored_within(const Numbers& scores, ScoreRange range) {
  const auto above = [&]<typename Number>(std::span<const Number> all) {
    if (range.highest == HUGE_VAL) return Bits(all.size());
    return pack_at_least(all, std::nextafter(static_cast<Number>(range.highest), Number{INFINITY}));
  };
  return at_least(scores, range.lowest) & ~std::visit(above, scores.values);
}

Decided read_scores(const Batch& batch, const ColumnName& column, double threshold, Seen& seen) {
  Decided decided = decided_at(scores_in(batch, column), threshold);
  const Numbers& scores = decided.scores;
  if ((decided.missing ? decided.missing->count() : 0) < batch.rows) {
    seen.add_numbers(batch, scores);
    seen.only_binary_scores = seen.only_binary_scores && seen.numbers.lowest() >= 0 &&
                              seen.numbers.highest() <= 1 &&
                              at_least(scores, 1e-37) == at_least(scores, 1);
  }
  return decided;
}

}  // namespace stillfair
