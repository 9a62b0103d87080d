#include "tasks/queries/candidates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "models/reference.hpp"
#include "models/training/training_set.hpp"

namespace stillfair {
namespace {

// All but the blend.
constexpr std::size_t kTrained = 4;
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

Settings settings_of(Candidate candidate, std::size_t answers, std::uint64_t seed) {
  if (candidate == Candidate::close_line) return LinearSettings{.l2 = 0.002};
  if (candidate == Candidate::bent_line) return LinearSettings{.l2 = 1.5};
  if (candidate == Candidate::boosted_trees) {
    return BoostedSettings{.trees = 100,
                           .max_depth = 3,
                           .l2 = 1,
                           .min_leaf_weight = 0.05,
                           .min_category_weight = 2,
                           .feature_share = 0.5,
                           .seed = seed};
  }
  return MlpSettings{.l2 = 0.03,
                     .learning_rate = 0.02,
                     .epochs = std::clamp<std::size_t>(40'000 / answers, 15, 100),
                     .batch_rows = 50,
                     .seed = seed};
}

// The answered rows, made ready for one candidate.
class Trainer {
 public:
  Trainer(Candidate candidate, const Lessons& lessons)
      : settings_(settings_of(candidate, lessons.answers.rows.size(), lessons.seed)),
        inputs_(lessons.pool, family(), lessons.answers.rows,
                candidate >= Candidate::bent_line ? &lessons.hints : nullptr),
        set_(family(), view(inputs_.of(lessons.answers.rows)), inputs_.categorical()),
        labels_(labels_of(lessons.answers)) {}

  // Of a model that is fitted with these weights.
  std::vector<double> log_odds(std::span<const double> weights, std::span<const std::uint32_t> rows,
                               unsigned threads) const {
    constexpr std::size_t kTaskRows = 128;
    const Model model = set_.fit(settings_, labels_, weights, 1);
    std::vector<double> result(rows.size());
    parallel_for((rows.size() + kTaskRows - 1) / kTaskRows, threads, [&](auto task, unsigned) {
      std::size_t at = task * kTaskRows;
      const auto inputs = inputs_.of(rows.subspan(at, std::min(kTaskRows, rows.size() - at)));
      for (const double score : scores(model, view(inputs), 1))
        result[at++] = std::clamp(score, -1e6, 1e6);
    });
    return result;
  }

 private:
  Family family() const { return static_cast<Family>(settings_.index()); }
  FeatureRows view(const std::vector<double>& inputs) const {
    return FeatureRows::row_major(inputs.data(), inputs.size() / inputs_.size(), inputs_.size());
  }

  Settings settings_;
  SurrogateInputs inputs_;
  TrainingSet set_;
  Bits labels_;
};

std::vector<double> blended(std::vector<double> line, const std::vector<double>& trees) {
  for (std::size_t at = 0; at < line.size(); ++at) line[at] = std::midpoint(line[at], trees[at]);
  return line;
}

}  // namespace

double chance_of(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

std::string_view family_of(Candidate candidate) {
  constexpr std::string_view kNames[] = {"linear", "mlp", "linear", "boosted trees",
                                         "linear and boosted trees"};
  return kNames[static_cast<std::size_t>(candidate)];
}

std::vector<double> log_odds_of(Candidate candidate, const Lessons& lessons,
                                std::span<const std::uint32_t> rows) {
  if (candidate != Candidate::blend)
    return Trainer(candidate, lessons).log_odds({}, rows, lessons.threads);
  return blended(log_odds_of(Candidate::bent_line, lessons, rows),
                 log_odds_of(Candidate::boosted_trees, lessons, rows));
}

std::vector<Merit> merits(const Lessons& lessons, std::span<const double> weights) {
  const RowList& rows = lessons.answers.rows;
  std::vector<Trainer> trainers;
  trainers.reserve(kTrained);
  for (std::size_t index = 0; index < kTrained; ++index) {
    trainers.emplace_back(static_cast<Candidate>(index), lessons);
  }
  std::vector held_out(kTrained, std::vector<double>(rows.size()));
  parallel_for(kTrained * kFolds, lessons.threads, [&](std::size_t task, unsigned) {
    const std::size_t fold = task % kFolds;
    std::vector<double> seen(rows.size(), 1);
    RowList unseen;
    for (std::size_t at = fold; at < rows.size(); at += kFolds) {
      seen[at] = 0;
      unseen.push_back(rows[at]);
    }
    const std::vector<double> guesses = trainers[task / kFolds].log_odds(seen, unseen, 1);
    for (std::size_t at = 0; at < guesses.size(); ++at) {
      held_out[task / kFolds][fold + at * kFolds] = guesses[at];
    }
  });
  held_out.push_back(blended(held_out[static_cast<std::size_t>(Candidate::bent_line)],
                             held_out[static_cast<std::size_t>(Candidate::boosted_trees)]));
  std::vector<Merit> result;
  result.reserve(held_out.size());
  for (std::size_t index = 0; index < held_out.size(); ++index) {
    result.push_back(calibrated(static_cast<Candidate>(index), held_out[index],
                                labels_of(lessons.answers), weights));
  }
  return result;
}

}  // namespace stillfair
