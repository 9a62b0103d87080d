#pragma once

#include "data/encoder.hpp"
#include "models/files/onnx_builder.hpp"
#include "models/model.hpp"

namespace stillfair {

// Adds the steps that give the ensemble's score, of the shape [rows, 1]. Each input has a column of
// numbers, or of codes: 0 for no category, and otherwise 1 more than its index.
std::string add_onnx_trees(OnnxBuilder& graph, const Ensemble& ensemble,
                           std::span<const Input> inputs, const Texts& columns);

}  // namespace stillfair
