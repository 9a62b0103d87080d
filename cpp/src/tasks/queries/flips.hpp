#pragma once

#include "tasks/queries/surrogate.hpp"

namespace stillfair {

// A guess at an update from the pool's audited model, with which it mostly differs near that one's
// cut-off. The queries show how far out the two differ. Without the audited scores, a model that is
// fitted to the audited decisions, at no cost, ranks the rows instead.
Surrogate learn_flips(const Pool& pool, const Ask& ask, Answers& answers,
                      const LearningOptions& options);

}  // namespace stillfair
