#include "counts/label_rules.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "data/names.hpp"

namespace stillfair {
namespace {

bool is_in_a_word(unsigned char c) { return c >= 0x80 || std::isalpha(c) != 0; }
bool is_one_word(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_in_a_word);
}

// Runs of letters and digits, and each other sign that is no separator.
Texts words_of(std::string_view text) {
  Texts words;
  bool in_word = false;
  for (const char c : text) {
    const bool continues = std::exchange(in_word, is_in_a_word(c) || (c >= '0' && c <= '9'));
    if (std::string_view(" _.-").find(c) != std::string_view::npos) continue;
    (continues && in_word ? words.back() : words.emplace_back()) += c;
  }
  return words;
}

// Ratcliff and Obershelp's count: the longest common run, then the same on each side of it.
std::size_t letters_in_common(std::string_view one, std::string_view other) {
  for (std::size_t size = std::min(one.size(), other.size()); size > 0; --size) {
    for (std::size_t at = 0; at + size <= one.size(); ++at) {
      const std::size_t found = other.find(one.substr(at, size));
      if (found == std::string_view::npos) continue;
      return letters_in_common(one.substr(0, at), other.substr(0, found)) + size +
             letters_in_common(one.substr(at + size), other.substr(found + size));
    }
  }
  return 0;
}

bool is_same_word(const std::string& one, const std::string& other) {
  constexpr std::size_t kLongest = 100;
  const auto [shorter, longer] = std::minmax({one.size(), other.size()});
  if (shorter < 3 || longer > kLongest || one[0] != other[0] || !is_one_word(one + other)) {
    return one == other;
  }
  return 8 * letters_in_common(one, other) >= 3 * (shorter + longer);
}

// As approved is for approve, and neither disapprove nor tier_b for tier_a.
bool is_slip(std::string_view typed, std::string_view label) {
  return std::ranges::any_of(typed, is_in_a_word) &&
         std::ranges::equal(words_of(typed), words_of(label), is_same_word);
}

std::string without_full_stops(const std::string& key) {
  return key.substr(0, key.find_last_not_of('.') + 1);
}

}  // namespace

Texts label_notes(std::string_view column, const Seen& seen, const Texts& positive,
                  std::string_view option_name) {
  if (positive.empty()) return {};
  for (const std::string& value : positive) {
    if (seen.labels.contains(label_key(value))) continue;
    refuse(option(option_name), " ", quote(value), " never occurs in ", quote(column),
           ". Its values are ", seen.labels.empty() ? "all missing" : listed(seen.spellings()),
           ".");
  }
  const std::set<std::string> keys = label_keys(positive);
  const std::string own = name_key(column);
  require(!seen.labels.contains(own) || keys.contains(own) || seen.labels.size() <= 2, "Column ",
          quote(column),
          " holds its own name as a value, as when a header is repeated among the rows. Remove "
          "that row, or rename the column.");
  Texts negative;
  Texts stopped;
  for (const std::string& text : seen.spellings()) {
    const std::string key = label_key(text);
    if (keys.contains(key)) continue;
    negative.push_back(text);
    if (std::ranges::count(keys, without_full_stops(key), without_full_stops) > 0) {
      stopped.push_back(text);
    }
  }
  require(stopped.empty(), quote(column), " also has ", listed(stopped),
          ", which differs from a positive value only by a full stop. Name it with ",
          option(option_name), " too, or correct it.");
  if (negative.size() < 2) return {};
  return {
      note("In ", quote(column), ", these values count as negative: ", listed(negative, 20), ".")};
}

void require_no_typo(std::string_view column, const Seen& seen, const Texts& positive) {
  const std::set<std::string> keys = label_keys(positive);
  Texts others;
  std::set<std::string> spellings;
  for (const auto& [key, text] : seen.labels) {
    if (!keys.contains(key)) others.push_back(key), spellings.insert(text);
  }
  // No model answers both in words and in 0 and 1.
  const bool in_words = others.size() > 1 && std::ranges::all_of(others, is_one_word);
  const bool in_digits = spellings == std::set<std::string>{"0", "1"};
  for (const std::string& value : positive) {
    const std::string key = label_key(value);
    if (seen.labels.contains(key)) continue;
    if ((is_binary(value) ? in_words : in_digits && is_one_word(key)) ||
        std::ranges::any_of(others, [&](auto& other) { return is_slip(key, other); })) {
      label_notes(column, seen, {value}, "positive");
    }
  }
}

void require_no_codes(std::string_view column, const Seen& seen) {
  if (seen.trusted) return;
  Texts codes;
  Texts options;
  for (const double code : seen.numbers.far_out()) {
    codes.push_back(general(code, 15));
    options.push_back(say("`missing`=", codes.back()));
  }
  if (codes.empty()) return;
  refuse(quote(column), " holds ", joined(codes, " and "),
         " repeatedly, apart from its other numbers, as a code for no value would be. If so, give ",
         joined(options, " "), ". If these are real numbers, give `missing` none.");
}

Texts score_notes(std::string_view column, const Seen& seen, double threshold,
                  std::string_view option_name) {
  require_no_codes(column, seen);
  const double lowest = seen.numbers.lowest();
  const double highest = seen.numbers.highest();
  if ((lowest < threshold && threshold <= highest) || lowest == HUGE_VAL) return {};
  require(!seen.only_binary_scores || (threshold > 0 && threshold <= 1), quote(column),
          " holds only 0 and 1, so a threshold of ", general(threshold),
          " would decide every row alike. If these are decisions already, give ",
          option(option_name), " 1.");
  const std::string alike =
      say("The scores in ", quote(column), " run from ", general(lowest), " to ", general(highest),
          ", so the threshold of ", general(threshold), " decides every row alike.");
  const bool points_for_chances = lowest >= 0 && lowest < highest && highest <= 1 && threshold > 1;
  const bool chance_for_points = threshold > 0 && threshold < 1 && lowest >= 1 && highest >= 10;
  require(seen.trusted || !(points_for_chances || chance_for_points), alike, " Give ",
          option(option_name), " on the scale of these scores.");
  return {alike};
}

}  // namespace stillfair
