#pragma once

#include "stats/policy.hpp"

namespace stillfair {

// Refuses the numbers of a mean where a valid bound would answer another question than the one
// that was asked.
void require_sound_numbers(const Tally& tally, const Policy& policy);

}  // namespace stillfair
