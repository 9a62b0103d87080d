#pragma once

#include <cmath>
#include <map>
#include <stillfair/json.hpp>

#include "counts/tally.hpp"

namespace stillfair {

// The least and the most of some numbers. It starts with none.
struct Span {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  // Of those that are not NaN.
  static Span of(std::span<const double> numbers);
  bool is_empty() const { return low > high; }
  void cover(const Span& other) {
    // Adding 0 makes the two zeros one.
    low = std::min(low, other.low) + 0;
    high = std::max(high, other.high) + 0;
  }
};

// One group's values of one number.
struct Histogram {
  // By bin: the rows or, if they are weighted, their weights. Bin k starts at k steps from 0.
  std::map<std::int64_t, std::uint64_t> rows;
  std::map<std::int64_t, Tally::Weights> weights;
  // Of the rows in the bins, and of those whose value is unknown.
  Tally::Weights known;
  Tally::Weights open;
  // Of each known value times its weight, in two's complement.
  ExactSum sum;

  double total() const;
  // `other` has a step that is `halvings` times halved.
  void add(const Histogram& other, int halvings = 0);
  STILLFAIR_FIELDS(rows, weights, known, open, sum)
};

// A histogram for each group. The step is the least power of two that spans all their values in
// about a thousand bins. Wider values merge bins exactly, so it needs no range beforehand and comes
// out the same in any order.
class Histograms {
  Span seen_;
  // How many more times the step is doubled.
  int coarser_ = 0;
  std::vector<Histogram> groups_;

 public:
  // A value for each row, or NaN for an unknown one. The rows that count for nothing have NaN.
  void add(std::span<const double> values, const Rows& rows, unsigned threads);
  // As Tally::absorb().
  void absorb(const Histograms& other, std::span<const std::int64_t> group_of);

  // Of unweighted rows, in about a hundred bins, and with the sums rounded.
  Json stored() const;
  static Histograms restored(const Json& stored);

  const Span& seen() const { return seen_; }
  double step() const { return std::ldexp(1, exponent()); }
  std::span<const Histogram> groups() const { return groups_; }
  std::size_t bins() const;

  STILLFAIR_FIELDS(seen_, coarser_, groups_)

 private:
  int exponent() const;
  void cover(const Span& more, int coarser = 0);
  void add_row(double value, const Rows& rows, std::size_t row);
  void add_plain(std::span<const double> values, const Rows& rows, unsigned threads);
  void require_room() const;
};

}  // namespace stillfair
