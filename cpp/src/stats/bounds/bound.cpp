#include "stats/bounds/bound.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/error.hpp"
#include "base/roots.hpp"
#include "base/text.hpp"
#include "stats/bounds/betting.hpp"
#include "stats/bounds/distributions.hpp"
#include "stats/bounds/melded.hpp"

namespace stillfair {

Method method_named(std::string_view name) {
  if (name == "melded") return Method::melded;
  require(name == "betting", "`bound` is ", quote(name), ". Use melded or betting.");
  return Method::betting;
}

MissingTruth missing_truth_named(std::string_view name) {
  if (name == "unknown") return MissingTruth::unknown;
  require(name == "random", "`missing_truth` is ", quote(name), ". Use unknown or random.");
  return MissingTruth::random;
}

Bound::Bound(Method method, double max_weight, MissingTruth missing_truth)
    : method_(method), max_weight_(max_weight), missing_truth_(missing_truth) {
  require(method == Method::melded || missing_truth == MissingTruth::unknown,
          "`bound` betting does not take `missing_truth` random: its proof needs counted rates, "
          "and these are estimated. Use melded.");
}

Bound Bound::for_dependent_terms() const {
  Bound bound = *this;
  bound.sampling_ = Sampling::dependent;
  return bound;
}

Bound Bound::at_unlimited_rows() const {
  Bound bound = *this;
  bound.sampling_ = Sampling::none;
  return bound;
}

Bound Bound::unweighted() const {
  Bound bound = *this;
  bound.max_weight_ = 0;
  return bound;
}

Bound Bound::with_max_cluster(double rows) const {
  Bound bound = *this;
  bound.max_cluster_ = rows;
  return bound;
}

Bound Bound::lenient() const {
  Bound bound = *this;
  bound.method_ = Method::melded;
  bound.is_lenient_ = true;
  return bound;
}

// Standard errors add, since the cut-offs' errors may depend on the rows' own in any way.
double Bound::allowance(Contrast contrast, double error) const {
  ByMove<double> sum{};
  for (const Term& term : contrast) add_each(sum, term.loadings());
  if (sum == ByMove<double>() || sampling_ == Sampling::none || is_lenient_) return 0;
  double more = std::max(0.0, normal_upper_quantile(error)) * std::hypot(sum[0], sum[1]);
  for (const double block : std::span(sum).subspan(kNormalMoves)) more += std::max(0.0, block);
  return more;
}

double Bound::upper(Contrast contrast, double error) const {
  const double found = upper_at_cutoffs(contrast, error);
  const double more = allowance(contrast, error);
  if (more == 0) return found;
  double highest = 0;
  for (const Term& term : contrast) highest += term.highest();
  return std::max(found, std::min(found + more, highest));
}

double Bound::upper_at_cutoffs(Contrast contrast, double error) const {
  require(error > 0 && error < 1, "The error of a bound is ", error, ". It must lie in (0, 1).");
  if (sampling_ == Sampling::dependent) {
    Bound alone = *this;
    alone.sampling_ = Sampling::independent;
    double sum = 0;
    for (const Term& term : contrast) {
      sum += alone.upper_at_cutoffs({&term, 1}, error / static_cast<double>(contrast.size()));
    }
    return sum;
  }
  if (std::ranges::any_of(contrast, &Term::estimator)) return upper_of_estimated(contrast, error);
  return std::ranges::all_of(contrast, &Term::is_plain) ? upper_of_plain(contrast, error)
                                                        : upper_of_cases(contrast, error);
}

double Bound::upper_of_estimated(Contrast contrast, double error) const {
  const Estimator* estimator = nullptr;
  std::vector<Loading> loadings;
  double constant = 0;
  double highest = 0;
  for (const Term& term : contrast) {
    highest += term.highest();
    // One with no rows could be anything in its range.
    if (term.estimator() != nullptr && !std::isnan(term.mean())) {
      estimator = term.estimator();
      loadings.push_back(term.loading());
      continue;
    }
    require(term.estimator() != nullptr || term.lowest() == term.highest(),
            "A contrast mixes counted terms with estimated ones.");
    constant += term.highest();
  }
  if (estimator == nullptr) return highest;
  return std::fmin(constant + estimator->upper(loadings, *this, error), highest);
}

double Bound::upper_of_plain(Contrast contrast, double error) const {
  if (sampling_ == Sampling::none) {
    double sum = 0;
    for (const Term& term : contrast) sum += std::fmin(term.mean(), term.highest());
    return sum;
  }
  return method_ == Method::melded ? melded_upper(contrast, error, max_weight_)
                                   : betting_upper(contrast, error, max_weight_);
}

// Which case of each term is truly the highest is fixed, so the largest bound needs no correction.
double Bound::upper_of_cases(Contrast contrast, double error) const {
  std::vector<Term::Case> sums(1);
  const double sign = is_lenient_ ? -1 : 1;
  double highest = 0;
  for (const Term& term : contrast) {
    highest += term.highest();
    std::vector<Term::Case> longer;
    for (const Term::Case& own : term.scaled(sign).cases(*this, error)) {
      for (const Term::Case& sum : sums) {
        Term::Case& both = longer.emplace_back(sum);
        for (const Term& part : own) both.push_back(part.scaled(sign));
      }
    }
    sums = std::move(longer);
  }
  double largest = -kInfinity;
  for (const Term::Case& sum : sums) largest = std::max(largest, sign * upper_of_plain(sum, error));
  return std::min(sign * largest, highest);
}

double Bound::lower(Contrast contrast, double error) const {
  std::vector<Term> negated(contrast.size());
  std::ranges::transform(contrast, negated.begin(), [](const Term& term) { return -term; });
  return 0 - upper(negated, error);
}

double Bound::upper_difference(const Term& a, const Term& b, double error) const {
  return upper(std::array{a, -b}, error);
}

Interval Bound::interval(Contrast contrast, double error) const {
  double estimate = 0;
  for (const Term& term : contrast) estimate += term.mean();
  if (std::isnan(estimate)) return {};
  if (std::ranges::any_of(contrast, &Term::is_guess)) estimate = kUndefined;
  return {estimate, lower(contrast, error / 2), upper(contrast, error / 2)};
}

double Bound::lower_ratio(const Term& a, const Term& b, double error, double at_most,
                          std::optional<double> of_ends) const {
  if (!(a.mean() > 0) || at_most <= 0) return 0;
  // Betting's grid moves with the ratio, so inverting it would leave a hole in the proof.
  const auto from_each_rate = [&] {
    return std::max(0.0, of_ends ? *of_ends : lower(a, error / 2) / upper(b, error / 2));
  };
  if (method_ == Method::betting || sampling_ != Sampling::independent) {
    return std::min(from_each_rate(), at_most);
  }

  const auto margin = [&](double ratio) { return -upper_difference(b.scaled(ratio), a, error); };
  Point above{at_most, std::isfinite(at_most) ? margin(at_most) : 0};
  if (std::isfinite(at_most) && above.y >= 0) return at_most;
  const double start = from_each_rate();
  Point below{start, margin(start)};
  if (!(below.y > 0 && start > 0)) return std::min(start, at_most);
  if (!std::isfinite(at_most)) {
    for (above = below; above.y > 0; above = {above.x * 2, margin(above.x * 2)}) below = above;
  }
  return find_root(margin, above, below, 1e-9 * start, 1e-6 * below.y);
}

double Bound::upper_ratio(const Term& a, const Term& b, double error, double at_most) const {
  if (method_ == Method::melded && std::isfinite(at_most) &&
      upper_difference(a, b.scaled(at_most), error) >= 0) {
    return at_most;
  }
  return std::min(1 / lower_ratio(b, a, error), at_most);
}

// The union bound: the sum passes the sum of the terms' quantiles only if one term passes its own.
double Bound::ceiling(const Term& term, double error, std::size_t terms) const {
  if (method_ == Method::melded || sampling_ != Sampling::independent || term.estimator()) {
    return upper_at_cutoffs({&term, 1}, error / static_cast<double>(terms)) +
           allowance({&term, 1}, error);
  }
  if (term.is_plain()) return betting_ceiling(term, error, max_weight_);
  double largest = -kInfinity;
  for (const Term::Case& own : term.cases(*this, error)) {
    double sum = 0;
    for (const Term& part : own) sum += betting_ceiling(part, error, max_weight_);
    largest = std::max(largest, sum);
  }
  return largest;
}

// Two independent terms both pass their sqrt(error) quantiles with probability `error`.
double Bound::floor(const Term& term, double error) const {
  if (sampling_ != Sampling::independent) return -kInfinity;
  // Groups that share clusters can cancel each other's errors.
  if (term.estimator() != nullptr) return term.has_unknowns() ? -kInfinity : term.mean();
  if (method_ == Method::betting)
    return term.is_plain() ? betting_floor(term, error, max_weight_) : -kInfinity;
  const double each = std::sqrt(error);
  return each <= kLargestMeldedError ? upper_at_cutoffs({&term, 1}, each) : -kInfinity;
}

// A beta distribution is stochastically ordered by each of its two counts. With few rows in one,
// the saddlepoint's error could outweigh a row.
bool Bound::follows_counts(const Term& term) const {
  const auto has_enough = [](const Term::Entry& entry) { return entry.cell.weight >= 10; };
  return method_ == Method::melded && max_weight_ == 0 && sampling_ == Sampling::independent &&
         term.is_plain() && term.loadings() == ByMove<double>() && term.entries().size() == 2 &&
         std::ranges::all_of(term.entries(), has_enough);
}

}  // namespace stillfair
