#include "stats/bounds/condense.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

namespace stillfair {
namespace {

constexpr std::size_t kInner = Term::kMaxValues - 2;
using Row = std::array<double, kInner>;
using Vector = std::vector<double>;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// Gauss's rule by Golub and Welsch: its points are this matrix's eigenvalues, and its shares the
// squares of the eigenvectors' first entries.
struct GaussRule {
  std::size_t size = 0;
  std::array<Row, kInner> matrix{};
  Row first{1};

  // Lanczos's method, for points in (0, 1) and the square roots of their shares.
  GaussRule(const Vector& points, Vector next) {
    std::vector<Vector> basis;
    for (double length = 1; size < kInner && length > 1e-12; ++size) {
      if (size > 0) matrix[size][size - 1] = matrix[size - 1][size] = length;
      for (double& entry : next) entry /= length;
      basis.push_back(next);
      for (std::size_t i = 0; i < next.size(); ++i) next[i] *= points[i];
      matrix[size][size] = dot(next, basis.back());
      for (int pass = 0; pass < 2; ++pass) {
        for (const Vector& earlier : basis) {
          const double along = dot(next, earlier);
          for (std::size_t i = 0; i < next.size(); ++i) next[i] -= along * earlier[i];
        }
      }
      length = std::sqrt(dot(next, next));
    }
    for (int sweep = 0; sweep < 8; ++sweep) {
      for (std::size_t p = 0; p < size; ++p) {
        for (std::size_t q = p + 1; q < size; ++q) rotate_away(p, q);
      }
    }
  }

  // One of Jacobi's rotations.
  void rotate_away(std::size_t p, std::size_t q) {
    if (matrix[p][q] == 0) return;
    const double angle = std::atan(2 * matrix[p][q] / (matrix[p][p] - matrix[q][q])) / 2;
    const auto turn = [cosine = std::cos(angle), sine = std::sin(angle)](double& a, double& b) {
      const double turned = cosine * a + sine * b;
      b = cosine * b - sine * a;
      a = turned;
    };
    for (Row& row : matrix) turn(row[p], row[q]);
    for (std::size_t i = 0; i < kInner; ++i) turn(matrix[p][i], matrix[q][i]);
    turn(first[p], first[q]);
  }
};

Term term_of(const RowsByValue& values) {
  Term term;
  for (const auto& [z, rows] : values) term.add(z, Cell::of(rows));
  return term;
}

}  // namespace

Term condensed(const RowsByValue& values) {
  const double lowest = values.begin()->first;
  const double highest = values.rbegin()->first;
  const double range = highest - lowest;
  // A value within rounding of an end counts as that end.
  constexpr double kEdge = 1e-9;
  RowsByValue result{{lowest, 0}, {highest, 0}};
  for (const auto& [z, rows] : values) {
    if (rows > 0) result[z] = rows;
  }
  if (result.size() <= Term::kMaxValues) return term_of(result);

  // The inner points are Gauss's for the rows times x (1 - x), with x the value scaled to [0, 1].
  Vector points;
  Vector roots;
  double rows_left = 0;
  double sum_left = 0;
  for (const auto& [z, rows] : result) {
    const double x = (z - lowest) / range;
    rows_left += rows;
    sum_left += rows * x;
    if (x < kEdge || x > 1 - kEdge) continue;
    points.push_back(x);
    roots.push_back(std::sqrt(rows * x * (1 - x)));
  }
  result.clear();
  if (const double total = dot(roots, roots); total > 0) {
    for (double& root : roots) root /= std::sqrt(total);
    const GaussRule rule(points, roots);
    for (std::size_t i = 0; i < rule.size; ++i) {
      const double x = std::clamp(rule.matrix[i][i], kEdge, 1 - kEdge);
      const double rows = total * rule.first[i] * rule.first[i] / (x * (1 - x));
      result[lowest + x * range] += rows;
      rows_left -= rows;
      sum_left -= rows * x;
    }
  }
  result[highest] += std::max(0.0, sum_left);
  result[lowest] += std::max(0.0, rows_left - sum_left);
  return term_of(result);
}

}  // namespace stillfair
