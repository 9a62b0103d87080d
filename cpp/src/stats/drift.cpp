#include "stats/drift.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.hpp"
#include "stats/by_part.hpp"
#include "stats/change.hpp"
#include "stats/over_clusters.hpp"

namespace stillfair {
namespace {

// One rate in the audit and on the new rows.
struct Twice {
  Term then;
  Term now;

  double shift() const { return now.mean() - then.mean(); }
  auto operator<=>(const Twice&) const = default;
};

// The rates of one stratum's groups, or the single rate of a property without groups.
using Rates = std::vector<Twice>;

std::vector<Rates> rates_in_both(const Tally& audited, const Tally& current, const Strata& strata,
                                 const Policy& policy, double known) {
  std::vector<Rates> all;
  for (const Compared& compared : compared_under(policy, strata)) {
    if (!is_in_cells(policy.properties[compared.property], current)) continue;
    Comparison then = Comparison::of(audited, policy, compared, {});
    // Where truth is missing at random, that is given an update's decisions too.
    const auto update = current.updates() > 0 ? std::optional<std::size_t>(0) : std::nullopt;
    Comparison now = Comparison::of(current, policy, compared, update);
    Rates rates;
    for (std::size_t at = 0; at < now.groups.size(); ++at) {
      // A record has no clusters, so its rows are taken to tell as much each as these do. A
      // monitor knows only how large its clusters were.
      const Property& property = policy.properties[compared.property];
      const double share = is_clustered(current) ? effective_share(tally_for(current, property),
                                                                   property, now.groups[at].groups)
                                                 : 1 / policy.max_cluster.value_or(1);
      then.groups[at] = thinned(then.groups[at], share * (compared.groups.empty() ? 1 : known));
      if (!is_clustered(current)) now.groups[at] = thinned(now.groups[at], share);
      Twice& rate = rates.emplace_back(then.groups[at].term(1, 0), now.groups[at].term(1, 0));
      // A record has no scores, so its cut-off is taken to err as this one would on as many rows.
      for (std::size_t move = 0; move < kNormalMoves; ++move) {
        rate.then.loadings()[move] =
            rate.now.loadings()[move] * std::sqrt(current.rows() / audited.rows());
      }
    }
    std::erase_if(rates, [](const Twice& rate) { return std::isnan(rate.shift()); });
    if (rates.size() >= (compared.groups.empty() ? 1 : 2)) all.push_back(std::move(rates));
  }
  return all;
}

enum class Sought { low, high, margin };

// The largest, over the signed gaps, of a bound on the shift or of the margin between the shift and
// its bound. Each sample has half of the error.
double largest(Sought sought, const Rates& all, const PairSearch& search, double error) {
  const Bound& bound = search.bound;
  const double half = error / 2;
  const auto centre = [&](double estimate) { return sought == Sought::margin ? estimate : 0; };
  if (all.size() == 1) {
    const auto& [then, now] = all.front();
    const double shift = centre(all.front().shift());
    const double below = bound.lower(now, half) - bound.upper(then, half);
    const double above = bound.upper(now, half) - bound.lower(then, half);
    if (sought == Sought::low) return std::max({0.0, below, -above});
    return std::max(above - shift, shift - below);
  }

  const Rates rates = at_most_two_alike<Twice>(all);
  const auto alone = [&](const Term& term) {
    if (sought == Sought::low) return -bound.floor(-term, half);
    return bound.ceiling(term, half) - centre(term.mean());
  };
  const auto gap = [&](const Term& a, const Term& b) {
    if (sought == Sought::low) return -bound.upper_difference(b, a, half);
    return bound.upper_difference(a, b, half) - centre(a.mean() - b.mean());
  };
  std::vector<double> rises;
  std::vector<double> falls;
  for (const auto& [then, now] : rates) {
    rises.push_back(alone(now) + alone(-then));
    falls.push_back(alone(then) + alone(-now));
  }
  return search.largest(
      rates.size(), {.lowest = 0},
      [&](std::size_t g, std::size_t h) { return rises[g] + falls[h]; },
      [&](std::size_t g, std::size_t h, double) {
        return gap(rates[g].now, rates[h].now) + gap(rates[h].then, rates[g].then);
      });
}

}  // namespace

bool is_in_cells(const Property& property, const Tally& current) {
  // Only a rate's counts can be thinned to stand for clusters.
  return property.reads == Reads::decisions && (property.is_rate() || !is_clustered(current));
}

Drift drift(const Tally& audited, const Tally& current, const Strata& strata, const Policy& policy,
            unsigned threads, double known) {
  require_comparable(current, strata, {.properties = {}});
  require(audited.groups() >= current.groups(), "The audit needs a place for every group.");
  // The audit's rows may have been weighted on a larger scale.
  Policy wide = policy;
  wide.max_weight =
      std::max(policy.max_weight.value_or(current.largest_weight()), audited.largest_weight());
  const PairSearch search{wide.bound_for(current), threads};

  const std::vector<Rates> all = rates_in_both(audited, current, strata, policy, known);
  Drift result;
  const auto raise = [](double& most, double value) { most = std::fmax(most, value); };
  for (const Rates& rates : all) {
    const auto [least, most] = std::ranges::minmax(rates, {}, &Twice::shift);
    const bool level = rates.size() == 1;
    const double each =
        policy.delta / static_cast<double>(all.size()) / (level ? 2 : ordered_pairs(rates.size()));
    raise(result.shift.estimate, level ? std::abs(most.shift()) : most.shift() - least.shift());
    raise(result.shift.low, largest(Sought::low, rates, search, each));
    raise(result.shift.high, largest(Sought::high, rates, search, policy.delta));
    raise(result.detectable,
          policy.epsilon + kMarginsToShow * largest(Sought::margin, rates, search, each));
  }
  const auto is_guess = [](const Twice& rate) {
    return rate.then.is_guess() || rate.now.is_guess();
  };
  for (const Rates& rates : all) {
    if (std::ranges::any_of(rates, is_guess)) result.shift.estimate = kUndefined;
  }
  result.exceeds = result.shift.low > policy.epsilon;
  return result;
}

}  // namespace stillfair
