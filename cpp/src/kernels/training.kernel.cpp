#include "kernels/training_kernels.hpp"

namespace stillfair::kernels {
namespace {

constexpr Isa kIsa = Isa::STILLFAIR_KERNEL_ISA;
constexpr std::size_t kLanes = kIsa == Isa::avx512 ? 16 : kIsa == Isa::avx2 ? 8 : 4;

using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = int __attribute__((vector_size(4 * kLanes)));

Floats load(const float* from) {
  Floats values;
  __builtin_memcpy(&values, from, sizeof values);
  return values;
}

void store(Floats values, float* to) { __builtin_memcpy(to, &values, sizeof values); }

// 2^x = 2^n * 2^f with |f| <= 1/2, the second by its Taylor series; relative error under 1e-6.
Floats sigmoid(Floats margin) {
  Floats x = margin * -1.44269504F;
  x = x > 40 ? 40 : x;
  x = x < -40 ? -40 : x;
  constexpr float kRounder = 0x1.8p23F;
  const Floats whole = (x + kRounder) - kRounder;
  const Floats f = (x - whole) * 0.693147181F;
  const Floats tail = 1.0F / 6 + f * (1.0F / 24 + f * (1.0F / 120 + f * (1.0F / 720)));
  const Floats series = 1 + f * (1 + f * (0.5F + f * tail));
  const Ints exponent = (__builtin_convertvector(whole, Ints) + 127) << 23;
  return 1 / (1 + series * __builtin_bit_cast(Floats, exponent));
}

template <std::size_t kRows, std::size_t kVectors>
void multiply_tile(const DenseProduct& p, std::size_t row, std::size_t column, float* out) {
  Floats sums[kRows][kVectors];
  for (std::size_t v = 0; v < kVectors; ++v) {
    const Floats start = p.bias != nullptr ? load(p.bias + column + v * kLanes) : Floats{};
    for (std::size_t r = 0; r < kRows; ++r) sums[r][v] = start;
  }
  const float* left = p.left + row * p.row_stride;
  const float* right = p.right + column;
  for (std::size_t k = 0; k < p.depth; ++k, left += p.depth_stride, right += p.width) {
    for (std::size_t r = 0; r < kRows; ++r) {
      for (std::size_t v = 0; v < kVectors; ++v) {
        sums[r][v] += left[r * p.row_stride] * load(right + v * kLanes);
      }
    }
  }
  const std::size_t width = p.width;
  for (std::size_t r = 0; r < kRows; ++r) {
    for (std::size_t v = 0; v < kVectors; ++v) {
      store(sums[r][v], out + (row + r) * width + column + v * kLanes);
    }
  }
}

template <std::size_t kVectors>
void multiply_columns(const DenseProduct& p, std::size_t column, float* out) {
  std::size_t row = 0;
  for (; row + 4 <= p.rows; row += 4) multiply_tile<4, kVectors>(p, row, column, out);
  for (; row < p.rows; ++row) multiply_tile<1, kVectors>(p, row, column, out);
}

// Weights that only decay would reach the subnormal range, where some processors crawl.
Floats flushed(Floats values) { return ((values < 1e-12F) & (values > -1e-12F)) ? 0 : values; }

}  // namespace

template <>
double dot<kIsa>(const float* a, const float* b, std::size_t size) {
  constexpr std::size_t kVectors = kTrainingLanes / kLanes;
  constexpr std::size_t kRun = 4096;  // short enough for float sums to keep their precision
  double total = 0;
  for (std::size_t at = 0; at < size;) {
    Floats sums[kVectors] = {};
    for (const std::size_t end = size < at + kRun ? size : at + kRun; at < end;) {
      for (Floats& sum : sums) {
        sum += load(a + at) * load(b + at);
        at += kLanes;
      }
    }
    for (const Floats& sum : sums) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) total += sum[lane];
    }
  }
  return total;
}

template <>
void add_scaled<kIsa>(const float* values, float scale, std::size_t size, float* out) {
  for (std::size_t at = 0; at < size; at += kLanes) {
    store(load(out + at) + scale * load(values + at), out + at);
  }
}

template <>
void log_loss_slopes<kIsa>(const float* margin, const float* label, const float* weight,
                           std::size_t size, float* out) {
  for (std::size_t at = 0; at < size; at += kLanes) {
    store(load(weight + at) * (sigmoid(load(margin + at)) - load(label + at)), out + at);
  }
}

template <>
void multiply<kIsa>(const DenseProduct& product, float* out) {
  std::size_t column = 0;
  for (; column + 2 * kLanes <= product.width; column += 2 * kLanes) {
    multiply_columns<2>(product, column, out);
  }
  if (column < product.width) multiply_columns<1>(product, column, out);
}

template <>
void keep_where_positive<kIsa>(const float* gate, std::size_t size, float* values) {
  for (std::size_t at = 0; at < size; at += kLanes) {
    store(load(gate + at) > 0 ? load(values + at) : 0, values + at);
  }
}

template <>
void adam<kIsa>(const AdamStep& step, std::size_t size, float* weights) {
  const auto [rate, l2, gradient, means, squares] = step;
  for (std::size_t at = 0; at < size; at += kLanes) {
    const Floats weight = load(weights + at);
    const Floats slope = flushed(load(gradient + at) + l2 * weight);
    const Floats mean =
        AdamStep::kMeanDecay * load(means + at) + (1 - AdamStep::kMeanDecay) * slope;
    const Floats square = AdamStep::kSquareDecay * load(squares + at) +
                          (1 - AdamStep::kSquareDecay) * (slope * slope + 1e-24F);
    Floats root;
    for (std::size_t lane = 0; lane < kLanes; ++lane) root[lane] = __builtin_sqrtf(square[lane]);
    store(flushed(mean), means + at);
    store(square, squares + at);
    store(flushed(weight - rate * mean / (root + 1e-8F)), weights + at);
  }
}

}  // namespace stillfair::kernels
