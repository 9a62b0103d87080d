#include "stats/auc.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "stats/over_clusters.hpp"
#include "stats/placement_errors.hpp"

namespace stillfair {
namespace {

struct AucFit {
  Estimator::Figure figure;
  // The most by which bins of several scores could put the estimate out.
  double coarseness = 0;
  // Of the loading, and of its negative.
  std::array<AucSide, 2> sides;
};

// The coverage of its bounds is checked numerically, not proved.
class Auc final : public Estimator {
 public:
  Auc(const ScoreCounts& counts, const ClusterScores* clusters, std::optional<std::size_t> update)
      : counts_(counts), clusters_(clusters), update_(update) {}

  Figure figure(const Loading& loading) const override {
    const auto [lowest, highest] = auc_range({loading.before, loading.after});
    Figure sum{0, lowest, highest};
    for (const Weights one : {Weights{1, 0}, Weights{0, 1}}) {
      const double weight = one.before * loading.before + one.after * loading.after;
      if (weight == 0) continue;
      const Figure own = fit(loading.groups, one)->figure;
      sum.estimate += weight * own.estimate;
      sum.has_unknowns |= own.has_unknowns;
      sum.is_guess |= own.is_guess;
    }
    return sum;
  }

  double upper(std::span<const Loading> loadings, const Bound& bound, double error) const override {
    AucSide sum;
    for (const Loading& loading : loadings) {
      const Weights weights = update_ ? Weights{loading.before, loading.after}
                                      : Weights{loading.before + loading.after, 0};
      const double factor = weights.after != 0 ? weights.after : weights.before;
      if (factor == 0) continue;
      const auto own = fit(loading.groups, {weights.before / factor, weights.after / factor});
      // A lenient bound takes the unknown values that would suit the other side.
      const bool is_turned = (factor < 0) != bound.is_lenient();
      sum.add(own->sides[is_turned], is_turned ? -factor : factor);
    }
    if (clusters_ == nullptr) return sum.value + bound.upper(sum.terms, error);
    return sum.value +
           upper_of_worths(sum.lowest, sum.highest, bound, error, [&](const auto& visit) {
             for (const auto& each : sum.worths) visit(each.second, 1);
           });
  }

  // Bounds ask again and again for each model's AUC, and for their difference.
  std::shared_ptr<const AucFit> fit(const std::vector<std::size_t>& groups, Weights weights) const {
    const Loading key = update_ ? Loading{groups, weights.before, weights.after}
                                : Loading{groups, weights.before + weights.after, 0};
    if (key.before != std::round(key.before)) return std::make_shared<AucFit>(fit_of(key));
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const AucFit>& kept = fits_[key];
    if (!kept) kept = std::make_shared<AucFit>(fit_of(key));
    return kept;
  }

 private:
  AucFit fit_of(const Loading& loading) const {
    constexpr double kMostOpen = 0.001;
    check_interrupt();
    const Weights weights{loading.before, loading.after};
    const std::array factors{loading.before, loading.after};
    const std::array<std::size_t, 2> models{0, update_ ? *update_ + 1 : 0};
    ScoreOrders orders;
    ScoreCounts::ByTruth counts;
    AucFit fit;
    for (const std::size_t model : {0, 1}) {
      if (factors[model] == 0) continue;
      counts = counts_.scores(loading.groups, models[model]);
      const ScoreOrder& own = orders[model] = ScoreOrder(counts);
      const auto [negatives, positives, unknown] = own.totals;
      const auto [auc, guessed] = own.estimate();
      const bool could_have_both = unknown > 0 || negatives * positives > 0;
      fit.figure.estimate += factors[model] * (std::isnan(auc) && could_have_both ? 0.5 : auc);
      fit.figure.has_unknowns |= unknown + guessed > 0;
      fit.figure.is_guess |= guessed > kMostOpen * (negatives + positives + unknown) ||
                             (could_have_both && (std::isnan(auc) || negatives * positives == 0));
      fit.coarseness += std::abs(factors[model]) * own.unordered / 2 /
                        ((negatives + unknown) * (positives + unknown));
    }
    if (factors[0] != 0 && factors[1] != 0) counts = counts_.pairs(loading.groups, models[1] - 1);
    const bool by_cluster = clusters_ != nullptr;
    const std::vector<RankedRows> rows =
        by_cluster ? ranked(*clusters_, loading.groups, models, orders) : ranked(counts, orders);
    fit.sides[0] = AucSide::of(orders, rows, weights, by_cluster);
    if (fit.figure.has_unknowns) {
      fit.sides[1] = AucSide::of(orders, rows, weights.times(-1), by_cluster);
    } else {
      fit.sides[1].value = 2 * fit.coarseness;
      fit.sides[1].add(fit.sides[0], -1);
    }
    return fit;
  }

