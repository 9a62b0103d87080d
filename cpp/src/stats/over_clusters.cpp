#include "stats/over_clusters.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "base/parallel.hpp"
#include "stats/bounds/condense.hpp"
#include "stats/linearised.hpp"
#include "stats/means.hpp"

namespace stillfair {
namespace {

// Millions of values as a few thousand, the same in any order. Those within a sixteenth of an
// octave go to the lowest and highest among them, so that their sum stays. That spreads them a
// little, which only widens a bound.
class OctaveBins {
 public:
  void add(double value, std::uint32_t times) {
    const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
    Bin& bin = bins_.try_emplace(bits >> kFineBits, bits, bits).first->second;
    bin.first = std::min(bin.first, bits);
    bin.last = std::max(bin.last, bits);
    bin.count += times;
    bin.sum += static_cast<__uint128_t>(bits) * times;
    count_ += times;
  }

  // The term whose mean is the values' sum.
  Term term(double lowest, double highest) const {
    const auto units = static_cast<double>(count_);
    std::map<double, double> values;
    for (const auto& [key, bin] : bins_) {
      // Within an octave a number is linear in its bits.
      const auto past_first =
          static_cast<double>(bin.sum - static_cast<__uint128_t>(bin.first) * bin.count);
      const double at_last = past_first / std::max(1.0, static_cast<double>(bin.last - bin.first));
      values[units * std::bit_cast<double>(bin.first)] += static_cast<double>(bin.count) - at_last;
      values[units * std::bit_cast<double>(bin.last)] += at_last;
    }
    values.try_emplace(units * lowest, 0);
    values.try_emplace(units * highest, 0);
    return condensed(values);
  }

 private:
  static constexpr int kFineBits = 48;
  struct Bin {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    std::uint64_t count = 0;
    __uint128_t sum = 0;
  };

  std::unordered_map<std::uint64_t, Bin> bins_;
  std::uint64_t count_ = 0;
};

double heaviest_allowed(const Bound& bound) {
  return bound.max_cluster() * (bound.max_weight() > 0 ? bound.max_weight() : 1);
}

// A whole cluster is worth from `lowest` to `highest`.
double upper_of_sum(double lowest, double highest, const Bound& bound, double error,
                    const std::function<void(const WorthVisit&)>& each_worth) {
  check_interrupt();
  if (lowest == highest) return 0;
  // Rounding must not put a value just beside an end of the range.
  const double edge = 1e-12 * (highest - lowest);
  OctaveBins bins;
  each_worth([&](double worth, std::uint32_t clusters) {
    bins.add(worth > highest - edge ? highest : worth < lowest + edge ? lowest : worth, clusters);
  });
  return bound.unweighted().upper(bins.term(lowest, highest), error);
}

// Of those with a row in a cell that has a price.
double clusters_priced(const Tally& tally, std::optional<std::size_t> update,
                       const Clusters::Priced& cells) {
  double found = 0;
  if (const auto* clusters = tally.summaries.find<Clusters>()) {
    clusters->each_worth(update, {&cells, 1}, [&](double, std::uint32_t more) { found += more; });
  }
  return found;
}

class OverClusters : public Estimator {
 public:
  OverClusters(const Tally& tally, const Property& property, std::optional<std::size_t> update)
      : tally_(tally),
        property_(property),
        update_(update),
        of_rows_(property.is_rate() ? nullptr : property.estimator(tally, property, update)) {}

  Figure figure(const Loading& loading) const override {
    if (of_rows_) return of_rows_->figure(loading);
    Transitions all;
    for (const std::size_t group : loading.groups) {
      all += Transitions::of(tally_.patterns(group, update_), property_);
    }
    const Term term = all.term(loading.before, loading.after);
    return {term.mean(), term.lowest(), term.highest(), term.has_unknowns(), term.is_guess()};
  }

  // Which case is truly the highest is fixed, so the largest bound needs no correction.
  double upper(std::span<const Loading> loadings, const Bound& bound, double error) const override {
    std::vector<Linearised> sums(1);
    for (const Loading& loading : loadings) {
      std::vector<Linearised> longer;
      for (const Linearised& own : linearised(tally_, property_, update_, loading, bound)) {
        for (const Linearised& sum : sums) longer.emplace_back(sum).add(own);
      }
      sums = std::move(longer);
    }
    const double sign = bound.is_lenient() ? -1 : 1;
    double largest = -kInfinity;
    for (const Linearised& sum : sums)
      largest = std::max(largest, sign * bounded(sum, bound, error));
    return sign * largest;
  }

 private:
  // The largest cluster, with its rows where they count most. With no limit stated, it has no more
  // in one group than any here has.
  double most_of_a_cluster(std::vector<double> by_group, const Bound& bound) const {
    const Clusters::Sizes& seen = tally_.summaries.find<Clusters>()->sizes;
    std::ranges::sort(by_group, std::greater());
    if (bound.max_cluster() > 0) return heaviest_allowed(bound) * by_group.at(0);
    double most = 0;
    double left = seen.most_weight;
    for (const double worth : by_group) {
      const double weight = std::min(left, seen.most_weight_in_a_group);
      most += weight * worth;
      left -= weight;
    }
    return most;
  }

