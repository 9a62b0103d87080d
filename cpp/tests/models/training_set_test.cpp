#include "models/training/training_set.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/random.hpp"
#include "every_isa.hpp"
#include "models/decide.hpp"
#include "models/reference.hpp"
#include "models/training/recipe.hpp"

namespace stillfair {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t kTrainedFeatures = 4;
constexpr Family kFamilies[] = {Family::linear, Family::mlp, Family::forest, Family::boosted};

// Two numbers on very different scales, a rare 0/1 column and a constant.
struct Table {
  template <typename Rule>
  Table(std::size_t size, std::uint64_t seed, Rule rule) : labels(size) {
    Random random(seed);
    for (std::size_t row = 0; row < size; ++row) {
      const double a = random.normal();
      const double b = random.normal();
      const bool rare = random.uniform() < 0.05;
      values.insert(values.end(), {a, 1.7e9 + 1000 * b, rare ? 1.0 : 0.0, 3});
      labels.set(row, rule(a, b, rare, random));
    }
  }

  FeatureRows rows() const {
    return FeatureRows::row_major(values.data(), labels.size(), kTrainedFeatures);
  }

  double accuracy(const Model& model) const {
    const Bits wrong = decide({&model, 1}, rows())[0] ^ labels;
    return 1 - static_cast<double>(wrong.count()) / static_cast<double>(labels.size());
  }

  std::vector<double> values;
  Bits labels;
};

bool noisy_line(double a, double b, bool rare, Random& random) {
  return random.uniform() < 1 / (1 + std::exp(-(2 * a - b + (rare ? 2 : 0))));
}

bool twisted(double a, double b, bool rare, Random&) { return rare || a * b > 0; }

TEST(Training, LogisticRegressionZeroesTheWeightedScoreEquations) {
  const Table table(1001, 1, noisy_line);
  std::vector<double> weights(1001);
  for (std::size_t row = 0; row < 1001; ++row) weights[row] = 0.5 * (row % 4);
  const Model model = TrainingSet(Family::linear, table.rows())
                          .fit(LinearSettings{.l2 = 1e-9}, table.labels, weights);
  const std::vector<double> margins = scores(model, table.rows());
  double slopes[3] = {};
  for (std::size_t row = 0; row < 1001; ++row) {
    const double slope = weights[row] * (1 / (1 + std::exp(-margins[row])) - table.labels[row]);
    slopes[0] += slope;
    slopes[1] += slope * table.values[row * kTrainedFeatures];
    slopes[2] += slope * table.values[row * kTrainedFeatures + 2];
  }
  for (const double slope : slopes) EXPECT_NEAR(slope, 0, 0.05);
}

TEST(Training, NetworksAndForestsLearnWhatNoLineCan) {
  const Table train(2000, 1, twisted);
  const Table test(2000, 2, twisted);
  for (const Family family : kFamilies) {
    const Model model =
        TrainingSet(family, train.rows()).fit(usual_settings(family, 20'000, 0), train.labels);
    EXPECT_EQ(test.accuracy(model) > 0.95, family != Family::linear) << test.accuracy(model);
  }
}

TEST(Training, RowsWithNoWeightTeachNothing) {
  Table table(600, 1, noisy_line);
  std::vector<double> weights(600, 1);
  Bits spoiled = table.labels;
  for (std::size_t row = 0; row < 300; ++row) {
    weights[row] = 0;
    spoiled.set(row, !spoiled[row]);
  }
  for (const Family family : kFamilies) {
    const TrainingSet set(family, table.rows());
    const Settings settings = usual_settings(family, 100'000, 0);
    EXPECT_EQ(scores(set.fit(settings, table.labels, weights), table.rows()),
              scores(set.fit(settings, spoiled, weights), table.rows()));
  }
}

TEST(Training, OneLabelGivesAModelThatAlwaysSaysIt) {
  for (const std::size_t size : {1, 50}) {
    const Table table(size, 1, [](double, double, bool, Random&) { return false; });
    for (const Family family : kFamilies) {
      const TrainingSet set(family, table.rows());
      EXPECT_EQ(table.accuracy(set.fit(usual_settings(family, size, 0), table.labels)), 1);
      EXPECT_EQ(table.accuracy(set.fit(usual_settings(family, size, 0), ~table.labels)), 0);
    }
  }
}

TEST(Training, AForestSplitsOnSetsOfCategoriesAndOnMissingValues) {
  Table table(3000, 1, twisted);
  Random random(5);
  for (std::size_t row = 0; row < 3000; ++row) {
    const std::size_t code = random.below(301);
    const bool missing = random.uniform() < 0.2;
    table.values[row * kTrainedFeatures + 3] = code == 300 ? kMissing : static_cast<double>(code);
    if (missing) table.values[row * kTrainedFeatures] = kMissing;
    table.labels.set(row, missing || code % 3 == 0);
  }
  const std::size_t categorical[] = {3};
  const Model model =
      TrainingSet(Family::forest, table.rows(), categorical)
          .fit(ForestSettings{.trees = 5, .max_depth = 3, .feature_share = 1}, table.labels);
  EXPECT_GT(table.accuracy(model), 0.99);
}

TEST(Training, ASeedDrawsTheSameModelsOnAnyThreadsBatchesAndInstructionSet) {
  const Table table(150, 1, noisy_line);
  for (const Family family : kFamilies) {
    const TrainingSet set(family, table.rows());
    const auto all = draw_models(set, table.labels, {}, {.seed = 7, .count = 3, .threads = 1});
    EXPECT_NE(scores(all[1], table.rows()), scores(all[2], table.rows()));
    at_every_isa([&] {
      const auto last = draw_models(set, table.labels, {}, {.seed = 7, .first = 2, .threads = 3});
      EXPECT_EQ(scores(last[0], table.rows()), scores(all[2], table.rows()));
    });
  }
}

TEST(Training, BadInputIsRefused) {
  Table table(20, 1, noisy_line);
  const TrainingSet set(Family::linear, table.rows());
  EXPECT_THROW(set.fit(ForestSettings{}, table.labels), InputError);
  EXPECT_THROW(set.fit(LinearSettings{}, Bits(19)), InputError);
  for (const double weight : {0.0, -1.0, kMissing}) {
    EXPECT_THROW(set.fit(LinearSettings{}, table.labels, std::vector(20, weight)), InputError);
  }
  const std::size_t not_codes[] = {0};
  EXPECT_THROW(TrainingSet(Family::forest, table.rows(), not_codes), InputError);
  table.values[0] = kMissing;
  EXPECT_THROW(TrainingSet(Family::mlp, table.rows()), InputError);
}

}  // namespace
}  // namespace stillfair