  const ScoreCounts& counts_;
  // Null for independent rows.
  const ClusterScores* clusters_;
  std::optional<std::size_t> update_;
  mutable std::mutex mutex_;
  mutable std::map<Loading, std::shared_ptr<const AucFit>> fits_;
};

std::shared_ptr<const Auc> auc_of(const Tally& tally, std::optional<std::size_t> update) {
  static const ScoreCounts none;
  const auto* found = tally.summaries.find<ScoreCounts>();
  const ScoreCounts& counts = found != nullptr ? *found : none;
  return std::static_pointer_cast<const Auc>(counts.kept(update ? *update + 1 : 0, [&] {
    return std::make_shared<Auc>(counts, tally.summaries.find<ClusterScores>(), update);
  }));
}

}  // namespace

std::shared_ptr<const Estimator> auc_estimator(const Tally& tally, const Property&,
                                               std::optional<std::size_t> update) {
  return auc_of(tally, update);
}

void require_both_outcomes(const Counts& counts, const Strata& strata) {
  if (counts.tally.summaries.find<ScoreCounts>() == nullptr) return;
  for (const std::vector<std::size_t>& stratum : strata) {
    for (const std::size_t group :
         std::span(stratum).first(stratum.size() > 1 ? stratum.size() : 0)) {
      const Patterns patterns = counts.tally.patterns(group);
      std::array<Cell, 3> by_truth{};
      for (std::size_t at = 0; at <= kUnknown; ++at) add_each(by_truth, patterns[at][at]);
      const auto& [negative, positive, unknown] = by_truth;
      if (unknown.weight > 0 || (negative.weight > 0) == (positive.weight > 0)) continue;
      refuse("AUC needs both outcomes in each group, but ", quote(counts.groups[group].name()),
             " has only ", positive.weight > 0 ? "positive" : "negative", " ones, in ",
             counted(static_cast<std::uint64_t>(counts.tally.rows(group)), "row"),
             ". Merge it with another group, or leave out small groups with `min_share`.");
    }
  }
}

Texts auc_notes(const Counts& counts) {
  constexpr double kMostCoarse = 0.0001;
  if (counts.tally.summaries.find<ScoreCounts>() == nullptr) return {};
  for (std::size_t model = 0; model <= counts.tally.updates(); ++model) {
    const auto auc = auc_of(counts.tally, counts.tally.updates() == 0
                                              ? std::nullopt
                                              : std::optional(std::max<std::size_t>(model, 1) - 1));
    for (std::size_t group = 0; group < counts.groups.size(); ++group) {
      const double out = auc->fit({group}, model == 0 ? Weights{1, 0} : Weights{0, 1})->coarseness;
      if (!(out > kMostCoarse)) continue;
      return {note("Many scores of ", quote(counts.names[model]), " lie too close together to be ",
                   "told apart, so the AUC of ", quote(counts.groups[group].name()),
                   " may be out by up to ", std::ceil(out * 1e4) / 1e4,
                   ". The bounds allow for that. Scores with at most 65,536 different values, such "
                   "as rounded ones, are counted exactly.")};
    }
  }
  return {};
}

}  // namespace stillfair
