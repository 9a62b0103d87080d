#include "data/packing.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "kernels/bit_kernels.hpp"

namespace stillfair {
namespace {

using kernels::Test;

template <Test kTest, typename Number>
Bits pack(const Number* values, std::size_t size, Number target) {
  Bits bits(size);
  with_isa(
      [&]<Isa I>() { kernels::pack_where<I, kTest>(values, size, target, bits.words().data()); });
  return bits;
}

template <typename Predicate>
Bits pack_rows(std::size_t size, Predicate holds) {
  Bits bits(size);
  for (std::size_t first = 0; first < size; first += 64) {
    std::uint64_t word = 0;
    for (std::size_t bit = 0; bit < std::min<std::size_t>(64, size - first); ++bit) {
      word |= std::uint64_t{holds(first + bit)} << bit;
    }
    bits.words()[first / 64] = word;
  }
  return bits;
}

Bits copy_bits(PackedBools source, std::size_t offset, std::size_t size) {
  if (offset % 8 != 0 || size == 0) {
    return pack_rows(size, [&](std::size_t row) { return source[offset + row]; });
  }
  Bits bits(size);
  std::memcpy(bits.words().data(), source.bytes + offset / 8, (size + 7) / 8);
  bits.clear_padding();
  return bits;
}

template <typename Number>
std::optional<Bits> pack_ones(const Number* values, std::size_t size) {
  if constexpr (std::is_integral_v<Number> && std::is_signed_v<Number>) {
    return pack_ones(reinterpret_cast<const std::make_unsigned_t<Number>*>(values), size);
  } else {
    // In pieces, so that the second look at the values finds them in the cache.
    constexpr std::size_t kPiece = 4096;
    Bits ones(size);
    Bits zeros(size);
    with_isa([&]<Isa I>() {
      for (std::size_t at = 0; at < size; at += kPiece) {
        const std::size_t rows = std::min(kPiece, size - at);
        kernels::pack_where<I, Test::equal>(values + at, rows, Number{1}, &ones.words()[at / 64]);
        kernels::pack_where<I, Test::equal>(values + at, rows, Number{0}, &zeros.words()[at / 64]);
      }
    });
    if (ones.count() + zeros.count() != size) return std::nullopt;
    return ones;
  }
}

}  // namespace

std::optional<Bits> pack_binary(const Column& column) {
  if (column.dictionary) return std::nullopt;
  if (column.validity != nullptr &&
      copy_bits({column.validity}, column.offset, column.size).count() != column.size) {
    return std::nullopt;
  }
  return std::visit(
      [&]<typename Values>(const Values& values) -> std::optional<Bits> {
        if constexpr (kHoldsText<Values>) {
          return std::nullopt;
        } else if constexpr (std::is_same_v<Values, PackedBools>) {
          return copy_bits(values, column.offset, column.size);
        } else {
          return pack_ones(values + column.offset, column.size);
        }
      },
      column.values);
}

Code highest_code(std::span<const Code> codes) {
  return with_isa([&]<Isa I>() { return kernels::largest<I>(codes.data(), codes.size()); });
}

Bits pack_codes(std::span<const Code> codes, std::span<const Code> chosen) {
  constexpr std::size_t kFewCodes = 8;
  if (chosen.size() <= kFewCodes) {
    Bits bits(codes.size());
    for (const Code code : chosen)
      bits = bits | pack<Test::equal>(codes.data(), codes.size(), code);
    return bits;
  }
  std::vector<std::uint8_t> is_chosen(Dictionary::kMaxValues);
  for (const Code code : chosen) is_chosen[code] = 1;
  return pack_rows(codes.size(), [&](std::size_t row) { return is_chosen[codes[row]] != 0; });
}

Bits pack_at_least(std::span<const double> scores, double threshold) {
  return pack<Test::at_least>(scores.data(), scores.size(), threshold);
}

Bits pack_at_least(std::span<const float> scores, double threshold) {
  return pack<Test::at_least>(scores.data(), scores.size(), static_cast<float>(threshold));
}

Bits pack_blank(const Column& column) {
  const Bits blank_entries = column.dictionary ? pack_blank(*column.dictionary) : Bits();
  return std::visit(
      [&]<typename Values>(const Values& values) {
        return pack_rows(column.size, [&](std::size_t row) {
          if (!column.has_value(row)) return true;
          const auto& value = values[column.offset + row];
          if constexpr (kHoldsText<Values>) {
            return trimmed(value).empty();
          } else if constexpr (std::is_floating_point_v<ElementOf<Values>>) {
            return std::isnan(value);
          } else {
            const auto entry = entry_of(value);
            return entry < blank_entries.size() && blank_entries[entry];
          }
        });
      },
      column.values);
}

}  // namespace stillfair
