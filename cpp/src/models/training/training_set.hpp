#pragma once

#include <cstddef>
#include <span>
#include <variant>

#include "data/bits.hpp"
#include "models/feature_rows.hpp"
#include "models/model.hpp"
#include "models/training/binned_rows.hpp"
#include "models/training/settings.hpp"
#include "models/training/split_features.hpp"
#include "models/training/standardised_rows.hpp"

namespace stillfair {

// Rows prepared once for one family, on which any number of models can be fitted, from any thread:
//
//   const TrainingSet set(Family::mlp, rows);
//   const Model model = set.fit(MlpSettings{.hidden = {64, 32}}, labels);
//
// It copies what it needs. Its models read the same features as `rows`, and go straight to
// decide().
class TrainingSet {
 public:
  using Prepared = std::variant<StandardisedRows, BinnedRows, SplitFeatures>;

  // A forest counts rows in floats.
  static constexpr std::size_t kMaxRows = std::size_t{1} << 24U;

  // Trees take missing values, and `categorical` names their features that hold category codes.
  // The other families take finite numbers, with categories as one-hot columns.
  TrainingSet(Family family, const FeatureRows& rows,
              std::span<const std::size_t> categorical = {});

  Family family() const { return family_; }
  std::size_t size() const { return size_; }

  // A weight of 2 counts a row twice and 0 leaves it out; with no weights, each counts once. Only
  // trees use more than one thread.
  Model fit(const Settings& settings, const Bits& labels, std::span<const double> weights = {},
            unsigned threads = 0) const;

 private:
  Family family_;
  std::size_t size_;
  Prepared rows_;
};

}  // namespace stillfair
