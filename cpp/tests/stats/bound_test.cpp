#include "stats/bounds/bound.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <random>

#include "base/error.hpp"
#include "stats/rates.hpp"

namespace stillfair {
namespace {

Term flips(double off, double unchanged, double on) {
  return Term().add(-1, Cell::of(off)).add(0, Cell::of(unchanged)).add(1, Cell::of(on));
}

Term rate(double positives, double rows) {
  return Rate{Cell::of(rows - positives), Cell::of(positives)}.term();
}

void expect_reference(const Term& a, const Term& b, double error, double low, double high) {
  const Interval found = Bound().interval(std::array{a, -b}, 2 * error);
  const double tolerance = std::max(1e-4, 0.04 * (high - low) / 2);
  EXPECT_NEAR(found.low, low, tolerance);
  EXPECT_NEAR(found.high, high, tolerance);
}

TEST(Melded, MatchesQuantilesOfEightMillionDraws) {
  expect_reference(flips(0, 500, 0), flips(0, 500, 0), 0.05, -0.0095, 0.0095);
  expect_reference(flips(0, 500, 0), flips(0, 500, 0), 0.00025, -0.0214, 0.0214);
  expect_reference(flips(0, 5000, 0), flips(0, 30, 0), 0.05, -0.0952, 0.0952);
  expect_reference(flips(50, 4900, 50), flips(50, 4900, 50), 0.05, -0.0051, 0.0051);
  expect_reference(flips(20, 4950, 30), flips(15, 1975, 10), 0.05, -0.0010, 0.0100);
  expect_reference(flips(3, 20, 1), flips(0, 7, 2), 0.05, -0.704, 0.159);
  expect_reference(flips(10, 2870, 120), flips(40, 1950, 10), 0.05, 0.0425, 0.0611);
  expect_reference(rate(300, 500), rate(200, 500), 0.025, 0.1366, 0.2618);
}

TEST(Melded, NoPositivesGivesTheClosedFormAtAnySize) {
  for (const double rows : {1.0, 30.0, 1e6}) {
    EXPECT_NEAR(Bound().upper(rate(0, rows), 0.05) / -std::expm1(std::log(0.05) / rows), 1, 1e-7);
  }
  EXPECT_NEAR(Bound().upper(rate(0, 1e14), 0.05) * 1e14 / -std::log(0.05), 1, 0.01);
}

TEST(Melded, MeetsTheNormalLimitAtTrillionsOfRows) {
  const double upper = Bound().upper_difference(rate(4e12, 1e13), rate(3e12, 1e13), 0.05);
  EXPECT_NEAR((upper - 0.1) / std::sqrt(0.45 / 1e13), 1.644854, 1e-3);
}

TEST(Bounds, StayFiniteOrderedAndInRangeOnAnyCounts) {
  std::mt19937_64 random(3);
  const auto count = [&] {
    return random() % 3 == 0 ? 0
                             : std::floor(std::pow(10, static_cast<double>(random() % 1000) / 100));
  };
  for (const Method method : {Method::melded, Method::betting}) {
    for (int round = 0; round < 3000; ++round) {
      const std::array contrast{flips(count(), count() + 1, count()),
                                flips(count() + 1, count(), count())};
      double narrower = contrast[0].mean() + contrast[1].mean();
      for (const double error : {0.2, 0.05, 1e-4, 1e-12, 1e-40}) {
        const double upper = Bound(method).upper(contrast, error);
        ASSERT_GE(upper, narrower - 1e-9) << "round " << round << ", error " << error;
        ASSERT_LE(upper, 2);
        narrower = upper;
      }
    }
  }
}

TEST(Bounds, ATermWithNoRowsCountsAtItsExtreme) {
  for (const Method method : {Method::melded, Method::betting}) {
    EXPECT_EQ(Bound(method).upper(flips(0, 0, 0), 0.05), 1);
    EXPECT_EQ(Bound(method).lower(flips(0, 0, 0), 0.05), -1);
  }
}

TEST(Weights, EqualOnesGiveTheUnweightedBoundAtAnyScale) {
  const auto weighted = [](double rows) { return Cell{rows, 7 * rows, 49 * rows}; };
  const Term term = Term().add(-1, weighted(3)).add(0, weighted(90)).add(1, weighted(0));
  EXPECT_NEAR(Bound(Method::melded, 7).upper(term, 0.05), Bound().upper(flips(3, 90, 0), 0.05),
              1e-9);
}

TEST(Weights, RareHeavyRowsAreAllowedForEvenWhenUnseen) {
  // One row in 200 weighs 60 and is always positive; the others weigh 1.
  constexpr int kTrials = 3000;
  constexpr double kTruth = (0.005 * 60 + 0.995 * 0.1) / (0.005 * 60 + 0.995);
  std::mt19937_64 random(11);
  int missed = 0;
  int missed_without_limit = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const int heavy = std::binomial_distribution<int>(300, 0.005)(random);
    const int light = std::binomial_distribution<int>(300 - heavy, 0.1)(random);
    const Cell positive = Cell::of(light) + Cell{1.0 * heavy, 60.0 * heavy, 3600.0 * heavy};
    const Term term = Rate{Cell::of(300 - heavy - light), positive}.term();
    missed += Bound(Method::melded, 60).upper(term, 0.05) < kTruth ? 1 : 0;
    missed_without_limit += Bound(Method::melded, 1).upper(term, 0.05) < kTruth ? 1 : 0;
  }
  EXPECT_LE(missed, 0.05 * kTrials);
  EXPECT_GT(missed_without_limit, 0.1 * kTrials);
}

}  // namespace
}  // namespace stillfair
