#pragma once

#include "models/imported.hpp"

// Writing a model of ours, as our own file or for ONNX Runtime.

namespace stillfair {

// How a column's cells were written. Our reader allows for these, but ONNX matches exactly.
struct RawValues {
  // Whether no category was text.
  bool are_numbers = true;
  // Those of categories that differ from the label, and those such as NA.
  std::vector<std::string> spellings;
  // Those that `missing` lists.
  std::vector<std::string> missing;

  STILLFAIR_FIELDS(are_numbers, spellings, missing)
};

// It has an input for each column, and the outputs `label` and `probabilities`. Its arithmetic is
// that of score(), step for step. `raw` has an entry for each input, or none.
std::string onnx_file(const Model& model, std::span<const Input> inputs,
                      std::span<const RawValues> raw);

// As ONNX if the name ends in .onnx.
void save_model(const Path& path, const Model& model, std::span<const Input> inputs,
                std::span<const RawValues> raw);

// Of a model in our own format.
std::span<const Input> encoding_of(const Imported& own);

}  // namespace stillfair
