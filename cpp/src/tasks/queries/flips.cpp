#include "tasks/queries/flips.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/random.hpp"
#include "tasks/queries/candidates.hpp"

namespace stillfair {
namespace {

// A row's distance is the share of the pool that lies between it and the cut-off, and is negative
// below it. Levels go by its square root, so that they are finest at the cut-off.
constexpr int kLevelsEachSide = 64;
constexpr std::size_t kLevels = 2 * kLevelsEachSide;
using ByLevel = std::array<double, kLevels>;

constexpr std::size_t kFreeAnswers = 1500;
// Two in three of the queries go to the nearest of this many random rows.
constexpr std::size_t kChoices = 4;

double distance_at(std::size_t level) {
  const double root = (static_cast<double>(level) + 0.5) / kLevelsEachSide - 1;
  return root * std::abs(root);
}

std::vector<float> guessed_scores(const Pool& pool, const LearningOptions& options) {
  const Ask audited = [&](const RowList& rows) {
    Bits decisions(rows.size());
    for (std::size_t at = 0; at < rows.size(); ++at) decisions.set(at, (*pool.audited)[rows[at]]);
    return decisions;
  };
  Answers known(pool.size());
  const std::size_t answers = std::min(kFreeAnswers, pool.size() / 4);
  return learn_surrogate(pool, audited, known, {answers, options.seed, options.threads}).chances;
}

template <typename Score>
std::vector<std::uint8_t> levels_of(const Bits& audited, const Score& scores) {
  std::vector<std::uint8_t> levels(audited.size());
  for (const bool positive : {false, true}) {
    std::vector<std::pair<double, std::uint32_t>> outwards;
    for (std::uint32_t row = 0; row < levels.size(); ++row) {
      if (audited[row] == positive) outwards.emplace_back(scores[row] * (positive ? 1 : -1), row);
    }
    std::ranges::sort(outwards);
    for (std::size_t first = 0, end = 0; first < outwards.size(); first = end) {
      while (end < outwards.size() && outwards[end].first == outwards[first].first) ++end;
      const double share =
          static_cast<double>(first + end) / 2 / static_cast<double>(levels.size());
      const auto steps = static_cast<int>(kLevelsEachSide * std::sqrt(share));
      const int level = kLevelsEachSide + (positive ? steps : -1 - steps);
      for (std::size_t at = first; at < end; ++at) {
        levels[outwards[at].second] = static_cast<std::uint8_t>(level);
      }
    }
  }
  return levels;
}

RowList pilot_rows(const std::vector<std::uint8_t>& levels, const LearningOptions& options) {
  Random random(options.seed, 0);
  Bits taken(levels.size());
  RowList rows;
  while (rows.size() < options.queries) {
    std::size_t row = random.below(levels.size());
    for (std::size_t tried = 1; tried < kChoices && rows.size() % 3 > 0; ++tried) {
      const std::size_t other = random.below(levels.size());
      if (std::abs(distance_at(levels[other])) < std::abs(distance_at(levels[row]))) row = other;
    }
    if (!taken[row]) rows.push_back(static_cast<std::uint32_t>(row));
    taken.set(row);
  }
  std::ranges::sort(rows);
  return rows;
}

// The chance of a positive answer rises along a logistic curve, but for a share of answers that
// ignore the distance. This is the mean of many such curves, each weighted by its likelihood.
ByLevel likely_curve(const std::array<ByLevel, 2>& answers) {
  std::vector<std::pair<double, ByLevel>> curves;
  for (const double middle : {-0.3, -0.15, -0.07, -0.03, -0.01, 0.0, 0.01, 0.03, 0.07, 0.15, 0.3}) {
    for (int doublings = 0; doublings < 16; ++doublings) {
      const double width = 0.002 * std::exp2(doublings / 2.0);
      for (const double stray : {0.0005, 0.002, 0.01, 0.04, 0.15, 0.4}) {
        auto& [log_weight, curve] = curves.emplace_back();
        // Before any answer, it is taken for an ordinary retrain.
        log_weight =
            -(std::abs(middle) / 0.03 + std::pow(std::log(width / 0.04), 2) / 2 + 30 * stray);
        for (std::size_t level = 0; level < kLevels; ++level) {
          const double chance =
              std::lerp(stray, 1 - stray, chance_of((distance_at(level) - middle) / width));
          curve[level] = chance;
          log_weight +=
              answers[0][level] * std::log1p(-chance) + answers[1][level] * std::log(chance);
        }
      }
    }
  }
  const double likeliest = std::ranges::max(curves).first;
  ByLevel mean{};
  double total = 0;
  for (const auto& [log_weight, curve] : curves) {
    const double weight = std::exp(log_weight - likeliest);
    total += weight;
    for (std::size_t level = 0; level < kLevels; ++level) mean[level] += weight * curve[level];
  }
  for (double& chance : mean) chance /= total;
  return mean;
}

}  // namespace

Surrogate learn_flips(const Pool& pool, const Ask& ask, Answers& answers,
                      const LearningOptions& options) {
  Surrogate surrogate{.chances = std::vector<float>(pool.size())};
  if (options.queries == 0) {
    for (std::size_t row = 0; row < pool.size(); ++row)
      surrogate.chances[row] = (*pool.audited)[row] ? 1 : 0;
    return surrogate;
  }
  const std::vector<std::uint8_t> levels =
      pool.scores.empty() ? levels_of(*pool.audited, guessed_scores(pool, options))
                          : levels_of(*pool.audited, pool.scores);
  answers.buy(ask, pilot_rows(levels, options));
  std::array<ByLevel, 2> counts{};
  for (const std::uint32_t row : answers.rows) counts[answers.positive[row]][levels[row]] += 1;
  const ByLevel curve = likely_curve(counts);
  std::ranges::transform(levels, surrogate.chances.begin(),
                         [&](std::uint8_t level) { return static_cast<float>(curve[level]); });
  return surrogate;
}

}  // namespace stillfair
