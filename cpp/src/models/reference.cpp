#include "models/reference.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/parallel.hpp"

namespace stillfair {
namespace {

double score_of(const Linear& linear, std::span<const double> row) {
  double sum = linear.bias;
  for (std::size_t i = 0; i < row.size(); ++i) sum += linear.weights[i] * row[i];
  return sum;
}

double score_of(const Mlp& mlp, std::span<const double> row, std::vector<double>* units) {
  std::vector<double> inputs(row.begin(), row.end());
  std::vector<double> outputs;
  for (const Layer& layer : mlp.layers) {
    outputs = layer.biases;
    const double* weights = layer.weights.data();
    for (const double input : inputs) {
      for (std::size_t j = 0; input != 0 && j < outputs.size(); ++j)
        outputs[j] += input * weights[j];
      weights += outputs.size();
    }
    if (&layer != &mlp.layers.back()) {
      activate(mlp.activation, outputs);
      if (units != nullptr) units->insert(units->end(), outputs.begin(), outputs.end());
    }
    inputs.swap(outputs);
  }
  return inputs[0];
}

double score_of(const Ensemble& ensemble, std::span<const double> row) {
  double sum = 0;
  for (const Tree& tree : ensemble.trees) sum += tree.value_for(row);
  return ensemble.score_from(sum);
}

}  // namespace

void activate(Activation activation, std::span<double> units) {
  const auto each = [&](auto bend) { std::ranges::transform(units, units.begin(), bend); };
  if (activation == Activation::relu) each([](double x) { return x < 0 ? 0 : x; });
  if (activation == Activation::tanh) each([](double x) { return std::tanh(x); });
  if (activation == Activation::logistic) each([](double x) { return 1 / (1 + std::exp(-x)); });
}

double score(const Model& model, std::span<const double> row, std::vector<double>* units) {
  require(row.size() == model.features(), "A model reads ", model.features(),
          " features, but the row has ", row.size(), ".");
  if (const Mlp* mlp = model.mlp()) return score_of(*mlp, row, units);
  if (const Linear* linear = model.linear()) return score_of(*linear, row);
  return score_of(*model.ensemble(), row);
}

void require_features(const Model& model, const FeatureRows& rows) {
  require(rows.features() == model.features(), "A model reads ", model.features(),
          " features, but the rows have ", rows.features(), ".");
}

double required_score(const Model& model, std::span<const double> row, std::size_t index,
                      std::vector<double>* units) {
  const double value = score(model, row, units);
  const auto finite = [](double x) { return std::isfinite(x); };
  require(model.ensemble() != nullptr || (!std::isnan(value) && std::ranges::all_of(row, finite)),
          "Row ", index + 1,
          " has a missing or infinite feature, which only trees can score. Fill it in first.");
  return value;
}

std::vector<double> scores(const Model& model, const FeatureRows& rows, unsigned threads) {
  constexpr std::size_t kRowsAtOnce = 1024;
  require_features(model, rows);
  std::vector<double> result(rows.size());
  parallel_for((rows.size() + kRowsAtOnce - 1) / kRowsAtOnce, threads,
               [&](std::size_t task, unsigned) {
                 std::vector<double> row(rows.features());
                 for (std::size_t at = task * kRowsAtOnce;
                      at < std::min(rows.size(), (task + 1) * kRowsAtOnce); ++at) {
                   rows.read_row(at, row);
                   result[at] = required_score(model, row, at);
                 }
               });
  return result;
}

}  // namespace stillfair
