#include "tasks/prospect/families.hpp"

#include <algorithm>
#include <numeric>

#include "data/names.hpp"
#include "models/training/recipe.hpp"
#include "tasks/prospect/trained.hpp"

namespace stillfair {
namespace {

constexpr std::int64_t kDefaultModels = 200;
constexpr double kTrainShare = 0.4;
// By default, rows past these do more good judging than training.
constexpr double kMostTrainingRows = 200'000;

// Fitted models or their decisions, read with the data.
class Listed final : public ModelFamily {
 public:
  explicit Listed(Sample judging) : judging_(std::move(judging)) {
    name = "list";
    recipe = "The listed models, which stand only for themselves.";
  }

  std::vector<Member> members(std::size_t first, std::size_t count) const override {
    std::vector<Member> places(count);
    for (std::size_t at = 0; at < count; ++at) places[at] = first + at;
    return places;
  }
  std::vector<Bits> decide(std::span<const Member> members) const override {
    std::vector<Bits> decisions;
    for (const Member& place : members) {
      decisions.push_back(taken(judging_.whole->decisions[1 + std::get<0>(place)], judging_.rows));
    }
    return judging_.as_judged(std::move(decisions));
  }
  std::string name_of(std::size_t index) const override {
    return judging_.whole->counts.names[1 + index];
  }

 private:
  Sample judging_;
};

// In NumPy's order, on which the last digits of a seed's models depend.
double pairwise_sum(std::span<const double> values) {
  const std::size_t in_lanes = values.size() / 8 * 8;
  if (values.size() > 128) {
    const std::size_t half = values.size() / 16 * 8;
    return pairwise_sum(values.first(half)) + pairwise_sum(values.subspan(half));
  }
  std::array<double, 8> lane{};
  for (std::size_t at = 0; at < in_lanes; ++at) lane[at % 8] += values[at];
  const double sum =
      ((lane[0] + lane[1]) + (lane[2] + lane[3])) + ((lane[4] + lane[5]) + (lane[6] + lane[7]));
  const std::span rest = values.subspan(in_lanes);
  return std::accumulate(rest.begin(), rest.end(), sum);
}

}  // namespace

Texts distinct_names(const Texts& names) {
  Texts distinct;
  std::map<std::string, std::size_t> places;
  for (const std::string& name : names) {
    const std::size_t place = places.try_emplace(name_key(name), places.size()).first->second;
    distinct.resize(places.size());
    distinct[place] = name;
  }
  return distinct;
}

FamilyPlan::FamilyPlan(const Request& request, FamilyOptions given)
    : options(std::move(given)),
      drawn(options.family || options.hosted),
      seed(request.spec.seed),
      threads(request.threads) {
  if (!drawn) {
    models = request.updates.size();
    require(models > 0, "Give `family`: linear, mlp, forest or boosted. Or list models: `update`.");
    if (options.models && std::cmp_not_equal(*options.models, models)) {
      refuse("`models` is ", *options.models, ", but ", models, " are listed. Leave it out.");
    }
    return;
  }
  require(!request.spec.update_threshold,
          "`update_threshold` is for listed models. Drawn ones decide at their own cut, so leave "
          "it out.");
  const std::string family = options.family.value_or("");
  kind = family_named(name_key(family));
  require(!request.spec.radius || kind == Family::linear,
          "`radius` is exact only for `family` linear or listed linear models. For others, list "
          "each row's perturbations as rows, tied together by `id`.");
  models = static_cast<std::size_t>(options.models.value_or(kDefaultModels));
  features = distinct_names(request.spec.features);
  require(!features.empty(), "Give `features`: the columns that the family's models may read.");
  require(kind || options.hosted, "`family` is ", quote(family),
          ". Give linear, mlp, forest or boosted.");
}

std::vector<Part> FamilyPlan::split(const Sample& sample, std::optional<double> train_share) const {
  if (!drawn) return sample.split(0, seed);
  const double share = train_share.value_or(
      std::min(kTrainShare, kMostTrainingRows / static_cast<double>(sample.size())));
  std::vector<Part> parts = sample.split(share, seed);
  const auto training = std::ranges::count(parts, Part::training);
  require(training > 0 && training < std::ssize(parts), "A `train_share` of ", general(share),
          " leaves none of the ", with_commas(parts.size()),
          " rows for training, or none for judging. Give more rows, or another share.");
  return parts;
}

std::shared_ptr<ModelFamily> FamilyPlan::family(const Sample& training,
                                                const Sample& judging) const {
  if (kind) return std::make_shared<Trained>(*kind, training, judging, seed, threads);
  return drawn ? options.hosted(training, judging) : std::make_shared<Listed>(judging);
}

Taught taught_by(const Sample& training, bool truth) {
  const HeldRows& whole = *training.whole;
  std::vector<double> weights, counted;
  for (const std::uint32_t row : training.rows) {
    // Stability asks how a model that was fitted to the source fares after the shift.
    const bool is_shifted = whole.has_shifted && whole.group[row] != 0;
    const double weight = whole.weight.empty() ? 1 : whole.weight[row];
    weights.push_back(truth && (whole.truth_missing[row] || is_shifted) ? 0 : weight);
    if (weights.back() > 0) counted.push_back(weight);
  }
  require(!counted.empty(), "No training row has both a label and a weight. Give more rows.");
  const double mean = pairwise_sum(counted) / static_cast<double>(counted.size());
  for (double& weight : weights) weight /= mean;
  return {truth ? taken(whole.truth, training.rows) : training.decision, std::move(weights)};
}

}  // namespace stillfair
