#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <stillfair/fields.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace stillfair {

// A field that JSON leaves out while it is empty.
template <typename T>
struct Omitted : std::optional<T> {
  using std::optional<T>::optional;
  Omitted() = default;
  Omitted(std::optional<T> value) : std::optional<T>(std::move(value)) {}
  static constexpr bool kOmitted = true;
};

// Pairs with text for a key, which JSON holds as an object.
template <typename T>
concept Keyed = std::convertible_to<typename T::value_type::first_type, std::string_view>;

// A JSON value whose members keep their order. It spares every other file the parser's headers.
class Json {
 public:
  enum class Kind : std::uint8_t { null, boolean, whole, real, text, array, object };
  struct Member;
  using Array = std::vector<Json>;
  using Object = std::vector<Member>;

  Json() noexcept = default;
  Json(std::nullptr_t) noexcept {}
  template <std::integral Whole>
  Json(Whole value) noexcept
      : kind_(std::same_as<Whole, bool> ? Kind::boolean : Kind::whole),
        is_negative_(std::is_signed_v<Whole> && static_cast<std::int64_t>(value) < 0),
        held_{.bits = static_cast<std::uint64_t>(value)} {}
  // One that is not finite is null.
  Json(double value) noexcept;
  Json(std::string text);
  Json(std::string_view text) : Json(std::string(text)) {}
  Json(const char* text) : Json(std::string(text)) {}
  Json(Array items);
  Json(Object members);
  template <typename T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  template <std::ranges::range Range>
  Json(const Range& range) : Json() {
    kind_ = Keyed<Range> ? Kind::object : Kind::array;
    reserve(std::size(range));
    for (const auto& item : range) {
      if constexpr (Keyed<Range>) {
        add(item.first, item.second);
      } else {
        // libc++ gives a proxy for each item of a vector<bool>.
        push_back(static_cast<const std::ranges::range_value_t<Range>&>(item));
      }
    }
  }
  // A type with a json() method says how it is written. Otherwise its fields are its members.
  template <typename T>
    requires(HasFields<T> || requires(const T& value) { value.json(); })
  Json(const T& value) : Json() {
    if constexpr (requires { value.json(); }) {
      *this = value.json();
    } else {
      kind_ = Kind::object;
      reserve(std::tuple_size_v<decltype(value.fields())>);
      for_each_field(value, [&]<typename Field>(std::string_view name, const Field& field) {
        if constexpr (requires { Field::kOmitted; }) {
          if (!field) return;
        }
        add(name, field);
      });
    }
  }
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  // An array that is made when it is first read, which two threads must not do at once.
  static Json deferred(std::function<Array()> make);
  bool is_deferred() const { return is_deferred_; }

  // Refuses text that is not JSON, with the parser's reason.
  static Json parse(std::string_view text);
  // In ASCII, as Python's json module writes it. A negative indent leaves out all space.
  std::string dump(int indent = -1, bool sort_keys = false) const;

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::null; }

  // Each refuses a value of another kind.
  bool boolean() const;
  __int128_t whole() const;
  double number() const;
  const std::string& text() const;
  const Array& array() const;
  Array& array();
  const Object& object() const;
  Object& object();

  // Null if this is no object, or has no such member.
  const Json* find(std::string_view key) const;
  const Json& operator[](std::string_view key) const;
  // These make an object or an array of a null. Only `set` looks for a member to replace.
  Json& set(std::string_view key, Json value);
  Json& add(std::string_view key, Json value);
  void push_back(Json item);
  void erase(std::string_view key);

  // Members may be in any order, and 1 is 1.0.
  bool operator==(const Json& other) const;

 private:
  void reserve(std::size_t size);
  void expect(Kind kind) const;

  Kind kind_ = Kind::null;
  bool is_negative_ = false;
  mutable bool is_deferred_ = false;
  mutable union {
    std::uint64_t bits;
    double real;
    std::string* text;
    Array* array;
    std::function<Array()>* make;
    Object* object;
  } held_{};
};

struct Json::Member {
  std::string key;
  Json value;
};

}  // namespace stillfair
