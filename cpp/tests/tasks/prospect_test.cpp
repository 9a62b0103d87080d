#include "tasks/prospect/prospect.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/random.hpp"
#include "models/decide.hpp"
#include "models/training/recipe.hpp"
#include "tasks/prospect/choice.hpp"
#include "tasks/prospect/oracle.hpp"

namespace stillfair {
namespace {

// The second feature is a proxy for the group. The black box also reads a third, hidden one.
struct Applicants {
  Applicants(std::size_t size, std::size_t groups, std::uint64_t seed) {
    Random random(seed);
    rows = {.groups = groups, .strata = {{}}, .decision = Bits(size), .truth = Bits(size)};
    for (std::size_t group = 0; group < groups; ++group) rows.strata[0].push_back(group);
    for (std::size_t row = 0; row < size; ++row) {
      const std::size_t group = random.below(groups);
      const double skill = random.normal();
      const double proxy = random.normal() + 2.0 * static_cast<double>(group);
      rows.group.push_back(static_cast<Code>(group));
      values.insert(values.end(), {skill, proxy});
      rows.truth->set(row, skill + 0.15 * proxy + random.normal() > 0);
      rows.decision.set(row, skill + 0.2 * proxy + 0.2 * (random.normal() + group) > 0.1);
    }
  }

  FeatureRows features() const { return FeatureRows::row_major(values.data(), rows.size(), 2); }

  UpdateCheck check_of(const Model& model, const Policy& policy) const {
    return check(rows.tally(decide({&model, 1}, features())), rows.strata, policy,
                 {.plan_rows = false})[0];
  }

  std::vector<double> values;
  AuditedRows rows;
};

std::vector<Bits> noisy_copies(const Bits& original, std::size_t count) {
  std::vector<Bits> copies(count, original);
  Random random(3);
  for (std::size_t index = 0; index < count; ++index) {
    for (std::size_t row = 0; row < original.size(); ++row) {
      if (random.uniform() < 0.03 * static_cast<double>(index)) copies[index].set(row);
    }
  }
  return copies;
}

TEST(Prospect, BatchesGiveTheVerdictsOfOneCheckAtHalfOfDelta) {
  const Applicants data(4000, 2, 1);
  const std::vector<Bits> models = noisy_copies(data.rows.decision, 20);
  const Prospect found = prospect(data.rows, {},
                                  [&](std::size_t first, std::size_t left) {
                                    const auto batch = std::span(models).subspan(
                                        first, std::min<std::size_t>(left, 7));
                                    return std::vector(batch.begin(), batch.end());
                                  },
                                  {.models = 20});
  const auto together =
      check(data.rows.tally(models), data.rows.strata, {.delta = 0.025}, {.plan_rows = false});
  for (std::size_t index = 0; index < 20; ++index) {
    EXPECT_NEAR(found.models[index].check.change.high, together[index].change.high, 1e-9);
    EXPECT_EQ(found.models[index].check.verdict, together[index].verdict);
  }
  EXPECT_EQ(found.models.front().check.verdict, Verdict::pass);
  EXPECT_EQ(found.models.back().check.verdict, Verdict::fail);
}

TEST(Prospect, EachGroupIsSplitInTheStatedShares) {
  std::vector<Code> group(1100);
  std::fill_n(group.begin(), 100, 7);
  const std::vector<Part> parts = split_rows(group, 0.4, 1);
  EXPECT_EQ(std::count(parts.begin(), parts.begin() + 100, Part::training), 40);
  EXPECT_EQ(std::count(parts.begin(), parts.begin() + 100, Part::choosing), 24);
  EXPECT_EQ(std::ranges::count(parts, Part::confirming), 396);
  EXPECT_NE(parts, split_rows(group, 0.4, 2));
}

TEST(Oracle, ItMatchesEveryBuiltInRateAndOneOfTheUsersOwn) {
  const Applicants data(1500, 3, 1);
  const FeatureRows features = data.features();
  const TrainingSet set(Family::linear, features);
  std::vector<Property> properties = builtin_properties();
  std::erase_if(properties, [](const Property& each) { return !each.is_rate(); });
  properties.push_back({"false_omission_rate", [](Truth truth, bool decision) {
                          if (decision || truth == Truth::unknown) return Outcome::outside;
                          return truth == Truth::positive ? Outcome::positive : Outcome::negative;
                        }});
  for (const Property& property : properties) {
    const Policy policy{.properties = {property}, .rule = Rule::same_value};
    const UpdateCheck found = data.check_of(
        closest_model({set, features, data.rows.decision, {}, data.rows}, LinearSettings{}, policy),
        policy);
    EXPECT_LE(found.change.estimate, 0.001 + 1e-9) << property.name;
    EXPECT_LT(found.disagreement, 0.15) << property.name;
  }
}

TEST(Oracle, ItBeatsTheNearestOfManyDraws) {
  const Applicants data(3000, 2, 2);
  const FeatureRows features = data.features();
  const TrainingSet set(Family::linear, features);
  double nearest = 1;
  for (const Model& model : draw_models(set, *data.rows.truth, {}, {.count = 30})) {
    nearest = std::min(nearest, data.check_of(model, {}).change.estimate);
  }
  const Model model =
      closest_model({set, features, *data.rows.truth, {}, data.rows}, LinearSettings{}, {});
  EXPECT_GT(nearest, 0.01);
  EXPECT_LE(data.check_of(model, {}).change.estimate, 0.001 + 1e-9);
}

TEST(Oracle, PenalisedModelsRunFromThePlainFitToNoGap) {
  const Applicants data(3000, 2, 3);
  const FeatureRows features = data.features();
  const TrainingSet set(Family::linear, features);
  std::vector<double> gaps;
  const auto take = [&](const std::vector<Model>& models) {
    for (const Model& model : models)
      gaps.push_back(data.check_of(model, {}).properties[0].value_after);
  };
  penalised_models({set, features, *data.rows.truth, {}, data.rows}, LinearSettings{}, {},
                   Steering::Aim::equal_rates, take);
  EXPECT_GT(gaps.front(), 0.08);
  EXPECT_LT(std::ranges::min(gaps), 0.005);
}

TEST(Choice, FairnessConfirmsNeitherTheSameGapNorALargeLossOfAccuracy) {
  const Applicants data(20'000, 2, 4);
  const auto confirmed = [&](const Bits& model) {
    return confirm(data.rows.tally({&model, 1}), data.rows.strata, {}, {Preference::fairness})
        .confirmed;
  };
  EXPECT_FALSE(confirmed(data.rows.decision));
  EXPECT_FALSE(confirmed(Bits(20'000)));
  EXPECT_TRUE(confirmed(*data.rows.truth));
}

}  // namespace
}  // namespace stillfair
