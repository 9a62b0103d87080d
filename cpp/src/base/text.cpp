#include "base/text.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <stillfair/host.hpp>

namespace stillfair {
namespace {

constexpr char32_t kStrayByte = 0xdc00;

// The text, with `escape`'s word for each letter that it has one for.
template <typename Escape>
std::string escaped(std::string_view text, Escape escape) {
  std::string out;
  while (!text.empty()) {
    const char* start = text.data();
    const std::string word = escape(take_letter(text));
    word.empty() ? out.append(start, text.data()) : out.append(word);
  }
  return out;
}

template <typename... Format>
std::string digits_of(double number, Format... format) {
  char buffer[64];
  return {buffer, std::to_chars(buffer, std::end(buffer), number, format...).ptr};
}

}  // namespace

Host& host() {
  static Host supplied;
  return supplied;
}

char32_t take_letter(std::string_view& text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const auto size = static_cast<std::size_t>(std::countl_one(first));
  char32_t letter = first & (0x7f >> size);
  bool is_whole = size >= 2 && size <= 4 && size <= text.size();
  for (std::size_t at = 1; is_whole && at < size; ++at) {
    is_whole = (text[at] & 0xc0) == 0x80;
    letter = letter << 6 | (text[at] & 0x3f);
  }
  constexpr char32_t kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  is_whole = is_whole && letter >= kLeast[size] && letter < 0x110000 && letter >> 11 != 0x1b;
  text.remove_prefix(is_whole ? size : 1);
  return is_whole || size == 0 ? letter : kStrayByte + first;
}

bool is_ascii(std::string_view text) {
  // With no early exit, the loop runs on vectors.
  char all = 0;
  for (const char byte : text) all |= byte;
  return (all & 0x80) == 0;
}

std::string as_utf8(std::string_view bytes) {
  if (is_ascii(bytes)) return std::string(bytes);
  return escaped(bytes, [](char32_t letter) {
    return letter >> 8 == kStrayByte >> 8 ? "\\x" + hex(letter & 0xff, 2) : "";
  });
}

std::string printable(std::string_view text) {
  return escaped(text, [](char32_t letter) -> std::string {
    if (letter >= ' ' && letter <= '~') return "";
    if (letter > 0x7f && host().is_printable != nullptr && host().is_printable(letter)) return "";
    if (letter == '\t') return "\\t";
    if (letter == '\n' || letter == '\r') return letter == '\n' ? "\\n" : "\\r";
    if (letter < 0x100) return "\\x" + hex(letter, 2);
    return letter < 0x10000 ? "\\u" + hex(letter, 4) : "\\U" + hex(letter, 8);
  });
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  std::vector<std::size_t> starts;
  for (std::string_view rest = text; !rest.empty(); take_letter(rest)) {
    starts.push_back(text.size() - rest.size());
  }
  if (starts.size() <= kLongest) return '\'' + printable(text) + '\'';
  // A path keeps its end, which names the file. An address's query string may hold a key.
  const std::size_t last = text.find('/') < text.size() && text.find('?') > text.size() ? 50 : 0;
  starts.push_back(text.size());
  return '\'' + printable(text.substr(0, starts[kLongest - 3 - last])) + "..." +
         printable(text.substr(starts[starts.size() - 1 - last])) + '\'';
}

std::string listed(const Texts& texts, std::size_t most) {
  Texts shown(std::min(most, texts.size()));
  for (std::size_t at = 0; at < shown.size(); ++at) shown[at] = quote(texts[at]);
  const std::size_t more = texts.size() - shown.size();
  return joined(shown, ", ") + (more > 0 ? " and " + with_commas(more) + " more" : "");
}

std::string joined(const Texts& texts, std::string_view between) {
  std::string all;
  for (const std::string& text : texts) all.append(&text == texts.data() ? "" : between) += text;
  return all;
}

std::string joined_with_and(const Texts& texts) {
  if (texts.size() < 2) return joined(texts, "");
  return joined({texts.begin(), texts.end() - 1}, ", ") + " and " + texts.back();
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return (with_commas(number) + ' ').append(noun).append(number == 1 ? "" : "s");
}

std::string with_commas(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string general(double number, int digits) {
  return std::isnan(number) ? "nan" : digits_of(number, std::chars_format::general, digits);
}

std::string shortest(double number) {
  if (number != 0 && !(std::abs(number) >= 1e-4 && std::abs(number) < 1e16)) {
    return digits_of(number, std::chars_format::scientific);
  }
  return digits_of(number, std::chars_format::fixed) + (std::trunc(number) == number ? ".0" : "");
}

std::string hex(std::uint64_t number, int digits) {
  std::string text;
  while (digits-- > 0) text += "0123456789abcdef"[number >> (4 * digits) & 15];
  return text;
}

}  // namespace stillfair
