#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "counts/tally.hpp"

namespace stillfair {

// A score as a whole number of the same order, or kNoScore for NaN. Its leading bits tell scores
// apart as finely near 1 as near 0. No score may be over 1e18 from 0.
[[gnu::always_inline]] inline std::uint64_t score_key(double score) {
  // Sizes are compared by their bits, since comparing doubles makes branches that often mispredict.
  const auto bits = [](double number) { return std::bit_cast<std::uint64_t>(number); };
  const std::uint64_t size = bits(std::abs(score));
  const auto to_one = static_cast<std::uint64_t>(std::max(
      std::bit_cast<std::int64_t>(1 - std::abs(score)), std::bit_cast<std::int64_t>(0x1p-54)));
  const std::uint64_t from_zero = std::min(size, bits(0.5)) + bits(0.5) -
                                  std::min(to_one, bits(0.5)) + std::max(size, bits(1)) - bits(1);
  const std::uint64_t sign = 0 - (bits(score) >> 63);
  return std::isnan(score) ? 0 : (1ULL << 63) + ((from_zero ^ sign) - sign);
}
inline constexpr std::uint64_t kNoScore = 0;

// Without its last bits. An even result still stands for one score, such as 0 or 1, and an odd one
// for all those between two such.
inline std::uint64_t coarse_key(std::uint64_t key, int dropped) {
  return key >> dropped | std::uint64_t{(key & ((1ULL << dropped) - 1)) != 0};
}

// The leading halves of two scores' keys, a bit of each in turn.
std::uint64_t pair_key(std::uint64_t before, std::uint64_t after);

// How many rows have each key. It drops as few of the keys' last bits as keep it within its size,
// so it is exact for few keys, and the same in any order of rows.
struct KeyCounts {
  struct KeyedRow {
    std::uint64_t key = 0;
    std::uint32_t row = 0;
  };

  bool of_pairs = false;
  // Of each score.
  int dropped = 0;
  // In rising order.
  std::vector<std::uint64_t> keys;
  std::vector<std::uint64_t> rows;
  // Empty without sampling weights.
  std::vector<Tally::Weights> weights;

  // Both use up their keys. The first is for rows with no count and no weight.
  void add(std::span<std::uint64_t> more);
  void add(std::span<KeyedRow> more, const Rows& batch);
  void absorb(KeyCounts other);

  Cell cell(std::size_t at) const {
    const auto count = static_cast<double>(rows[at]);
    return weights.empty() ? Cell::of(count)
                           : Cell{count, weights[at].sum.value(), weights[at].squares.value()};
  }
  // Of a pair: the lowest and highest key that its first or second score could have.
  std::pair<std::uint64_t, std::uint64_t> keys_within(std::size_t at, std::size_t which) const;

  STILLFAIR_FIELDS(of_pairs, dropped, keys, rows, weights)
};

}  // namespace stillfair
