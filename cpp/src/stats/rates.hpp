#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "counts/tally.hpp"
#include "stats/bounds/contrast.hpp"
#include "stats/property.hpp"

namespace stillfair {

// The rows that are known to be under one rate, and those that unknown values leave open.
struct Rate {
  Cell negative;
  Cell positive;
  Cell open;

  double rows() const { return negative.rows + positive.rows; }
  // Of the known rows alone. NaN with none.
  double value() const { return positive.weight / (negative.weight + positive.weight); }
  Term term() const { return Term().add(0, negative).add(1, positive); }

  Rate& operator+=(const Rate& other);
};

// A set of pairs of Outcomes, under the audited model and under an update: bit 3 * before + after.
using Outcomes = std::uint16_t;
inline constexpr Outcomes kSurelyOutside = 1;

// What a row with these decisions and this truth could be. Each is 0, 1 or kUnknown.
Outcomes outcomes_of(const Property& property, std::size_t before, std::size_t after,
                     std::size_t truth);

// The rows of one group with the same two decisions, where some row's truth or a decision is
// unknown.
struct PartlyKnown {
  std::array<Cell, 3> by_truth;
  std::array<Outcomes, 3> could_be{};

  auto operator<=>(const PartlyKnown&) const = default;
};

// One group's rows, by their Outcome under the audited model and under an update.
struct Transitions {
  std::array<std::array<Cell, 3>, 3> cells{};
  // These rows are not among the cells.
  std::vector<PartlyKnown> partly_known;
  // The weight that each move of the cut-offs brings to an outcome: [move][before, after][outcome].
  ByMove<std::array<std::array<double, 3>, 2>> moved{};
  // If set, it gives the terms of these groups, and the cells only say which rows they rest on.
  std::shared_ptr<const Estimator> estimator;
  std::vector<std::size_t> groups;
  // Whether they stand for every cut-off between two, which leaves a few rows open.
  bool is_step = false;

  Cell& at(Outcome before, Outcome after) {
    return cells[static_cast<std::size_t>(before)][static_cast<std::size_t>(after)];
  }
  const Cell& at(Outcome before, Outcome after) const {
    return cells[static_cast<std::size_t>(before)][static_cast<std::size_t>(after)];
  }
  // From unweighted counts of rows that stay negative, turn on, turn off and stay positive.
  static Transitions of(double stay_off, double turn_on, double turn_off, double stay_on);
  static Transitions of(const Patterns& patterns, const Property& property);

  // Visits every cell that holds rows.
  template <typename Self, typename Visit>
  static void for_each_cell(Self& self, Visit visit) {
    const auto visit_all = [&](auto& line) {
      for (auto& cell : line) {
        if (cell.rows != 0) visit(cell);
      }
    };
    for (auto& line : self.cells) visit_all(line);
    for (auto& rows : self.partly_known) visit_all(rows.by_truth);
  }

  double rows() const;
  Rate before() const;
  Rate after() const;
  // before_weight * (audited rate) + after_weight * (updated rate). Unless the property is paired,
  // one weight must be 0.
  Term term(double before_weight, double after_weight) const;

  Transitions& operator+=(const Transitions& other);
  auto operator<=>(const Transitions&) const = default;
};

// With no update, the audited model stands for it too.
Transitions transitions_of(const Tally& tally, const Property& property, std::size_t group,
                           std::optional<std::size_t> update = {});

// The same, of all groups together.
Transitions pooled_transitions(const Tally& tally, const Property& property,
                               std::optional<std::size_t> update = {});

// The term's mean, or NaN if that is a guess.
double shown_mean(const Term& term);

// Decisions that an update changed, among the rows that a property looks at, or may.
struct Flips {
  double turned_on = 0;
  double turned_off = 0;
};

Flips flips_of(const Tally& tally, const Property& property, std::size_t group, std::size_t update);

}  // namespace stillfair
