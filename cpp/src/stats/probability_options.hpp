#pragma once

#include <stillfair/spec.hpp>

namespace stillfair {

// Orders the names of `group_probability` as groups are, and refuses what cannot go with it.
void settle_probabilities(Spec& spec);

}  // namespace stillfair
