#include "stats/placements.hpp"

#include <algorithm>

#include "stats/bounds/bound.hpp"

namespace stillfair {

ScoreOrder::ScoreOrder(const ScoreCounts::ByTruth& counts)
    : dropped(std::ranges::max_element(counts, {}, &KeyCounts::dropped)->dropped) {
  constexpr std::uint64_t kPastAll = ~0ULL;
  std::array<std::size_t, 3> next{};
  const auto key = [&](std::size_t truth) {
    const KeyCounts& own = counts[truth];
    if (next[truth] == own.keys.size()) return kPastAll;
    return coarse_key(own.keys[next[truth]], dropped - own.dropped);
  };
  weights.reserve(counts[0].keys.size() + counts[1].keys.size() + counts[2].keys.size());
  keys.reserve(weights.capacity());
  for (std::uint64_t least = 0; (least = std::min({key(0), key(1), key(2)})) != kPastAll;) {
    keys.push_back(least);
    std::array<double, 3>& own = weights.emplace_back();
    for (std::size_t truth = 0; truth <= kUnknown; ++truth) {
      while (key(truth) == least) own[truth] += counts[truth].cell(next[truth]++).weight;
    }
    add_each(totals, own);
  }

  const double scored = totals[0] + totals[1] + totals[2] - weight_without_score();
  double below = 0;
  ranks.resize(keys.size());
  for (std::size_t bin = 0; bin < keys.size(); ++bin) {
    const auto [negative, positive, unknown] = weights[bin];
    const double all = negative + positive + unknown;
    if (keys[bin] == kNoScore) {
      unscored = (positive + unknown) * (totals[0] + totals[2]) +
                 (negative + unknown) * (totals[1] + totals[2]);
      continue;
    }
    ranks[bin] = below + (all - scored) / 2;
    below += all;
    if (dropped > 0 && keys[bin] % 2 == 1) {
      unordered += std::min((negative + unknown) * (positive + unknown), all * all / 4);
    }
  }
}

std::array<std::uint32_t, 2> ScoreOrder::bins_of(std::uint64_t lowest,
                                                 std::uint64_t highest) const {
  const auto first = std::ranges::lower_bound(keys, coarse_key(lowest, dropped));
  const auto past = std::upper_bound(first, keys.end(), coarse_key(highest, dropped));
  return {static_cast<std::uint32_t>(first - keys.begin()),
          static_cast<std::uint32_t>(past - keys.begin() - 1)};
}

double ScoreOrder::weight_without_score() const {
  return keys.empty() || keys[0] != kNoScore ? 0 : weights[0][0] + weights[0][1] + weights[0][2];
}

std::pair<double, double> ScoreOrder::estimate() const {
  constexpr int kBands = 20;
  double guessed = weight_without_score();
  const std::size_t first = guessed > 0 ? 1 : 0;
  const double per_rank = kBands / (totals[0] + totals[1] + totals[2] - guessed);
  std::array<std::array<double, 3>, kBands> bands{};
  const auto band_of = [&](std::size_t bin) -> auto& {
    return bands[std::clamp(static_cast<int>(ranks[bin] * per_rank + kBands / 2.0), 0, kBands - 1)];
  };
  for (std::size_t bin = first; bin < keys.size() && totals[kUnknown] > 0; ++bin) {
    add_each(band_of(bin), weights[bin]);
  }
  double ordered = 0;
  std::array<double, 2> below{};
  for (std::size_t bin = first; bin < keys.size(); ++bin) {
    auto [negative, positive, unknown] = weights[bin];
    if (unknown > 0) {
      const std::array<double, 3>& band = band_of(bin);
      const double labelled = band[0] + band[1];
      const double share = labelled > 0 ? band[1] / labelled : 0.5;
      guessed += labelled > 0 ? 0 : unknown;
      negative += unknown * (1 - share);
      positive += unknown * share;
    }
    ordered += positive * (below[0] + negative / 2);
    below = {below[0] + negative, below[1] + positive};
  }
  return {std::min(ordered / (below[0] * below[1]), 1.0), guessed};
}

Placements::Placements(const ScoreOrders& orders, std::span<const RankedRows> rows, Weights weights)
    : orders_(orders), weights_{weights.before, weights.after}, least_pull_(kInfinity) {
  fill_in_truths(rows);
  for (const std::size_t model : {0, 1}) {
    if (weights_[model] != 0) place(rows, model);
  }
}

// The most that a unit of these rows would add to the sum of the positives' ranks.
double Placements::pull(const RankedRows& rows) const {
  double sum = 0;
  for (const std::size_t model : {0, 1}) {
    if (weights_[model] == 0) continue;
    sum += weights_[model] * orders_[model].ranks[rows.bins[model][weights_[model] > 0]];
  }
  return sum;
}

// An AUC is a half, plus the sum of the positives' ranks over the number of pairs. No rank depends
// on a truth. So however many open rows are positive, the sum is highest if those that pull most
// are.
void Placements::fill_in_truths(std::span<const RankedRows> rows) {
  double sum = 0;
  for (const std::size_t model : {0, 1}) {
    if (weights_[model] == 0) continue;
    const ScoreOrder& own = orders_[model];
    sum += std::abs(weights_[model]) * (own.unordered + own.unscored) / 2;
    for (std::size_t bin = 0; bin < own.ranks.size(); ++bin) {
      sum += weights_[model] * own.weights[bin][1] * own.ranks[bin];
    }
  }
  std::vector<std::pair<double, double>> open;
  for (const RankedRows& each : rows) {
    if (each.truth == kUnknown) open.emplace_back(pull(each), each.cell.weight);
  }
  std::ranges::sort(open, std::greater());

  const auto [negatives, known, unknown] = orders_[weights_[0] == 0].totals;
  const double all = negatives + known + unknown;
  totals_ = {negatives + unknown, known};
  double best = sum / (totals_[0] * totals_[1]);
  double positives = known;
  for (std::size_t at = 0; at < open.size();) {
    const double slope = open[at].first;
    double weight = 0;
    for (; at < open.size() && open[at].first == slope; ++at) weight += open[at].second;
    // Where (offset + slope * p) / (p * (all - p)) turns.
    const double offset = sum - slope * positives;
    const double root = std::sqrt(offset * (offset + slope * all));
    for (const double more : {weight, offset * all / (offset + root) - positives,
                              offset * all / (offset - root) - positives}) {
      const double others = std::max(negatives, all - positives - more);
      const double found = (sum + slope * more) / ((positives + more) * others);
      if (!(more > 0 && more <= weight && found > best)) continue;
      best = found;
      totals_ = {others, positives + more};
      least_pull_ = slope;
      share_at_least_ = more / weight;
    }
    sum += slope * weight;
    positives += weight;
  }
  highest_ = (weights_[0] + weights_[1]) / 2 + best;
}

double Placements::share(const RankedRows& rows, std::size_t truth) const {
  if (rows.truth != kUnknown) return rows.truth == truth ? 1 : 0;
  const double own = pull(rows);
  const double positive = own > least_pull_ ? 1 : own == least_pull_ ? share_at_least_ : 0;
  return truth == 1 ? positive : 1 - positive;
}

// A row with no score is in the right order with every other if the weight is positive.
void Placements::place(std::span<const RankedRows> rows, std::size_t model) {
  const ScoreOrder& order = orders_[model];
  std::vector<std::array<double, 2>>& bins = placements_[model];
  bins.reserve(order.weights.size());
  for (const auto& own : order.weights) bins.push_back({own[0], own[1]});
  for (const RankedRows& each : rows) {
    for (std::size_t truth = 0; truth < 2 && each.truth == kUnknown; ++truth) {
      bins[each.bins[model][0]][truth] += each.cell.weight * share(each, truth);
    }
  }
  double negatives_below = 0;
  double positives_above = totals_[1];
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    const auto [negative, positive] = bins[bin];
    if (order.keys[bin] == kNoScore) {
      const double suits = weights_[model] > 0 ? 1 : 0;
      bins[bin] = {suits, suits};
      negatives_below += suits * negative;
      positives_above -= (1 - suits) * positive;
      continue;
    }
    bins[bin] = {(positives_above - positive / 2) / totals_[1],
                 (negatives_below + negative / 2) / totals_[0]};
    negatives_below += negative;
    positives_above -= positive;
  }
}

std::pair<double, double> Placements::placement(const RankedRows& rows, std::size_t truth) const {
  double sum = 0;
  double reach = 0;
  for (const std::size_t model : {0, 1}) {
    if (weights_[model] == 0) continue;
    const double first = placements_[model][rows.bins[model][0]][truth];
    const double last = placements_[model][rows.bins[model][1]][truth];
    sum += weights_[model] * (first + last) / 2;
    reach += std::abs(weights_[model] * (last - first)) / 2;
  }
  return {sum, reach};
}

}  // namespace stillfair
