#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "counts/cell.hpp"
#include "counts/cutoff_moves.hpp"
#include "stats/bounds/estimator.hpp"

namespace stillfair {

// One independent sample's part of a contrast: a value z for each cell that a row could fall in,
// with the rows that did. It stands for the mean of z. List every possible cell, seen or not.
class Term {
 public:
  static constexpr std::size_t kMaxValues = 6;
  struct Entry {
    double z = 0;
    Cell cell;
    auto operator<=>(const Entry&) const = default;
  };

  // One way that a term's unknown values could be, as a sum of plain terms.
  using Case = std::vector<Term>;
  // The cases that matter to an upper bound at `error` on the term times `sign`, which is 1 or -1.
  using Cases = std::function<std::vector<Case>(double sign, const Bound& bound, double error)>;

  // Cells of equal value are merged.
  Term& add(double z, const Cell& cell);
  Term scaled(double factor) const;
  Term operator-() const { return scaled(-1); }

  // For rows with unknown values. The cells then give only the estimate and the range, and an
  // upper bound is the largest of any case. A guess is an estimate that must not be shown.
  Term with_cases(Cases cases, bool is_guess) const;
  bool is_plain() const { return cases_ == nullptr && estimated_ == nullptr; }
  bool has_unknowns() const {
    return cases_ != nullptr || (estimated_ && estimated_->has_unknowns);
  }
  bool is_guess() const { return is_guess_; }
  std::vector<Case> cases(const Bound& bound, double error) const;

  // Its cells give only the estimate and the range, and the estimator bounds it. The other terms of
  // its contrast must be constants, or be of the same measure, tally and update.
  static Term of(std::shared_ptr<const Estimator> estimator, Loading loading, double rows);
  const Estimator* estimator() const { return estimated_ ? estimated_->estimator.get() : nullptr; }
  Loading loading() const;

  // How far the mean goes with each move of cut-offs that were found on these rows. All the terms
  // of a contrast share those moves.
  ByMove<double>& loadings() { return loadings_; }
  const ByMove<double>& loadings() const { return loadings_; }

  std::span<const Entry> entries() const { return {entries_.data(), size_}; }
  double rows() const;
  double lowest() const;
  double highest() const;
  // The weighted mean of z: NaN with no rows.
  double mean() const;

  auto operator<=>(const Term&) const = default;

 private:
  struct Estimated {
    std::shared_ptr<const Estimator> estimator;
    Loading loading;
    bool has_unknowns;
  };

  std::size_t size_ = 0;
  std::array<Entry, kMaxValues> entries_{};
  ByMove<double> loadings_{};
  bool is_guess_ = false;
  double factor_ = 1;
  std::shared_ptr<const Cases> cases_;
  std::shared_ptr<const Estimated> estimated_;
};

inline Term constant_term(double value) { return Term().add(value, Cell::of(1)); }

// The sum of its terms' means. A rate, a gap and a change in a gap are all contrasts.
using Contrast = std::span<const Term>;

}  // namespace stillfair
