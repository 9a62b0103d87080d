#pragma once

#include <span>

#include "counts/survey_counts.hpp"
#include "stats/audit.hpp"
#include "stats/unknowns.hpp"

namespace stillfair {

// A paired property's rate over these bands: the guessed one, corrected by each band's sample. It
// is unbiased whatever the guesses, and its term lists the worst value that an unseen answer could
// have. The counted positives are the estimate times the rows, rounded.
//
// With `weights`, the term is `before` times the black box's rate plus `after` times the other
// model's, on the same rows.
RateEvidence surveyed_rate(std::span<const BandCounts> bands, const Property& property, Scope scope,
                           std::optional<Weights> weights = {});

// In its loadings the black box is the update, and the other model the audited one. It refers to
// the counts.
std::shared_ptr<const Estimator> survey_estimator(const SurveyCounts& counts,
                                                  const Property& property);

}  // namespace stillfair
