#include "stats/bounds/weighted_values.hpp"

#include <algorithm>

#include "stats/bounds/condense.hpp"

namespace stillfair {

Term weighted_term(const WeightedValues& values) {
  Term term;
  if (values.size() <= Term::kMaxValues) {
    for (const auto& [z, cell] : values) term.add(z, cell);
    return term;
  }
  RowsByValue weights;
  Cell all;
  for (const auto& [z, cell] : values) {
    weights.emplace_hint(weights.end(), z, cell.weight);
    all += cell;
  }
  Term few = condensed(weights);
  if (!(all.weight > 0)) return few;
  const double mean = few.mean();
  Cell spread;
  for (const auto& [z, cell] : values) spread += cell.times((z - mean) * (z - mean));
  const double typical_weight =
      std::max(all.squared_weight / all.weight,
               spread.weight > 0 ? spread.squared_weight / spread.weight : 0);
  for (const auto& [z, cell] : few.entries()) {
    term.add(z, {cell.weight / all.weight * all.rows, cell.weight, cell.weight * typical_weight});
  }
  return term;
}

}  // namespace stillfair
