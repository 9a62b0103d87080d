#pragma once

#include "models/model_outputs.hpp"

namespace stillfair {

// Runs a regressor, or a model of several classes, in place of its own predict.
class OutputRunner {
 public:
  using OwnPredict = std::function<Decided(const Batch&, Seen&)>;

  OutputRunner(const ModelSource& source, const Batch& first);

  // Throws Untranslatable for rows that the library may refuse, or if on some of the first batch's
  // rows it disagrees with `own_predict`. `seen` is then as it was.
  Decided read(const Batch& batch, Seen& seen, const OwnPredict& own_predict);

 private:
  Decided decide(const Batch& batch, const FeatureRows& rows, Seen& seen);
  FeatureRows accepted_features(const Batch& batch) const;
  void compare(const Batch& batch, const OwnPredict& own_predict);

  const ModelSource& source_;
  ModelOutputs outputs_;
  LabelReader labels_;
  bool is_uncompared_;
};

}  // namespace stillfair
