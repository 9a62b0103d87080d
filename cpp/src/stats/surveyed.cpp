#include "stats/surveyed.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/roots.hpp"
#include "stats/bounds/condense.hpp"

namespace stillfair {
namespace {

struct Counted : BandCounts {
  // What a row adds to the mean, by the other model's decision and then the black box's.
  std::array<std::array<double, 2>, 2> value{};

  double guess(std::size_t other) const {
    return std::lerp(value[other][0], value[other][1], chance);
  }
};

double highest_of(Weights weights) {
  return std::max(weights.before, 0.0) + std::max(weights.after, 0.0);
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
    const double highest = highest_of(weights.times(sign));
    if (surely_under == 0) return {{constant_term(highest)}};
    const double pivot =
        find_falling_root([&](double at) { return value_rows(sign, at) - at; }, 0,
                          rows / surely_under, -highest_of(weights.times(-sign)), highest, 1e-6);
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

// The draws of several groups as one sample, with the same mean and spread. A bound then allows for
// one unseen answer in the thinnest band of all, and not for one in each group.
Term as_one_sample(std::span<const Term> terms) {
  double rows = 0;
  double mean = 0;
  for (const Term& term : terms) {
    rows += term.rows();
    mean += term.mean();
  }
  RowsByValue values;
  for (const Term& term : terms) {
    for (const auto& [z, cell] : term.entries()) {
      values[mean + (z - term.mean()) * rows / term.rows()] += cell.rows;
    }
  }
  return condensed(values);
}

// Few draws say too little of their own mean, and a group that is nearly all known gains nothing.
bool is_thinly_sampled(std::span<const BandCounts> bands, const Property& property) {
  constexpr double kFewestDraws = 50;
  double rows = 0;
  double draws = 0;
  for (const BandCounts& band : bands) {
    if (band.draws == band.rows || outcomes_of(property, 0, 0, band.truth) == kSurelyOutside)
      continue;
    rows += band.rows;
    draws += band.draws;
  }
  return draws >= kFewestDraws && rows >= 2 * draws;
}

class SurveyEstimator final : public Estimator {
 public:
  SurveyEstimator(const SurveyCounts& counts, Property property)
      : counts_(counts), property_(std::move(property)) {}

  Figure figure(const Loading& loading) const override {
    const Weights weights{loading.before, loading.after};
    const double lowest = -highest_of(weights.times(-1));
    const double highest = highest_of(weights);
    const Term term = term_of(loading);
    // A rate may miss 0 by a rounding error.
    const double mean = std::abs(term.mean()) < 1e-10 ? 0 : term.mean();
    return {std::clamp(mean, lowest, highest), lowest, highest, term.has_unknowns(),
            term.is_guess()};
  }

  double upper(std::span<const Loading> loadings, const Bound& bound, double error) const override {
    std::vector<Term> terms;
    terms.reserve(loadings.size());
    bool merges = loadings.size() > 1 && bound.method() == Method::melded;
    for (const Loading& loading : loadings) {
      terms.push_back(term_of(loading));
      merges = merges && loading.after != 0 && terms.back().is_plain() &&
               is_thinly_sampled(bands_of(loading), property_);
    }
    return merges ? bound.upper(as_one_sample(terms), error) : bound.upper(terms, error);
  }

 private:
  std::vector<BandCounts> bands_of(const Loading& loading) const {
    std::vector<BandCounts> bands;
    for (const std::size_t group : loading.groups) {
      if (group >= counts_.by_group.size()) continue;
      bands.insert(bands.end(), counts_.by_group[group].begin(), counts_.by_group[group].end());
    }
    return bands;
  }

  Term term_of(const Loading& loading) const {
    return surveyed_rate(bands_of(loading), property_, counts_.scope,
                         Weights{loading.after, loading.before})
        .term;
  }

  const SurveyCounts& counts_;
  Property property_;
};

}  // namespace

std::shared_ptr<const Estimator> survey_estimator(const SurveyCounts& counts,
                                                  const Property& property) {
  return std::make_shared<SurveyEstimator>(counts, property);
}

RateEvidence surveyed_rate(std::span<const BandCounts> bands, const Property& property, Scope scope,
                           std::optional<Weights> weights) {
  Surveyed surveyed{{}, property, weights.value_or(Weights{1, 0}), scope, weights ? 2U : 1U};
  Patterns estimated{};
  bool has_unknowns = false;
  for (const BandCounts& counted : bands) {
    const Outcomes could_be = outcomes_of(property, 0, 0, counted.truth);
    has_unknowns = has_unknowns || (counted.truth == kUnknown && property.needs_truth());
    if (could_be != kSurelyOutside) {
      surveyed.bands.push_back({counted});
      surveyed.rows += counted.rows;
    }
    if ((could_be & kSurelyOutside) == 0) surveyed.surely_under += counted.rows;
    for_each_way(surveyed.others, [&](auto updated, auto answer) {
      estimated[answer][weights ? updated : answer][counted.truth] +=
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
