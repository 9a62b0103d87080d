#include "kernels/amount_kernels.hpp"

#include "kernels/score_lanes.hpp"

namespace stillfair::kernels {

template <>
Extent extent_of<kIsa>(const double* values, std::size_t size) {
  constexpr std::size_t kWidth = kLanes / 2;
  Extent all{__builtin_inf(), -__builtin_inf(), 0, 0};
  // Two at a time, as each comparison waits for the last.
  Doubles lows[2] = {splat(all.low), splat(all.low)};
  Doubles highs[2] = {splat(all.high), splat(all.high)};
  decltype(lows[0] == highs[0]) zeros{};
  decltype(zeros) known{};
  std::size_t at = 0;
  for (; at + 2 * kWidth <= size; at += 2 * kWidth) {
    for (std::size_t half = 0; half < 2; ++half) {
      const auto some = load<Doubles>(values + at + half * kWidth);
      lows[half] = some < lows[half] ? some : lows[half];
      highs[half] = some > highs[half] ? some : highs[half];
      zeros -= some == 0;
      known -= some >= -__builtin_inf();
    }
  }
  all.missing = at;
  const auto cover = [&](double low, double high) {
    all.low = low < all.low ? low : all.low;
    all.high = high > all.high ? high : all.high;
  };
  for (std::size_t lane = 0; lane < kWidth; ++lane) {
    for (std::size_t half = 0; half < 2; ++half) cover(lows[half][lane], highs[half][lane]);
    all.zeros += zeros[lane];
    all.missing -= known[lane];
  }
  for (; at < size; ++at) {
    cover(values[at], values[at]);
    all.zeros += values[at] == 0 ? 1 : 0;
    all.missing += __builtin_isnan(values[at]) ? 1 : 0;
  }
  return all;
}

template <>
bool cut_values<kIsa>(const double* __restrict values, std::size_t size, const CutGrid& grid,
                      std::int64_t* __restrict parts, std::uint32_t* __restrict places) {
  // Adding it rounds a number to a whole one, which then stands in the sum's last bits.
  constexpr double kRounder = 0x1.8p52;
  constexpr auto kFiner = static_cast<double>(std::int64_t{1} << kCutBits);
  // From this many units up, a double has no digit below the lower part.
  constexpr double kLeast = 0x1p52 / kFiner;
  const auto whole = [](double rounded) {
    return __builtin_bit_cast(std::int64_t, rounded) - __builtin_bit_cast(std::int64_t, +kRounder);
  };
  const auto [scale, shift, first] = grid;
  std::int64_t all_usual = -1;
  for (std::size_t at = 0; at < size; ++at) {
    const double units = values[at] * scale;
    const std::int64_t is_usual = -static_cast<std::int64_t>(__builtin_fabs(units) >= kLeast) |
                                  -static_cast<std::int64_t>(values[at] == 0);
    const double rounded = units + kRounder;
    const std::int64_t upper = whole(rounded);
    const std::int64_t lower = whole((units - (rounded - kRounder)) * kFiner + kRounder);
    parts[2 * at] = upper & is_usual;
    parts[2 * at + 1] = lower & is_usual;
    places[at] =
        static_cast<std::uint32_t>((((upper + (lower >> 63)) >> shift) - first) & is_usual);
    all_usual &= is_usual;
  }
  return all_usual == 0;
}

}  // namespace stillfair::kernels