  double bounded(const Linearised& sum, const Bound& bound, double error) const {
    return sum.constant +
           upper_of_sum(-most_of_a_cluster(sum.most_below, bound),
                        most_of_a_cluster(sum.most_above, bound), bound, error,
                        [&](const WorthVisit& visit) {
                          tally_.summaries.find<Clusters>()->each_worth(update_, sum.groups, visit);
                        });
  }

  const Tally& tally_;
  Property property_;
  std::optional<std::size_t> update_;
  std::shared_ptr<const Estimator> of_rows_;
};

}  // namespace

// The pseudo-unit is the largest cluster, with all its rows where they add most.
double upper_of_worths(double lowest, double highest, const Bound& bound, double error,
                       const std::function<void(const WorthVisit&)>& each_worth) {
  const double heaviest = heaviest_allowed(bound);
  require(heaviest > 0, "A bound over clusters needs `max_cluster`.");
  return upper_of_sum(heaviest * lowest, heaviest * highest, bound, error, each_worth);
}

bool is_clustered(const Tally& tally) { return tally.summaries.find<Clusters>() != nullptr; }

std::optional<double> largest_cluster(const Tally& tally) {
  if (!is_clustered(tally)) return {};
  return tally.summaries.find<Clusters>()->sizes.most_rows;
}

double clusters_in(const Tally& tally, std::size_t group) {
  return clusters_priced(tally, {}, {group, std::vector(Clusters::kCells, 1.0)});
}

double clusters_under(const Tally& tally, const Property& rate, std::size_t group,
                      std::optional<std::size_t> update) {
  Clusters::Priced under{group, std::vector(Clusters::kCells, kUndefined)};
  for (std::size_t cell = 0; cell < Clusters::kCells; ++cell) {
    const std::size_t decision = update ? cell / 3 % 3 : cell / 9;
    const std::size_t truth = cell % 3;
    if (decision == kUnknown || truth == kUnknown) continue;
    if (rate.outcome(static_cast<Truth>(truth), decision == 1) != Outcome::outside) {
      under.by_cell[cell] = 1;
    }
  }
  return clusters_priced(tally, update, under);
}

void require_max_cluster(const Tally& tally, bool is_stated) {
  if (is_stated || !is_clustered(tally)) return;
  refuse(
      "A check with `cluster` needs `max_cluster`, the most rows that a cluster can have, since "
      "a rare large one may not be in the sample. The largest here has ",
      largest_cluster(tally).value_or(0), ".");
}

std::shared_ptr<const Estimator> over_clusters(const Tally& tally, const Property& property,
                                               std::optional<std::size_t> update) {
  return std::make_shared<OverClusters>(tally, property, update);
}

double effective_share(const Tally& tally, const Property& property,
                       std::vector<std::size_t> groups) {
  const Loading loading{std::move(groups), 1, 0};
  Linearised own = linearised(tally, property, {}, loading, Bound()).at(0);
  const auto share = [&] {
    double apart = 0;
    for (const auto& [group, by_cell] : own.groups) {
      const Patterns patterns = tally.patterns(group);
      for (std::size_t cell = 0; cell < Clusters::kCells; ++cell) {
        const double squares = patterns[cell / 9][cell / 3 % 3][cell % 3].squared_weight;
        apart += std::fmax(0.0, squares * by_cell[cell] * by_cell[cell]);
      }
    }
    return apart / tally.summaries.find<Clusters>()->squared_worth({}, own.groups);
  };
  if (const double found = share(); found > 0) return std::min(1.0, found);
  for (Clusters::Priced& group : own.groups) {
    for (double& worth : group.by_cell) worth = std::isnan(worth) ? worth : 1;
  }
  return std::fmin(1.0, share());
}

double effective_rows(const Tally& tally) {
  static const Property selection = properties_named("selection_rate").front();
  const Transitions moves = pooled_transitions(tally, selection);
  const Rate rate = moves.before();
  const Cell all = rate.negative + rate.positive + rate.open;
  const double unclustered = all.weight / all.squared_weight * all.weight;
  const Clusters& clusters = *tally.summaries.find<Clusters>();
  if (!clusters.amounts.empty()) {
    const Property mean = properties_named(clusters.amounts[0]).front();
    const Linearised own = linearised(tally, mean, {}, {moves.groups, 1, 0}, Bound()).at(0);
    const double rows =
        std::pow(standard_deviation(tally, mean), 2) / clusters.squared_worth({}, own.groups);
    if (rows > 0) return std::min(rows, unclustered);
  }
  return effective_share(tally, selection, moves.groups) * unclustered;
}

Transitions thinned(Transitions rows, double share) {
  Transitions::for_each_cell(rows, [&](Cell& cell) { cell = cell.times(share); });
  return rows;
}

}  // namespace stillfair
