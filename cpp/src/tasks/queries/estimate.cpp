#include "tasks/queries/estimate.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/roots.hpp"
#include "base/text.hpp"
#include "stats/bounds/condense.hpp"
#include "stats/unknowns.hpp"

namespace stillfair {
namespace {

// By [the other model's decision][the black box's].
using TwoByTwo = std::array<std::array<double, 2>, 2>;

// A band's rows by the other model's decision, and its sample by both.
struct Counted {
  std::size_t truth = 0;
  double rows = 0;
  double draws = 0;
  double chance = 0;
  std::array<double, 2> all{};
  TwoByTwo sampled{};
  // What a row adds to the mean.
  TwoByTwo value{};

  double guess(std::size_t other) const {
    return std::lerp(value[other][0], value[other][1], chance);
  }
};

Counted count(const Band& band, const Bits& positive, const Bits* other) {
  Counted counted{static_cast<std::size_t>(band.truth), static_cast<double>(band.rows.size()),
                  static_cast<double>(band.draws), band.chance};
  for (const std::uint32_t row : std::span(band.rows).first(band.draws)) {
    counted.sampled[other != nullptr && (*other)[row]][positive[row]] += 1;
  }
  if (other != nullptr) {
    for (const std::uint32_t row : band.rows) counted.all[1] += (*other)[row];
  }
  counted.all[0] = counted.rows - counted.all[1];
  return counted;
}

template <typename Visit>
void for_each_way(std::size_t others, Visit visit) {
  for (std::size_t other = 0; other < others; ++other) {
    for (const std::size_t answer : {0, 1}) visit(other, answer);
  }
}

// A value for each draw: the guessed mean, plus the draw's surprise times the rows it stands for.
RowsByValue pool_values(std::span<const Counted> bands, double rows, std::size_t others) {
  double guessed = 0;
  double draws = 0;
  for (const Counted& band : bands) {
    const bool known = band.draws == band.rows;
    for_each_way(others, [&](auto other, auto answer) {
      guessed += known ? band.sampled[other][answer] * band.value[other][answer]
                       : band.all[other] * band.guess(other) / 2;
    });
    draws += known ? 0 : band.draws;
  }
  if (draws == 0) return {{guessed / rows, rows}};
  RowsByValue values;
  for (const Counted& band : bands) {
    if (band.draws == band.rows) continue;
    const double weight = draws * band.rows / band.draws;
    for_each_way(others, [&](auto other, auto answer) {
      const double surprise =
          (band.value[other][1] - band.value[other][0]) * (answer - band.chance);
      values[(guessed + weight * surprise) / rows] += band.sampled[other][answer];
    });
  }
  return values;
}

// A value for each row of the pool: its guess, plus its surprise over its chance of being drawn.
// So the pool's own sampling error is in the spread, and a census gives the counted rate's term.
RowsByValue population_values(std::span<const Counted> bands, std::size_t others) {
  RowsByValue values;
  for (const Counted& band : bands) {
    const double weight = band.rows / band.draws;
    for_each_way(others, [&](auto other, auto answer) {
      const double value = band.value[other][answer];
      const double sampled = band.sampled[other][answer];
      values[value] += 0;
      values[band.guess(other)] += (answer == 0 ? band.all[other] : 0) - sampled;
      values[value + (weight - 1) * (value - band.guess(other))] += sampled;
    });
  }
  return values;
}

// The rows that are, or may be, under one rate or shift.
struct Surveyed {
  std::vector<Counted> bands;
  Property property;
  Weights weights;
  Scope scope;
  std::size_t others;
  double rows = 0;
  double surely_under = 0;

  // Gives each row the value with which it raises a mean of `pivot` most: that pivot, if it does so
  // by staying outside. Returns the mean that the surrogate expects.
  double value_rows(double sign, double pivot) {
    double sum = 0;
    for (Counted& band : bands) {
      for_each_way(others, [&](auto other, auto answer) {
        const Outcomes could_be = outcomes_of(property, answer, other, band.truth);
        band.value[other][answer] = weights.times(sign).highest(could_be, pivot).value_or(pivot);
      });
      for (std::size_t other = 0; other < others; ++other)
        sum += band.all[other] * band.guess(other);
    }
    return sum / rows;
  }

  Term term() const {
    return condensed(scope == Scope::pool ? pool_values(bands, rows, others)
                                          : population_values(bands, others));
  }

  // The highest mean exceeds any pivot by the rows' excess over it, divided by the rows under the
  // rate. Those lie between two known numbers, which give a case each. The pivot is the surrogate's
  // own answer, so it is fixed before the sample is drawn.
  std::vector<Term::Case> cases(double sign) {
    if (surely_under == 0)
      return {{constant_term(std::max(sign * weights.before, 0.0) +
                             std::max(sign * weights.after, 0.0))}};
    const double pivot = find_falling_root([&](double at) { return value_rows(sign, at) - at; }, 0,
                                           rows / surely_under, -1, 1, 1e-6);
    value_rows(sign, pivot);
    const double stretch = rows / surely_under;
    std::vector<Term::Case> cases{{term()}};
    if (stretch == 1) return cases;
    Term stretched;
    for (const auto& [z, cell] : cases[0][0].entries()) {
      stretched.add(pivot + (z - pivot) * stretch, cell);
    }
    cases.push_back({stretched});
    return cases;
  }
};

}  // namespace

Scope scope_named(std::string_view name) {
  if (name == "population") return Scope::population;
  require(name == "pool", "`scope` is ", quote(name), ". Use population or pool.");
  return Scope::pool;
}

RateEvidence estimate_rate(std::span<const Band* const> bands, const Bits& positive,
                           const Property& property, Scope scope, const Bits* other) {
  Surveyed surveyed{{}, property, other ? Weights{-1, 1} : Weights{1, 0}, scope, other ? 2U : 1U};
  Patterns estimated{};
  bool has_unknowns = false;
  for (const Band* band : bands) {
    const Counted counted = count(*band, positive, other);
    const Outcomes could_be = outcomes_of(property, 0, 0, counted.truth);
    has_unknowns = has_unknowns || (counted.truth == kUnknown && property.needs_truth());
    if (could_be != kSurelyOutside) {
      surveyed.bands.push_back(counted);
      surveyed.rows += counted.rows;
    }
    if ((could_be & kSurelyOutside) == 0) surveyed.surely_under += counted.rows;
    for_each_way(surveyed.others, [&](auto updated, auto answer) {
      estimated[answer][other ? updated : answer][counted.truth] +=
          Cell::of(counted.sampled[updated][answer] * counted.rows / counted.draws);
    });
  }
  const Transitions moves = Transitions::of(estimated, property);
  Rate counts = moves.before();
  const double known = std::round(counts.rows());
  counts.positive = Cell::of(std::round(counts.positive.rows));
  counts.negative = Cell::of(known - counts.positive.rows);
  counts.open = Cell::of(surveyed.rows - known);
  if (surveyed.rows == 0) return {counts, counts.term()};
  if (!has_unknowns) {
    surveyed.value_rows(1, 0);
    return {counts, surveyed.term()};
  }
  const Term estimate = moves.term(surveyed.weights.before, surveyed.weights.after);
  const auto cases = [surveyed](double sign, const Bound&, double) {
    return Surveyed(surveyed).cases(sign);
  };
  return {counts, estimate.with_cases(cases, estimate.is_guess())};
}

}  // namespace stillfair
