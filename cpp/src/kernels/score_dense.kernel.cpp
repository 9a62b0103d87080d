#include "kernels/score_dense.hpp"

#include "kernels/score_lanes.hpp"

namespace stillfair::kernels {
namespace {

// A tile is the rows whose sums for one panel stay in registers.
constexpr std::size_t kVectors = kIsa == Isa::avx512 ? 4 : 2;
constexpr std::size_t kTileRows = kLanes * kVectors;
constexpr float kInfinity = __builtin_inff();

using Tile = Floats[kVectors];

const float* panel_of(const DenseLayer& layer, std::size_t panel) {
  return layer.panels + panel * (layer.inputs + 1) * kPanelOutputs;
}

// The inputs that a product reads: all of them, or a list that leaves out zeros.
struct AllInputs {
  std::size_t count;

  std::size_t operator[](std::size_t at) const { return at; }
};

struct LiveInputs {
  const std::uint32_t* list;
  std::size_t count;

  std::size_t operator[](std::size_t at) const { return list[at]; }
};

// Calls take(output, tile) for each output of a panel. Input i of the tile starts at x[i * stride].
template <typename Inputs, typename Take>
[[gnu::always_inline]] inline void multiply(const float* panel, Inputs inputs, const float* x,
                                            std::size_t stride, Take take) {
  Tile sums[kPanelOutputs];
  for (std::size_t output = 0; output < kPanelOutputs; ++output) {
    for (Floats& sum : sums[output]) sum = splat(panel[output]);
  }
  std::size_t at = 0;
  do {
    const float* const weights = panel + (inputs[at] + 1) * kPanelOutputs;
    for (std::size_t v = 0; v < kVectors; ++v) {
      const auto input = load<Floats>(x + inputs[at] * stride + v * kLanes);
      for (std::size_t output = 0; output < kPanelOutputs; ++output) {
        sums[output][v] = multiply_add(input, splat(weights[output]), sums[output][v]);
      }
    }
  } while (++at < inputs.count);
#pragma GCC unroll 4
  for (std::size_t output = 0; output < kPanelOutputs; ++output) take(output, sums[output]);
}

// doubt(v) is the doubt for vector v of the tile.
template <typename Doubt>
[[gnu::always_inline]] inline void judge(const Tile& scores, Doubt doubt, std::size_t first_row,
                                         Verdict& verdict) {
  auto* const positives = reinterpret_cast<char*>(&verdict.positive) + first_row / 8;
  auto* const negatives = reinterpret_cast<char*>(&verdict.negative) + first_row / 8;
  // Lanes that fill whole bytes are stored as they come.
  constexpr std::size_t kTogether = kLanes >= 8 ? 1 : kVectors;
  constexpr std::size_t kBytes = kTogether * kLanes / 8;
  for (std::size_t part = 0; part < kVectors / kTogether; ++part) {
    std::uint64_t positive = 0;
    std::uint64_t negative = 0;
    for (std::size_t at = 0; at < kTogether; ++at) {
      const std::size_t v = part * kTogether + at;
      positive |= above(scores[v], doubt(v)) << at * kLanes;
      negative |= above(-doubt(v), scores[v]) << at * kLanes;
    }
    __builtin_memcpy(positives + part * kBytes, &positive, kBytes);
    __builtin_memcpy(negatives + part * kBytes, &negative, kBytes);
  }
}

Floats absolute(Floats x) { return Floats(Ints(x) & 0x7fffffff); }

// |x|, or infinity if x is missing or too large.
Floats size_of(Floats x) {
  const Floats size = absolute(x);
  return size <= kLargestFeature ? size : splat(kInfinity);
}

float largest_size(const float* column) {
  Floats sizes{};
  for (std::size_t row = 0; row < kBlockRows; row += kLanes) {
    const Floats size = size_of(load<Floats>(column + row));
    sizes = size > sizes ? size : sizes;
  }
  float largest = 0;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    largest = sizes[lane] > largest ? sizes[lane] : largest;
  }
  return largest;
}

// 1 / (1 + 2^power). Adding kShift rounds to a whole number, which lands in the low bits.
Floats logistic_of_power(Floats power) {
  constexpr float kShift = 0x1.8p23F;
  constexpr float kSeries[] = {1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F,
                               0.24022651F,   0.69314718F,   1};
  power = power < 40 ? power : splat(40.F);
  power = power > -40 ? power : splat(-40.F);
  const Floats shifted = power + kShift;
  const Floats fraction = power - (shifted - kShift);
  Floats series = splat(1.5403530e-4F);
  for (const float term : kSeries) series = multiply_add(series, fraction, splat(term));
  return 1 / (1 + Floats(Ints(series) + (Ints(shifted) - Ints(splat(kShift))) * (1 << 23)));
}

template <Bend kBend>
Floats bent(Floats x) {
  constexpr float kLog2E = 1.44269504F;
  if constexpr (kBend == Bend::relu) return Floats(Ints(x) > 0 ? Ints(x) : Ints{});
  if constexpr (kBend == Bend::tanh) return 1 - 2 * logistic_of_power(x * (2 * kLog2E));
  if constexpr (kBend == Bend::logistic) return logistic_of_power(x * -kLog2E);
  return x;
}

// Adds the inputs' weighted sizes to `doubt`, and lists those that are not 0 on every row. If all
// are, it lists the last.
template <Floats kSize(Floats)>
LiveInputs survey(const float* x, std::size_t stride, std::size_t inputs, const float* weights,
                  Tile& doubt, std::uint32_t* list) {
  std::size_t count = 0;
  for (std::size_t input = 0; input < inputs; ++input, x += stride) {
    Ints bits{};
    for (std::size_t v = 0; v < kVectors; ++v) {
      const Floats size = kSize(load<Floats>(x + v * kLanes));
      doubt[v] += size * weights[input];  // a shorter chain than multiply_add would make
      bits |= Ints(size);
    }
    list[count] = input;
    count += any(bits) ? 1 : 0;
  }
  return {list, count > 0 ? count : 1};
}

// Inlined, this would share registers with its caller and spill in the innermost loop.
template <Bend kBend, typename Inputs>
[[gnu::noinline]] void apply(const DenseLayer layer, Inputs inputs, const float* x,
                             std::size_t stride, float* outputs) {
  for (std::size_t panel = 0; panel < layer.panel_count; ++panel) {
    multiply(panel_of(layer, panel), inputs, x, stride, [&](std::size_t output, const Tile& sums) {
      float* const out = outputs + (panel * kPanelOutputs + output) * kTileRows;
      for (std::size_t v = 0; v < kVectors; ++v) store(out + v * kLanes, bent<kBend>(sums[v]));
    });
  }
}

template <Bend kBend>
void decide_tile(const DenseNetwork& network, const float* x, float* scratch, std::uint32_t* list,
                 std::size_t first_row, Verdict& verdict) {
  Tile doubt;
  for (Floats& lanes : doubt) lanes = splat(network.doubt[0]);
  const float* weights = network.doubt + 1;
  std::size_t stride = kColumnStride;
  LiveInputs inputs = survey<size_of>(x, stride, network.layers[0].inputs, weights, doubt, list);
  for (std::size_t at = 0; at + 1 < network.layer_count; ++at) {
    float* const outputs = scratch + at % 2 * network.widest * kTileRows;
    const DenseLayer& layer = network.layers[at];
    if (inputs.count == layer.inputs) {
      apply<kBend>(layer, AllInputs{layer.inputs}, x, stride, outputs);
    } else {
      apply<kBend>(layer, inputs, x, stride, outputs);
    }
    x = outputs;
    stride = kTileRows;
    weights += layer.inputs;
    const std::size_t units = network.layers[at + 1].inputs;
    if constexpr (kBend == Bend::tanh || kBend == Bend::logistic) {
      // These units are hardly ever 0, and the doubt has no weight on them.
      for (std::uint32_t unit = 0; unit < units; ++unit) list[unit] = unit;
      inputs.count = units;
    } else {
      inputs = survey<absolute>(x, stride, units, weights, doubt, list);
    }
  }
  const DenseLayer& last = network.layers[network.layer_count - 1];
  multiply(last.panels, inputs, x, stride, [&](std::size_t output, const Tile& scores) {
    if (output == 0) judge(scores, [&](std::size_t v) { return doubt[v]; }, first_row, verdict);
  });
}

}  // namespace

