#pragma once

#include "kernels/score_block.hpp"

// Linear models and networks, in single precision, with a row in each lane.

namespace stillfair::kernels {

// Feature f of a block's row i is x[f * kColumnStride + i]. The padding spreads columns over the
// cache's sets.
constexpr std::size_t kColumnStride = kBlockRows + 16;
constexpr std::size_t kPanelOutputs = 4;
constexpr std::size_t kMaxTileRows = 64;
// Rows with a larger feature get no verdict, which rules out overflow.
constexpr float kLargestFeature = 1e20F;

// Each panel computes kPanelOutputs outputs: it holds their biases, then their weights for each
// input in turn.
struct DenseLayer {
  const float* panels;
  std::size_t panel_count;
  std::size_t inputs;
};

// Each output of `layer` is a model's score less its cut. `doubt` is a layer of the same shape that
// turns the features' sizes into how far from 0 a score must be. `scratch` holds layer.inputs.
template <Isa>
void decide_linear(const DenseLayer& layer, const DenseLayer& doubt, const float* x, float* scratch,
                   Verdict* verdicts);

// out[j][i] = biases[j] + the sum over k, in order, of in[k][i] * weights[k * outputs + j], in
// double precision, for kMaxTileRows rows i.
template <Isa>
void sum_layer(const double* weights, const double* biases, std::size_t inputs, std::size_t outputs,
               const double* in, double* out);

enum class Bend { none, relu, tanh, logistic };

// The computed tanh and logistic are within this many unit roundoffs of the true ones.
constexpr double kBendError = 16;

struct DenseNetwork {
  const DenseLayer* layers;  // the first output of the last is the score less the cut
  std::size_t layer_count;
  std::size_t widest;  // the most outputs, counting whole panels
  Bend bend;
  // A constant, then a weight on the size of each input of each layer.
  const float* doubt;
};

// `scratch` holds 2 * network.widest * kMaxTileRows, and `list` any layer's inputs.
template <Isa>
void decide_network(const DenseNetwork& network, const float* x, float* scratch,
                    std::uint32_t* list, Verdict& verdict);

}  // namespace stillfair::kernels
