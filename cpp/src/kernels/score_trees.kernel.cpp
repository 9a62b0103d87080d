#include "kernels/score_trees.hpp"

#include "kernels/score_lanes.hpp"

namespace stillfair::kernels {
namespace {

constexpr std::size_t kParts = sizeof(RowMask) / kVectorBytes;
constexpr std::size_t kPartWords = kVectorBytes / 8;
constexpr std::size_t kPairs = sizeof(RowMask) / 2;

void fill(RowMask& mask, Words value) {
  for (std::size_t part = 0; part < kParts; ++part) store(mask.words + part * kPartWords, value);
}

// Exchanges the bits of `a` at `places << kShift` with those of `b` at `places`.
template <int kShift>
[[gnu::always_inline]] inline void exchange(Words& a, Words& b, std::uint64_t places) {
  const Words new_a = (a & places) | (b << kShift & ~places);
  b = (a >> kShift & places) | (b & ~places);
  a = new_a;
}

// Byte i of codes[j] becomes the Gray code of row 8i + j, from past[1] to past[2^kBits - 1].
template <int kBits>
void write_codes(const RowMask* past, RowMask* codes) {
  for (std::size_t word = 0; word < kBlockRows / 64; word += kPartWords) {
    Words bits[8] = {};
#pragma GCC unroll 64
    for (int k = 1; k < 1 << kBits; ++k)
      bits[__builtin_ctz(k)] ^= load<Words>(past[k].words + word);
    for (int j = 0; j < 4; ++j) exchange<4>(bits[j], bits[j + 4], 0x0f0f0f0f0f0f0f0fULL);
    for (int j = 0; j < 4; ++j) {
      exchange<2>(bits[j + (j & 2)], bits[j + (j & 2) + 2], 0x3333333333333333ULL);
    }
    for (int j = 0; j < 8; j += 2) exchange<1>(bits[j], bits[j + 1], 0x5555555555555555ULL);
    for (int j = 0; j < 8; ++j) store(codes[j].words + word, bits[j]);
  }
}

// The codes for the table whose `splits` masks follow `past`.
void write_codes(RowMask* past, std::size_t splits, RowMask* codes) {
  const std::size_t read = splits <= 7 ? 7 : splits <= 15 ? 15 : splits <= 31 ? 31 : 63;
  for (std::size_t k = splits + 1; k <= read; ++k) fill(past[k], Words{});
  if (read == 63) write_codes<6>(past, codes);
  if (read == 31) write_codes<5>(past, codes);
  if (read == 15) write_codes<4>(past, codes);
  if (read == 7) write_codes<3>(past, codes);
}

// Each row's sum of table entries. Codes wait in a queue, so that sums stay in registers.
class LeafSums {
 public:
  LeafSums(const LeafTable* tables, std::uint32_t offset) : tables_(tables) {
    for (auto& totals : totals_) {
      for (std::uint32_t& total : totals) total = offset;
    }
  }

  // Takes the next table, whose `splits` masks follow `past`.
  void add(RowMask* past, std::size_t splits) {
    write_codes(past, splits, codes_[queued_]);
    if (++queued_ == kQueue) look_up_queue();
  }

  void judge(const SlicedTrees& trees, Verdict& verdict) {
    look_up_queue();
    widen();
    std::uint32_t both[kPairs] = {};
    for (std::size_t bit = 0; bit < 16; ++bit) {
      for (std::size_t pair = 0; pair < kPairs; ++pair) {
        const auto total = static_cast<std::int32_t>(totals_[bit][pair]);
        both[pair] |= ((total > trees.positive_above ? 1U : 0U) |
                       (total < trees.negative_below ? 0x10000U : 0U))
                      << bit;
      }
    }
    std::uint16_t halves[2][kPairs];
    for (std::size_t pair = 0; pair < kPairs; ++pair) {
      halves[0][pair] = static_cast<std::uint16_t>(both[pair]);
      halves[1][pair] = static_cast<std::uint16_t>(both[pair] >> 16);
    }
    __builtin_memcpy(&verdict, halves, sizeof verdict);
  }

