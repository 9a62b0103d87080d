#include "stats/rates.hpp"

#include <bit>

#include "stats/bounds/bound.hpp"
#include "stats/by_part.hpp"
#include "stats/estimators.hpp"
#include "stats/unknowns.hpp"

namespace stillfair {
namespace {

constexpr std::array kOutcomes{Outcome::outside, Outcome::negative, Outcome::positive};
using enum Outcome;

// `ways` are the pairs in which one model's outcome is outside, negative and positive.
void add_partly_known(Rate& rate, const std::vector<PartlyKnown>& all,
                      const std::array<Outcomes, 3>& ways) {
  for (const PartlyKnown& rows : all) {
    for (std::size_t truth = 0; truth <= kUnknown; ++truth) {
      const auto is_surely = [&](Outcome outcome) {
        return (rows.could_be[truth] & ~ways[static_cast<std::size_t>(outcome)]) == 0;
      };
      if (is_surely(outside)) continue;
      (is_surely(negative)   ? rate.negative
       : is_surely(positive) ? rate.positive
                             : rate.open) += rows.by_truth[truth];
    }
  }
}

// How far a rate goes when its outcomes gain these weights.
double change_of(const Rate& rate, const std::array<double, 3>& gained) {
  const auto& [elsewhere, negatives, positives] = gained;
  const double weight = rate.negative.weight + rate.positive.weight;
  if (!(weight > 0)) return 0;
  const double after = weight + negatives + positives;
  return (positives - rate.value() * (negatives + positives)) / (after > 0 ? after : weight);
}

Term counted_term(const Transitions& counts, Weights weights) {
  Term known;
  // Values are listed from the rows that stay negative on, whatever the weights.
  for (const int pair : {4, 5, 7, 8, 1, 2, 3, 6}) {
    if (const auto z = weights.value_of(pair)) known.add(*z, counts.cells[pair / 3][pair % 3]);
  }
  return counts.partly_known.empty() ? known : with_unknowns(known, counts.partly_known, weights);
}

}  // namespace

Rate& Rate::operator+=(const Rate& other) {
  negative += other.negative;
  positive += other.positive;
  open += other.open;
  return *this;
}

Outcomes outcomes_of(const Property& property, std::size_t before, std::size_t after,
                     std::size_t truth) {
  if (truth == kUnknown) {
    return outcomes_of(property, before, after, 0) | outcomes_of(property, before, after, 1);
  }
  if (before == kUnknown) {
    return outcomes_of(property, 0, after, truth) | outcomes_of(property, 1, after, truth);
  }
  if (after == kUnknown) {
    return outcomes_of(property, before, 0, truth) | outcomes_of(property, before, 1, truth);
  }
  const auto of = [&](std::size_t decision) {
    return static_cast<int>(property.outcome(static_cast<Truth>(truth), decision == 1));
  };
  return static_cast<Outcomes>(1 << (3 * of(before) + of(after)));
}

Transitions Transitions::of(double stay_off, double turn_on, double turn_off, double stay_on) {
  Transitions result;
  result.at(negative, negative) = Cell::of(stay_off);
  result.at(negative, positive) = Cell::of(turn_on);
  result.at(positive, negative) = Cell::of(turn_off);
  result.at(positive, positive) = Cell::of(stay_on);
  return result;
}

Transitions Transitions::of(const Patterns& patterns, const Property& property) {
  Transitions result;
  for (std::size_t before = 0; before <= kUnknown; ++before) {
    for (std::size_t after = 0; after <= kUnknown; ++after) {
      PartlyKnown rows{patterns[before][after]};
      bool is_open = false;
      for (std::size_t truth = 0; truth <= kUnknown; ++truth) {
        if (rows.by_truth[truth].rows == 0) continue;
        rows.could_be[truth] = outcomes_of(property, before, after, truth);
        is_open = is_open || !std::has_single_bit(rows.could_be[truth]);
      }
      for (std::size_t truth = 0; truth <= kUnknown; ++truth) {
        if (is_open) {
          rows.could_be[truth] = outcomes_of(property, before, after, truth);
        } else if (rows.could_be[truth] != 0) {
          const int pair = std::countr_zero(rows.could_be[truth]);
          result.cells[pair / 3][pair % 3] += rows.by_truth[truth];
        }
      }
      if (is_open) result.partly_known.push_back(rows);
    }
  }
  return result;
}

double Transitions::rows() const {
  double rows = 0;
  for_each_cell(*this, [&](const Cell& cell) { rows += cell.rows; });
  return rows;
}

Rate Transitions::before() const {
  Rate rate;
  for (const Outcome after : kOutcomes) rate += {at(negative, after), at(positive, after)};
  add_partly_known(rate, partly_known, {0007, 0070, 0700});
  return rate;
}

Rate Transitions::after() const {
  Rate rate;
  for (const Outcome before : kOutcomes) rate += {at(before, negative), at(before, positive)};
  add_partly_known(rate, partly_known, {0111, 0222, 0444});
  return rate;
}

Term Transitions::term(double before_weight, double after_weight) const {
  Term whole = estimator ? Term::of(estimator, {groups, before_weight, after_weight}, rows())
                         : counted_term(*this, {before_weight, after_weight});
  if (moved == decltype(moved)()) return whole;
  const std::array rates{before(), after()};
  for (std::size_t move = 0; move < kMoves; ++move) {
    whole.loadings()[move] = before_weight * change_of(rates[0], moved[move][0]) +
                             after_weight * change_of(rates[1], moved[move][1]);
  }
  return whole;
}

Transitions& Transitions::operator+=(const Transitions& other) {
  for (const Outcome before : kOutcomes) {
    for (const Outcome after : kOutcomes) at(before, after) += other.at(before, after);
  }
  partly_known.insert(partly_known.end(), other.partly_known.begin(), other.partly_known.end());
  add_each(moved, other.moved);
  is_step = is_step || other.is_step;
  if (!estimator) estimator = other.estimator;
  groups.insert(groups.end(), other.groups.begin(), other.groups.end());
  return *this;
}

Transitions transitions_of(const Tally& tally, const Property& property, std::size_t group,
                           std::optional<std::size_t> update) {
  const Tally& own = tally_for(tally, property);
  // A record may name groups that these rows lack.
  if (tally.parts && group >= own.groups()) return {};
  Transitions result = tally.parts ? transitions_by_part(tally, property, group, update)
                                   : Transitions::of(tally.patterns(group, update), property);
  result.estimator = estimator_for(own, property, update);
  if (result.estimator) result.groups = {group};
  // Any other measure's estimator follows the cut-offs itself.
  const CutoffMoves* moves = property.is_rate() ? tally.cutoff_moves(group, update) : nullptr;
  for (std::size_t truth = 0; truth <= kUnknown && moves != nullptr; ++truth) {
    const auto off = static_cast<std::size_t>(property.outcome(static_cast<Truth>(truth), false));
    const auto on = static_cast<std::size_t>(property.outcome(static_cast<Truth>(truth), true));
    for (std::size_t move = 0; move < kMoves && off != on; ++move) {
      for (const std::size_t model : {0, 1}) {
        result.moved[move][model][off] -= (*moves)[move][model][truth];
        result.moved[move][model][on] += (*moves)[move][model][truth];
      }
    }
  }
  return result;
}

Transitions pooled_transitions(const Tally& tally, const Property& property,
                               std::optional<std::size_t> update) {
  Transitions sum;
  for (std::size_t group = 0; group < tally.groups(); ++group) {
    sum += transitions_of(tally, property, group, update);
  }
  return sum;
}

double shown_mean(const Term& term) { return term.is_guess() ? kUndefined : term.mean(); }

Flips flips_of(const Tally& tally, const Property& property, std::size_t group,
               std::size_t update) {
  const Tally& own = tally_for(tally, property);
  if (group >= own.groups()) return {};
  if (!property.part && tally.parts && tally.parts->relabelled) {
    // Among many labels nothing turns on, but a row can enter the rate.
    const Transitions moves = transitions_of(tally, property, group, update);
    Flips entered{moves.at(negative, positive).rows, moves.at(positive, negative).rows};
    for (const PartlyKnown& rows : moves.partly_known) {
      for (const std::size_t truth : {0, 1}) {
        if (rows.could_be[truth] == 1 << (3 * 1 + 2))
          entered.turned_on += rows.by_truth[truth].rows;
        if (rows.could_be[truth] == 1 << (3 * 2 + 1))
          entered.turned_off += rows.by_truth[truth].rows;
      }
    }
    return entered;
  }
  const Patterns patterns = own.patterns(group, update);
  Flips flips;
  for (std::size_t truth = 0; truth <= kUnknown; ++truth) {
    if (outcomes_of(property, 0, 1, truth) == kSurelyOutside) continue;
    flips.turned_on += patterns[0][1][truth].rows;
    flips.turned_off += patterns[1][0][truth].rows;
  }
  return flips;
}

}  // namespace stillfair
