#include "stats/sample_evidence.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/roots.hpp"

namespace stillfair {

Term SampleEvidence::term(Of of, std::size_t group) const {
  return term(group, of == Of::shift ? -1 : of == Of::before, of != Of::before);
}

std::vector<Term> SampleEvidence::terms(Of of) const {
  std::vector<Term> all;
  all.reserve(groups());
  for (std::size_t group = 0; group < groups(); ++group) all.push_back(term(of, group));
  return all;
}

std::vector<std::size_t> SampleEvidence::distinct_groups(bool) const {
  std::vector<std::size_t> all(groups());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

double SampleEvidence::rate(Of of, std::size_t group) const {
  if (of == Of::shift && pairing_ == Pairing::none) {
    return rate(Of::after, group) - rate(Of::before, group);
  }
  return term(of, group).mean();
}

bool SampleEvidence::has_unknowns() const {
  return std::ranges::any_of(terms(Of::before), &Term::has_unknowns);
}

bool SampleEvidence::is_guess(Of of) const {
  if (!has_unknowns()) return false;
  if (of == Of::shift) return is_guess(Of::before) || is_guess(Of::after);
  return std::ranges::any_of(terms(of), &Term::is_guess);
}

bool SampleEvidence::is_defined() const { return !std::isnan(spread(Of::shift)); }

double SampleEvidence::spread(Of of) const {
  double lowest = kInfinity;
  double highest = -kInfinity;
  for (std::size_t group = 0; group < groups(); ++group) {
    const double value = rate(of, group);
    if (std::isnan(value)) return kUndefined;
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  return groups() == 1 ? highest : highest - lowest;
}

double SampleEvidence::width(std::size_t group, double error) const {
  if (std::isnan(rate(Of::shift, group))) return kInfinity;
  const Term own = term(pairing_ == Pairing::none ? Of::after : Of::shift, group);
  return search_.bound.upper(own, error) - search_.bound.lower(own, error);
}

std::optional<Found> SampleEvidence::doubts_a_ratio(Rule rule) {
  if (!has_ratios()) return {};
  const Bound strict = std::exchange(search_.bound, search_.bound.lenient());
  const std::optional<Found> found = ratio_in_doubt(rule, *this);
  search_.bound = strict;
  return found;
}

double SampleEvidence::gap(Of of, Side side, std::size_t g, std::size_t h, double error) const {
  if (side == Side::estimate) return rate(of, g) - rate(of, h);
  if (side == Side::low) return 0 - gap(of, Side::high, h, g, error);
  if (of == Of::shift && pairing_ == Pairing::none) {
    return gap(Of::after, side, g, h, error / 2) + gap(Of::before, side, h, g, error / 2);
  }
  return search_.bound.upper_difference(term(of, g), term(of, h), error);
}

Found SampleEvidence::largest_shift(Side side, double error) const {
  if (side == Side::estimate) return {spread(Of::shift)};
  if (side == Side::low) error /= ordered_pairs(groups());
  if (pairing_ == Pairing::none) return {largest_unpaired_shift(side, error)};
  return {side == Side::high ? search_.largest_upper(terms(Of::shift), error)
                             : search_.largest_lower(terms(Of::shift), error)};
}

// The two models have different rows under their rates, so each one's gap takes half the error.
double SampleEvidence::largest_unpaired_shift(Side side, double error) const {
  const std::vector<std::size_t> kept = distinct_groups(false);
  const Bound& bound = search_.bound;
  const auto share = [&](const Term& own) {
    return side == Side::high ? bound.ceiling(own, error / 2) : -bound.floor(-own, error / 2);
  };
  std::vector<double> as_first;
  std::vector<double> as_second;
  for (std::size_t at = 0; at < kept.size() && PairSearch::worth_bracketing(kept.size()); ++at) {
    const Term before = term(Of::before, kept[at]);
    const Term after = term(Of::after, kept[at]);
    as_first.push_back(share(after) + share(-before));
    as_second.push_back(share(-after) + share(before));
  }
  return search_.largest(
      kept.size(), {.lowest = 0},
      [&](std::size_t g, std::size_t h) { return as_first[g] + as_second[h]; },
      [&](std::size_t g, std::size_t h, double) {
        return SampleEvidence::gap(Of::shift, side, kept[g], kept[h], error);
      });
}

Found SampleEvidence::growth(Side side, double error, std::optional<double> enough) const {
  if (side == Side::estimate) return {spread(Of::after) - spread(Of::before)};
  if (side == Side::high) return {upper_growth(false, error, enough.value_or(kInfinity))};
  return {-upper_growth(true, error, -enough.value_or(-kInfinity))};
}

double SampleEvidence::upper_growth(bool reversed, double error, double at_most) const {
  const Bound& bound = search_.bound;
  const Of from = reversed ? Of::after : Of::before;
  const Of to = reversed ? Of::before : Of::after;
  if (groups() == 1) {
    if (pairing_ != Pairing::none) {
      return bound.upper(term(Of::shift, 0).scaled(reversed ? -1 : 1), error);
    }
    return bound.upper(term(to, 0), error / 2) - bound.lower(term(from, 0), error / 2);
  }
  if (pairing_ == Pairing::any) return upper_paired_growth(reversed, error, at_most);
  return search_.largest_upper(terms(to), error / 2) -
         search_.largest_lower(terms(from), error / 2 / ordered_pairs(groups()));
}

// new gap - old gap = max over (g, h) of min over (a, b) of (new_g - new_h) - (old_a - old_b).
// Each minimum gives most of the error to its paired term, (a, b) = (g, h), and shares the rest.
// Its terms may be skipped, so only those with the surest old extremes are tried.
double SampleEvidence::upper_paired_growth(bool reversed, double error, double at_most) const {
  const double paired_error = 0.9 * error;
  const double other_error = 0.1 * error / (ordered_pairs(groups()) - 1);
  const std::vector<std::size_t> kept = distinct_groups(reversed);
  const Bound& bound = search_.bound;
  const auto term_at = [&](std::size_t at, double old_weight, double new_weight) {
    return reversed ? term(kept[at], new_weight, old_weight)
                    : term(kept[at], old_weight, new_weight);
  };
  const auto ceilings = [&](double old_weight, double new_weight, double at, std::size_t size) {
    std::vector<double> each(kept.size());
    for (std::size_t g = 0; g < kept.size(); ++g) {
      each[g] = bound.ceiling(term_at(g, old_weight, new_weight), at, size);
    }
    return each;
  };
  // With one term for each distinct group.
  const auto upper_of_four = [&](const std::array<std::size_t, 4>& ghab, double at) {
    const auto [g, h, a, b] = ghab;
    std::array<Term, 4> parts;
    std::size_t size = 0;
    for (auto group = ghab.begin(); group != ghab.end(); ++group) {
      if (std::find(ghab.begin(), group, *group) != group) continue;
      const auto is = [&](std::size_t role) { return *group == role ? 1.0 : 0.0; };
      parts[size++] = term_at(*group, is(b) - is(a), is(g) - is(h));
    }
    return bound.upper({parts.data(), size}, at);
  };

  const auto least = [](const std::vector<double>& values) {
    return static_cast<std::size_t>(std::ranges::min_element(values) - values.begin());
  };
  const Of old = reversed ? Of::after : Of::before;
  std::size_t top = rate(old, kept[0]) >= rate(old, kept[1]) ? 0 : 1;
  std::size_t bottom = 1 - top;
  double old_ceiling = 0;
  if (kept.size() > 2) {
    const std::vector<double> as_top = ceilings(-1, 0, other_error, 4);
    std::vector<double> as_bottom = ceilings(1, 0, other_error, 4);
    top = least(as_top);
    as_bottom[top] = kInfinity;
    bottom = least(as_bottom);
    old_ceiling = as_top[top] + as_bottom[bottom];
  }

  std::array<std::vector<double>, 2> shifts;
  std::array<std::vector<double>, 2> rates;
  if (PairSearch::worth_bracketing(kept.size())) {
    shifts = {ceilings(-1, 1, paired_error, 2), ceilings(1, -1, paired_error, 2)};
    rates = {ceilings(0, 1, other_error, 4), ceilings(0, -1, other_error, 4)};
    // The four-term ceiling is for four distinct groups.
    for (auto& each : rates) each[top] = each[bottom] = kInfinity;
  }
  return search_.largest(
      kept.size(), {.highest = at_most},
      [&](std::size_t g, std::size_t h) {
        return std::min(shifts[0][g] + shifts[1][h], rates[0][g] + rates[1][h] + old_ceiling);
      },
      [&](std::size_t g, std::size_t h, double bar) {
        double best = upper_of_four({g, h, g, h}, paired_error);
        const auto attempt = [&](std::size_t a, std::size_t b) {
          if (best <= bar || a == b || (a == g && b == h)) return;
          best = std::min(best, upper_of_four({g, h, a, b}, other_error));
        };
        attempt(top, bottom);
        if (g != top && h != bottom) {
          attempt(g, bottom);
          attempt(top, h);
        }
        return best;
      });
}

double SampleEvidence::ratio(Of of, Side side, std::size_t g, std::size_t h, double error) const {
  if (side == Side::estimate) return rate(of, g) / rate(of, h);
  return side == Side::low ? search_.bound.lower_ratio(term(of, g), term(of, h), error)
                           : search_.bound.upper_ratio(term(of, g), term(of, h), error);
}

// Row by row: h surely kept some multiple of its rate, and g surely under `share` of that multiple.
// Betting's grid would move with the multiple, so it compares the two ratios instead.
bool SampleEvidence::ratio_fell(std::size_t g, std::size_t h, double share, double error) const {
  const Bound& bound = search_.bound;
  if (pairing_ != Pairing::any || bound.method() == Method::betting) {
    return Evidence::ratio_fell(g, h, share, error);
  }
  const auto margin = [&](double multiple) {
    return bound.lower(term(h, -multiple, 1), error / 2);
  };
  const double seen = rate(Of::after, h) / rate(Of::before, h);
  const Point none{0, margin(0)};
  if (!(none.y > 0 && std::isfinite(seen))) return false;
  const Point all{seen, margin(seen)};
  const double kept = all.y < 0 ? find_root(margin, none, all, 1e-6 * seen, 0) : seen;
  return bound.upper(term(g, -share * kept, 1), error / 2) < 0;
}

// With a the group's rate and b the reference's, the shift is at most t if a' - (b' / b) a - t b'
// is at most 0. That is linear in the rates but for the multiple b' / b, which enters by its first
// order. So it needs a well-known b, and is checked numerically. Elsewhere the two ratios are
// bounded apart.
double SampleEvidence::ratio_shift(Side side, std::size_t g, std::size_t h, double error) const {
  constexpr double kWellKnown = 0.7;
  const Bound& bound = search_.bound;
  // The first order misses the product of the multiple's error and a rate's. The rows inside a step
  // between cut-offs mostly leave that small.
  const auto is_barely_open = [&] {
    constexpr double kNegligible = 0.0025;
    const Bound limit = bound.at_unlimited_rows();
    const auto room = [&](const Term& own) {
      return (limit.upper(own, 0.5) - limit.lower(own, 0.5)) / rate(Of::after, h);
    };
    const double kept = rate(Of::after, h) / rate(Of::before, h);
    return std::isfinite(kept) && room(term(h, -kept, 1)) * std::max(room(term(Of::before, g)),
                                                                     room(term(Of::before, h))) <=
                                      kNegligible;
  };
  const bool allows_open =
      side != Side::estimate && pairing_ == Pairing::any && is_step() && is_barely_open();
  const auto is_open = [&](Of of, std::size_t group) {
    return !allows_open && term(of, group).has_unknowns();
  };
  const auto is_well_known = [&](Of of) {
    const Term own = term(of, h);
    return !is_open(of, h) && bound.lower(own, 0.025) > kWellKnown * own.mean();
  };
  if (side == Side::estimate || pairing_ != Pairing::any || bound.method() == Method::betting ||
      is_open(Of::before, g) || !is_well_known(Of::before) || !is_well_known(Of::after)) {
    return Evidence::ratio_shift(side, g, h, error);
  }
  const double sign = side == Side::high ? 1 : -1;
  const double multiple = rate(Of::after, h) / rate(Of::before, h);
  const double before = ratio(Of::before, Side::estimate, g, h, error);
  const double estimate = ratio(Of::after, Side::estimate, g, h, error) - before;
  const Term own = term(g, -sign * multiple, sign);
  const auto excess = [&](double room) {
    const double after = before + estimate + sign * room;
    return bound.upper(std::array{own, term(h, sign * multiple * before, -sign * after)}, error);
  };
  Point near{0, excess(0)};
  if (!(near.y > 0)) return estimate;
  const double first = 1.5 * near.y / rate(Of::after, h);
  for (int doublings = 0; doublings < 40; ++doublings) {
    const double room = std::ldexp(first, doublings);
    const Point far{room, excess(room)};
    if (far.y <= 0) return estimate + sign * find_root(excess, near, far, 1e-7 * room, 0);
    near = far;
  }
  return sign * kInfinity;
}

// Each rate's own bounds show which pairs can be the lowest. From above any pair's bound will do.
Found SampleEvidence::lowest_ratio(Side side, double error) const {
  constexpr std::size_t kTriedFromAbove = 3;
  const Bound& bound = search_.bound;
  const std::vector<Term> rates = terms(Of::after);
  std::vector<std::pair<double, std::size_t>> bottoms;
  std::vector<std::pair<double, std::size_t>> tops;
  for (std::size_t at = 0; at < rates.size(); ++at) {
    const auto [low, high] =
        std::pair(bound.lower(rates[at], error / 2), bound.upper(rates[at], error / 2));
    bottoms.emplace_back(side == Side::low ? low : high, at);
    tops.emplace_back(side == Side::low ? high : low, at);
  }
  std::ranges::sort(bottoms);
  std::ranges::sort(tops, std::greater());
  const std::size_t tried =
      side == Side::low ? rates.size() : std::min(kTriedFromAbove, rates.size());
  Found lowest{kInfinity, 1, 0};
  for (const auto& [bottom, h] : std::span(bottoms).first(tried)) {
    for (const auto& [top, g] : std::span(tops).first(tried)) {
      if (lowest.value <= 0 || (side == Side::low && bottom >= lowest.value * top)) break;
      const double found = g == h ? kInfinity : ratio(Of::after, side, h, g, error);
      if (found < lowest.value) lowest = {found, g, h};
    }
  }
  return lowest;
}

}  // namespace stillfair
