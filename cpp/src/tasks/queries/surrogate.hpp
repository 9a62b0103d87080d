#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "tasks/queries/pool.hpp"

namespace stillfair {

// The paper's prospective model, as a guess at the black box. No interval rests on its being right.
struct Surrogate {
  // None if no family predicted the answers better than each group's own rate.
  std::optional<std::string_view> family;
  // For each row of the pool, the chance of a positive answer.
  std::vector<float> chances;
};

struct LearningOptions {
  std::size_t queries = 0;
  std::uint64_t seed = 0;
  unsigned threads = 0;
};

// Asks about random rows, and then in rounds about those where the best model so far is least
// sure. The family is chosen by cross-validation. Stops early if none beats a constant, or one is
// nearly perfect.
Surrogate learn_surrogate(const Pool& pool, const Ask& ask, Answers& answers,
                          const LearningOptions& options);

}  // namespace stillfair
