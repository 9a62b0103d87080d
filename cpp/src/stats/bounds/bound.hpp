#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <stillfair/fields.hpp>
#include <string_view>

#include "stats/bounds/contrast.hpp"

namespace stillfair {

inline constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// An estimate with its bounds. Each is NaN where undefined. Where unknown values leave only a
// guess, the estimate alone is NaN.
struct Interval {
  double estimate = kUndefined;
  double low = kUndefined;
  double high = kUndefined;

  STILLFAIR_FIELDS(estimate, low, high)
};

enum class Method { melded, betting };

Method method_named(std::string_view name);

// What may be assumed of rows with no truth.
enum class MissingTruth {
  unknown,  // nothing: each could have either
  random,   // that they are like the others with the same group and decisions
};

MissingTruth missing_truth_named(std::string_view name);

// One-sided bounds on contrasts. Each is wrong with probability at most its `error`.
class Bound {
 public:
  // A positive `max_weight` says that the cells carry sampling weights, none above it.
  explicit Bound(Method method = Method::melded, double max_weight = 0,
                 MissingTruth missing_truth = MissingTruth::unknown);

  // For terms that may depend on each other in any way. Each is bounded at its share of the error.
  Bound for_dependent_terms() const;
  // With no sampling error: what unlimited rows like these would leave of a bound.
  Bound at_unlimited_rows() const;
  // For grounds to doubt, not for a claim: the narrower method, with unknown values filled in as
  // suits the bound best.
  Bound lenient() const;

  // For terms in which an estimator has made the weights part of the values.
  Bound unweighted() const;
  // The most rows that a cluster can have.
  Bound with_max_cluster(double rows) const;

  double max_weight() const { return max_weight_; }
  double max_cluster() const { return max_cluster_; }
  bool is_lenient() const { return is_lenient_; }
  Method method() const { return method_; }
  MissingTruth missing_truth() const { return missing_truth_; }

  double upper(Contrast contrast, double error) const;
  double lower(Contrast contrast, double error) const;
  double upper(const Term& term, double error) const { return upper({&term, 1}, error); }
  double lower(const Term& term, double error) const { return -upper(-term, error); }
  double upper_difference(const Term& a, const Term& b, double error) const;
  // Two-sided, with half of the error on each side.
  Interval interval(Contrast contrast, double error) const;

  // The lower bound on mean(a) / mean(b) for two rates, or `at_most` if that is less.
  // A caller may know `of_ends`: a's lower bound over b's upper one, each at half of the error.
  double lower_ratio(const Term& a, const Term& b, double error, double at_most = kInfinity,
                     std::optional<double> of_ends = {}) const;
  // The upper bound on that ratio, or `at_most` if that is less. May be infinite.
  double upper_ratio(const Term& a, const Term& b, double error, double at_most = kInfinity) const;

  // Cheap brackets, one number per term, that show which pairs cannot decide a maximum: a contrast
  // of up to `terms` terms has upper() <= the sum of their ceilings, and one of two terms has
  // upper() >= the sum of their floors.
  double ceiling(const Term& term, double error, std::size_t terms = 2) const;
  double floor(const Term& term, double error) const;
  // Whether the term has two values, and every bound that adds it rises with a row at the higher
  // and falls with one at the lower.
  bool follows_counts(const Term& term) const;

 private:
  enum class Sampling { independent, dependent, none };

  // What `top` adds to an upper bound, since its cut-offs are not quite the population's.
  double allowance(Contrast contrast, double error) const;
  double upper_at_cutoffs(Contrast contrast, double error) const;
  double upper_of_estimated(Contrast contrast, double error) const;
  double upper_of_plain(Contrast contrast, double error) const;
  double upper_of_cases(Contrast contrast, double error) const;

  Method method_;
  double max_weight_;
  double max_cluster_ = 0;
  MissingTruth missing_truth_;
  Sampling sampling_ = Sampling::independent;
  bool is_lenient_ = false;
};

}  // namespace stillfair