 private:
  static constexpr std::size_t kQueue = 16;
  static constexpr std::size_t kNarrowTables = 256;  // the bytes whose sum fits 16 bits

  // Adds looked-up bytes two at a time, and the odd ones alone, from which the even ones follow.
  void look_up_queue() {
    for (std::size_t j = 0; j < 8; ++j) {
      for (std::size_t part = 0; part < kParts; ++part) {
        Shorts sums[4];
        for (int k = 0; k < 4; ++k) sums[k] = load<Shorts>(narrow_[j][k] + part * kPairs / kParts);
        for (std::size_t at = 0; at < queued_; ++at) {
          const auto code = load<Bytes>(codes_[at][j].words + part * kPartWords);
          const auto low = Shorts(look_up(tables_[at].low_bytes, code));
          const auto high = Shorts(look_up(tables_[at].high_bytes, code));
          sums[0] += low;
          sums[1] += low >> 8;
          sums[2] += high;
          sums[3] += high >> 8;
        }
        for (int k = 0; k < 4; ++k) store(narrow_[j][k] + part * kPairs / kParts, sums[k]);
      }
    }
    tables_ += queued_;
    narrow_tables_ += queued_;
    queued_ = 0;
    if (narrow_tables_ == kNarrowTables) widen();
  }

  void widen() {
    for (std::size_t j = 0; j < 8; ++j) {
      const auto& sums = narrow_[j];
      for (std::size_t pair = 0; pair < kPairs; ++pair) {
        const auto even_low = static_cast<std::uint16_t>(sums[0][pair] - (sums[1][pair] << 8));
        const auto even_high = static_cast<std::uint16_t>(sums[2][pair] - (sums[3][pair] << 8));
        totals_[j][pair] += even_low + (even_high << 8);
        totals_[j + 8][pair] += sums[1][pair] + (sums[3][pair] << 8);
      }
    }
    __builtin_memset(narrow_, 0, sizeof narrow_);
    narrow_tables_ = 0;
  }

