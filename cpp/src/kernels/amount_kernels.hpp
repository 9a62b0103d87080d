#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/isa.hpp"

namespace stillfair::kernels {

// Of some numbers. The least and the most leave out those that are NaN.
struct Extent {
  double low;
  double high;
  std::uint64_t zeros;
  std::uint64_t missing;
};

template <Isa>
Extent extent_of(const double* values, std::size_t size);

// A value is cut into two whole numbers of up to this many bits, which add exactly.
inline constexpr int kCutBits = 50;

struct CutGrid {
  // The upper part counts units of 1 / scale, and the lower part 2^-kCutBits of those.
  double scale;
  // A value's place is its whole units shifted right by this much, less `first`. That is above 0.
  int shift;
  std::int64_t first;
};

// Writes each value's two parts and its place. One that is NaN, or too small to be cut exactly,
// gets zeros. Returns whether any did.
template <Isa>
bool cut_values(const double* values, std::size_t size, const CutGrid& grid, std::int64_t* parts,
                std::uint32_t* places);

}  // namespace stillfair::kernels
