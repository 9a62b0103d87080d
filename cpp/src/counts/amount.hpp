#pragma once

#include <limits>
#include <string>

namespace stillfair {

// What a measure takes from a model.
enum class Reads { decisions, amounts, scores };

// Labels are positive or not. Or they are only compared with the truth, or each is a class.
enum class LabelUse { yes_or_no, compared, classes };

// What the measures of a call take together. A policy's tests share it, as they share the scan.
struct Reading {
  // The models' numbers.
  bool numbers = false;
  // Their decisions. With none, every threshold is kNoThreshold.
  bool decisions = true;
  // The truth as a number, and whether it must be a yes or a no.
  bool true_numbers = false;
  bool true_labels = true;
  LabelUse labels = LabelUse::yes_or_no;
};

// No number reaches it, so the plain cells only count the rows.
inline constexpr double kNoThreshold = std::numeric_limits<double>::infinity();

// A number that a measure takes from each row, and averages.
struct Amount {
  std::string name;
  double (*of)(double output, double truth) = nullptr;
  // Whether the outputs are places in a list, from 1, which no `range` limits.
  bool of_ranks = false;
};

}  // namespace stillfair
