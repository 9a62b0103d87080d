#include "models/model_outputs.hpp"

#include <algorithm>

namespace stillfair {

bool ModelOutputs::can_run(const ModelSource& source) {
  const std::optional<OutputModel>& model = source.model->output_model;
  if (!model || source.model->translation) return false;
  const std::size_t outputs = model->scores.size();
  if (source.labels.empty()) return outputs == 1;
  if (source.positive.empty()) return outputs == source.labels.size() && !source.threshold;
  const double threshold = source.threshold.value_or(0);
  return outputs == source.positive.size() && threshold >= 0 && threshold <= 1 &&
         (!source.threshold || model->gives_probabilities);
}

ModelOutputs::ModelOutputs(const ModelSource& source, const Batch& first)
    : source_(source),
      scorer_(source.model->output_model ? *source.model->output_model
                                         : OutputModel{{source.translation.value().model}},
              expected_rows(first), source.terms->threads) {}

Numbers ModelOutputs::scores(const FeatureRows& rows) const {
  std::vector<double> all = scorer_.numbers(rows, source_.positive);
  const std::optional<OutputModel>& given = source_.model->output_model;
  const bool inverted = source_.inverted();
  if (given && source_.positive.empty() && given->is_single()) {
    return Numbers::of(std::vector<float>(all.begin(), all.end()));
  }
  const Scale scale = given ? Scale::probability : source_.translation.value().model.scale();
  const double slope = source_.live && source_.live->is_softmax ? 2 : 1;
  if (scale == Scale::log_odds) {
    for (double& score : all) score = 1 / (1 + std::exp(-slope * score));
  }
  if (inverted && (!given || given->scores.size() == 1)) {
    for (double& score : all) score = (scale == Scale::margin ? 0 : 1) - score;
  }
  return Numbers::of(std::move(all));
}

}  // namespace stillfair
