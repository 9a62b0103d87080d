#pragma once

#include <functional>
#include <memory>

#include "models/feature_rows.hpp"
#include "models/output_model.hpp"

namespace stillfair {

class Summer;

// A model's numbers, the same at every instruction set and thread count. Trees are added in their
// library's order and precision, so rows that tie there tie here. It does not check the features.
class OutputScorer {
 public:
  // `expected_rows` only chooses between methods.
  OutputScorer(OutputModel model, std::size_t expected_rows, unsigned threads);

  // Each row's one number, or the sum of those of the `chosen` classes.
  std::vector<double> numbers(const FeatureRows& rows, const std::vector<bool>& chosen = {}) const;
  // The place of each row's class.
  std::vector<std::int32_t> classes(const FeatureRows& rows) const;

 private:
  // Calls visit(first row, rows, scores), where class k's are at scores + k * kTaskRows.
  void for_each_task(const FeatureRows& rows,
                     const std::function<void(std::size_t, std::size_t, double*)>& visit) const;
  void apply_link(double* scores, std::size_t rows) const;

  OutputModel model_;
  unsigned threads_;
  std::shared_ptr<const Summer> summer_;
};

}  // namespace stillfair
