#include "tasks/repair/top_share.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "counts/top.hpp"

namespace stillfair {

double top_cut(std::span<const double> scores, std::span<const double> weights, double top) {
  using Weighed = std::pair<double, double>;
  std::vector<Weighed> all;
  all.reserve(scores.size());
  double wanted = 0;
  for (std::size_t row = 0; row < scores.size(); ++row) {
    if (std::isnan(scores[row])) continue;
    wanted += all.emplace_back(scores[row], weights.empty() ? 1 : weights[row]).second;
  }
  wanted *= top;
  std::span<Weighed> left = all;
  while (left.size() > 1) {
    const std::span higher = left.first(left.size() / 2);
    std::ranges::nth_element(left, higher.end(), std::greater(), &Weighed::first);
    double weight = 0;
    for (const Weighed& each : higher) weight += each.second;
    left = weight >= wanted ? higher : left.subspan(higher.size());
    if (weight < wanted) wanted -= weight;
  }
  return left.empty() ? 0 : left[0].first;
}

void count_top(Counts& counts, AuditedRows rows, std::array<std::vector<double>, 2> scores,
               const Inputs& inputs) {
  std::vector<Decided> decided;
  decided.reserve(scores.size());
  for (auto& own : scores) decided.push_back(decided_at(Numbers::of(std::move(own)), -DBL_MAX));
  const auto tally = [&] {
    rows.decision = decided[0].positive;
    return rows.tally({&decided[1].positive, 1}, nullptr, 1);
  };
  const Tally scored = tally();
  KeptScores kept;
  kept.see({nullptr, {.group = rows.group, .weight = rows.weight}, {}, nullptr, decided});

  std::vector<double> cutoffs;
  for (Decided& own : decided) {
    const Cut cut = cut_of(kept, scored, cutoffs.size(), inputs);
    own = decided_at(own.scores, cutoffs.emplace_back(cut.last.score));
    std::vector<Bits>& near = rows.near.emplace_back();
    for (const ScoreRange range : cut.near) near.push_back(scored_within(own.scores, range));
  }
  counts.tally = tally();
  counts.cutoffs.clear();
  add_cutoffs(counts, cutoffs, inputs.spec.top.value_or(0));
}

}  // namespace stillfair
