#pragma once

#include <span>
#include <vector>

#include "stats/policy.hpp"
#include "stats/rates.hpp"
#include "stats/sample_evidence.hpp"

namespace stillfair {

// The counts of one property in one stratum, under the audited model and under an update. With a
// single group the property is that group's rate; with more it is their gap.
struct Comparison {
  std::vector<Transitions> groups;
  bool paired = true;
  std::size_t reference = 0;
  bool has_ratios = true;

  // With no update, the audited model stands for it too.
  static Comparison of(const Tally& tally, const Policy& policy, const Compared& compared,
                       std::optional<std::size_t> update);
};

// It refers to the comparison.
class CountedEvidence : public SampleEvidence {
 public:
  CountedEvidence(const Comparison& comparison, const PairSearch& search)
      : SampleEvidence(search, comparison.paired ? Pairing::any : Pairing::none),
        comparison_(comparison) {}

  std::size_t groups() const override { return comparison_.groups.size(); }
  std::size_t reference() const override { return comparison_.reference; }
  Term term(std::size_t group, double before_weight, double after_weight) const override {
    return comparison_.groups[group].term(before_weight, after_weight);
  }
  double rate(Of of, std::size_t group) const override;
  bool has_unknowns() const override;
  bool has_ratios() const override { return comparison_.has_ratios; }

 protected:
  bool is_step() const override { return comparison_.groups[reference()].is_step; }
  std::vector<std::size_t> distinct_groups(bool reversed) const override;

 private:
  const Comparison& comparison_;
};

// A rule's change over several comparisons, which is the largest of theirs.
struct Change {
  Rule rule = Rule::same_gaps;
  PairSearch search;
  GapScale scale = GapScale::difference;

  // NaN if some group has no rate. A bound from above needs no correction; from below the error is
  // split.
  double over(std::span<const Comparison> comparisons, Side side, double error = 0.5) const;
};

}  // namespace stillfair
