#pragma once

#include <cstring>
#include <stillfair/fields.hpp>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/error.hpp"

// Values as bytes, for sending to another process of the same version. Nothing stores them.

namespace stillfair {

template <typename T>
concept IsFlatVector = requires(T& items) { items.data(), items.resize(0); } &&
                       std::is_trivially_copyable_v<typename T::value_type>;

template <typename T>
void pack(const T& value, std::string& out) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (requires { value.pack_into(out); }) {
    value.pack_into(out);
  } else if constexpr (HasFields<T>) {
    std::apply([&](const auto&... field) { (pack(field, out), ...); }, value.fields());
  } else if constexpr (requires { value.has_value(); }) {
    pack(value.has_value(), out);
    if (value) pack(*value, out);
  } else if constexpr (requires { value.second; }) {
    pack(value.first, out);
    pack(value.second, out);
  } else if constexpr (IsFlatVector<T>) {
    pack(value.size(), out);
    out.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof value[0]);
  } else {
    pack(value.size(), out);
    for (const auto& item : value) pack(item, out);
  }
}

// Removes a value from the front of `bytes`.
template <typename T>
T unpack(std::string_view& bytes) {
  const auto copy = [&](void* into, std::size_t size) {
    require(size <= bytes.size(), "Counts arrived cut short. Use one stillfair on every machine.");
    if (size > 0) std::memcpy(into, bytes.data(), size);
    bytes.remove_prefix(size);
  };
  const auto fill = [&]<typename Part>(Part& part) { part = unpack<Part>(bytes); };
  T value{};
  if constexpr (std::is_trivially_copyable_v<T>) {
    copy(&value, sizeof value);
  } else if constexpr (requires { value.unpack_from(bytes); }) {
    value.unpack_from(bytes);
  } else if constexpr (HasFields<T>) {
    std::apply([&](auto&... field) { (fill(field), ...); }, value.fields());
  } else if constexpr (requires { value.has_value(); }) {
    if (unpack<bool>(bytes)) value.emplace(unpack<typename T::value_type>(bytes));
  } else if constexpr (requires { value.second; }) {
    fill(value.first);
    fill(value.second);
  } else if constexpr (IsFlatVector<T>) {
    value.resize(unpack<std::size_t>(bytes));
    copy(value.data(), value.size() * sizeof value[0]);
  } else {
    for (auto left = unpack<std::size_t>(bytes); left > 0; --left) {
      if constexpr (requires { typename T::mapped_type; }) {
        value.insert(unpack<std::pair<typename T::key_type, typename T::mapped_type>>(bytes));
      } else {
        value.insert(value.end(), unpack<typename T::value_type>(bytes));
      }
    }
  }
  return value;
}

template <typename... Values>
std::string packed(const Values&... values) {
  std::string bytes;
  (pack(values, bytes), ...);
  return bytes;
}

}  // namespace stillfair
