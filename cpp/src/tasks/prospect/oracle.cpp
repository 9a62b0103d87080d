#include "tasks/prospect/oracle.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "models/ball.hpp"
#include "models/decide.hpp"
#include "models/reference.hpp"
#include "tasks/prospect/choice.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kPathRounds = 12;
// So small a forest's rates are near enough to find the prices by.
constexpr std::size_t kPricingTrees = 16;
constexpr std::size_t kPathModels = 25;
constexpr double kPathReach = 1.2;
// The oracle stops once matching costs no more agreement than this.
constexpr double kAffordable = 0.001;

std::size_t audited_row(const Lesson& lesson, std::size_t row) {
  return lesson.perturbs.empty() ? row : lesson.perturbs[row];
}

void require_consistent(const Lesson& lesson, const Policy& policy) {
  policy.validate();
  const std::size_t size = lesson.set.size();
  require(lesson.features.size() == size && lesson.labels.size() == size &&
              (lesson.weights.empty() || lesson.weights.size() == size) &&
              (lesson.perturbs.empty() ? lesson.audited.size() : lesson.perturbs.size()) == size &&
              std::ranges::all_of(lesson.perturbs,
                                  [&](std::size_t row) { return row < lesson.audited.size(); }),
          "The features, labels, weights and audited rows do not describe the same rows.");
  if (!lesson.movable) return;
  require(lesson.set.family() == Family::linear && lesson.movable->values.size() == size &&
              std::ranges::all_of(
                  lesson.movable->features,
                  [&](std::size_t feature) { return feature < lesson.features.features(); }),
          "A radius needs the linear family, and features of these rows.");
}

Model fit_at_prices(const Lesson& lesson, const Settings& settings,
                    const std::vector<double>& surcharges, double scale, unsigned threads) {
  Bits labels(lesson.labels.size());
  std::vector<double> weights(labels.size());
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const std::size_t audited = audited_row(lesson, row);
    const double error = lesson.weights.empty() ? 1 : lesson.weights[row];
    const double cost = (lesson.labels[row] ? -error : error) +
                        scale * surcharges[audited] * lesson.audited.weight_of(audited);
    labels.set(row, cost < 0);
    weights[row] = std::abs(cost);
  }
  // Weights that average 1 leave the L2 penalty its meaning.
  const double mean = std::reduce(weights.begin(), weights.end()) / weights.size();
  for (double& weight : weights) weight = mean > 0 ? weight / mean : 1;
  return lesson.set.fit(settings, labels, weights, threads);
}

// Stand-ins for the scores, on the same side of the cut. Trees decide far sooner than they score.
std::vector<double> sides_of_cut(const Model& model, const FeatureRows& rows, unsigned threads) {
  if (model.ensemble() == nullptr) return scores(model, rows, threads);
  const Bits positive = decide({&model, 1}, rows, {threads})[0];
  std::vector<double> sides(rows.size());
  for (std::size_t row = 0; row < sides.size(); ++row) {
    sides[row] = positive[row] ? kInfinity : -kInfinity;
  }
  return sides;
}

// A score for each audited row: of its perturbations, the one furthest from the truth.
std::vector<double> audited_scores(const Lesson& lesson, const Model& model,
                                   const std::vector<double>& all) {
  std::vector<double> reach(lesson.features.size());
  if (const auto& movable = lesson.movable) {
    std::vector<double> slopes;
    slopes.reserve(movable->features.size());
    for (const std::size_t feature : movable->features)
      slopes.push_back(model.linear()->weights[feature]);
    reach = reach_of(movable->values, slopes, movable->radius);
  }
  std::vector<double> worst(lesson.audited.size(), kUndefined);
  for (std::size_t row = 0; row < all.size(); ++row) {
    const std::size_t audited = audited_row(lesson, row);
    worst[audited] = lesson.audited.truth_of(audited) == Truth::positive
                         ? std::fmin(worst[audited], all[row] - reach[row])
                         : std::fmax(worst[audited], all[row] + reach[row]);
  }
  require(std::ranges::none_of(worst, [](double score) { return std::isnan(score); }),
          "An audited row has no feature row.");
  return worst;
}

RunningRates rates_above(RunningRates rates, const std::vector<double>& scores, double cut) {
  for (std::size_t row = 0; row < scores.size(); ++row) {
    if (scores[row] > cut) rates.turn_on(row);
  }
  return rates;
}

