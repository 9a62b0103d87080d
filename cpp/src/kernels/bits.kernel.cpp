#include "kernels/bit_kernels.hpp"

#include "kernels/flag_words.hpp"

namespace stillfair::kernels {
namespace {

constexpr Isa kIsa = Isa::STILLFAIR_KERNEL_ISA;

template <Test kTest, typename Number>
std::uint64_t pack_word(const Number* values, std::size_t size, Number target) {
  return word_where(values, size, [=](Number value) {
    return kTest == Test::equal ? value == target : value >= target;
  });
}

}  // namespace

// Compilers turn this loop into vector popcounts where the instruction set has them.
template <>
std::uint64_t count_common<kIsa>(const std::uint64_t* a, const std::uint64_t* b,
                                 std::size_t words) {
  std::uint64_t count = 0;
  for (std::size_t i = 0; i < words; ++i) count += __builtin_popcountll(a[i] & b[i]);
  return count;
}

template <>
std::uint32_t largest<kIsa>(const std::uint32_t* values, std::size_t size) {
  std::uint32_t most = 0;
  for (std::size_t i = 0; i < size; ++i) most = values[i] > most ? values[i] : most;
  return most;
}

template <Isa, Test kTest, typename Number>
void pack_where(const Number* values, std::size_t size, Number target, std::uint64_t* out) {
  std::size_t at = 0;
  for (; at + 64 <= size; at += 64) *out++ = pack_word<kTest>(values + at, 64, target);
  if (at < size) *out = pack_word<kTest>(values + at, size - at, target);
}

#define STILLFAIR_PACK(test, Number) \
  template void pack_where<kIsa, Test::test>(const Number*, std::size_t, Number, std::uint64_t*)
STILLFAIR_PACK(equal, std::uint8_t);
STILLFAIR_PACK(equal, std::uint16_t);
STILLFAIR_PACK(equal, std::uint32_t);
STILLFAIR_PACK(equal, std::uint64_t);
STILLFAIR_PACK(equal, float);
STILLFAIR_PACK(equal, double);
STILLFAIR_PACK(at_least, float);
STILLFAIR_PACK(at_least, double);

template <>
void unpack<kIsa>(const std::uint64_t* words, std::size_t size, std::uint8_t* out) {
  std::size_t at = 0;
  for (; at + 64 <= size; at += 64) {
    const std::uint64_t word = words[at / 64];
#ifdef __AVX512BW__
    _mm512_storeu_si512(out + at, _mm512_maskz_set1_epi8(word, 1));
#else
    for (int bit = 0; bit < 64; bit += 8) {
      const std::uint64_t spread =
          ((word >> bit & 0xff) * 0x0101010101010101ULL) & 0x8040201008040201ULL;
      const std::uint64_t eight = (spread + 0x7f7f7f7f7f7f7f7fULL) >> 7 & 0x0101010101010101ULL;
      __builtin_memcpy(out + at + bit, &eight, 8);
    }
#endif
  }
  for (; at < size; ++at) out[at] = words[at / 64] >> at % 64 & 1;
}

}  // namespace stillfair::kernels
