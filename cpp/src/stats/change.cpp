#include "stats/change.hpp"

#include <algorithm>

#include "stats/estimators.hpp"

namespace stillfair {

Comparison Comparison::of(const Tally& tally, const Policy& policy, const Compared& compared,
                          std::optional<std::size_t> update) {
  const Property& property = policy.properties[compared.property];
  Comparison result{.paired = property.is_paired(),
                    .reference = compared.reference,
                    .has_ratios = stillfair::has_ratios(tally, property)};
  result.groups.reserve(compared.groups.size());
  for (const std::size_t group : compared.groups) {
    result.groups.push_back(transitions_of(tally, property, group, update));
  }
  if (result.groups.empty()) result.groups = {pooled_transitions(tally, property, update)};
  return result;
}

double CountedEvidence::rate(Of of, std::size_t group) const {
  if (of == Of::shift) return rate(Of::after, group) - rate(Of::before, group);
  const Transitions& counts = comparison_.groups[group];
  if (counts.estimator || !counts.partly_known.empty()) return SampleEvidence::rate(of, group);
  return (of == Of::before ? counts.before() : counts.after()).value();
}

bool CountedEvidence::has_unknowns() const {
  return std::ranges::any_of(comparison_.groups, [](const Transitions& group) {
    return group.estimator ? group.term(1, 0).has_unknowns() || group.term(0, 1).has_unknowns()
                           : !group.partly_known.empty();
  });
}

std::vector<std::size_t> CountedEvidence::distinct_groups(bool reversed) const {
  const std::vector<Transitions>& all = comparison_.groups;
  std::vector<std::size_t> order = SampleEvidence::distinct_groups(reversed);
  if (all[0].estimator) return order;
  std::ranges::sort(order, [&](std::size_t g, std::size_t h) {
    for (std::size_t at = 0; at < 9; ++at) {
      const std::size_t first = reversed ? at % 3 : at / 3;
      const std::size_t second = reversed ? at / 3 : at % 3;
      const auto sign = all[g].cells[first][second] <=> all[h].cells[first][second];
      if (std::is_neq(sign)) return std::is_lt(sign);
    }
    return all[g].partly_known < all[h].partly_known;
  });
  std::vector<std::size_t> kept;
  for (const std::size_t group : order) {
    if (kept.size() < 2 || all[group] != all[kept[kept.size() - 2]]) kept.push_back(group);
  }
  return kept;
}

double Change::over(std::span<const Comparison> comparisons, Side side, double error) const {
  if (side == Side::low) error /= static_cast<double>(comparisons.size());
  double largest = -kInfinity;
  for (const Comparison& comparison : comparisons) {
    const CountedEvidence evidence(comparison, search);
    if (!evidence.is_defined()) return kUndefined;
    largest = std::max(largest, change_under(rule, evidence, side, error, scale).value);
  }
  return largest;
}

}  // namespace stillfair
