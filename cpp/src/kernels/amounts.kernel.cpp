#include "kernels/amount_kernels.hpp"

namespace stillfair::kernels {

template <>
bool cut_values<Isa::STILLFAIR_KERNEL_ISA>(const double* __restrict values, std::size_t size,
                                           const CutGrid& grid, std::int64_t* __restrict parts,
                                           std::uint32_t* __restrict places) {
  // Adding it rounds a number to a whole one, which then stands in the sum's last bits.
  constexpr double kRounder = 0x1.8p52;
  constexpr auto kFiner = static_cast<double>(std::int64_t{1} << kCutBits);
  // From this many units up, a double has no digit below the lower part.
  constexpr double kLeast = 0x1p52 / kFiner;
  const auto whole = [](double rounded) {
    return __builtin_bit_cast(std::int64_t, rounded) - __builtin_bit_cast(std::int64_t, kRounder);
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
