#include "tasks/repair/search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "base/text.hpp"
#include "tasks/repair/top_share.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kRounds = 40;
constexpr double kFirstStep = 0.25, kStepGrowth = 1.3, kHighestPrice = 30;
constexpr int kNarrowingSteps = 20;
constexpr double kLeastPull = 0.1, kMostPull = 10;
constexpr int kPullHalvings = 7;
// Each bound may be safe by itself, and all of them together not.
constexpr double kWantedChance = 0.85;
// Strain is smooth. The audited decision is not, and each row that the trees get wrong is a flip.
constexpr BoostingSize kStrainTrees{20, 5, 0.15, 20}, kPullTrees{100, 8, 0.3, 0.01};
// Of a row's pull, against an average one's.
constexpr double kEvenPull = 1.0 / 3, kHighestStrain = 8;

// Of the training rows, with a mean of 1.
std::vector<float> weights_of(const AuditedRows& rows) {
  const double total = std::accumulate(rows.weight.begin(), rows.weight.end(), 0.0);
  std::vector<float> weights(rows.size(), 1);
  for (std::size_t row = 0; row < rows.size() && total > 0; ++row) {
    weights[row] = float(rows.weight[row] * static_cast<double>(rows.size()) / total);
  }
  return weights;
}

class Searcher {
 public:
  Searcher(const SearchedRows& rows, const Goal& goal, unsigned threads)
      : rows_(rows),
        goal_(goal),
        threads_(threads),
        training_(rows.tests[0].training),
        choosing_(rows.tests[0].choosing),
        gaps_(rows.tests, rows.confirming_rows) {
    for (const SearchedTest& test : rows.tests) {
      ranked_.push_back({test.choosing, test.policy});
      if (goal.prefer == Preference::fairness) continue;
      ranked_.back().rows.strata = gaps_.strict_strata(ranked_.size() - 1);
    }
  }

  RepairSearch run() && {
    RepairCandidate& unchanged = found_.candidates.emplace_back();
    unchanged.name = "unchanged";
    unchanged.decisions = decisions_of(unchanged);
    unchanged.rank = rank_of(unchanged);
    if (goal_.prefer == Preference::fairness) {
      narrow();
    } else if (unchanged.rank.shortfall > 0) {
      mend();
    }
    const auto best = std::ranges::min_element(found_.candidates, {}, &RepairCandidate::rank);
    found_.chosen = best - found_.candidates.begin();
    if (std::ranges::any_of(best->prices, [](double price) { return price != 0; })) {
      found_.trees = gap_trees_.value().summed(best->prices);
    }
    if (best->pull > 0) {
      std::ranges::move(pull_trees_.value().summed({&best->pull, 1}),
                        std::back_inserter(found_.trees));
    }
    return std::move(found_);
  }

 private:
  void narrow() {
    learn_effects();
    std::vector<GapAim> aims;
    for (int step = kNarrowingSteps; step-- > 0;) {
      aims.push_back({.kept = static_cast<double>(step) / kNarrowingSteps});
    }
    try_aims(aims, 0);
  }

  // A pull costs accuracy, so it looks for the least that is enough.
  void mend() {
    learn_effects();
    if (try_aims({{1, 0.95}, {1, 0.8}, {1, 0.6}, {1, 0.3}, {1, 0}}, 0)) return;
    learn_pull();
    double weak = kLeastPull, strong = kMostPull;
    for (int step = 0; step < kPullHalvings && strong - weak > 0.025; ++step) {
      const double pull = std::round(100 * std::sqrt(weak * strong)) / 100;
      (try_aims({{1, 0.9}, {1, 0.5}, {1, 0}}, pull) ? strong : weak) = pull;
    }
  }

  BoostedTrees trees_for(BoostingTargets targets, BoostingSize size = {}) const {
    return {rows_.scored.features, rows_.scored.uses, std::move(targets), threads_, size};
  }

  void learn_effects() {
    const std::size_t outputs = gaps_.priced();
    BoostingTargets targets{outputs, {}, weights_of(training_)};
    for (std::size_t row = 0; row < training_.size(); ++row) {
      for (std::size_t gap = 0; gap < outputs; ++gap) {
        targets.values.push_back(float(gaps_.effect(gap, row)));
      }
    }
    const std::vector<float>& all = gap_trees_.emplace(trees_for(std::move(targets))).predictions();
    effects_.assign(outputs, std::vector<float>(choosing_.size()));
    for (std::size_t row = 0; row < choosing_.size(); ++row) {
      for (std::size_t gap = 0; gap < outputs; ++gap) {
        effects_[gap][row] = all[(training_.size() + row) * outputs + gap];
      }
    }
  }

  // For each searched row: the strain of rows like it over the average, less 1.
  std::vector<float> excess_strain() const {
    BoostingTargets targets{1, {}, weights_of(training_)};
    std::vector<double> strain(training_.size());
    for (std::size_t row = 0; row < strain.size(); ++row) strain[row] = gaps_.strain(row);
    const double mean =
        std::inner_product(strain.begin(), strain.end(), targets.weights.begin(), 0.0) /
        static_cast<double>(strain.size());
    for (const double own : strain) targets.values.push_back(mean > 0 ? float(own / mean - 1) : 0);
    return trees_for(std::move(targets), kStrainTrees).predictions();
  }

