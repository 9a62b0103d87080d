#include "stats/confusion.hpp"

namespace stillfair {

std::vector<Quotient> quotients_of(const Property& property) {
  const auto of = [](Outcome (*outcome)(Truth, bool), double times_below) {
    Quotient rate;
    for (std::size_t at = 0; at < 4; ++at) {
      const Outcome own = outcome(static_cast<Truth>(at / 2), at % 2 == 1);
      rate.above[at % 2][at / 2] = own == Outcome::positive ? 1 : 0;
      rate.below[at % 2][at / 2] = own == Outcome::outside ? 0 : times_below;
    }
    return rate;
  };
  if (property.is_rate()) return {of(property.outcome, 1)};
  if (property.estimator == f1_estimator) return {{{{{0, 0}, {0, 2}}}, {{{0, 1}, {1, 2}}}}};
  if (property.estimator != balanced_accuracy_estimator) return {};
  return {of(properties_named("true_positive_rate").front().outcome, 2),
          of(properties_named("true_negative_rate").front().outcome, 2)};
}

Tangent tangent_of(std::span<const Quotient> quotients, const Confusion& counts) {
  Tangent tangent;
  for (const auto& [above, below] : quotients) {
    double part = 0;
    double total = 0;
    for (std::size_t at = 0; at < 4; ++at) {
      part += counts[at] * above[at % 2][at / 2];
      total += counts[at] * below[at % 2][at / 2];
    }
    tangent.value += part / total;
    for (std::size_t at = 0; at < 4; ++at) {
      tangent.slope[at] += (above[at % 2][at / 2] - part / total * below[at % 2][at / 2]) / total;
    }
  }
  return tangent;
}

}  // namespace stillfair
