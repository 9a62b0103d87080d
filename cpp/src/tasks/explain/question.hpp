#pragma once

#include "stats/unknowns.hpp"
#include "tasks/prospect/sample.hpp"

// The figure that is explained: a rate or a gap, or an update's change in one.

namespace stillfair {

// One mean in a figure: of the group's rows, or of the reference's.
struct Summand {
  bool of_reference = false;
  Weights weights;
};

struct Question {
  Property property;
  bool of_change = false;
  // Places among the counts' groups. With none, the figure is of all rows together.
  std::optional<std::size_t> group;
  std::size_t reference = 0;
  // The search rounds a mean's numbers, or their changes, to a few levels. These are the edges
  // between those, and each one's value, scaled to within a half of 0.
  std::vector<double> edges;
  std::vector<double> levels;

  // Of a row of this kind, if it counts towards the summand with these weights.
  std::optional<double> value_of(std::uint8_t kind, const Weights& weights) const;
  std::vector<Summand> summands() const;
  // 1 if only a higher figure is worse, -1 if only a lower one is, and 0 if either may be.
  int direction() const;
  // A gap or a change stands out only if it also lies on that side of 0.
  bool is_signed() const { return of_change || group; }

  Transitions counted(const Tally& tally, bool of_reference) const;
  std::vector<Term> terms(const Tally& tally) const;
  double estimate(const Tally& tally) const;
  // The figure, or with `less`, its excess over the figure of those other rows.
  Interval interval(const Bound& bound, double error, const Tally& tally,
                    const Tally* less = nullptr) const;
  // The fewest rows behind any one rate in it.
  double fewest_rows(const Tally& tally) const;
};

// Each metric over all rows, or for each compared group against its stratum's reference.
std::vector<Question> questions_of(const Policy& policy, const Strata& strata, bool by_group,
                                   bool of_change);

// A sample's rows, with the update's decisions if there is one.
struct DecidedSample {
  explicit DecidedSample(const Sample& sample);

  AuditedRows rows;
  std::vector<Bits> updates;
  // For a mean: each model's numbers and the true ones, and what is made of them, within the range
  // of all the rows.
  std::vector<Numbers> outputs;
  std::optional<Numbers> true_outputs;
  Inputs inputs;

  Tally cells(const Bits* among = nullptr) const { return rows.tally(updates, among, 1, 0); }
  // The cells, with any amounts.
  Tally tally(const Bits* among = nullptr) const;
  // They refer to it, and hold no decisions.
  Rows numbers() const;
};

// Sets a mean's levels from the rows that will be searched.
void fit_levels(Question& question, const DecidedSample& searched);

// A row's kind is the pair of its outcomes or else its level, plus kReferenceKinds if it is the
// reference's.
inline constexpr std::uint8_t kReferenceKinds = 9;
// Of another group, or with an outcome that is not known.
inline constexpr std::uint8_t kNoKind = 2 * kReferenceKinds;
std::vector<std::uint8_t> kinds_of(const Question& question, const DecidedSample& sample);

}  // namespace stillfair
