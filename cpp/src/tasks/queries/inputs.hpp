#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "models/training/settings.hpp"
#include "tasks/queries/hints.hpp"

namespace stillfair {

// How a surrogate reads a pool's features, learned from the answered rows. Rows are converted a
// few at a time, since a whole pool in one-hot form would not fit in memory.
class SurrogateInputs {
 public:
  // Any `hints` follow the features. Trees take only their numbers.
  SurrogateInputs(const Pool& pool, Family family, const RowList& answered, const Hints* hints);

  std::size_t size() const { return size_; }
  // The inputs that hold category codes, for trees.
  const std::vector<std::size_t>& categorical() const { return categorical_; }

  // Row by row.
  std::vector<double> of(std::span<const std::uint32_t> rows) const;

 private:
  enum class Form : std::uint8_t { number, code, one_hot };
  struct Source {
    std::size_t first_input;
    // Takes the place of a missing number, and the next input then says that it was missing.
    double fill;
    bool marks_missing = false;
    Form form = Form::number;
    std::vector<double> codes;  // the categories that are told apart, ascending
  };

  const Pool* pool_;
  const Hints* hints_;
  std::size_t hinted_ = 0;
  std::vector<Source> sources_;
  std::vector<std::size_t> categorical_;
  std::size_t size_ = 0;
};

}  // namespace stillfair