  // It is strongest where a flip is likeliest to fall in a small group. Its target holds no luck of
  // a row's group or truth, so the rows for choosing can teach it too.
  void learn_pull() {
    const std::vector<float> excess = excess_strain();
    BoostingTargets targets{1};
    for (const AuditedRows* rows : {&training_, &choosing_}) {
      for (std::size_t row = 0; row < rows->size(); ++row) {
        const double strain = std::clamp(1.0 + excess[targets.values.size()], 0.0, kHighestStrain);
        const double strength = kEvenPull + (1 - kEvenPull) * strain;
        targets.values.push_back(float(rows->decision[row] ? strength : -strength));
        targets.weights.push_back(rows->undecided.empty() || !rows->undecided[0][row] ? 1 : 0);
      }
    }
    pull_trees_.emplace(trees_for(std::move(targets), kPullTrees));
  }

  std::vector<double> scores_of(const RepairCandidate& candidate) const {
    const auto margins = std::span(rows_.scored.margins).subspan(training_.size());
    std::vector<double> scores(margins.begin(), margins.end());
    const auto add = [&](double factor, std::span<const float> outputs) {
      for (std::size_t row = 0; row < scores.size(); ++row) scores[row] += factor * outputs[row];
    };
    for (std::size_t gap = 0; gap < candidate.prices.size(); ++gap) {
      if (candidate.prices[gap] != 0) add(candidate.prices[gap], effects_[gap]);
    }
    if (candidate.pull > 0) {
      add(candidate.pull, std::span(pull_trees_.value().predictions()).subspan(training_.size()));
    }
    return scores;
  }

  Bits decisions_of(const RepairCandidate& candidate) const {
    std::vector<double> scores = scores_of(candidate);
    const double cut = rows_.top ? top_cut(scores, choosing_.weight, *rows_.top) : 0;
    return decided_at(Numbers::of(std::move(scores)), cut).positive;
  }

  // Each step grows until its miss changes sign, and then halves.
  void set_prices(RepairCandidate& candidate, const GapAim& aim) const {
    const std::size_t priced = gaps_.priced();
    std::vector<double> steps(priced, kFirstStep), last(priced);
    candidate.prices.resize(priced);
    candidate.decisions = decisions_of(candidate);
    for (std::size_t round = 0; round < kRounds; ++round) {
      check_interrupt();
      const PricedGaps::Moved moved = gaps_.moved_by(candidate.decisions);
      for (std::size_t gap = 0; gap < priced; ++gap) {
        double& price = candidate.prices[gap];
        const double miss = gaps_.miss(gap, moved, aim, price);
        if (!(std::abs(miss) > 0)) continue;
        steps[gap] *= miss * last[gap] < 0 ? 0.5 : kStepGrowth;
        last[gap] = miss;
        const double next = price - std::copysign(steps[gap], miss);
        price = next * price < 0 ? 0 : std::clamp(next, -kHighestPrice, kHighestPrice);
      }
      candidate.decisions = decisions_of(candidate);
    }
  }

  // Whether any of them is safe.
  bool try_aims(const std::vector<GapAim>& aims, double pull) {
    const std::size_t first = found_.candidates.size();
    found_.candidates.resize(first + aims.size());
    parallel_for(aims.size(), threads_, [&](std::size_t at, unsigned) {
      const GapAim& aim = aims[at];
      RepairCandidate& candidate = found_.candidates[first + at];
      candidate.name = aim.kept < 1
                           ? say("gaps at ", general(100 * aim.kept), '%')
                           : say("slack ", general(100 * aim.slack), "%, pull ", general(pull));
      candidate.pull = pull;
      set_prices(candidate, aim);
      candidate.rank = rank_of(candidate);
    });
    return std::ranges::any_of(std::span(found_.candidates).subspan(first),
                               [](auto& each) { return each.rank.shortfall == 0; });
  }

  Rank rank_of(const RepairCandidate& candidate) const {
    std::vector<Rank> ranks;
    for (const TestedRows& test : ranked_) {
      add_ranks(rows_.top ? rows_.top_tally(test.rows, scores_of(candidate))
                          : test.rows.tally({&candidate.decisions, 1}, nullptr, 1),
                test.rows, test.policy, goal_, 1, ranks);
      ranks[0].take_worse(ranks.back());
    }
    if (goal_.prefer == Preference::accuracy) {
      const double chance = gaps_.chance(gaps_.moved_by(candidate.decisions));
      ranks[0].shortfall += std::max(0.0, kWantedChance - chance);
    }
    return ranks[0];
  }

  const SearchedRows& rows_;
  const Goal& goal_;
  unsigned threads_;
  // In the first test's groups.
  const AuditedRows& training_;
  const AuditedRows& choosing_;
  PricedGaps gaps_;
  std::vector<TestedRows> ranked_;
  std::optional<BoostedTrees> gap_trees_, pull_trees_;
  // By gap, on the rows for choosing.
  std::vector<std::vector<float>> effects_;
  RepairSearch found_;
};

}  // namespace

RepairSearch search_repairs(const SearchedRows& rows, const Goal& goal, unsigned threads) {
  const Progress progress("Training and choosing added trees");
  return Searcher(rows, goal, threads).run();
}

}  // namespace stillfair