template <>
void decide_linear<kIsa>(const DenseLayer& layer, const DenseLayer& doubt, const float* x,
                         float* scratch, Verdict* verdicts) {
  const std::size_t inputs = layer.inputs;
  for (std::size_t feature = 0; feature < inputs; ++feature) {
    scratch[feature] = largest_size(x + feature * kColumnStride);
  }
  for (std::size_t panel = 0; panel < layer.panel_count; ++panel, verdicts += kPanelOutputs) {
    using PerOutput = float __attribute__((vector_size(kPanelOutputs * sizeof(float))));
    const float* const terms = panel_of(doubt, panel);
    auto doubts = load<PerOutput>(terms);
    for (std::size_t feature = 0; feature < inputs; ++feature) {
      doubts += load<PerOutput>(terms + (feature + 1) * kPanelOutputs) * scratch[feature];
    }
    const float* const weights = panel_of(layer, panel);
    for (std::size_t row = 0; row < kBlockRows; row += kTileRows) {
      multiply(weights, AllInputs{inputs}, x + row, kColumnStride,
               [&](std::size_t output, const Tile& scores) {
                 judge(
                     scores, [&](std::size_t) { return splat(doubts[output]); }, row,
                     verdicts[output]);
               });
    }
  }
}

template <>
void decide_network<kIsa>(const DenseNetwork& network, const float* x, float* scratch,
                          std::uint32_t* list, Verdict& verdict) {
  const auto decide = network.bend == Bend::relu       ? decide_tile<Bend::relu>
                      : network.bend == Bend::tanh     ? decide_tile<Bend::tanh>
                      : network.bend == Bend::logistic ? decide_tile<Bend::logistic>
                                                       : decide_tile<Bend::none>;
  for (std::size_t row = 0; row < kBlockRows; row += kTileRows) {
    decide(network, x + row, scratch, list, row, verdict);
  }
}

template <>
void sum_layer<kIsa>(const double* weights, const double* biases, std::size_t inputs,
                     std::size_t outputs, const double* in, double* out) {
  constexpr std::size_t kWidth = kLanes / 2;
  constexpr std::size_t kHeld = 8;
  for (std::size_t j = 0; j < outputs; ++j) {
    for (std::size_t row = 0; row < kMaxTileRows; row += kHeld * kWidth) {
      Doubles sums[kHeld];
      for (Doubles& sum : sums) sum = splat(biases[j]);
      for (std::size_t k = 0; k < inputs; ++k) {
        const Doubles weight = splat(weights[k * outputs + j]);
        for (std::size_t at = 0; at < kHeld; ++at) {
          sums[at] += load<Doubles>(in + k * kMaxTileRows + row + at * kWidth) * weight;
        }
      }
      __builtin_memcpy(out + j * kMaxTileRows + row, sums, sizeof sums);
    }
  }
}

}  // namespace stillfair::kernels
