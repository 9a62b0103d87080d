#pragma once

#include "counts/counts.hpp"
#include "stats/policy.hpp"

namespace stillfair {

std::shared_ptr<const Estimator> auc_estimator(const Tally& tally, const Property& property,
                                               std::optional<std::size_t> update);

// Both do nothing unless the rows were counted for AUC. This one refuses a compared group whose
// rows all have one outcome.
void require_both_outcomes(const Counts& counts, const Strata& strata);
// Names a group whose scores lie so close together that its AUC may be out by over 0.0001.
Texts auc_notes(const Counts& counts);

}  // namespace stillfair
