#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "models/saving.hpp"

// Feature columns as they come, held whole, and the encoding that a trainer needs.

namespace stillfair {

// A column's rarer categories are treated as unseen ones.
constexpr std::size_t kMaxCategories = 1'000;

// Rows, by their position in the data.
using Positions = std::vector<std::uint32_t>;

template <typename T>
std::vector<T> taken(const std::vector<T>& values, const Positions& rows) {
  std::vector<T> some(rows.size());
  for (std::size_t at = 0; at < rows.size(); ++at) some[at] = values[rows[at]];
  return some;
}
Bits taken(const Bits& bits, const Positions& rows);

struct Feature {
  std::string name;
  // Whether the caller made it categories, whatever it holds.
  bool declared = false;
  // Either numbers, with NaN for missing, or codes that index `labels`, where "" is an empty cell.
  bool is_coded = false;
  std::vector<double> numbers;
  std::vector<std::int32_t> codes;
  Texts labels;
  RawValues raw;
};

Feature read_numbers(const Batches& batches, const std::string& name);
// Its labels start with the `known` ones, which keep their spellings.
Feature read_coded(const Batches& batches, const std::string& name, Texts known = {});
std::vector<Feature> read_features(const Batches& batches, const Texts& names,
                                   const Texts& categorical);
std::vector<RawValues> raw_values(const std::vector<Feature>& features);
Texts feature_notes(const std::vector<Feature>& features);

// Learned from these rows alone. Trees take codes and missing values as they are.
Input learned_input(const Feature& feature, const Positions& rows, bool for_trees);
// With an input for each feature.
std::vector<FeatureColumn> encoded(const std::vector<Feature>& features,
                                   std::span<const Input> inputs, const Positions& rows);

}  // namespace stillfair
