#pragma once

#include <cstddef>
#include <vector>

#include "stats/pairs.hpp"
#include "stats/rule.hpp"

namespace stillfair {

// Evidence from one sample, in which each group's rates are terms of a contrast.
class SampleEvidence : public Evidence {
 public:
  // Which sums of a group's two rates have a term of their own, besides each rate alone.
  enum class Pairing { none, shift, any };

  SampleEvidence(PairSearch search, Pairing pairing) : search_(search), pairing_(pairing) {}

  // before_weight * (the group's audited rate) + after_weight * (its updated rate).
  virtual Term term(std::size_t group, double before_weight, double after_weight) const = 0;
  // The estimate, which may be a guess.
  virtual double rate(Of of, std::size_t group) const;
  // Whether unknown values leave any rate open, and whether they leave any estimate a guess.
  bool has_unknowns() const override;
  bool is_guess(Of of) const;

  virtual bool has_ratios() const { return true; }
  // Whether every group has a rate under both models.
  bool is_defined() const;
  // The estimate of the highest rate minus the lowest, or of the one group's rate.
  double spread(Of of) const;
  // How far apart the bounds on a group's own shift lie.
  double width(std::size_t group, double error) const;

  // The same evidence, as unlimited rows like these would give it.
  virtual void leave_out_sampling_error() { search_.bound = search_.bound.at_unlimited_rows(); }
  // As ratio_in_doubt(), under this evidence's lenient bound.
  std::optional<Found> doubts_a_ratio(Rule rule);

  double gap(Of of, Side side, std::size_t g, std::size_t h, double error) const override;
  Found largest_shift(Side side, double error) const override;
  Found growth(Side side, double error, std::optional<double> enough) const override;
  double ratio(Of of, Side side, std::size_t g, std::size_t h, double error) const override;
  bool ratio_fell(std::size_t g, std::size_t h, double share, double error) const override;
  double ratio_shift(Side side, std::size_t g, std::size_t h, double error) const override;
  Found lowest_ratio(Side side, double error) const override;

 protected:
  virtual bool is_step() const { return false; }
  // Enough groups to form every pair that all would, given that equal counts have equal bounds.
  virtual std::vector<std::size_t> distinct_groups(bool reversed) const;

 private:
  Term term(Of of, std::size_t group) const;
  std::vector<Term> terms(Of of) const;
  // Upper bounds on the new gap minus the old or, if `reversed`, on the old minus the new.
  double upper_growth(bool reversed, double error, double at_most) const;
  double upper_paired_growth(bool reversed, double error, double at_most) const;
  double largest_unpaired_shift(Side side, double error) const;

  PairSearch search_;
  Pairing pairing_;
};

}  // namespace stillfair
