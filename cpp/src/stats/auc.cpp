#include "stats/auc.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "stats/bounds/weighted_values.hpp"
#include "stats/placements.hpp"

namespace stillfair {
namespace {

std::pair<double, double> auc_range(Weights weights) {
  return {std::min(0.0, weights.before) + std::min(0.0, weights.after),
          std::max(0.0, weights.before) + std::max(0.0, weights.after)};
}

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

// A loading lies under `value` but for the sampling error of these terms, whose means are 0.
struct AucSide {
  double value = 0;
  std::vector<Term> terms;

  AucSide times(double factor) const {
    AucSide scaled{value * factor};
    for (const Term& term : terms) scaled.terms.push_back(term.scaled(factor));
    return scaled;
  }
};

struct AucFit {
  Estimator::Figure figure;
  // The most by which bins of several scores could put the estimate out.
  double coarseness = 0;
  // Of the loading, and of its negative.
  std::array<AucSide, 2> sides;
};

// DeLong's two terms for each group, each with a pseudo-row. Their coverage is checked numerically.
class Auc final : public Estimator {
 public:
  Auc(const ScoreCounts& counts, std::optional<std::size_t> update)
      : counts_(counts), update_(update) {}

  Figure figure(const Loading& loading) const override {
    const auto [lowest, highest] = auc_range({loading.before, loading.after});
    Figure sum{0, lowest, highest};
    for (const Weights one : {Weights{1, 0}, Weights{0, 1}}) {
      const double weight = one.before * loading.before + one.after * loading.after;
      if (weight == 0) continue;
      const Figure& own = fit(loading.groups, one).figure;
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
      const AucFit& own = fit(loading.groups, {weights.before / factor, weights.after / factor});
      // A lenient bound takes the unknown values that would suit the other side.
      const bool is_turned = (factor < 0) != bound.is_lenient();
      const AucSide side = own.sides[is_turned].times(is_turned ? -factor : factor);
      sum.value += side.value;
      sum.terms.insert(sum.terms.end(), side.terms.begin(), side.terms.end());
    }
    return sum.value + bound.upper(sum.terms, error);
  }

  // A bound asks for the same few again and again.
  const AucFit& fit(const std::vector<std::size_t>& groups, Weights weights) const {
    const Loading key = update_ ? Loading{groups, weights.before, weights.after}
                                : Loading{groups, weights.before + weights.after, 0};
    const std::scoped_lock lock(mutex_);
    const auto found = fits_.find(key);
    return (found != fits_.end() ? found : fits_.emplace(key, fit_of(key)).first)->second;
  }

 private:
  AucFit fit_of(const Loading& loading) const {
    constexpr double kMostOpen = 0.001;
    check_interrupt();
    const Weights weights{loading.before, loading.after};
    const std::array factors{loading.before, loading.after};
    std::array<ScoreOrder, 2> orders;
    ScoreCounts::ByTruth counts;
    AucFit fit;
    for (const std::size_t model : {0, 1}) {
      if (factors[model] == 0) continue;
      counts = counts_.scores(loading.groups, model * (update_.value_or(0) + 1));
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
    if (factors[0] != 0 && factors[1] != 0) counts = counts_.pairs(loading.groups, *update_);
    const std::vector<RankedRows> rows = ranked(counts, orders);
    const std::array<double, 3>& known = orders[factors[0] == 0].totals;
    const auto side = [&](Weights own) {
      if (!(known[0] * known[1] > 0)) return AucSide{auc_range(own).second};
      const Placements placements(orders, rows, own);
      return AucSide{placements.highest(),
                     {spread_of(placements, rows, 0, own, known[0]),
                      spread_of(placements, rows, 1, own, known[1])}};
    };
    fit.sides[0] = side(weights);
    fit.sides[1] = fit.figure.has_unknowns ? side(weights.times(-1)) : fit.sides[0].times(-1);
    if (!fit.figure.has_unknowns) fit.sides[1].value += 2 * fit.coarseness;
    return fit;
  }

  static std::vector<RankedRows> ranked(const ScoreCounts::ByTruth& counts,
                                        const std::array<ScoreOrder, 2>& orders) {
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

  const ScoreCounts& counts_;
  std::optional<std::size_t> update_;
  mutable std::mutex mutex_;
  mutable std::map<Loading, AucFit> fits_;
};

std::shared_ptr<const Auc> auc_of(const Tally& tally, std::optional<std::size_t> update) {
  static const ScoreCounts none;
  const auto* found = tally.summaries.find<ScoreCounts>();
  const ScoreCounts& counts = found != nullptr ? *found : none;
  return std::static_pointer_cast<const Auc>(
      counts.kept(update ? *update + 1 : 0, [&] { return std::make_shared<Auc>(counts, update); }));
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
      const double out = auc->fit({group}, model == 0 ? Weights{1, 0} : Weights{0, 1}).coarseness;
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
