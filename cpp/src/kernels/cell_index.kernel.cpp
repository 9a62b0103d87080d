#include "kernels/cell_index.hpp"

#include "kernels/flag_words.hpp"

// Each step takes 64 bytes, with a bit for each.

namespace stillfair::kernels {
namespace {

using Mask = std::uint64_t;

[[gnu::always_inline]] inline void append_places(Mask mask, std::uint32_t first, Places& places) {
  std::uint32_t* out = places.at + places.size;
  const int count = __builtin_popcountll(mask);
  places.size += count;
#ifdef __AVX512VBMI2__
  const __m512i counting = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  for (int bit = 0; bit < 64; bit += 16) {
    const auto part = static_cast<__mmask16>(mask >> bit);
    const __m512i all =
        _mm512_add_epi32(counting, _mm512_set1_epi32(static_cast<int>(first + bit)));
    _mm512_storeu_si512(out, _mm512_maskz_compress_epi32(part, all));
    out += __builtin_popcount(part);
  }
#else
  // Four at a time, so that the branch is seldom mispredicted.
  for (int done = 0; done < count; done += 4) {
    for (int at = 0; at < 4; ++at, mask &= mask - 1) {
      *out++ = first + __builtin_ctzll(mask | Mask{1} << 63);
    }
  }
#endif
}

// Bit i is set if an odd number of bits up to it are.
Mask odd_so_far(Mask mask) {
  for (int shift = 1; shift < 64; shift *= 2) mask ^= mask << shift;
  return mask;
}

void keep_first(Mask mask, std::size_t first, std::size_t& kept) {
  if (mask != 0 && first + __builtin_ctzll(mask) < kept) kept = first + __builtin_ctzll(mask);
}

}  // namespace

template <>
void index_cells<Isa::STILLFAIR_KERNEL_ISA>(const char* text, std::size_t size, char delimiter,
                                            CellIndex& index) {
  CellIndex found{{index.cell_ends.at}, {index.line_ends.at}, {index.worded.at}, false, size, size};
  // Of the byte before: all ones if it is within quotes, and 1 if it ended a cell or closed quotes.
  Mask was_quoted = 0;
  Mask has_ended = 1;
  Mask has_closed = 0;
  // Whether its cell has had a letter.
  Mask has_letter = 0;
  for (std::size_t first = 0; first <= size; first += 64) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(text + first);
    std::uint8_t last[64];
    if (size - first < 64) {
      __builtin_memset(last, '0', 64);
      if (first < size) __builtin_memcpy(last, bytes, size - first);
      last[size - first] = '\n';
      bytes = last;
    }
    const auto equal_to = [&](std::uint8_t wanted) {
      return word_where(bytes, 64, [=](std::uint8_t byte) { return byte == wanted; });
    };
    Mask breaks = equal_to('\n') | equal_to('\r');
    Mask ends = breaks | equal_to(delimiter);
    Mask quotes = equal_to('"');
    if (size - first < 64) ends &= ~Mask{0} >> (63 - (size - first));

    if ((quotes | was_quoted | has_closed) != 0) {
      Mask quoted = 0;
      // Any quote that would open in the middle of a cell is only a character, as in 5'10".
      for (Mask stray = 0;; quotes &= ~(stray & -stray)) {
        quoted = odd_so_far(quotes) ^ was_quoted;
        stray = quotes & quoted & ~((ends | quotes) << 1 | has_ended | has_closed);
        if (stray == 0) break;
      }
      const Mask closing = quotes & ~quoted;
      keep_first(breaks & quoted, first, found.quoted_break);
      keep_first((closing << 1 | has_closed) & ~(ends | quotes), first, found.after_quotes);
      breaks &= ~quoted;
      ends &= ~quoted;
      was_quoted = -(quoted >> 63);
      has_closed = closing >> 63;
    }
    has_ended = ends >> 63;

    // No digit, sign or space comes this late in UTF-8. Adding carries a letter to its cell's end.
    const Mask letters = word_where(bytes, 64, [](std::uint8_t byte) { return byte >= 'A'; });
    const __uint128_t carried = __uint128_t{~ends} + (letters & ~ends) + has_letter;
    has_letter = static_cast<Mask>(carried >> 64);
    for (Mask worded = static_cast<Mask>(carried) & ends; worded != 0; worded &= worded - 1) {
      found.worded.at[found.worded.size++] =
          found.cell_ends.size + __builtin_popcountll(ends & ((worded & -worded) - 1));
    }
    append_places(ends, first, found.cell_ends);
    append_places(breaks, first, found.line_ends);
  }
  found.ends_in_quotes = was_quoted != 0;
  index = found;
}

}  // namespace stillfair::kernels
