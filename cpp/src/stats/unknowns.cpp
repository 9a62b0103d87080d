#include "stats/unknowns.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/roots.hpp"
#include "stats/bounds/bound.hpp"

namespace stillfair {
namespace {

using AllRows = std::span<const PartlyKnown>;

double labelled_weight(const PartlyKnown& rows) {
  return rows.by_truth[0].weight + rows.by_truth[1].weight;
}

bool can_be_imputed(const PartlyKnown& rows) {
  return rows.by_truth[kUnknown].weight > 0 && labelled_weight(rows) > 0;
}

// The rows with no truth, shared between the truths as the others are.
std::array<Cell, 3> imputed(const PartlyKnown& rows) {
  if (!can_be_imputed(rows)) return rows.by_truth;
  const auto& [negative, positive, unknown] = rows.by_truth;
  const double share = positive.weight / labelled_weight(rows);
  return {negative + unknown.times(1 - share), positive + unknown.times(share), Cell()};
}

// How the mean moves with the share of positives among these rows, about a mean of `pivot`. The
// imputed rows vary as counted ones would, so this term has only the variance that they leave out.
Term error_of_imputing(const PartlyKnown& rows, Weights weights, double pivot, double total) {
  const auto pull = [&](std::size_t truth) {
    return weights.highest(rows.could_be[truth], pivot).value_or(pivot) - pivot;
  };
  const auto& [negative, positive, unknown] = rows.by_truth;
  const double labelled = labelled_weight(rows);
  const double slope =
      (pull(1) - pull(0)) * std::sqrt((labelled + unknown.weight) * unknown.weight) / total;
  const double share = positive.weight / labelled;
  return Term().add(-slope * share, negative).add(slope * (1 - share), positive);
}

// Each term's pseudo-row raises the bound as one more label could. As in Fay and Feuer's interval
// for a weighted sum of counts, only the one that could raise it most need do so.
void keep_one_pseudo_row(std::span<Term> errors, double max_weight) {
  const double pseudo = max_weight > 0 ? max_weight : 1;
  const auto rise = [&](const Term& term) {
    double weight = pseudo;
    for (const Term::Entry& entry : term.entries()) weight += entry.cell.weight;
    return term.highest() * pseudo / weight;
  };
  const auto kept = std::ranges::max_element(errors, {}, rise);
  for (Term& term : errors) {
    if (&term == &*kept) continue;
    Term lowered;
    for (const auto& [z, cell] : term.entries()) lowered.add(z - rise(term), cell);
    term = lowered;
  }
}

// A rate's denominator is imputed too, so its slope is taken at the estimate and at the bound, and
// the one that gives the higher bound is kept.
Term::Case with_errors_of_imputing(const Term& filled, AllRows all, Weights weights,
                                   const Bound& bound, double error) {
  double total = 0;
  for (const Term::Entry& entry : filled.entries()) total += entry.cell.weight;
  if (!(total > 0)) return {filled};
  const double mean = filled.mean();
  // At unlimited rows there are no pseudo-rows.
  const bool has_pseudo_rows = bound.upper(filled, error) > mean;
  const auto about = [&](double pivot) {
    Term::Case terms{filled};
    for (const PartlyKnown& rows : all) {
      if (can_be_imputed(rows)) terms.push_back(error_of_imputing(rows, weights, pivot, total));
    }
    if (has_pseudo_rows) keep_one_pseudo_row(std::span(terms).subspan(1), bound.max_weight());
    return terms;
  };
  const double first = bound.upper(about(mean), error);
  const double solved =
      find_falling_root([&](double pivot) { return bound.upper(about(pivot), error) - pivot; },
                        std::min(first, filled.highest()), 1, filled.lowest(), filled.highest(),
                        1e-3 * std::abs(first - mean) + 1e-12);
  return about(bound.upper(about(solved), error) > first ? solved : mean);
}

// A mean is highest when every open row above it is under the rate, and every other is outside. So
// there is a case for each place between two values where the mean could lie.
std::vector<Term::Case> cases_of(const Term& known, AllRows all, Weights weights,
                                 const Bound& bound, double error) {
  const bool imputes = bound.missing_truth() == MissingTruth::random;
  std::vector<double> values;
  for (const Term::Entry& entry : known.entries()) values.push_back(entry.z);
  std::ranges::sort(values);
  std::vector<Term> distinct;
  for (std::size_t at = 1; at < values.size(); ++at) {
    const double pivot = (values[at - 1] + values[at]) / 2;
    Term filled = known;
    for (const PartlyKnown& rows : all) {
      const std::array<Cell, 3> cells = imputes ? imputed(rows) : rows.by_truth;
      for (std::size_t truth = 0; truth <= kUnknown; ++truth) {
        if (const auto z = weights.highest(rows.could_be[truth], pivot))
          filled.add(*z, cells[truth]);
      }
    }
    if (distinct.empty() || distinct.back() != filled) distinct.push_back(filled);
  }
  std::vector<Term::Case> cases;
  cases.reserve(distinct.size());
  for (const Term& filled : distinct) {
    cases.push_back(imputes ? with_errors_of_imputing(filled, all, weights, bound, error)
                            : Term::Case{filled});
  }
  return cases;
}

}  // namespace

std::optional<double> Weights::highest(Outcomes could_be, double pivot) const {
  std::optional<double> best;
  bool may_be_outside = false;
  for_each_bit(could_be, 0, [&](std::size_t pair) {
    const std::optional<double> z = value_of(static_cast<int>(pair));
    may_be_outside = may_be_outside || !z;
    best = std::max(best, z);
  });
  return may_be_outside && best < pivot ? std::nullopt : best;
}

Term with_unknowns(const Term& known, std::span<const PartlyKnown> all, Weights weights) {
  Term estimate = known;
  double guessed = 0;
  for (const PartlyKnown& rows : all) {
    const std::array<Cell, 3> cells = imputed(rows);
    for (std::size_t truth = 0; truth <= kUnknown; ++truth) {
      const Outcomes could_be = rows.could_be[truth];
      const std::optional<double> first = weights.value_of(std::countr_zero(could_be));
      bool differ = false;
      for_each_bit(could_be, 0, [&](std::size_t pair) {
        const std::optional<double> z = weights.value_of(static_cast<int>(pair));
        if (z) estimate.add(*z, cells[truth].times(1.0 / std::popcount(could_be)));
        differ = differ || z != first;
      });
      if (differ) guessed += cells[truth].weight;
    }
  }
  double total = 0;
  for (const Term::Entry& entry : estimate.entries()) total += entry.cell.weight;
  return estimate.with_cases(
      [known, weights, rows = std::vector(all.begin(), all.end())](double sign, const Bound& bound,
                                                                   double error) {
        return cases_of(known.scaled(sign), rows, weights.times(sign), bound, error);
      },
      guessed > kMostGuessed * total);
}

}  // namespace stillfair
