#include "stats/pairs.hpp"

#include <tuple>

namespace stillfair {
namespace {

// The search for a bound on a - b whose ceiling is share(a) + share(-b).
template <typename Share, typename Solve>
double largest_difference(const PairSearch& search, std::span<const Term> all, double at_least,
                          Share share, Solve solve) {
  const std::vector<bool> may_lead = search.contenders(all, 1);
  const std::vector<bool> may_trail = search.contenders(all, -1);
  std::vector<Term> terms;
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (may_lead[at] || may_trail[at]) terms.push_back(all[at]);
  }
  terms = at_most_two_alike<Term>(terms);
  std::vector<double> as_first;
  std::vector<double> as_second;
  if (PairSearch::worth_bracketing(terms.size())) {
    for (const Term& term : terms) {
      as_first.push_back(share(term));
      as_second.push_back(share(-term));
    }
  }
  return search.largest(
      terms.size(), {.lowest = at_least},
      [&](std::size_t g, std::size_t h) { return as_first[g] + as_second[h]; },
      [&](std::size_t g, std::size_t h, double) { return solve(terms[g], terms[h]); });
}

}  // namespace

std::vector<bool> PairSearch::contenders(std::span<const Term> terms, double sign) const {
  struct Counted {
    double minus_high;
    double low;
    std::size_t at;
  };
  std::vector<bool> kept(terms.size(), true);
  std::vector<Counted> all;
  for (std::size_t at = 0; at < terms.size(); ++at) {
    const Term& term = terms[at];
    if (!bound.follows_counts(term)) continue;
    const Term& first = all.empty() ? term : terms[all[0].at];
    if (term.lowest() != first.lowest() || term.highest() != first.highest()) continue;
    const auto [low, high] =
        std::ranges::minmax(term.entries(), {}, [&](auto& entry) { return sign * entry.z; });
    all.push_back({-high.cell.weight, low.cell.weight, at});
  }
  std::ranges::sort(all, {}, [](auto& one) { return std::tie(one.minus_high, one.low, one.at); });
  double fewest = kInfinity;
  double next_fewest = kInfinity;
  for (const Counted& one : all) {
    kept[one.at] = one.low < next_fewest;
    next_fewest = std::min(next_fewest, std::max(fewest, one.low));
    fewest = std::min(fewest, one.low);
  }
  return kept;
}

double PairSearch::largest_upper(std::span<const Term> terms, double error) const {
  return largest_difference(
      *this, terms, -kInfinity, [&](const Term& term) { return bound.ceiling(term, error); },
      [&](const Term& a, const Term& b) { return bound.upper_difference(a, b, error); });
}

double PairSearch::largest_lower(std::span<const Term> terms, double error) const {
  return largest_difference(
      *this, terms, 0, [&](const Term& term) { return -bound.floor(-term, error); },
      [&](const Term& a, const Term& b) {
        return a.mean() > b.mean() ? -bound.upper_difference(b, a, error) : 0;
      });
}

}  // namespace stillfair
