#include "tasks/prospect/trained.hpp"

#include "models/ball.hpp"
#include "models/decide.hpp"
#include "models/training/recipe.hpp"

namespace stillfair {
namespace {

// By family. A forest can take megabytes, and a linear model is scored best among many.
constexpr std::array<std::size_t, 4> kBatches = {256, 64, 16, 32};
// Of a row whose truth the black box contradicts.
constexpr double kDisputedWeight = 0.5;

// A search fits dozens of forests, and their trees gain little from larger samples than this.
Settings for_many_fits(Settings settings) {
  if (auto* const forest = std::get_if<ForestSettings>(&settings)) forest->max_draws = 25'000;
  return settings;
}

std::vector<Input> inputs_learned_on(const Sample& training, Family kind) {
  std::vector<Input> inputs;
  for (const Feature& feature : training.whole->features) {
    inputs.push_back(learned_input(feature, training.rows, has_trees(kind)));
  }
  return inputs;
}

FeatureRows rows_of(const Sample& sample, std::span<const Input> inputs) {
  return {sample.rows.size(), encoded(sample.whole->features, inputs, sample.rows)};
}

// Only trees have codes, and each of their inputs is one feature.
std::vector<std::size_t> coded_among(std::span<const Input> inputs) {
  std::vector<std::size_t> coded;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (inputs[at].labels && !inputs[at].one_hot) coded.push_back(at);
  }
  return coded;
}

}  // namespace

Trained::Trained(Family kind, const Sample& training, const Sample& judging, std::uint64_t seed,
                 unsigned threads)
    : training_(training),
      judging_(judging),
      seed_(seed),
      threads_(threads),
      inputs_(inputs_learned_on(training, kind)),
      taught_on_(rows_of(training, inputs_)),
      judged_on_(&judging == &training ? taught_on_ : rows_of(judging, inputs_)),
      set_(kind, taught_on_, coded_among(inputs_)),
      taught_(taught_by(training, training.whole->spec.truth.has_value())) {
  name = kFamilyNames[static_cast<std::size_t>(kind)];
  recipe = recipe_in_words(kind);
  batch = kBatches[static_cast<std::size_t>(kind)];
}

std::vector<Member> Trained::as_members(const std::vector<Model>& models) {
  std::vector<Member> members;
  members.reserve(models.size());
  for (const Model& model : models) members.emplace_back(std::make_shared<const Model>(model));
  return members;
}

const Model& Trained::model_of(const Member& member) {
  return *static_cast<const Model*>(std::get<1>(member).get());
}

std::vector<Member> Trained::members(std::size_t first, std::size_t count) const {
  return as_members(
      draw_models(set_, taught_.labels, taught_.weights, {seed_, first, count, threads_}));
}

std::vector<Bits> Trained::decide(std::span<const Member> members) const {
  std::vector<Model> models;
  for (const Member& member : members) models.push_back(model_of(member));
  const std::optional<Movable> ball = movable_in(judging_);
  if (!ball) return judging_.as_judged(stillfair::decide(models, judged_on_, {threads_}));

  const Bits truth = taken(judging_.whole->truth, judging_.rows);
  std::vector<Bits> worst;
  for (const Model& model : models) {
    std::vector<double> slopes;
    for (const std::size_t feature : ball->features) {
      slopes.push_back(model.linear()->weights[feature]);
    }
    const std::vector<double> reach = reach_of(ball->values, slopes, ball->radius);
    worst.push_back(worst_case_decisions(model, judged_on_, reach, truth, threads_));
  }
  return worst;
}

Json Trained::settings_of(std::size_t index) const {
  return std::visit([](const auto& settings) { return Json(settings); }, drawn_settings(index));
}

Model Trained::closest(const Policy& policy) const {
  const Taught copied = taught_by(training_, false);
  return closest_model(lesson(copied.labels, copied.weights, training_.audited()),
                       usual_settings(set_.family(), set_.size(), seed_), policy,
                       {.threads = threads_});
}

void Trained::penalised(const Policy& policy, Steering::Aim aim, std::size_t like,
                        const TakeModels& take) const {
  const AuditedRows audited = training_.audited();
  std::vector<double> weights = taught_.weights;
  penalised_models(lesson(taught_.labels, weights, audited), for_many_fits(drawn_settings(like)),
                   policy, aim, take, threads_);
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (taught_.labels[row] != training_.decision[row]) weights[row] *= kDisputedWeight;
  }
  penalised_models(lesson(taught_.labels, weights, audited),
                   for_many_fits(usual_settings(set_.family(), set_.size(), seed_)), policy, aim,
                   take, threads_);
}

std::optional<Movable> Trained::movable_in(const Sample& sample) const {
  const std::optional<double>& radius = sample.whole->spec.radius;
  if (!radius) return {};
  std::vector<std::size_t> moved;
  std::vector<FeatureColumn> values;
  std::size_t start = 0;
  for (std::size_t at = 0; at < inputs_.size(); start += inputs_[at++].width()) {
    const Feature& feature = sample.whole->features[at];
    if (feature.is_coded) continue;
    const Numbers numbers = Numbers::of(taken(feature.numbers, sample.rows));
    moved.push_back(start);
    values.push_back({numbers.doubles().data(), 1, numbers.owner});
  }
  require(!moved.empty(), "`radius` moves numbers, and `features` names only categories.");
  return Movable{moved, {sample.rows.size(), values}, *radius};
}

Lesson Trained::lesson(const Bits& labels, std::span<const double> weights,
                       const AuditedRows& audited) const {
  return {set_, taught_on_, labels, weights, audited, training_.person, movable_in(training_)};
}

Settings Trained::drawn_settings(std::size_t index) const {
  return draw_from_recipe(set_.family(), set_.size(), seed_, index).settings;
}

}  // namespace stillfair
