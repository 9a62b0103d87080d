#include "tasks/monitor/watch.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/parallel.hpp"
#include "stats/means.hpp"

namespace stillfair {
namespace {

// NaN is never the largest.
template <typename Value>
Found largest_over_pairs(std::size_t groups, Value value_of) {
  Found best;
  for (std::size_t g = 0; g < groups; ++g) {
    for (std::size_t h = 0; h < groups; ++h) {
      if (const double value = g == h ? kUndefined : value_of(g, h); value > best.value) {
        best = {value, g, h};
      }
    }
  }
  return best;
}

}  // namespace

Watch::Watch(const Property& property, const Policy& policy, const Span& range)
    : reach_(property.amount != nullptr ? reach_of(property, range, 1, 0) : Span{0, 1}),
      rule_(policy.rule),
      paired_(property.is_paired()),
      between_groups_(property.between_groups),
      reads_ratios_((rule_ == Rule::no_worse && reach_.low >= 0) ||
                    policy.scale == GapScale::ratio || policy.min_ratio),
      on_ratio_scale_(policy.scale == GapScale::ratio) {}

std::vector<Term> Watch::terms_of(std::span<const Transitions> members, Of of) const {
  std::vector<Term> terms(has_zero() ? 1 : 0, constant_term(0));
  for (const Transitions& member : members) {
    terms.push_back(
        detached(member.term(of == Of::shift ? -1 : of == Of::before, of != Of::before)));
  }
  return terms;
}

void Watch::fix_before(std::span<const Transitions> audited, const Bound& bound, double error) {
  const std::vector<Term> terms = terms_of(audited, Of::before);
  error *= share_with_zero();
  for (const Term& g : terms) {
    check_interrupt();
    audited_.push_back(g.mean());
    if (g.is_guess()) last_guess_ = std::numeric_limits<std::size_t>::max();
    for (const Term& h : terms) {
      audited_lower_.push_back(&g == &h ? 0 : -bound.upper_difference(h, g, error));
    }
  }
}

void Watch::add(std::size_t number, std::span<const Transitions> members, double error) {
  const auto add_to = [&](PairSequences& sequences, double share, Of of) {
    const std::vector<Term> terms = terms_of(members, of);
    if (std::ranges::any_of(terms, &Term::is_guess)) last_guess_ = std::max(last_guess_, number);
    sequences.add(number, terms, share * error);
  };
  // Beside the paired shifts, the rates only have to put the groups in order.
  const double rate_share = is_fixed() ? 1 : follows_rows() ? 0.1 : 0.5;
  const double shift_share = follows_rates() ? 1 - 2 * rate_share : 1;
  if (follows_rows()) {
    add_to(shifts_, shift_share * (on_ratio_scale_ ? share_with_zero() : 1), Of::shift);
  }
  if (!follows_rates()) return;
  add_to(after_, rate_share * share_with_zero(), Of::after);
  if (!is_fixed()) add_to(before_, rate_share * share_with_zero(), Of::before);
}

double Watch::Window::read(Of of, Side side, std::size_t g, std::size_t h) const {
  if (side == Side::high) return -read(of, Side::low, h, g);
  if (of == Of::shift && !watch_.follows_rows()) {
    return read(Of::after, side, g, h) + read(Of::before, side, h, g);
  }
  if (of == Of::before && watch_.is_fixed()) {
    const std::vector<double>& rates = watch_.audited_;
    return side == Side::low ? watch_.audited_lower_[g * rates.size() + h] : rates[g] - rates[h];
  }
  const PairSequences& sequences = of == Of::shift   ? watch_.shifts_
                                   : of == Of::after ? watch_.after_
                                                     : watch_.before_;
  return side == Side::low ? sequences.lower(start_, g, h) : sequences.estimate(start_, g, h);
}

double Watch::Window::gap(Of of, Side side, std::size_t g, std::size_t h, double) const {
  return read(of, side, place_of(g), place_of(h));
}

double Watch::Window::ratio(Of of, Side side, std::size_t g, std::size_t h, double) const {
  const auto rate = [&](std::size_t group, Side own) {
    return std::clamp(read(of, own, place_of(group), 0), 0.0, watch_.reach_.high);
  };
  return rate(g, side) / rate(h, opposite(side));
}

// The ratio moves by (the gap's shift + (1 - the old ratio) * h's shift) / h's new rate. Each part
// has bounds that hold together, and only flipped rows move the shifts.
double Watch::Window::ratio_shift(Side side, std::size_t g, std::size_t h, double error) const {
  const double unpaired = Evidence::ratio_shift(side, g, h, error);
  if (side == Side::estimate || !watch_.follows_rows()) return unpaired;
  const double sign = side == Side::low ? 1 : -1;
  double least = kInfinity;
  for (const Side of_ratio : {Side::low, Side::high}) {
    for (const Side of_shift : {Side::low, Side::high}) {
      const double part = (1 - ratio(Of::before, of_ratio, g, h, error)) *
                          read(Of::shift, of_shift, place_of(h), 0);
      least = std::isnan(part) ? -kInfinity : std::min(least, sign * part);
    }
  }
  least += sign * gap(Of::shift, side, g, h, error);
  const double rate = read(Of::after, least > 0 ? Side::high : Side::low, place_of(h), 0);
  return sign * std::fmax(sign * unpaired, least / std::clamp(rate, 0.0, watch_.reach_.high));
}

Found Watch::Window::widest(Of of, Side side) const {
  return largest_over_pairs(groups(), [&](auto g, auto h) { return gap(of, side, g, h, 0); });
}

Found Watch::Window::largest_shift(Side side, double) const { return widest(Of::shift, side); }

// A lower bound on the new gap minus the old or, if `reversed`, on the old minus the new. For any
// pair, that is at least the shift of its own gap, less how far g was under the old highest rate
// and h over the old lowest. Both are exactly 0 for the old extremes once their places are sure,
// and then the pairing keeps its edge.
Found Watch::Window::least_growth(bool reversed) const {
  const Of from = reversed ? Of::after : Of::before;
  const Of to = reversed ? Of::before : Of::after;
  std::vector<double> under_top(groups());
  std::vector<double> over_bottom(groups());
  for (std::size_t g = 0; g < groups(); ++g) {
    for (std::size_t h = 0; h < groups(); ++h) {
      const double behind = g == h ? 0 : gap(from, Side::high, h, g, 0);
      under_top[g] = std::max(under_top[g], behind);
      over_bottom[h] = std::max(over_bottom[h], behind);
    }
  }
  const double old_gap = widest(from, Side::high).value;
  return largest_over_pairs(groups(), [&](auto g, auto h) {
    const double shift = gap(Of::shift, Side::low, reversed ? h : g, reversed ? g : h, 0);
    return std::max(shift - under_top[g] - over_bottom[h], gap(to, Side::low, g, h, 0) - old_gap);
  });
}

Found Watch::Window::growth(Side side, double, std::optional<double>) const {
  if (groups() == 1) {
    const double shift = read(Of::shift, side, 1, 0);
    return std::isnan(shift) ? Found() : Found{shift};
  }
  if (side == Side::estimate) {
    Found grown = widest(Of::after, side);
    grown.value -= widest(Of::before, side).value;
    return std::isfinite(grown.value) ? grown : Found();
  }
  // No gap grows or shrinks by more than the largest shift.
  Found least = least_growth(side == Side::high);
  least.value = std::max(least.value, -widest(Of::shift, Side::high).value);
  return side == Side::low ? least : -least;
}

}  // namespace stillfair
