#include "tasks/queries/estimate.hpp"

#include "base/text.hpp"

namespace stillfair {

Scope scope_named(std::string_view name) {
  if (name == "population") return Scope::population;
  require(name == "pool", "`scope` is ", quote(name), ". Use population or pool.");
  return Scope::pool;
}

BandCounts counts_in(const Band& band, const Bits& positive, const Bits* other) {
  BandCounts counts{static_cast<std::size_t>(band.truth), static_cast<double>(band.rows.size()),
                    static_cast<double>(band.draws), band.chance};
  for (const std::uint32_t row : std::span(band.rows).first(band.draws)) {
    counts.sampled[other != nullptr && (*other)[row]][positive[row]] += 1;
  }
  if (other != nullptr) {
    for (const std::uint32_t row : band.rows) counts.all[1] += (*other)[row];
  }
  counts.all[0] = counts.rows - counts.all[1];
  return counts;
}

RateEvidence estimate_rate(std::span<const Band* const> bands, const Bits& positive,
                           const Property& property, Scope scope, const Bits* other) {
  std::vector<BandCounts> counts;
  counts.reserve(bands.size());
  for (const Band* band : bands) counts.push_back(counts_in(*band, positive, other));
  return surveyed_rate(counts, property, scope,
                       other != nullptr ? std::optional(Weights{-1, 1}) : std::nullopt);
}

}  // namespace stillfair
