// An audit of all classes or cut-offs at once.

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "stats/by_part.hpp"

namespace stillfair {
namespace {

// One part's gap and ratio, the worst of any stratum.
class PartAudit {
 public:
  PartAudit(const Tally& tally, const Policy& policy, std::span<const Compared> compared)
      : search_{policy.bound_for(tally)} {
    for (const Compared& each : compared) {
      Comparison& counts = strata_.emplace_back(Comparison::of(tally, policy, each, {}));
      std::vector<Term>& rates = rates_.emplace_back();
      for (const Transitions& group : counts.groups) rates.push_back(group.term(1, 0));
      const CountedEvidence evidence(counts, search_);
      const auto [lowest, highest] = std::ranges::minmax(rates, {}, &Term::mean);
      is_defined = is_defined && evidence.is_defined();
      is_guess = is_guess || evidence.is_guess(Of::before);
      has_ratio = has_ratio && rates.size() > 1 && highest.mean() > 0;
      gap = std::max(gap, evidence.spread(Of::before));
      ratio = std::min(ratio, lowest.mean() / highest.mean());
      pairs_ += std::max(1.0, ordered_pairs(rates.size()));
    }
  }

  bool is_defined = true;
  bool is_guess = false;
  bool has_ratio = true;
  double gap = 0;
  double ratio = 1;

  double gap_bound(Side side, double error) const {
    const Bound& bound = search_.bound;
    double largest = 0;
    for (const std::vector<Term>& rates : rates_) {
      const bool is_level = rates.size() == 1;
      if (side == Side::high) {
        largest = std::max(
            largest, is_level ? bound.upper(rates[0], error) : search_.largest_upper(rates, error));
      } else {
        largest = std::max(largest, is_level ? bound.lower(rates[0], error)
                                             : search_.largest_lower(rates, error / pairs_));
      }
    }
    return largest;
  }

  double ratio_bound(Side side, double error) const {
    double least = 1;
    for (const Comparison& counts : strata_) {
      const double share = side == Side::low ? 1 : ordered_pairs(counts.groups.size()) / pairs_;
      least = std::min(
          least, floor_of(CountedEvidence(counts, search_), false, side, share * error).value);
    }
    return least;
  }

 private:
  PairSearch search_;
  std::vector<Comparison> strata_;
  std::vector<std::vector<Term>> rates_;
  double pairs_ = 0;
};

}  // namespace

AuditOverParts audit_over_parts(const Tally& tally, const Strata& strata, const Policy& policy,
                                PartPlaces places, unsigned threads) {
  Policy one = policy;
  one.properties = {policy.properties[places.front()]};
  const std::vector<Compared> compared = compared_under(one, strata);
  const auto audit_at = [&](std::size_t place) {
    std::vector<Compared> own = compared;
    for (Compared& each : own) each.property = place;
    return PartAudit(tally, policy, own);
  };
  const auto steps = [&](std::size_t place) { return is_step(tally, policy.properties[place]); };
  const double error = policy.delta / 2;

  // The truly widest part is fixed, so the bounds from that side need no correction.
  struct OfPart {
    Disparity own;
    bool is_guess = false;
  };
  std::vector<OfPart> each(places.size());
  parallel_for(places.size(), threads, [&](std::size_t at, unsigned) {
    const PartAudit part = audit_at(places[at]);
    if (!part.is_defined) return;
    // A step's bounds cover the cut-off at its end.
    const bool is_covered = at > 0 && steps(places[at - 1]);
    each[at].is_guess = part.is_guess;
    each[at].own.gap = {part.gap, 0, is_covered ? 0 : part.gap_bound(Side::high, error)};
    if (!part.has_ratio) return;
    each[at].own.ratio = {part.ratio, is_covered ? 1 : part.ratio_bound(Side::low, error), 1};
  });

  AuditOverParts result{{{-1, 0, 0}, {2, 1, 1}}};
  auto& [gap, ratio] = result.worst;
  std::size_t least_ratio = places.back();
  bool has_ratio = true;
  bool is_guess = false;
  for (std::size_t at = 0; at < places.size(); ++at) {
    const Disparity& own = each[at].own;
    if (std::isnan(own.gap.high)) return {.widest = places[at] + steps(places[at])};
    has_ratio = has_ratio && !std::isnan(own.ratio.low);
    gap.high = std::max(gap.high, own.gap.high);
    ratio.low = std::fmin(ratio.low, own.ratio.low);
    if (steps(places[at])) continue;
    is_guess = is_guess || each[at].is_guess;
    if (own.gap.estimate > gap.estimate) result.widest = places[at];
    if (own.ratio.estimate < ratio.estimate) least_ratio = places[at];
    gap.estimate = std::max(gap.estimate, own.gap.estimate);
    ratio.estimate = std::fmin(ratio.estimate, own.ratio.estimate);
  }

  // From the other side any part's bound will do, once the error is split over all.
  const double split =
      error / static_cast<double>(std::max(places.size(), tally.parts->fixed_cutoffs));
  if (has_ratio) ratio.high = audit_at(least_ratio).ratio_bound(Side::high, split);
  for (const std::size_t place : places_to_draw(tally, policy, places, result.widest)) {
    const PartAudit part = audit_at(place);
    gap.low = std::max(gap.low, part.gap_bound(Side::low, split));
    if (has_ratio && result.curve.size() % 10 == 0) {
      ratio.high = std::min(ratio.high, part.ratio_bound(Side::high, split));
    }
    result.curve.emplace_back(
        place, Interval{part.is_guess ? kUndefined : part.gap, part.gap_bound(Side::low, error),
                        part.gap_bound(Side::high, error)});
  }
  if (is_guess) gap.estimate = ratio.estimate = kUndefined;
  if (!has_ratio) ratio = {};
  return result;
}

RateEvidence outcomes_between(const TallyPart* from, const TallyPart* below, std::size_t group,
                              std::optional<std::size_t> update) {
  const auto decided = [&](const TallyPart& part, std::size_t decision, std::size_t truth) {
    Cell sum;
    if (group >= part.tally.groups()) return sum;
    for (const auto& by_update : part.tally.patterns(group, update))
      sum += by_update[decision][truth];
    return sum;
  };
  Patterns patterns{};
  for (std::size_t truth = 0; truth <= kUnknown; ++truth) {
    Cell cell = from != nullptr ? decided(*from, 1, truth) : decided(*below, 0, truth);
    if (from != nullptr && below != nullptr) cell += decided(*below, 1, truth).times(-1);
    if (cell.rows > 0) {
      patterns[1][1][truth] = {cell.rows, std::max(cell.weight, 0.0),
                               std::max(cell.squared_weight, 0.0)};
    }
  }
  static const Property positive = properties_named("precision").front();
  const Transitions counts = Transitions::of(patterns, positive);
  return {counts.before(), counts.term(1, 0)};
}

}  // namespace stillfair
