#pragma once

#include "models/model_source.hpp"
#include "models/output_scorer.hpp"

namespace stillfair {

// A source's scores or classes, as its library would give them.
class ModelOutputs {
 public:
  // Whether it can stand in for the own predict of a source with no translation.
  static bool can_run(const ModelSource& source);
  // The source has a translation, or else can_run(). `first` is the first batch.
  ModelOutputs(const ModelSource& source, const Batch& first);

  // Of a regressor, or else of the positive classes, on the scale of `threshold`.
  Numbers scores(const FeatureRows& rows) const;
  // The place of each row's among the source's classes.
  std::vector<std::int32_t> classes(const FeatureRows& rows) const { return scorer_.classes(rows); }

 private:
  const ModelSource& source_;
  OutputScorer scorer_;
};

// For choosing between ways to score.
inline std::size_t expected_rows(const Batch& first) {
  return first.file->rows.value_or(4 * first.rows);
}

}  // namespace stillfair
