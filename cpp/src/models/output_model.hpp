#pragma once

#include <cmath>
#include <vector>

#include "models/model.hpp"

namespace stillfair {

// From scores to what the library gives.
enum class Link { identity, exp, logistic, softmax };

// A model as the numbers that its library gives: one for each row, or one for each of several
// classes, of which it picks the first that is highest.
struct OutputModel {
  std::vector<Model> scores;
  Link link = Link::identity;
  // The feature values that its library accepts.
  double largest = INFINITY;
  bool takes_missing = true;
  // Whether the numbers of several classes are the library's probabilities.
  bool gives_probabilities = true;
  // If the library works in single precision: the score that each sum starts from.
  std::vector<float> single_starts;

  bool is_single() const { return !single_starts.empty(); }
};

}  // namespace stillfair
