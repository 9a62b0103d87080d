#include "counts/kept_scores.hpp"

#include <algorithm>
#include <cmath>

#include "base/packed.hpp"
#include "base/parallel.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kMostKeptScores = 200'000'000;
constexpr std::size_t kSampledRows = 1 << 16;

// A score and its weight.
using Weighed = std::vector<std::pair<double, double>>;

Ranking ranked(Weighed scores, long double above) {
  // Equal scores are in order of weight, so the rows' order cannot change a sum.
  std::sort(scores.begin(), scores.end(), std::greater());
  Ranking ranking;
  std::vector<Tie>& ties = ranking.ties;
  for (const auto& [score, weight] : scores) {
    if (weight == 0) continue;
    if (ties.empty() || ties.back().score != score) {
      ties.push_back({score, static_cast<double>(above)});
    }
    ties.back().through = static_cast<double>(above += weight);
  }
  return ranking;
}

}  // namespace

const Tie& Ranking::at(double weight) const {
  return *std::ranges::lower_bound(ties.begin(), ties.end() - 1, weight, {}, &Tie::through);
}

void KeptScores::see(const ReadRows& read) {
  const Rows& rows = read.rows;
  const std::size_t size = rows.group.size();
  Part part{.group = {rows.group.begin(), rows.group.end()}, .spelled = read.spelled};
  part.weight.resize(std::max(rows.count.size(), rows.weight.size()));
  for (std::size_t row = 0; row < part.weight.size(); ++row) {
    if (!rows.is_dropped(row)) part.weight[row] = rows.weight_of(row);
  }
  for (const Decided& decided : read.decided) {
    std::vector<double>& scores = part.scores.emplace_back();
    std::visit([&](auto all) { scores.assign(all.begin(), all.end()); }, decided.scores.values);
    require(scores.size() == size, "A model gave a wrong number of scores.");
    for (std::size_t row = 0; row < size && (rows.dropped || !part.weight.empty()); ++row) {
      if (rows.is_dropped(row) || part.weight_of(row) == 0) scores[row] = NAN;
    }
  }
  keep(std::move(part));
}

std::string KeptScores::state() const { return packed(parts_); }

void KeptScores::absorb(std::string_view state) {
  for (Part& part : unpack<std::vector<Part>>(state)) keep(std::move(part));
}

void KeptScores::keep(Part part) {
  require((rows_ += part.group.size()) * part.scores.size() <= kMostKeptScores,
          "`top` and `above_median` keep every model's score of every row, and take at most ",
          with_commas(kMostKeptScores),
          " scores. Merge equal rows with `count`, or work out the cut-off and give `threshold`.");
  parts_.push_back(std::move(part));
}

Ranking KeptScores::between(std::size_t model, double highest, double lowest) const {
  // The two ends are summed as they come, since coarse scores put a great many rows there.
  long double above = 0;
  Weighed inside;
  for (const Part& part : parts_) {
    check_interrupt();
    const std::vector<double>& scores = part.scores[model];
    std::array<double, 3> sums{};
    for (std::size_t row = 0; row < scores.size(); ++row) {
      const double score = scores[row];
      const double weight = part.weight_of(row);
      sums[0] += weight * static_cast<int>(score > highest);
      // One test, which is seldom true, costs less than two that cannot be foreseen.
      if (std::min(score, highest) != std::max(score, lowest)) continue;
      if (score == highest || score == lowest) {
        sums[score == highest ? 1 : 2] += weight;
      } else {
        inside.emplace_back(score, weight);
      }
    }
    above += sums[0];
    inside.insert(inside.end(), {{highest, sums[1]}, {lowest, sums[2]}});
  }
  return ranked(std::move(inside), above);
}

// A sample of the rows says where to look, which saves sorting them all.
Ranking KeptScores::ranking(std::size_t model, double from, double to) const {
  const std::size_t step = rows_ / kSampledRows | 1;
  Weighed sampled;
  for (const Part& part : parts_) {
    for (std::size_t row = 0; row < part.group.size(); row += step) {
      const double score = part.scores[model][row];
      if (std::isnan(score)) continue;
      sampled.emplace_back(score, part.weight_of(row) * static_cast<double>(step));
    }
  }
  Ranking rough = ranked(std::move(sampled), 0);
  if (step == 1) return rough;
  for (const double margin : {0.008, 0.08}) {
    if (rough.ties.empty()) break;
    const double all = rough.ties.back().through;
    const double highest = from > margin * all ? rough.at(from - margin * all).score : HUGE_VAL;
    const double lowest = to < (1 - margin) * all ? rough.at(to + margin * all).score : -HUGE_VAL;
    Ranking found = between(model, highest, lowest);
    if (!found.ties.empty() && (highest == HUGE_VAL || found.ties.front().above < from) &&
        (lowest == -HUGE_VAL || found.ties.back().through >= to)) {
      return found;
    }
  }
  return between(model, HUGE_VAL, -HUGE_VAL);
}

}  // namespace stillfair
