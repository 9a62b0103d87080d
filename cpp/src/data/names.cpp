#include "data/names.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stillfair/host.hpp>

#include "base/digits.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace stillfair {
namespace {

bool is_space(char32_t c) {
  return (c >= '\t' && c <= '\r') || (c >= 0x1c && c <= ' ') || (c >= 0x2000 && c <= 0x200a) ||
         std::u32string_view(U"\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000").find(c) !=
             std::u32string_view::npos;
}

// Without space at either end. With `squeeze`, each run of it inside is one blank.
std::string stripped(std::string_view text, bool squeeze = false) {
  std::string out;
  for (const char* gap = text.data(); !text.empty();) {
    const char* start = text.data();
    if (is_space(take_letter(text))) continue;
    if (gap != start && !out.empty()) squeeze ? out.append(" ") : out.append(gap, start);
    out.append(start, gap = text.data());
  }
  return out;
}

std::string normalised(std::string text, std::string (*rule)(std::string_view)) {
  if (is_ascii(text)) return text;
  require(rule != nullptr, quote(text),
          " is not ASCII. Give host() the rules of Unicode, by which ",
          "its spellings are matched.");
  return rule(text);
}

void erase_all(std::string& text, std::string_view part, std::size_t keep = 0) {
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + keep)) {
    text.erase(at, part.size() - keep);
  }
}

// Whether it has this form, in which 0 stands for any digit.
bool fits(std::string_view text, std::string_view form) {
  return std::ranges::equal(text, form, [](char c, char wanted) {
    return wanted == '0' ? c >= '0' && c <= '9' : c == wanted;
  });
}

std::string without_trailing_zeros(std::string plain) {
  if (plain.find('.') == std::string::npos) return plain;
  plain.erase(plain.find_last_not_of('0') + 1);
  return plain.substr(0, plain.size() - (plain.back() == '.' ? 1 : 0));
}

// A number's digits in full, with no exponent, plus sign or needless zero.
std::optional<std::string> plain_number(std::string_view text) {
  const auto take = [&](std::string_view letters, std::size_t most = std::string::npos) {
    const std::string_view run = text.substr(0, std::min(most, text.find_first_not_of(letters)));
    text.remove_prefix(run.size());
    return run;
  };
  constexpr std::string_view kDigits = "0123456789";
  const bool is_negative = take("+-", 1) == "-";
  std::string digits(take(kDigits));
  if (digits.empty() || (digits.size() > 1 && digits[0] == '0')) return {};
  auto point = static_cast<int>(digits.size());
  if (!take(".", 1).empty()) {
    digits += take(kDigits);
    if (std::ssize(digits) == point) return {};
    if (!take("eE", 1).empty()) {
      const int sign = take("+-", 1) == "-" ? -1 : 1;
      const std::string exponent(take(kDigits, 2));
      if (exponent.empty()) return {};
      point += sign * std::stoi(exponent);
    }
  } else if (text == ",0" || text == ",00") {
    text = {};
  }
  if (!text.empty()) return {};
  digits.insert(0, std::max(0, 1 - point), '0');
  point = std::max(point, 1);
  digits.resize(std::max<std::size_t>(digits.size(), point), '0');
  digits.insert(point, 1, '.');
  digits.erase(0, std::min<std::size_t>(digits.find_first_not_of('0'), point - 1));
  digits = without_trailing_zeros(digits);
  return is_negative && digits != "0" ? '-' + digits : digits;
}

template <typename Number, typename... Decimals>
std::string fixed(Number number, Decimals... decimals) {
  char buffer[320];
  const auto [end, error] =
      std::to_chars(buffer, std::end(buffer), number, std::chars_format::fixed, decimals...);
  return error == std::errc() ? without_trailing_zeros({buffer, end}) : "";
}

// 0.1 for 0.10000000149, which is how a float 0.1 is written once it has been a double.
std::string unwidened(const std::string& plain) {
  const std::size_t point = plain.find('.');
  if (point == std::string::npos) return plain;
  const auto number = number_from<double>(plain).value_or(0);
  const std::size_t first = plain.find_first_of("123456789");
  const std::size_t digits = plain.size() - first - (first < point ? 1 : 0);
  if (digits < 9 || std::abs(number) <= 1e-30 || std::abs(number) >= 1e5) return plain;
  const double single = static_cast<float>(number);
  // With fewer than ten decimals, a number is that close to some float by chance.
  const int decimals = std::max(10, static_cast<int>(plain.size() - point - 1));
  const bool is_single = single == number ||
                         fixed(std::nextafter(single, 1e9), decimals) == plain ||
                         fixed(std::nextafter(single, -1e9), decimals) == plain;
  return is_single ? fixed(static_cast<float>(number)) : plain;
}

}  // namespace

std::string tidy(std::string_view text) {
  std::string plain = normalised(std::string(text), host().composed);
  erase_all(plain, "\u200b");
  erase_all(plain, "\ufeff");
  plain = stripped(plain.erase(plain.find_last_not_of('\0') + 1));
  // A CSV reader leaves the quotes on a cell that has space before them.
  if (!text.starts_with(' ') || plain.size() < 2 || plain[0] != '"' || plain.back() != '"') {
    return plain;
  }
  plain = plain.substr(1, plain.size() - 2);
  erase_all(plain, "\"\"", 1);
  return stripped(plain);
}

std::string spelling(std::string_view given) {
  std::string text = tidy(given);
  const std::string stamp = text.substr(0, 19);
  if (fits(stamp, "0000-00-00 00:00:00") || fits(stamp, "0000-00-00T00:00:00")) {
    const std::string rest = text.substr(19);
    if (!rest.empty() && (rest.size() < 2 || rest != '.' + std::string(rest.size() - 1, '0'))) {
      return text;
    }
    return stamp.substr(0, 10) + (stamp.ends_with("00:00:00") ? "" : ' ' + stamp.substr(11));
  }
  const auto number = plain_number(text);
  return number ? unwidened(*number) : text;
}

std::string name_key(std::string_view name) {
  std::string key = normalised(tidy(name), host().folded);
  for (char& c : key) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return stripped(key, true);
}

std::string value_key(std::string_view text) { return name_key(spelling(text)); }

std::string label_key(std::string_view text) {
  std::string key = value_key(text);
  if (key == "true" || key == "yes") return "1";
  return key == "false" || key == "no" ? "0" : key;
}

std::optional<long double> number_in(std::string_view text) {
  const auto plain = plain_number(text);
  return plain ? std::optional(number_from<long double>(*plain).value_or(0)) : std::nullopt;
}

}  // namespace stillfair
