#pragma once

#include "models/model.hpp"
#include "models/training/binned_rows.hpp"
#include "models/training/settings.hpp"
#include "models/training/split_features.hpp"
#include "models/training/standardised_rows.hpp"

// The trainers. Call them through TrainingSet, which checks their input.

namespace stillfair {

Model fit_linear(const StandardisedRows& rows, const Targets& targets,
                 const LinearSettings& settings);
Model fit_mlp(const StandardisedRows& rows, const Targets& targets, const MlpSettings& settings);
Model fit_forest(const BinnedRows& rows, const Targets& targets, const ForestSettings& settings,
                 unsigned threads);
Model fit_boosted(const SplitFeatures& features, const Targets& targets,
                  const BoostedSettings& settings, unsigned threads);

}  // namespace stillfair