struct Cut {
  // The audit loss past the tolerance, and then the share of rows decided differently.
  std::pair<double, double> rank = {kInfinity, kInfinity};
  double at = 0;
  double least_disagreement = 1;  // of any cut, whatever its loss
};

Cut best_cut(RunningRates rates, const AuditedRows& rows, const std::vector<double>& scores,
             Rule rule, double tolerance) {
  std::vector<std::size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t row) { return scores[row]; });
  double total = 0, differing = 0;
  for (const std::size_t row : order) {
    total += rows.weight_of(row);
    differing += rows.decision[row] ? rows.weight_of(row) : 0;
  }

  Cut best;
  const auto consider = [&](double at) {
    const std::pair rank(std::max(0.0, rates.change(rule) - tolerance), differing / total);
    best.least_disagreement = std::min(best.least_disagreement, rank.second);
    if (rank < best.rank) std::tie(best.rank, best.at) = std::pair(rank, at);
  };
  // Judging a cut takes a step per rate, so with very many groups only some cuts are tried.
  const std::size_t stride = 1 + rates.size() / 32;
  consider(scores[order.front()] + 1);
  for (std::size_t on = 1, due = 0; on <= order.size(); ++on) {
    const std::size_t row = order[on - 1];
    rates.turn_on(row);
    differing += rows.decision[row] ? -rows.weight_of(row) : rows.weight_of(row);
    const double below = on < order.size() ? scores[order[on]] : scores[row] - 1;
    const double between = std::midpoint(below, scores[row]);
    if (on < due || !(below < between && between < scores[row])) continue;
    check_interrupt();
    consider(between);
    due = on + stride;
  }
  return best;
}

}  // namespace

Model closest_model(const Lesson& lesson, const Settings& settings, const Policy& policy,
                    const OracleOptions& options) {
  require_consistent(lesson, policy);
  require(options.rounds > 0 && options.tolerance >= 0 && options.tolerance < 1, "tolerance is ",
          options.tolerance, " and rounds is ", options.rounds,
          ". The first must be at least 0 and below 1, and the second positive.");
  const RunningRates start(lesson.audited, policy);
  Steering steering(start, lesson.audited, policy, Steering::Aim::audited_rates);
  std::optional<Model> closest;
  Cut best;
  double least_disagreement = 1;
  for (std::size_t round = 0; round < options.rounds; ++round) {
    const Model model = fit_at_prices(lesson, settings, steering.surcharges(), 1, options.threads);
    const std::vector<double> scores =
        audited_scores(lesson, model, stillfair::scores(model, lesson.features, options.threads));
    const Cut cut =
        best_cut(start, lesson.audited, scores, matching_rule(policy.rule), options.tolerance);
    if (!closest || cut.rank < best.rank) {
      best = cut;
      closest = model.with_cut(cut.at);
    }
    least_disagreement = std::min(least_disagreement, cut.least_disagreement);
    if (best.rank.first == 0 && best.rank.second <= least_disagreement + kAffordable) break;
    steering.adjust(rates_above(start, scores, model.cut()));
  }
  return *closest;
}

void penalised_models(const Lesson& lesson, const Settings& settings, const Policy& policy,
                      Steering::Aim aim, const TakeModels& take, unsigned threads) {
  require_consistent(lesson, policy);
  const RunningRates start(lesson.audited, policy);
  Steering steering(start, lesson.audited, policy, aim);
  Settings rough = settings;
  if (auto* const forest = std::get_if<ForestSettings>(&rough)) forest->trees = kPricingTrees;
  for (std::size_t round = 0; round < kPathRounds; ++round) {
    const Model model = fit_at_prices(lesson, rough, steering.surcharges(), 1, threads);
    const std::vector<double> sides = sides_of_cut(model, lesson.features, threads);
    steering.adjust(rates_above(start, audited_scores(lesson, model, sides), model.cut()));
  }
  const std::vector<double> surcharges = steering.surcharges();
  const std::size_t batch = worker_count(threads, kPathModels);
  for (std::size_t first = 0; first < kPathModels; first += batch) {
    std::vector<Model> models(std::min(batch, kPathModels - first), Model(Linear{{0}}));
    parallel_for(models.size(), threads, [&](std::size_t at, unsigned) {
      const double scale = kPathReach * static_cast<double>(first + at) / (kPathModels - 1);
      models[at] =
          fit_at_prices(lesson, settings, surcharges, scale, models.size() > 1 ? 1 : threads);
    });
    take(models);
  }
}

}  // namespace stillfair
