#pragma once

#include <limits>
#include <stillfair/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"

namespace stillfair {

template <typename T>
concept IsOptional = std::derived_from<T, std::optional<typename T::value_type>>;

// The reverse of Json's constructors. A struct refuses an unknown member, and a missing one that is
// not optional. A type with a read(json) method says how it is read. After a refusal, `place` is
// where it arose.
template <typename T>
void read_json(const Json& json, T& value, std::string& place) {
  const auto read_at = [&](const auto& step, const Json& inner, auto& part) {
    try {
      read_json(inner, part, place);
    } catch (const InputError&) {
      place.insert(0, step());
      throw;
    }
  };
  if constexpr (std::same_as<T, Json>) {
    value = json;
  } else if constexpr (requires { value.read(json); }) {
    value.read(json);
  } else if constexpr (std::same_as<T, bool>) {
    value = json.boolean();
  } else if constexpr (std::integral<T>) {
    value = static_cast<T>(json.whole());
    require(value == json.whole(), "The number is out of range");
  } else if constexpr (std::floating_point<T>) {
    value = static_cast<T>(json.number());
  } else if constexpr (std::same_as<T, std::string>) {
    value = json.text();
  } else if constexpr (IsOptional<T>) {
    value.reset();
    if (!json.is_null()) read_json(json, value.emplace(), place);
  } else if constexpr (HasFields<T>) {
    std::size_t known = 0;
    const std::size_t members = json.object().size();
    for_each_field(value, [&]<typename Field>(std::string_view name, Field& field) {
      const Json* member = json.find(name);
      require(member != nullptr || IsOptional<Field>, "The field '", name, "' is missing");
      if (member != nullptr) read_at([&] { return say('.', name); }, *member, field), ++known;
    });
    require(known == members, "A field is unknown or repeated");
  } else if constexpr (Keyed<T>) {
    value.clear();
    for (const auto& [key, member] : json.object()) {
      typename T::value_type pair{key, {}};
      read_at([&] { return say('.', printable(pair.first)); }, member, pair.second);
      value.insert(value.end(), std::move(pair));
    }
  } else {
    value = T(json.array().size());
    for (std::size_t at = 0; at < value.size(); ++at) {
      read_at([&] { return say('[', at, ']'); }, json.array()[at], value[at]);
    }
  }
}

// Its errors are clauses, for the caller to put in a sentence that names the file.
template <typename T>
T from_json(const Json& json) {
  T value{};
  std::string place;
  try {
    read_json(json, value, place);
  } catch (const InputError& error) {
    refuse(error.message(), place.empty() ? "" : " at $", place);
  }
  return value;
}

}  // namespace stillfair
