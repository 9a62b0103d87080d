#pragma once

#include <string>

namespace stillfair {

// What a measure takes from a model.
enum class Reads { decisions, amounts, scores };

// A number that a measure takes from each row, and averages.
struct Amount {
  std::string name;
  double (*of)(double output, double truth) = nullptr;
};

}  // namespace stillfair
