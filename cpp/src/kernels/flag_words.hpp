#pragma once

// Tests of 64 values at once. Only *.kernel.cpp files include this.

#include <cstddef>
#include <cstdint>

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace stillfair::kernels {
namespace {

// One bit from each of 64 bytes that are 0 or 0xff.
inline std::uint64_t gather_flags(const std::uint8_t* flags) {
#if defined(__AVX512BW__)
  return _mm512_movepi8_mask(_mm512_loadu_si512(flags));
#elif defined(__AVX2__)
  const auto half = [&](int at) -> std::uint64_t {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(flags + at));
    return static_cast<std::uint32_t>(_mm256_movemask_epi8(bytes));
  };
  return half(0) | half(32) << 32;
#else
  std::uint64_t word = 0;
  for (int at = 0; at < 64; at += 8) {
    std::uint64_t eight = 0;
    __builtin_memcpy(&eight, flags + at, 8);
    word |= ((eight & 0x0101010101010101ULL) * 0x0102040810204080ULL) >> 56 << at;
  }
  return word;
#endif
}

// Bit i is set if values[i] passes, for up to 64 values.
template <typename Value, typename Passes>
[[gnu::always_inline]] inline std::uint64_t word_where(const Value* values, std::size_t size,
                                                       Passes passes) {
  alignas(64) std::uint8_t flags[64] = {};
  for (std::size_t i = 0; i < size; ++i) flags[i] = passes(values[i]) ? 0xff : 0;
  return gather_flags(flags);
}

}  // namespace
}  // namespace stillfair::kernels
