#pragma once

#include "stats/bounds/contrast.hpp"

namespace stillfair {

// An upper bound by betting (after Waudby-Smith and Ramdas), which holds at every sample size.
//
// Proof: with m rows in a term and z centred on its range, exp(t * theta) times the product over
// all rows of (1 - t * z / m) has expectation at most 1 at the true theta, as 1 - x <= exp(-x). So
// has its average over a grid of stakes t that depends on the sizes alone. By Markov's inequality
// that average reaches 1 / error with probability at most `error`, and it rises with theta.
// With no rows in a term, that term counts at its highest value.
//
// A positive `max_weight` means that the cells carry sampling weights, none above it. A row's
// factor is then 1 - t * z * (its weight) / (the term's), and the proof holds given the weights. A
// cell knows only their sum and the sum of their squares, so it counts at the least product that
// those allow.
double betting_upper(Contrast contrast, double error, double max_weight = 0);

// Summed over the terms of any contrast, at least its betting_upper.
double betting_ceiling(const Term& term, double error, double max_weight = 0);

// Summed over the two terms of a contrast, at most its betting_upper.
double betting_floor(const Term& term, double error, double max_weight = 0);

// Stakes must stay below this for every factor to be positive. Infinite for a constant term.
double stake_limit(const Term& term, double max_weight = 0);

// The log of a term's product of factors, its midpoint included: stake * theta plus the sum of
// these over the terms is the log of a wealth whose expectation is at most 1.
double log_betting_factor(const Term& term, double stake, double max_weight = 0);

}  // namespace stillfair
