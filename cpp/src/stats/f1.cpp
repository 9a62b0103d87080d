#include <algorithm>
#include <cmath>

#include "stats/bounds/bound.hpp"
#include "stats/bounds/distributions.hpp"
#include "stats/bounds/weighted_values.hpp"
#include "stats/completions.hpp"

namespace stillfair {
namespace {

// One loading of F1 as the mean of a value z for each cell, exactly at one point and to first order
// near it. Rows that every model rightly refuses have no part in it.
struct F1Tangent {
  double value = 0;
  std::array<double, 8> z{};
  std::array<bool, 8> has_part{};

  F1Tangent(std::span<const Quotient> f1, const Loading& loading, const Completed& point) {
    for (const std::size_t model : {0, 1}) {
      const double weight = model == 0 ? loading.before : loading.after;
      if (weight == 0) continue;
      const Tangent own = tangent_of(f1, confusion_of(point, model));
      value += weight * own.value;
      for (std::size_t at = 0; at < z.size(); ++at) {
        const std::size_t kind = at / 4 * 2 + (at >> (1 - model) & 1);
        z[at] += weight * own.slope[kind];
        has_part[at] = has_part[at] || kind != 0;
      }
    }
    const double total = sum(point).weight;
    for (double& each : z) each = value + total * each;
  }

  Cell sum(const Completed& cells) const {
    Cell all;
    for (std::size_t at = 0; at < z.size(); ++at) all += cells[at].times(has_part[at]);
    return all;
  }

  Term term(const Completed& cells) const {
    WeightedValues values;
    for (std::size_t at = 0; at < z.size(); ++at) {
      if (has_part[at]) values[z[at]] += cells[at];
    }
    return weighted_term(values);
  }
};

// The counts with the bound's pseudo-row, and how z spreads over them.
struct F1Spread {
  Completed cells;
  double mean = 0;
  double variance = 0;
  double variance_of_mean = 0;

  F1Spread(const F1Tangent& tangent, const Completed& counts, const Bound& bound) : cells(counts) {
    const auto& [value, z, has_part] = tangent;
    std::size_t top = z.size() - 1;
    for (std::size_t at = 0; at < z.size(); ++at) top = has_part[at] && z[at] > z[top] ? at : top;
    const double pseudo = bound.max_weight() > 0 ? bound.max_weight() : 1;
    cells[top] += {1, pseudo, pseudo * pseudo};
    const Cell all = tangent.sum(cells);
    const auto share = [&](std::size_t at) {
      return tangent.has_part[at] ? cells[at].weight / all.weight : 0;
    };
    for (std::size_t at = 0; at < z.size(); ++at) mean += share(at) * z[at];
    for (std::size_t at = 0; at < z.size(); ++at) variance += share(at) * std::pow(z[at] - mean, 2);
    variance_of_mean = variance * all.squared_weight / (all.weight * all.weight);
  }

  // About the likeliest counts under which the mean of z is higher by `excess`.
  Completed tilted(const F1Tangent& tangent, double excess) const {
    Completed point = cells;
    for (std::size_t at = 0; at < point.size() && variance > 0; ++at) {
      point[at].weight *= std::max(1e-3, 1 + excess * (tangent.z[at] - mean) / variance);
    }
    return point;
  }
};

// F1 is a quotient, so a contrast takes its tangent: first at the counts, and then where the bound
// lies. For one group that gives the exact interval, which is Clopper-Pearson's for the share of
// true positives among the rows that have a part.
class F1 final : public Estimator {
 public:
  F1(const Tally& tally, const Property& property, std::optional<std::size_t> update)
      : tally_(tally), f1_(quotients_of(property)), update_(update) {}

  Figure figure(const Loading& loading) const override {
    constexpr double kMostOpen = 0.001;
    const Completions all(patterns_of(loading), {loading.before, loading.after}, true);
    const Completed cells = all.middle();
    const F1Tangent tangent(f1_, loading, cells);
    return {tangent.value, std::min(0.0, loading.before) + std::min(0.0, loading.after),
            std::max(0.0, loading.before) + std::max(0.0, loading.after),
            all.guessed() > 0 || !all.imputed().empty(),
            all.guessed() > kMostOpen * tangent.sum(cells).weight};
  }

