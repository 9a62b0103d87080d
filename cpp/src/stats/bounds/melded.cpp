#include "stats/bounds/melded.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/roots.hpp"
#include "stats/bounds/distributions.hpp"

namespace stillfair {
namespace {

// One term's Dirichlet, over the cells that hold rows. Cell 0 has the pseudo-row.
struct Shares {
  std::size_t size = 0;
  std::array<double, Term::kMaxValues> share{};
  // Less the mean, which keeps the solution accurate at billions of rows.
  std::array<double, Term::kMaxValues> z{};
  double total = 0;
  double mean = 0;
  double variance = 0;
};

Shares shares_of(const Term& term, double max_weight) {
  const double pseudo = max_weight > 0 ? max_weight : 1;
  Shares result{.size = 1, .z = {term.highest()}};
  std::array<Cell, Term::kMaxValues> cells{Cell{1, pseudo, pseudo * pseudo}};
  for (const auto& [z, cell] : term.entries()) {
    if (z == result.z[0]) {
      cells[0] += cell;
    } else if (cell.weight > 0) {
      cells[result.size] = cell;
      result.z[result.size++] = z;
    }
  }

  const auto centre = [&] {
    double shift = 0;
    for (std::size_t i = 0; i < result.size; ++i) shift += result.share[i] * result.z[i];
    result.mean += shift;
    result.variance = 0;
    for (std::size_t i = 0; i < result.size; ++i) {
      result.z[i] -= shift;
      result.variance += result.share[i] * result.z[i] * result.z[i];
    }
  };
  Cell all;
  for (const Cell& cell : cells) all += cell;
  for (std::size_t i = 0; i < result.size; ++i) result.share[i] = cells[i].weight / all.weight;
  result.total = all.weight;
  centre();
  if (max_weight <= 0 || result.size == 1) return result;

  // The effective size is the smaller of Kish's and the design-based one (after Korn and Graubard).
  double spread = 0;
  for (std::size_t i = 0; i < result.size; ++i) {
    spread += cells[i].squared_weight * result.z[i] * result.z[i];
  }
  const double effective =
      all.weight * all.weight * std::min(1 / all.squared_weight, result.variance / spread);
  const double top_up = std::max(0.0, 1 - result.share[0] * effective);
  result.total = effective + top_up;
  for (std::size_t i = 0; i < result.size; ++i) {
    result.share[i] = (result.share[i] * effective + (i == 0 ? top_up : 0)) / result.total;
  }
  centre();
  return result;
}

struct Saddlepoint {
  double excess = 0;  // of the contrast over its mean
  double r_squared = 0;
  double u_squared = 0;
  bool converged = true;
};

// With two cells, as a rate has, the equation below is a quadratic.
double shift_of_two_cells(const Shares& term, double slope) {
  const double linear = 1 - slope * (term.z[0] + term.z[1]);
  const double constant = -slope * slope * term.z[0] * term.z[1];
  const double root = std::sqrt(linear * linear + 4 * constant);
  return linear > 0 ? 2 * constant / (linear + root) : (root - linear) / 2;
}

// Solves sum(share / (1 + x)) = 1, with x = shift - slope * z, for the shift. The sum's reciprocal
// is concave, so Newton's method climbs to the root from below and no denominator reaches 0.
void add_saddlepoint(const Shares& term, double lambda, Saddlepoint& point) {
  const double slope = lambda / term.total;
  double shift = std::max(0.0, slope * term.z[0] - 1 + term.share[0]);
  if (term.size == 2) shift = std::max(shift, shift_of_two_cells(term, slope));
  for (int step = 0; term.size > 2; ++step) {
    if (step == 100) {
      point.converged = false;
      break;
    }
    double surplus = 0;
    double steepness = 0;
    for (std::size_t i = 0; i < term.size; ++i) {
      const double x = shift - slope * term.z[i];
      const double inverse = 1 / (1 + x);
      surplus -= term.share[i] * x * inverse;
      steepness += term.share[i] * inverse * inverse;
    }
    const double move = surplus * (1 + surplus) / steepness;
    shift += move;
    const double scale = std::min(shift, 1 + shift - slope * term.z[0]);
    if (!(move > std::max(1e-6 * scale, 1e-14 * shift))) break;
  }
  for (std::size_t i = 0; i < term.size; ++i) {
    const double x = shift - slope * term.z[i];
    const double ratio = x / (1 + x);
    const double count = term.share[i] * term.total;
    // The ratios sum to 0 at the root. Subtracting them cancels the first-order error.
    point.r_squared += 2 * count * (std::log1p(x) - ratio);
    point.u_squared += count * ratio * ratio;
  }
  point.excess += shift / slope;
}

// A search over pairs asks for one error many times.
double remembered_quantile(double error) {
  thread_local Point last{1, -INFINITY};
  if (error != last.x) last = {error, normal_upper_quantile(error)};
  return last.y;
}

// Past this many rows the saddlepoint is as accurate as the incomplete beta function in doubles.
constexpr double kLargestExactBeta = 1e7;

}  // namespace

double melded_upper(Contrast contrast, double error, double max_weight) {
  error = std::min(error, kLargestMeldedError);
  std::vector<Shares> terms;
  terms.reserve(contrast.size());
  double mean = 0;
  double variance = 0;
  double highest = 0;
  for (const Term& term : contrast) {
    const Shares shares = shares_of(term, max_weight);
    mean += shares.mean;
    highest += term.highest();
    if (shares.size == 1) continue;
    variance += shares.variance / (shares.total + 1);
    terms.push_back(shares);
  }
  if (!(variance > 0)) return highest;

  const double target = remembered_quantile(error);
  const double unit = target / std::sqrt(variance);
  Saddlepoint point;
  const auto shortfall = [&](double log_lambda) {
    point = {};
    for (const Shares& term : terms) add_saddlepoint(term, unit * std::exp(log_lambda), point);
    const double r = std::sqrt(point.r_squared);
    return target - r - std::log(point.u_squared / point.r_squared) / (2 * r);
  };
  // Further out the quantile is the top of the range, to double precision.
  constexpr double kFarthest = 25;
  const double reached = find_falling_root(shortfall, 0, 1.2 / target, -5, kFarthest, 1e-7);
  // The top of the range is a bound in any case.
  if (reached == kFarthest || !point.converged || !std::isfinite(point.excess)) return highest;

  const Shares& only = terms.front();
  if (terms.size() == 1 && only.size == 2 && only.total <= kLargestExactBeta) {
    const double range = only.z[0] - only.z[1];
    const double share = beta_upper_quantile(only.share[0] * only.total, only.share[1] * only.total,
                                             error, only.share[0] + point.excess / range);
    point.excess = (share - only.share[0]) * range;
  }
  return std::min(mean + point.excess, highest);
}

}  // namespace stillfair
