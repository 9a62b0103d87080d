#pragma once

#include <span>
#include <vector>

#include "models/feature_rows.hpp"
#include "models/model.hpp"

// The plain evaluator, in double precision. It defines what a model decides: the tuned paths give
// its answer on every row.

namespace stillfair {

void activate(Activation activation, std::span<double> units);

// `row` holds model.features() values. A missing one makes a linear model's or network's score NaN.
// A network's hidden units are appended to `units`, layer by layer.
double score(const Model& model, std::span<const double> row, std::vector<double>* units = nullptr);

// The score of every row. Refuses a row that has none.
std::vector<double> scores(const Model& model, const FeatureRows& rows, unsigned threads = 0);

void require_features(const Model& model, const FeatureRows& rows);

// score(), refusing a missing or infinite value unless the model is an ensemble. `index` names the
// row.
double required_score(const Model& model, std::span<const double> row, std::size_t index,
                      std::vector<double>* units = nullptr);

}  // namespace stillfair