  // Unknown values are filled in twice: for the highest estimate, and for about the highest bound.
  double upper(std::span<const Loading> loadings, const Bound& bound, double error) const override {
    const double sign = bound.is_lenient() ? -1 : 1;
    double highest = -kInfinity;
    for (const double reach : {0.0, normal_upper_quantile(std::min(error, 0.25))}) {
      std::vector<Filled> groups;
      bool is_open = false;
      for (const Loading& loading : loadings) {
        if (loading.before == 0 && loading.after == 0) continue;
        const Completions all(patterns_of(loading),
                              Weights{loading.before, loading.after}.times(sign),
                              bound.missing_truth() == MissingTruth::random);
        const auto score = [&](const Completed& cells) {
          const F1Tangent tangent(f1_, loading, cells);
          if (reach == 0) return sign * tangent.value;
          const F1Spread spread(tangent, cells, bound);
          return spread.mean + reach * std::sqrt(spread.variance_of_mean);
        };
        groups.push_back({&loading, all.highest(score), all.imputed()});
        is_open = is_open || all.guessed() > 0;
      }
      highest = std::max(highest, upper_of(groups, bound, error));
      if (!is_open || bound.is_lenient()) break;
    }
    return highest;
  }

 private:
  struct Filled {
    const Loading* loading;
    Completed cells;
    std::vector<Completions::Pattern> imputed;
  };

  Patterns patterns_of(const Loading& loading) const {
    Patterns sum{};
    for (const std::size_t group : loading.groups) add_each(sum, tally_.patterns(group, update_));
    return sum;
  }

  // How far the loading goes with each move of cut-offs that were found on these rows.
  ByMove<double> moves_of(const Filled& filled) const {
    CutoffMoves moves{};
    for (const std::size_t group : filled.loading->groups) {
      if (const CutoffMoves* own = tally_.cutoff_moves(group, update_)) add_each(moves, *own);
    }
    ByMove<double> changes{};
    for (std::size_t model = 0; model < 2 && moves != CutoffMoves(); ++model) {
      const Confusion counts = confusion_of(filled.cells, model);
      for (std::size_t move = 0; move < kMoves; ++move) {
        Confusion moved = counts;
        for (std::size_t at = 0; at < moved.size(); ++at) {
          moved[at] += moves[move][model][at / 2] * (at % 2 == 1 ? 1 : -1);
        }
        const double change = tangent_of(f1_, moved).value - tangent_of(f1_, counts).value;
        if (!std::isfinite(change)) continue;
        changes[move] += change * (model == 0 ? filled.loading->before : filled.loading->after);
      }
    }
    return changes;
  }

  // The imputed rows vary as counted ones would, so these have only the variance that they leave
  // out.
  static void add_errors_of_imputing(std::vector<Term>& terms, const Filled& filled,
                                     const F1Tangent& tangent) {
    for (const auto& [by_truth, places] : filled.imputed) {
      const auto& [negative, positive, unknown] = by_truth;
      const double labelled = negative.weight + positive.weight;
      const double slope = (tangent.z[places[1]] - tangent.z[places[0]]) *
                           std::sqrt((labelled + unknown.weight) * unknown.weight) /
                           tangent.sum(filled.cells).weight;
      const double share = positive.weight / labelled;
      terms.push_back(Term().add(-slope * share, negative).add(slope * (1 - share), positive));
    }
  }

  double upper_of(std::span<const Filled> groups, const Bound& bound, double error) const {
    constexpr int kTangents = 3;
    std::vector<F1Tangent> tangents;
    bool imputes = false;
    for (const Filled& each : groups) {
      if (std::isnan(tangents.emplace_back(f1_, *each.loading, each.cells).value)) return kInfinity;
      imputes = imputes || !each.imputed.empty();
    }
    double found = -kInfinity;
    for (int round = 0; round < kTangents; ++round) {
      std::vector<Term> terms;
      std::vector<F1Spread> spreads;
      double mean = 0;
      double variance = 0;
      for (std::size_t at = 0; at < groups.size(); ++at) {
        terms.emplace_back(tangents[at].term(groups[at].cells)).loadings() = moves_of(groups[at]);
        add_errors_of_imputing(terms, groups[at], tangents[at]);
        mean += spreads.emplace_back(tangents[at], groups[at].cells, bound).mean;
        variance += spreads.back().variance_of_mean;
      }
      const double own = bound.upper(terms, error);
      // The tilt does not follow the errors of imputing, so there the highest is kept.
      found = imputes ? std::max(found, own) : own;
      // With no sampling error, the bound lies at the counts.
      if (!(own > mean && variance > 0)) break;
      for (std::size_t at = 0; at < groups.size(); ++at) {
        const double excess = (own - mean) * spreads[at].variance_of_mean / variance;
        tangents[at] = {f1_, *groups[at].loading, spreads[at].tilted(tangents[at], excess)};
      }
    }
    return found;
  }

  const Tally& tally_;
  std::vector<Quotient> f1_;
  std::optional<std::size_t> update_;
};

}  // namespace

std::shared_ptr<const Estimator> f1_estimator(const Tally& tally, const Property& property,
                                              std::optional<std::size_t> update) {
  return std::make_shared<F1>(tally, property, update);
}

}  // namespace stillfair
