#include "tasks/queries/candidates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "models/reference.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kCandidates = 4;
constexpr std::size_t kFolds = 5;

Bits labels_of(const Answers& answers) {
  Bits labels(answers.rows.size());
  for (std::size_t at = 0; at < labels.size(); ++at) {
    labels.set(at, answers.positive[answers.rows[at]]);
  }
  return labels;
}

Merit calibrated(Candidate candidate, const std::vector<double>& held_out, const Bits& labels,
                 std::span<const double> weights) {
  if (labels.count() == 0 || labels.count() == labels.size()) return {candidate};
  const TrainingSet set(Family::linear, FeatureRows::row_major(held_out.data(), labels.size(), 1));
  const Model line = set.fit(LinearSettings{.l2 = 0.001}, labels, weights);
  Merit merit{candidate, line.linear()->weights[0], line.linear()->bias};
  if (!(merit.slope > 0)) return {candidate};

  const double total = std::reduce(weights.begin(), weights.end());
  double rate = 0;
  double loss = 0;
  for (std::size_t at = 0; at < labels.size(); ++at) {
    const double log_odds = merit.slope * held_out[at] + merit.intercept;
    loss -= weights[at] * std::log(chance_of(labels[at] ? log_odds : -log_odds));
    rate += labels[at] ? weights[at] / total : 0;
  }
  merit.gain = -total * (rate * std::log(rate) + (1 - rate) * std::log1p(-rate)) - loss;
  merit.loss = loss / total;
  return merit;
}

}  // namespace

double chance_of(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

Settings settings_of(Candidate candidate, std::size_t answers, std::uint64_t seed) {
  if (candidate == Candidate::close_line) return LinearSettings{.l2 = 0.002};
  if (candidate == Candidate::smooth_line) return LinearSettings{.l2 = 0.3};
  if (candidate == Candidate::boosted_trees) {
    return BoostedSettings{.trees = 150,
                           .max_depth = 3,
                           .learning_rate = 0.3,
                           .l2 = 1,
                           .min_leaf_weight = 0.1,
                           .min_category_weight = 0.25,
                           .feature_share = 0.7,
                           .seed = seed};
  }
  return MlpSettings{.l2 = 0.03,
                     .learning_rate = 0.02,
                     .epochs = std::clamp<std::size_t>(40'000 / answers, 15, 100),
                     .batch_rows = 50,
                     .seed = seed};
}

Trainer::Trainer(const Pool& pool, const Answers& answers, Settings settings)
    : settings_(std::move(settings)),
      inputs_(pool, family(), answers.rows),
      answered_(inputs_.of(answers.rows)),
      set_(family(), view(answered_), inputs_.categorical()),
      labels_(labels_of(answers)) {}

FeatureRows Trainer::view(const std::vector<double>& inputs) const {
  return FeatureRows::row_major(inputs.data(), inputs.size() / inputs_.size(), inputs_.size());
}

Model Trainer::fit(std::span<const double> weights) const {
  return set_.fit(settings_, labels_, weights, 1);
}

std::vector<double> Trainer::log_odds(const Model& model, std::span<const std::uint32_t> rows,
                                      unsigned threads) const {
  constexpr std::size_t kTaskRows = 512;
  std::vector<double> result(rows.size());
  parallel_for((rows.size() + kTaskRows - 1) / kTaskRows, threads, [&](auto task, unsigned) {
    std::size_t at = task * kTaskRows;
    const auto inputs = inputs_.of(rows.subspan(at, std::min(kTaskRows, rows.size() - at)));
    for (const double score : scores(model, view(inputs), 1)) {
      result[at++] = std::clamp(score, -1e6, 1e6);
    }
  });
  return result;
}

std::vector<Merit> merits(const Pool& pool, const Answers& answers, std::span<const double> weights,
                          std::uint64_t seed, unsigned threads) {
  const std::size_t rows = answers.rows.size();
  std::vector<Trainer> trainers;
  trainers.reserve(kCandidates);
  for (std::size_t index = 0; index < kCandidates; ++index) {
    trainers.emplace_back(pool, answers, settings_of(static_cast<Candidate>(index), rows, seed));
  }
  std::vector held_out(kCandidates, std::vector<double>(rows));
  parallel_for(kCandidates * kFolds, threads, [&](std::size_t task, unsigned) {
    const std::size_t fold = task % kFolds;
    std::vector<double> seen(rows, 1);
    RowList unseen;
    for (std::size_t at = fold; at < rows; at += kFolds) {
      seen[at] = 0;
      unseen.push_back(answers.rows[at]);
    }
    const Trainer& trainer = trainers[task / kFolds];
    const std::vector<double> guesses = trainer.log_odds(trainer.fit(seen), unseen, 1);
    for (std::size_t at = 0; at < guesses.size(); ++at) {
      held_out[task / kFolds][fold + at * kFolds] = guesses[at];
    }
  });
  std::vector<Merit> result;
  result.reserve(kCandidates);
  for (std::size_t index = 0; index < kCandidates; ++index) {
    result.push_back(
        calibrated(static_cast<Candidate>(index), held_out[index], labels_of(answers), weights));
  }
  return result;
}

}  // namespace stillfair
