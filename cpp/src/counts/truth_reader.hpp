#pragma once

#include "counts/scanner.hpp"

namespace stillfair {

// Reads the truth as yes and no, or as a number. Decided::scores holds it if a measure needs that.
class TruthReader {
 public:
  // `inputs` must outlive it.
  explicit TruthReader(const Inputs& inputs);

  // Empty if the spec has no truth.
  Decided read(const Batch& batch, Seen& seen);

 private:
  const Inputs& inputs_;
  LabelReader labels_;
};

// Refuses a number that is infinite, or too large to add up. `name` is its column's or model's.
void require_finite(const Decided& read, const std::string& name, const Batch& batch);

}  // namespace stillfair
