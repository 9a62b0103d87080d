#pragma once

#include "tasks/explain/search.hpp"

// A few distinct segments, found on some rows and confirmed on the others.

namespace stillfair {

struct Subgroup {
  const Question* question = nullptr;
  std::vector<Condition> conditions;
  // Whether the search found its figure higher than elsewhere, or lower.
  bool is_higher = true;
  // Whether it is the tenth of the rows or more that lies furthest out. It may overlap the others.
  bool is_sharpest = false;

  // The rest is of the confirming rows alone.
  std::size_t rows = 0;
  Interval figure;
  // The figure outside this segment and the question's earlier distinct ones, and the difference
  // from that.
  Interval elsewhere;
  Interval excess;
  bool confirmed = false;
  // The fewest rows that could be told apart by its figures and the earlier segments'.
  double fewest_rows = kInfinity;
};

struct Proposed {
  // The strongest first.
  std::vector<Subgroup> segments;
  // Those with too few rows to search.
  std::vector<const Question*> too_small;
};

// `features` are binned on the sample's rows.
Proposed proposed(std::span<const Question> questions, const Sample& searched,
                  std::span<const Binned> features, unsigned threads);

// The chance that it confirms any segment wrongly is at most `delta`.
void confirm(std::span<Subgroup> segments, const Sample& confirming, const Bound& bound,
             double delta);

}  // namespace stillfair
