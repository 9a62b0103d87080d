#include "stats/shared_people.hpp"

#include <algorithm>

#include "stats/bounds/condense.hpp"
#include "stats/unknowns.hpp"

namespace stillfair {

std::optional<SharedSamples> SharedSamples::of(const Tally& tally, const Policy& policy,
                                               const Property& property,
                                               std::optional<std::size_t> update) {
  const std::optional<SharedPeople>& shared = tally.shared_people();
  constexpr Outcomes kAllInside = 0660;
  if (!shared || !shared->exact || tally.groups() != 2 || !property.between_groups ||
      (outcomes_of(property, kUnknown, kUnknown, kUnknown) & ~kAllInside) != 0) {
    return std::nullopt;
  }
  SharedSamples samples;
  std::array alone{tally.patterns(0, update), tally.patterns(1, update)};
  for (std::size_t at = 0; at < 2; ++at) {
    samples.all_[at] = Transitions::of(alone[at], property);
    const bool is_imputed = policy.missing_truth == MissingTruth::random;
    if (is_imputed && !samples.all_[at].partly_known.empty()) return std::nullopt;
  }
  for (const auto& [rows, count] : shared->by_update.at(update.value_or(0))) {
    People& people = samples.in_both_.emplace_back(People{.count = count});
    for (std::size_t at = 0; at < 2; ++at) {
      const auto [before, updated, truth] = rows[at];
      const std::size_t after = update ? updated : before;
      people.could_be[at] = outcomes_of(property, before, after, truth);
      alone[at][before][after][truth] += Cell::of(-count);
    }
  }
  for (std::size_t at = 0; at < 2; ++at) samples.alone_[at] = Transitions::of(alone[at], property);
  return samples;
}

// Those in both samples, in the first alone and in the second alone are three independent terms.
Term SharedSamples::term(double first, double second, double before_weight,
                         double after_weight) const {
  const std::array factors{first, second};
  const std::array own{all_[0].term(before_weight, after_weight).scaled(first),
                       all_[1].term(before_weight, after_weight).scaled(second)};
  const Term estimate = constant_term(own[0].mean() + own[1].mean())
                            .add(own[0].lowest() + own[1].lowest(), {})
                            .add(own[0].highest() + own[1].highest(), {});
  const auto cases = [*this, factors, weights = Weights{before_weight, after_weight}](
                         double sign, const Bound& bound, double error) {
    double people = 0;
    for (const People& each : in_both_) people += each.count;
    const auto value = [&](const std::array<Outcomes, 2>& could_be, double way) {
      double z = 0;
      for (std::size_t at = 0; at < 2; ++at) {
        const Weights scaled = weights.times(way * sign * factors[at] * people / all_[at].rows());
        z += way * scaled.highest(could_be[at], -kInfinity).value_or(0);
      }
      return z;
    };
    constexpr Outcomes kAny = 0660;
    RowsByValue values{{value({kAny, kAny}, 1), 0}, {value({kAny, kAny}, -1), 0}};
    for (const People& each : in_both_) values[value(each.could_be, 1)] += each.count;
    Term::Case terms{condensed(values)};
    for (std::size_t at = 0; at < 2; ++at) {
      if (alone_[at].rows() == 0) continue;
      const double factor = sign * factors[at] * alone_[at].rows() / all_[at].rows();
      // Every row is under the rate, so there is one case.
      const Term rest = alone_[at].term(weights.before, weights.after).scaled(factor);
      terms.push_back(rest.cases(bound, error).front().front());
    }
    return std::vector<Term::Case>{terms};
  };
  return estimate.with_cases(cases, std::ranges::any_of(own, &Term::is_guess));
}

}  // namespace stillfair
