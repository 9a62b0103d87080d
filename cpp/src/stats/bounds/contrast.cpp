#include "stats/bounds/contrast.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace stillfair {

Term& Term::add(double z, const Cell& cell) {
  require(std::isfinite(z) && cell.rows >= 0 && std::isfinite(cell.rows + cell.squared_weight),
          "A contrast needs finite values and counts of 0 or more.");
  for (Entry& entry : std::span(entries_.data(), size_)) {
    if (entry.z == z) {
      entry.cell += cell;
      return *this;
    }
  }
  require(size_ < kMaxValues, "A term of a contrast takes at most ", kMaxValues, " values.");
  entries_[size_++] = {z, cell};
  return *this;
}

Term Term::scaled(double factor) const {
  Term result = *this;
  for (Entry& entry : std::span(result.entries_.data(), size_)) entry.z *= factor;
  for (double& loading : result.loadings_) loading *= factor;
  if (!is_plain()) result.factor_ *= factor;
  return result;
}

Term Term::with_cases(Cases cases, bool is_guess) const {
  Term result = *this;
  result.cases_ = std::make_shared<const Cases>(std::move(cases));
  result.factor_ = 1;
  result.is_guess_ = is_guess;
  return result;
}

Term Term::of(std::shared_ptr<const Estimator> estimator, Loading loading, double rows) {
  const Estimator::Figure figure = estimator->figure(loading);
  Term term;
  term.add(figure.lowest, {}).add(figure.highest, {});
  if (!std::isnan(figure.estimate)) term.add(figure.estimate, {rows, 1, 1});
  term.is_guess_ = figure.is_guess;
  term.estimated_ = std::make_shared<const Estimated>(
      Estimated{std::move(estimator), std::move(loading), figure.has_unknowns});
  return term;
}

Loading Term::loading() const {
  const Loading& own = estimated_->loading;
  return {own.groups, own.before * factor_, own.after * factor_};
}

std::vector<Term::Case> Term::cases(const Bound& bound, double error) const {
  if (is_plain()) return {{*this}};
  std::vector<Case> cases = (*cases_)(factor_ < 0 ? -1 : 1, bound, error);
  for (Case& terms : cases) {
    for (Term& term : terms) term = term.scaled(std::abs(factor_));
  }
  return cases;
}

double Term::rows() const {
  double rows = 0;
  for (const Entry& entry : entries()) rows += entry.cell.rows;
  return rows;
}

double Term::lowest() const {
  return size_ == 0 ? 0 : std::ranges::min_element(entries(), {}, &Entry::z)->z;
}

double Term::highest() const {
  return size_ == 0 ? 0 : std::ranges::max_element(entries(), {}, &Entry::z)->z;
}

double Term::mean() const {
  double sum = 0;
  double weight = 0;
  for (const Entry& entry : entries()) {
    sum += entry.z * entry.cell.weight;
    weight += entry.cell.weight;
  }
  return sum / weight;
}

}  // namespace stillfair
