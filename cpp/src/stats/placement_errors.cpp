#include "stats/placement_errors.hpp"

#include <algorithm>

#include "stats/bounds/weighted_values.hpp"

namespace stillfair {
namespace {

// How one truth's placements spread about their mean. The pseudo-row is at an end of their range.
// Close ones are kept as two values with their mean and variance. That grows by all that coarse
// pairs of scores could hide, and the rows count as no more than those whose truth is known.
Term spread_of(const Placements& placements, std::span<const RankedRows> rows, std::size_t truth,
               Weights weights, double known) {
  constexpr int kSteps = 256;
  struct Step {
    Cell cell;
    double sum = 0;
    double squares = 0;
  };
  const auto [lowest, highest] = auc_range(weights);
  const double total = placements.total(truth);
  const double steps_per_unit = kSteps / (highest - lowest);
  std::vector<Step> steps(kSteps);
  double hidden = 0;
  for (const RankedRows& each : rows) {
    const Cell cell = each.cell.times(placements.share(each, truth));
    if (cell.weight == 0) continue;
    const auto [z, reach] = placements.placement(each, truth);
    Step& step = steps[std::clamp(static_cast<int>((z - lowest) * steps_per_unit), 0, kSteps - 1)];
    step = {step.cell + cell, step.sum + cell.weight * z, step.squares + cell.weight * z * z};
    hidden += cell.weight * reach * reach;
  }
  std::erase_if(steps, [](const Step& step) { return step.cell.weight == 0; });
  double mean = 0;
  double variance = 0;
  for (const Step& step : steps) {
    mean += step.sum / total;
    variance += step.squares / total;
  }
  hidden /= total;
  const double more = hidden + 2 * std::sqrt(hidden * std::max(0.0, variance - mean * mean));

  WeightedValues values{{lowest - mean, {}}, {highest - mean, {}}};
  for (const auto& [cell, sum, squares] : steps) {
    const double centre = sum / cell.weight;
    const double apart = std::sqrt(std::max(0.0, squares / cell.weight - centre * centre) + more);
    for (const double z : {centre - apart, centre + apart}) {
      values[z - mean] += cell.times(known / total / 2);
    }
  }
  return weighted_term(values);
}

// Adds up the worths of each cluster, which lie together.
void sum_each(std::vector<std::pair<std::uint32_t, double>>& worths) {
  std::size_t size = 0;
  for (const auto& each : worths) {
    if (size > 0 && worths[size - 1].first == each.first) {
      worths[size - 1].second += each.second;
    } else {
      worths[size++] = each;
    }
  }
  worths.resize(size);
}

// A row is worth how far its placement lies from the mean, over the weight of those with its truth.
void add_worths(AucSide& side, const Placements& placements, std::span<const RankedRows> rows,
                std::size_t truth, Weights weights, double known) {
  const auto share = [&](const RankedRows& row) {
    return row.cell.weight * placements.share(row, truth) / placements.total(truth);
  };
  double mean = 0;
  for (const RankedRows& row : rows) mean += share(row) * placements.placement(row, truth).first;
  for (const RankedRows& row : rows) {
    if (share(row) == 0) continue;
    side.worths.emplace_back(row.cluster,
                             share(row) * (placements.placement(row, truth).first - mean));
  }
  const auto [lowest, highest] = auc_range(weights);
  side.lowest = std::min(side.lowest, (lowest - mean) / known);
  side.highest = std::max(side.highest, (highest - mean) / known);
}

}  // namespace

std::pair<double, double> auc_range(Weights weights) {
  return {std::min(0.0, weights.before) + std::min(0.0, weights.after),
          std::max(0.0, weights.before) + std::max(0.0, weights.after)};
}

AucSide AucSide::of(const ScoreOrders& orders, std::span<const RankedRows> rows, Weights weights,
                    bool by_cluster) {
  const std::array<double, 3>& known = orders[weights.before == 0].totals;
  if (!(known[0] * known[1] > 0)) return {auc_range(weights).second};
  const Placements placements(orders, rows, weights);
  AucSide side{placements.highest()};
  for (const std::size_t truth : {0, 1}) {
    if (by_cluster) {
      add_worths(side, placements, rows, truth, weights, known[truth]);
    } else {
      side.terms.push_back(spread_of(placements, rows, truth, weights, known[truth]));
    }
  }
  std::ranges::sort(side.worths);
  sum_each(side.worths);
  side.worths.shrink_to_fit();
  return side;
}

void AucSide::add(const AucSide& more, double factor) {
  value += factor * more.value;
  for (const Term& term : more.terms) terms.push_back(term.scaled(factor));
  const auto own = std::ssize(worths);
  for (const auto& [cluster, worth] : more.worths) worths.emplace_back(cluster, factor * worth);
  std::inplace_merge(worths.begin(), worths.begin() + own, worths.end());
  sum_each(worths);
  lowest = std::min({lowest, factor * more.lowest, factor * more.highest});
  highest = std::max({highest, factor * more.lowest, factor * more.highest});
}

std::vector<RankedRows> ranked(const ScoreCounts::ByTruth& counts, const ScoreOrders& orders) {
  const ScoreOrder& only = orders[orders[0].keys.empty()];
  std::vector<RankedRows> rows;
  rows.reserve(counts[0].keys.size() + counts[1].keys.size() + counts[2].keys.size());
  for (std::uint8_t truth = 0; truth <= kUnknown; ++truth) {
    const KeyCounts& own = counts[truth];
    for (std::uint32_t at = 0, bin = 0; at < own.keys.size(); ++at) {
      RankedRows& each = rows.emplace_back(RankedRows{.truth = truth, .cell = own.cell(at)});
      if (!own.of_pairs) {
        while (only.keys[bin] < coarse_key(own.keys[at], only.dropped - own.dropped)) ++bin;
        each.bins = {{{bin, bin}, {bin, bin}}};
        continue;
      }
      for (const std::size_t model : {0, 1}) {
        const auto [lowest, highest] = own.keys_within(at, model);
        each.bins[model] = orders[model].bins_of(lowest, highest);
      }
    }
  }
  return rows;
}

std::vector<RankedRows> ranked(const ClusterScores& scores, std::span<const std::size_t> groups,
                               std::array<std::size_t, 2> models, const ScoreOrders& orders) {
  std::vector<RankedRows> all;
  for (const std::size_t group : groups) {
    if (group >= scores.by_group.size()) continue;
    const auto& [rows, keys] = scores.by_group[group];
    for (std::size_t at = 0; at < rows.size(); ++at) {
      RankedRows& own =
          all.emplace_back(RankedRows{.truth = static_cast<std::uint8_t>(rows[at].truth),
                                      .cluster = rows[at].cluster,
                                      .cell = Cell::of(rows[at].weight)});
      for (const std::size_t model : {0, 1}) {
        const std::uint64_t key = keys[at * (keys.size() / rows.size()) + models[model]];
        own.bins[model] = orders[model].bins_of(key, key);
      }
    }
  }
  // So that no sum depends on the order in which they came.
  std::ranges::sort(all, {}, [](const RankedRows& row) {
    return std::tuple(row.bins[0][0], row.bins[1][0], row.truth, row.cell.weight);
  });
  return all;
}

}  // namespace stillfair
