#pragma once

#include "counts/scanner.hpp"

// What a spec's measures read from the rows.

namespace stillfair {

// Of its gated and its shown metrics. It refuses the options that they could not follow.
Reading reading_of(const Spec& spec);

// With `reads` and `amounts` as its spec has them.
Inputs with_measures(Inputs inputs);

}  // namespace stillfair
