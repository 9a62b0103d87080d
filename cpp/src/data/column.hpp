#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

namespace stillfair {

// The value buffers of Arrow's columnar layouts. Each is indexed from the start of its buffer.
struct PackedBools {
  const std::uint8_t* bytes;
  bool operator[](std::size_t i) const { return (bytes[i / 8] >> i % 8 & 1) != 0; }
};

template <typename Offset>
struct OffsetTexts {
  const Offset* offsets;
  const char* bytes;
  std::string_view operator[](std::size_t i) const {
    return {bytes + offsets[i], static_cast<std::size_t>(offsets[i + 1] - offsets[i])};
  }
};

struct ViewTexts {
  static constexpr std::size_t kLongestInline = 12;
  struct View {
    std::int32_t size;
    char prefix[4];
    std::int32_t buffer;
    std::int32_t offset;
  };
  const View* views;
  const char* const* buffers;
  std::string_view operator[](std::size_t i) const {
    const View& view = views[i];
    const auto size = static_cast<std::size_t>(view.size);
    const char* in_place = reinterpret_cast<const char*>(&view) + sizeof view.size;
    return {size <= kLongestInline ? in_place : buffers[view.buffer] + view.offset, size};
  }
};

// A column of a table.
struct Column {
  using Values = std::variant<PackedBools, const std::int8_t*, const std::uint8_t*,
                              const std::int16_t*, const std::uint16_t*, const std::int32_t*,
                              const std::uint32_t*, const std::int64_t*, const std::uint64_t*,
                              const float*, const double*, OffsetTexts<std::int32_t>,
                              OffsetTexts<std::int64_t>, ViewTexts, const std::string*>;

  Values values;
  std::size_t size = 0;
  // Row r is element offset + r of `values` and `validity`.
  std::size_t offset = 0;
  // One bit per element, clear where it is missing; null if none is.
  const std::uint8_t* validity = nullptr;
  // If set, `values` are integers that index this column.
  std::shared_ptr<const Column> dictionary;
  // Whether its texts are bytes, which their source does not call text.
  bool holds_bytes = false;
  // Keeps the buffers alive, if nothing else does.
  std::shared_ptr<const void> owner;

  template <typename Range>
  static Column of(const Range& range) {
    return {.values = std::data(range), .size = std::size(range)};
  }

  Column slice(std::size_t start, std::size_t rows) const {
    Column some = *this;
    some.offset += start;
    some.size = rows;
    return some;
  }

  bool has_value(std::size_t row) const {
    return validity == nullptr || PackedBools{validity}[offset + row];
  }
};

// One feature's values. Row i is first[i * stride].
struct FeatureColumn {
  std::variant<const double*, const float*, const std::int64_t*, const std::int32_t*,
               const std::uint8_t*>
      first;
  std::ptrdiff_t stride = 1;
  // Keeps the values alive, if nothing else does.
  std::shared_ptr<const void> owner;
};

template <typename Values>
using ElementOf = std::remove_cvref_t<decltype(std::declval<const Values&>()[0])>;

template <typename Values>
constexpr bool kHoldsText = std::is_convertible_v<ElementOf<Values>, std::string_view>;

// An index into a column's dictionary. A negative one lands far past its end.
template <typename Index>
std::size_t entry_of(Index index) {
  return static_cast<std::size_t>(index);  // NOLINT(bugprone-signed-char-misuse)
}

// Without the spaces, no-break ones too, at either end.
std::string_view trimmed(std::string_view text);

// A row's value as text: a number in its shortest form, and nothing for a missing value or NaN.
std::string text_at(const Column& column, std::size_t row);

}  // namespace stillfair
