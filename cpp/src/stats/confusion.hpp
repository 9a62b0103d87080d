#pragma once

#include <array>
#include <span>

#include "stats/property.hpp"

// Measures of decisions, as functions of one model's counts.

namespace stillfair {

// A number for each of true negatives, false positives, false negatives and true positives. So its
// index is 2 * truth + decision.
using Confusion = std::array<double, 4>;

// One total over another, by what a row adds to each: [decision][truth].
struct Quotient {
  std::array<std::array<double, 2>, 2> above{};
  std::array<std::array<double, 2>, 2> below{};
};

// The measure is their sum. Balanced accuracy has two, F1 and each rate have one, and a measure of
// numbers has none.
std::vector<Quotient> quotients_of(const Property& property);

// A measure, and how fast it moves with each count. NaN where a quotient has nothing below.
struct Tangent {
  double value = 0;
  Confusion slope{};
};

Tangent tangent_of(std::span<const Quotient> quotients, const Confusion& counts);

inline Outcome rightly_decided(Truth truth, bool decision) {
  return outcome_if(truth != Truth::unknown, decision == (truth == Truth::positive));
}

std::shared_ptr<const Estimator> balanced_accuracy_estimator(const Tally& tally,
                                                             const Property& property,
                                                             std::optional<std::size_t> update);
std::shared_ptr<const Estimator> f1_estimator(const Tally& tally, const Property& property,
                                              std::optional<std::size_t> update);

}  // namespace stillfair