  RowMask codes_[kQueue][8];
  std::uint16_t narrow_[8][4][kPairs] = {};
  std::uint32_t totals_[16][kPairs];  // totals_[bit][pair] is row 16 * pair + bit
  const LeafTable* tables_;
  std::size_t queued_ = 0;
  std::size_t narrow_tables_ = 0;
};

// Fills `past` for one tree after another, and calls take(its number of splits).
template <typename Take>
void slice(const SlicedTrees& trees, const RowMask* splits, RowMask* past, Take take) {
  const auto* const rights = reinterpret_cast<const std::uint64_t*>(splits);
  auto* const words = reinterpret_cast<std::uint64_t*>(past);
  const SplitStep* step = trees.steps;
  fill(past[0], ~Words{});
  for (std::size_t tree = 0; tree < trees.tree_count; ++tree) {
    const std::size_t count = trees.sizes[tree].splits;
    fill(past[count + 1], Words{});
    for (const SplitStep* const end = step + trees.sizes[tree].steps; step != end; ++step) {
      for (std::size_t word = 0; word < kBlockRows / 64; word += kPartWords) {
        const auto test = [&](int at) { return load<Words>(rights + word + step->tests[at]); };
        const auto low = load<Words>(words + word + step->low);
        const auto high = load<Words>(words + word + step->high);
        const Words middle = high | (low & test(0));
        const Words results[] = {middle, middle | (low & test(1)), high | (middle & test(2))};
        for (int at = 0; at < 3; ++at) store(words + word + step->middles[at], results[at]);
      }
    }
    take(count);
  }
}

// sums[i] += table[codes[i]], where no code is past the first `Entries`.
template <std::size_t Entries, typename Number>
void add_looked_up(const Number* table, const std::uint8_t* codes, Number* sums) {
#ifdef __AVX512VBMI__
  constexpr std::size_t kWidth = kVectorBytes / sizeof(Number);
  __m512i held[Entries / kWidth];
  __builtin_memcpy(held, table, sizeof held);
  for (std::size_t row = 0; row < kBlockRows; row += kWidth) {
    if constexpr (sizeof(Number) == 4) {
      const __m512i code = _mm512_maskz_cvtepu8_epi32(0xffff, load<__m128i>(codes + row));
      __m512i found = _mm512_permutex2var_epi32(held[0], code, held[1]);
      if constexpr (Entries > 32) {
        found = _mm512_mask_blend_epi32(_mm512_test_epi32_mask(code, _mm512_set1_epi32(32)), found,
                                        _mm512_permutex2var_epi32(held[2], code, held[3]));
      }
      store(sums + row, load<Floats>(sums + row) + Floats(found));
    } else {
      const __m512i code = _mm512_maskz_cvtepu8_epi64(0xff, _mm_loadu_si64(codes + row));
      const auto has = [&](int bit) {
        return _mm512_test_epi64_mask(code, _mm512_set1_epi64(bit));
      };
      const auto half = [&](const __m512i* four) {
        return _mm512_mask_blend_epi64(has(16), _mm512_permutex2var_epi64(four[0], code, four[1]),
                                       _mm512_permutex2var_epi64(four[2], code, four[3]));
      };
      __m512i found = half(held);
      if constexpr (Entries > 32) found = _mm512_mask_blend_epi64(has(32), found, half(held + 4));
      store(sums + row, load<Doubles>(sums + row) + Doubles(found));
    }
  }
#else
  constexpr std::size_t kWidth = 16 / sizeof(Number);
  for (std::size_t row = 0; row < kBlockRows; row += kWidth) {
    Number found[kWidth];
    for (std::size_t at = 0; at < kWidth; ++at) found[at] = table[codes[row + at]] + sums[row + at];
    __builtin_memcpy(sums + row, found, sizeof found);
  }
#endif
}

}  // namespace

template <>
void decide_trees<kIsa>(const SlicedTrees& trees, const RowMask* splits, RowMask* past,
                        Verdict& verdict) {
  LeafSums sums(trees.tables, trees.offset);
  slice(trees, splits, past, [&](std::size_t count) {
    for (std::size_t first = 0; first < count; first += kTableSplits) {
      sums.add(past + first, count - first);
    }
  });
  sums.judge(trees, verdict);
}

template <Isa, typename Number>
void sum_trees(const SlicedTrees& trees, const Number* tables, const RowMask* splits, RowMask* past,
               Number* sums) {
  const auto row_at = [](std::size_t place) { return place % 64 * 8 + place / 64; };
  // In the order of the codes.
  alignas(64) Number held[kBlockRows];
  for (std::size_t at = 0; at < kBlockRows; ++at) held[at] = sums[row_at(at)];
  RowMask codes[8];
  slice(trees, splits, past, [&](std::size_t count) {
    for (std::size_t first = 0;; first += kOwnLeaves) {
      write_codes(past + first, count - first, codes);
      const auto add = count - first < 32 ? add_looked_up<32, Number> : add_looked_up<64, Number>;
      add(tables, reinterpret_cast<const std::uint8_t*>(codes), held);
      tables += kTableSplits + 1;
      if (count - first <= kTableSplits) break;
    }
  });
  for (std::size_t at = 0; at < kBlockRows; ++at) sums[row_at(at)] = held[at];
}

template void sum_trees<kIsa>(const SlicedTrees&, const float*, const RowMask*, RowMask*, float*);
template void sum_trees<kIsa>(const SlicedTrees&, const double*, const RowMask*, RowMask*, double*);

}  // namespace stillfair::kernels
