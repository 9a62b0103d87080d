#include "models/training/recipe.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/parallel.hpp"

namespace stillfair {
namespace {

double log_uniform(Random& random, double low, double high) {
  return low * std::pow(high / low, random.uniform());
}

std::size_t between(Random& random, std::size_t low, std::size_t high) {
  return low + random.below(high - low + 1);
}

std::size_t epochs_to_see(std::size_t rows_seen, std::size_t rows) {
  return std::clamp<std::size_t>(rows_seen / std::max<std::size_t>(rows, 1), 4, 100);
}

Settings draw_settings(Family family, std::size_t rows, Random& random) {
  if (family == Family::linear) return LinearSettings{.l2 = log_uniform(random, 0.05, 5)};
  if (family == Family::mlp) {
    std::vector<std::size_t> hidden = {std::size_t{16} << random.below(3)};
    if (random.below(2) == 1) hidden.push_back(hidden[0] / 2);
    return MlpSettings{.hidden = hidden,
                       .l2 = log_uniform(random, 1e-3, 1),
                       .learning_rate = log_uniform(random, 0.003, 0.03),
                       .epochs = epochs_to_see(between(random, 50'000, 150'000), rows),
                       .seed = random.bits()};
  }
  if (family == Family::boosted) {
    return BoostedSettings{.trees = between(random, 50, 150),
                           .max_depth = between(random, 3, 6),
                           .learning_rate = log_uniform(random, 0.05, 0.3),
                           .l2 = log_uniform(random, 1, 30)};
  }
  return ForestSettings{.trees = between(random, 30, 100),
                        .max_depth = between(random, 4, 10),
                        .min_leaf_rows = static_cast<std::size_t>(log_uniform(random, 2, 21)),
                        .feature_share = random.uniform(0.2, 0.6),
                        .seed = random.bits()};
}

}  // namespace

std::optional<Family> family_named(std::string_view name) {
  const auto* const found = std::ranges::find(kFamilyNames, name);
  if (found == kFamilyNames.end()) return {};
  return static_cast<Family>(found - kFamilyNames.begin());
}

std::string_view recipe_in_words(Family family) {
  if (family == Family::linear) {
    return "Logistic regression, each on a bootstrap sample of 30% to 100% of the training rows, "
           "with an L2 penalty from 0.05 to 5 (log-uniform).";
  }
  if (family == Family::mlp) {
    return "ReLU networks, each on a bootstrap sample of 30% to 100% of the training rows, with "
           "16, 32 or 64 units and half the time a second layer of half as many, an L2 penalty "
           "from 0.001 to 1 and an Adam rate from 0.003 to 0.03 (both log-uniform), and 4 to 100 "
           "epochs, enough to see about 50,000 to 150,000 rows.";
  }
  if (family == Family::boosted) {
    return "Gradient-boosted trees, each model on a bootstrap sample of 30% to 100% of the "
           "training rows, with 50 to 150 trees of depth 3 to 6, a learning rate from 0.05 to 0.3 "
           "and an L2 penalty from 1 to 30 (both log-uniform).";
  }
  return "Random forests, each on a bootstrap sample of 30% to 100% of the training rows, with 30 "
         "to 100 trees of depth 4 to 10, leaves of at least 2 to 20 rows (log-uniform), and 20% "
         "to 60% of the features tried at each split.";
}

Draw draw_from_recipe(Family family, std::size_t rows, std::uint64_t seed, std::size_t index) {
  Random random(seed, index);
  const auto size = static_cast<std::size_t>(std::ceil(random.uniform(0.3, 1) * rows));
  return {draw_settings(family, size, random), rows, size, random};
}

std::vector<double> Draw::resample() const {
  Random stream = random;
  std::vector<double> times(rows);
  for (std::size_t drawn = 0; drawn < resample_size; ++drawn) ++times[stream.below(rows)];
  return times;
}

Settings usual_settings(Family family, std::size_t rows, std::uint64_t seed) {
  if (family == Family::linear) return LinearSettings{};
  if (family == Family::mlp) {
    return MlpSettings{.l2 = 0.03, .epochs = epochs_to_see(400'000, rows), .seed = seed};
  }
  if (family == Family::boosted) return BoostedSettings{};
  return ForestSettings{.trees = 50, .max_depth = 10, .min_leaf_rows = 3, .seed = seed};
}

std::vector<Model> draw_models(const TrainingSet& set, const Bits& labels,
                               std::span<const double> weights, const DrawOptions& options) {
  require(weights.empty() || weights.size() == set.size(), "There are ", set.size(),
          " training rows and ", weights.size(), " weights; give one for each.");
  std::vector<Model> models(options.count, Model(Linear{{0}}));
  parallel_for(options.count, options.threads, [&](std::size_t at, unsigned) {
    const Draw draw = draw_from_recipe(set.family(), set.size(), options.seed, options.first + at);
    std::vector<double> resample = draw.resample();
    for (std::size_t row = 0; row < weights.size(); ++row) resample[row] *= weights[row];
    models[at] = set.fit(draw.settings, labels, resample, options.count == 1 ? options.threads : 1);
  });
  return models;
}

}  // namespace stillfair
