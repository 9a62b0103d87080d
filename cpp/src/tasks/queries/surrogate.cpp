#include "tasks/queries/surrogate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/random.hpp"
#include "tasks/queries/candidates.hpp"

namespace stillfair {
namespace {

// The share of the queries that is spent once each round is over.
constexpr std::array kRounds{0.14, 0.2, 0.26, 0.33, 0.4, 0.47, 0.56, 0.67, 0.78, 0.89, 1.0};
// After this round, a surrogate with so little loss has learned enough.
constexpr double kReviewRound = 0.67;
constexpr double kSmallLoss = 0.08;
constexpr std::size_t kFewestAnswers = 20;
constexpr std::size_t kAnswersToGiveUp = 100;
// The log loss that a model must save to count as better than another, or than a constant.
constexpr double kLeastGain = 4;
// Rows that were picked for being hard make any model look bad. So part of each round is random,
// and the picked rows count for little when models are compared and calibrated.
constexpr double kRandomShare = 0.1;
constexpr double kPickedWeight = 0.05;

// Each group's share of positive answers, drawn towards that of all groups.
Surrogate constant_surrogate(const Pool& pool, const Answers& answers) {
  constexpr double kRowsOfPrior = 10;
  const double overall = (static_cast<double>(answers.positive.count()) + 0.5) /
                         (static_cast<double>(answers.rows.size()) + 1);
  std::vector<double> rows(pool.groups, kRowsOfPrior);
  std::vector<double> positives(pool.groups, kRowsOfPrior * overall);
  for (const std::uint32_t row : answers.rows) {
    rows[pool.group[row]] += 1;
    positives[pool.group[row]] += answers.positive[row] ? 1 : 0;
  }
  Surrogate surrogate;
  surrogate.chances.reserve(pool.size());
  for (const Code group : pool.group) {
    surrogate.chances.push_back(static_cast<float>(positives[group] / rows[group]));
  }
  return surrogate;
}

class Learner {
 public:
  Learner(const Pool& pool, Answers& answers, const LearningOptions& options)
      : pool_(pool),
        answers_(answers),
        hints_(pool),
        lessons_{pool, hints_, answers, options.seed, options.threads},
        random_(options.seed, 0) {}

  bool has_learned() const { return best_.gain >= kLeastGain; }
  bool has_mastered() const { return has_learned() && best_.loss < kSmallLoss; }

  // Each picked row is the least sure of `choices` others.
  void ask_about(const Ask& ask, std::size_t count, std::size_t choices) {
    const double share = has_learned() ? kRandomShare : 1;
    const auto at_random = static_cast<std::size_t>(share * static_cast<double>(count));
    Bits taken = answers_.asked;
    RowList rows = untaken_rows(taken, at_random);
    weights_.resize(weights_.size() + rows.size(), 1);
    if (at_random < count) {
      const RowList picked = least_sure(untaken_rows(taken, choices * count), count - at_random);
      rows.insert(rows.end(), picked.begin(), picked.end());
      weights_.resize(weights_.size() + picked.size(), kPickedWeight);
    }
    answers_.buy(ask, rows);
  }

  void choose_family(bool reviews) {
    const std::vector<Merit> all = merits(lessons_, weights_);
    best_ = std::ranges::max(all, {}, &Merit::gain);

    // The answers were picked against the guide, so a rival has to be clearly better.
    const Merit& guide = all[static_cast<std::size_t>(guide_)];
    if (guide.gain >= std::max(best_.gain - kLeastGain, kLeastGain)) best_ = guide;
    line_outdone_ = reviews && best_.candidate != Candidate::close_line;
  }

  Surrogate surrogate() const {
    if (!has_learned()) return constant_surrogate(pool_, answers_);
    RowList all(pool_.size());
    std::iota(all.begin(), all.end(), 0);
    Surrogate surrogate{family_of(best_.candidate)};
    surrogate.chances.reserve(pool_.size());

    for (const double log_odds : log_odds_of(best_.candidate, lessons_, all)) {
      surrogate.chances.push_back(
          static_cast<float>(chance_of(best_.slope * log_odds + best_.intercept)));
    }
    return surrogate;
  }

 private:
  // At random, and at most half of those left, so that each is soon found.
  RowList untaken_rows(Bits& taken, std::size_t count) {
    count = std::min(count, (taken.size() - taken.count() + 1) / 2);
    RowList rows;
    while (rows.size() < count) {
      const std::size_t row = random_.below(taken.size());
      if (!taken[row]) rows.push_back(static_cast<std::uint32_t>(row));
      taken.set(row);
    }
    return rows;
  }

  bool a_line_fits() const {
    // With more inputs than this, a line would fit any answers.
    if (2 * SurrogateInputs(pool_, Family::linear, answers_.rows, nullptr).size() >
        answers_.rows.size())
      return false;
    const std::vector<double> fitted = log_odds_of(Candidate::close_line, lessons_, answers_.rows);
    std::size_t wrong = 0;
    for (std::size_t at = 0; at < fitted.size(); ++at) {
      wrong += (fitted[at] > 0) != answers_.positive[answers_.rows[at]] ? 1 : 0;
    }
    return wrong <= fitted.size() / 20;
  }

  // By a line for as long as one fits the answers and is not outdone, and else by the blend.
  RowList least_sure(const RowList& rows, std::size_t count) {
    guide_ = !line_outdone_ && a_line_fits() ? Candidate::close_line : Candidate::blend;
    const std::vector<double> log_odds = log_odds_of(guide_, lessons_, rows);
    RowList order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t at) { return std::abs(log_odds[at]); });
    order.resize(std::min(count, order.size()));
    for (std::uint32_t& at : order) at = rows[at];
    return order;
  }

  const Pool& pool_;
  Answers& answers_;
  Hints hints_;
  Lessons lessons_;
  Random random_;
  std::vector<double> weights_;  // of each answer
  Candidate guide_ = Candidate::close_line;
  bool line_outdone_ = false;
  Merit best_;
};

}  // namespace

Surrogate learn_surrogate(const Pool& pool, const Ask& ask, Answers& answers,
                          const LearningOptions& options) {
  if (options.queries < kFewestAnswers || pool.features.features() == 0) {
    return constant_surrogate(pool, answers);
  }
  Learner learner(pool, answers, options);
  for (const double spent : kRounds) {
    const auto goal = static_cast<std::size_t>(spent * static_cast<double>(options.queries));
    // An early model's doubts are too narrow, so it chooses among fewer rows.
    const auto choices = static_cast<std::size_t>(4 + 30 * spent * spent);
    learner.ask_about(ask, std::max(goal, kFewestAnswers) - answers.rows.size(), choices);
    const bool reviews = spent == kReviewRound || spent == kRounds.back();
    if (learner.has_learned() && !reviews) continue;
    learner.choose_family(reviews);
    const bool hopeless = !learner.has_learned() && answers.rows.size() >= kAnswersToGiveUp;
    if (hopeless || (reviews && learner.has_mastered())) break;
  }
  return learner.surrogate();
}

}  // namespace stillfair
