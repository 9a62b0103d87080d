#include "models/files/document.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <nlohmann/json.hpp>

#include "base/digits.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace stillfair {
namespace {

using Kind = Json::Kind;

// Builds a Document from the parser's events.
class Builder {
 public:
  explicit Builder(std::size_t bytes) : bytes_(bytes), room_(bytes) {}

  Document root;
  // What each null stands for, if not for itself.
  std::deque<std::optional<double>> nulls;

  bool null() {
    const std::optional<double> number = nulls.empty() ? std::nullopt : nulls.front();
    if (!nulls.empty()) nulls.pop_front();
    return number ? number_float(*number, {}) : put(nullptr);
  }
  bool boolean(bool value) { return in_learner_ ? number_integer(value ? 1 : 0) : put(value); }
  bool number_integer(std::int64_t value) { return whole(value); }
  bool number_unsigned(std::uint64_t value) { return whole(value); }
  bool number_float(double value, const std::string& digits) {
    if (in_learner_ && !digits.empty()) {
      // Rounding the double could give the other neighbour.
      value = number_from<float>(digits).value_or(static_cast<float>(value));
    }
    if (!in_array_) return attach({.value = value, .packed = {value}}, value);
    open_.back().has_fractions = true;
    return pack(value);
  }
  bool string(const std::string& text) {
    return put(text, text == "inf" ? INFINITY : text == "-inf" ? -INFINITY : NAN);
  }
  bool binary(const nlohmann::json::binary_t&) { return false; }
  bool start_object(std::size_t) { return open(Json::Object()); }
  bool start_array(std::size_t size) {
    // A UBJSON array of constants takes no bytes, however long it claims to be.
    const std::size_t claimed = size == std::size_t(-1) ? 0 : size;
    require(claimed <= room_, "an array's length runs past the end");
    room_ -= claimed;
    open(Json::Array());
    open_.back().packed.reserve(claimed);
    return true;
  }
  bool end_object() { return check_interrupt(), close(); }
  bool end_array() { return close(); }
  bool key(const std::string& name) {
    if (open_.size() == 1) in_learner_ = name == "learner";
    open_.back().children.push_back({name});
    return true;
  }
  bool parse_error(std::size_t byte, const std::string&, const std::exception&) const {
    refuse(byte > bytes_ ? "it is cut short" : say("it is malformed near byte ", byte));
  }

 private:
  // Reading UBJSON and freeing a document both recurse.
  static constexpr std::size_t kDeepest = 200;

  template <typename Whole>
  bool whole(Whole value) {
    const auto number = static_cast<double>(value);
    return in_array_ && std::abs(number) < 0x1p53 ? pack(number) : put(value, number);
  }
  bool pack(double number) { return open_.back().packed.push_back(number), true; }
  bool put(Json value, double number = NAN) { return attach({.value = std::move(value)}, number); }
  bool attach(Document&& child, double number) {
    if (open_.empty()) return root = std::move(child), true;
    std::vector<Document>& children = open_.back().children;
    if (in_array_) {
      child.place = open_.back().packed.size();
      children.push_back(std::move(child));
      return pack(number);
    }
    child.key = std::move(children.back().key);
    children.back() = std::move(child);
    return true;
  }
  bool open(Json empty) {
    require(open_.size() < kDeepest, "it is nested too deeply");
    in_array_ = empty.kind() == Kind::array;
    open_.push_back({.value = std::move(empty)});
    return true;
  }
  bool close() {
    Document whole = std::move(open_.back());
    open_.pop_back();
    in_array_ = !open_.empty() && open_.back().value.kind() == Kind::array;
    return attach(std::move(whole), NAN);
  }

  std::size_t bytes_;
  std::size_t room_;
  std::vector<Document> open_;
  bool in_array_ = false;
  bool in_learner_ = false;
};

// XGBoost and Python write NaN and Infinity, which are not JSON. This makes nulls of them.
std::string with_nulls(std::string_view text, std::deque<std::optional<double>>& nulls) {
  using Word = std::pair<std::string_view, std::optional<double>>;
  constexpr Word kWords[] = {
      {"null", {}}, {"NaN", NAN}, {"Infinity", INFINITY}, {"-Infinity", -INFINITY}};
  std::string plain;
  std::size_t copied = 0;
  bool in_text = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    in_text ^= text[at] == '"';
    if (in_text && text[at] == '\\') ++at;
    if (in_text || (text[at] < 'I' && text[at] != '-')) continue;
    for (const auto& [word, number] : kWords) {
      if (!text.substr(at).starts_with(word)) continue;
      plain.append(text, copied, at - copied) += "null";
      nulls.push_back(number);
      copied = at + word.size();
      at = copied - 1;
      break;
    }
  }
  return plain.append(text, copied);
}

}  // namespace

void refuse_lack_of(std::string_view part) {
  throw Malformed(say("it is cut short or lacks a part (", quote(part), ")"));
}

Document Document::from_json(std::string_view text) {
  std::deque<std::optional<double>> nulls;
  std::string plain;
  if (text.find("NaN") < text.size() || text.find("Infinity") < text.size()) {
    text = plain = with_nulls(text, nulls);
  }
  Builder builder(text.size());
  builder.nulls = std::move(nulls);
  nlohmann::json::sax_parse(text.data(), text.data() + text.size(), &builder);
  return std::move(builder.root);
}

Document Document::from_ubjson(std::string_view bytes) {
  Builder builder(bytes.size());
  nlohmann::json::sax_parse(bytes.data(), bytes.data() + bytes.size(), &builder,
                            nlohmann::json::input_format_t::ubjson);
  return std::move(builder.root);
}

const Document* Document::find(std::string_view name) const {
  // The last of a name counts, as it does for XGBoost.
  const auto found = std::ranges::find(children.rbegin(), children.rend(), name, &Document::key);
  return value.object().empty() && found != children.rend() ? &*found : nullptr;
}

const Document& Document::operator[](std::string_view name) const {
  const Document* found = find(name);
  if (found == nullptr) refuse_lack_of(name);
  return *found;
}

const Document& Document::or_empty(std::string_view name) const {
  static const Document empty{.value = Json::Array()};
  const Document* found = find(name);
  return found != nullptr ? *found : empty;
}

std::span<const double> Document::numbers() const {
  const auto is_number = [](const Document& item) { return item.value.kind() == Kind::whole; };
  require(value.kind() == Kind::array && std::ranges::all_of(children, is_number),
          "expected a list of numbers");
  return packed;
}

std::span<const double> Document::wholes() const {
  require(!has_fractions, "expected a list of whole numbers");
  return numbers();
}

std::span<const Document> Document::items() const {
  require(size() == children.size(), "expected a list with no numbers");
  return children;
}

std::vector<Json> Document::values() const {
  std::vector<Json> all(size());
  for (std::size_t at = 0; at < all.size(); ++at) {
    const bool is_whole = !has_fractions && std::abs(packed[at]) < 0x1p53;
    all[at] = is_whole ? Json(static_cast<std::int64_t>(packed[at])) : Json(packed[at]);
  }
  for (const Document& item : children) all[item.place] = item.value;
  return all;
}

}  // namespace stillfair
