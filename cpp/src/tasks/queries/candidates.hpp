#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tasks/queries/inputs.hpp"

namespace stillfair {

// What a surrogate can be. A model's own answers carry no noise, so most fit them closely. The bent
// line and the trees have hints, and the blend is the mean of those two.
enum class Candidate : std::uint8_t { close_line, network, bent_line, boosted_trees, blend };

// As a result gives it.
std::string_view family_of(Candidate candidate);

// What a surrogate is fitted to.
struct Lessons {
  const Pool& pool;
  const Hints& hints;
  const Answers& answers;
  std::uint64_t seed;
  unsigned threads;
};

// For these rows of the pool, once it is fitted to all the answers.
std::vector<double> log_odds_of(Candidate candidate, const Lessons& lessons,
                                std::span<const std::uint32_t> rows);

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
std::vector<Merit> merits(const Lessons& lessons, std::span<const double> weights);

double chance_of(double log_odds);

}  // namespace stillfair
