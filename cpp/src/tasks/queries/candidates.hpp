#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "models/training/training_set.hpp"
#include "tasks/queries/inputs.hpp"

namespace stillfair {

// What a surrogate can be. A model's own answers carry no noise, so most fit them closely.
enum class Candidate : std::uint8_t { close_line, smooth_line, network, boosted_trees };

Settings settings_of(Candidate candidate, std::size_t answers, std::uint64_t seed);

// The answered rows, made ready for one candidate.
class Trainer {
 public:
  Trainer(const Pool& pool, const Answers& answers, Settings settings);

  Family family() const { return static_cast<Family>(settings_.index()); }
  Model fit(std::span<const double> weights = {}) const;
  // Of one of its models, for these rows of the pool.
  std::vector<double> log_odds(const Model& model, std::span<const std::uint32_t> rows,
                               unsigned threads) const;

 private:
  FeatureRows view(const std::vector<double>& inputs) const;

  Settings settings_;
  SurrogateInputs inputs_;
  std::vector<double> answered_;  // their inputs
  TrainingSet set_;
  Bits labels_;
};

// How well a candidate predicts answers that it has not seen, after Platt's scaling.
struct Merit {
  Candidate candidate = Candidate::close_line;
  double slope = 1;
  double intercept = 0;
  // The log loss that it saves over a constant, in all, and the loss that is left, per answer.
  double gain = 0;
  double loss = 1;
};

// By cross-validation, with a weight for each answer. In the order of Candidate.
std::vector<Merit> merits(const Pool& pool, const Answers& answers, std::span<const double> weights,
                          std::uint64_t seed, unsigned threads);

double chance_of(double log_odds);

}  // namespace stillfair
