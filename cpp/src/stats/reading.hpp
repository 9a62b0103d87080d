#pragma once

#include "counts/scanner.hpp"

// What a spec's measures read from the rows.

namespace stillfair {

// Of its shown metrics. It refuses the options that they could not follow.
Reading reading_of(const Spec& spec);

// Refuses a settled spec that judges a mean with no `epsilon`.
void require_tolerance(const Spec& spec);

// With `reads` and `amounts` as its spec has them.
Inputs with_measures(Inputs inputs);

}  // namespace stillfair
