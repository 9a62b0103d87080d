#include "tasks/queries/queries.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <set>
#include <vector>

#include "base/random.hpp"
#include "stats/bounds/betting.hpp"
#include "stats/bounds/condense.hpp"

namespace stillfair {
namespace {

const Strata kBoth{{0, 1}};

// Group 1 has a fifth of the rows. The black box is a line, with a share of its answers flipped.
struct World {
  World(std::size_t rows, double noise, std::uint64_t seed) : decisions(rows) {
    Random random(seed, 99);
    for (std::size_t row = 0; row < rows; ++row) {
      group.push_back(row % 5 == 0);
      x.insert(x.end(), {random.uniform(), random.uniform()});
      const bool above = x[2 * row] + (group[row] ? 0.2 : 0) > 0.6;
      decisions.set(row, above != (random.uniform() < noise));
    }
  }

  Pool pool() const { return {FeatureRows::row_major(x.data(), group.size(), 2), {}, group, 2}; }

  Ask ask() const {
    return [this](const RowList& rows) {
      Bits answers(rows.size());
      for (std::size_t at = 0; at < rows.size(); ++at) answers.set(at, decisions[rows[at]]);
      return answers;
    };
  }

  PropertyAudit census() const {
    Tally tally;
    tally.add({.group = group, .groups = 2, .decision = &decisions});
    return audit(tally, kBoth, {})[0];
  }

  std::vector<double> x;
  std::vector<Code> group;
  Bits decisions;
};

bool misses(const Interval& interval, double truth) {
  return interval.low > truth || interval.high < truth;
}

TEST(Condensed, KeepsTheEndsAndMomentsAndNeverRaisesABettingFactor) {
  for (int run = 0; run < 200; ++run) {
    Random random(1, run);
    const double far = std::exp(random.uniform(0, 9));
    RowsByValue values{{-far, 0}, {far / 2, run % 2}, {0, 1e5}};
    for (int added = 0; added < run % 30; ++added) {
      values[random.uniform(-1, 0.5) * (added % 3 ? 1 : far)] = 1 + double(random.below(50));
    }
    const Term term = condensed(values);
    EXPECT_EQ(term.lowest(), -far);
    EXPECT_EQ(term.highest(), far / 2);
    for (int power = 0; power <= 9; ++power) {
      double difference = 0;
      for (const auto& [z, rows] : values) difference += rows * std::pow(z / far, power);
      for (const auto& [z, cell] : term.entries())
        difference -= cell.rows * std::pow(z / far, power);
      EXPECT_NEAR(difference, 0, 1e-7);
    }
    const double stake = 0.95 * stake_limit(term);
    const double middle = -far / 4;
    double exact = -stake * middle;
    for (const auto& [z, rows] : values)
      exact += rows * std::log1p(-stake / term.rows() * (z - middle));
    EXPECT_LE(log_betting_factor(term, stake), exact + 1e-6);
  }
}

TEST(Queries, TheBudgetIsSpentExactlyOnDistinctRowsWhateverTheThreads) {
  const World world(3000, 0.02, 1);
  for (const std::size_t queries : {2, 7, 90, 400, 2999}) {
    const auto rows = [&](unsigned threads) {
      return survey(world.pool(), kBoth, {}, world.ask(), {.queries = queries, .threads = threads})
          .answers.rows;
    };
    const RowList asked = rows(1);
    EXPECT_EQ(asked.size(), queries);
    EXPECT_EQ(std::set(asked.begin(), asked.end()).size(), queries);
    if (queries == 400) {
      EXPECT_EQ(asked, rows(3));
    }
  }
}

TEST(Queries, ACensusIsExactForThePoolAndTheUsualAuditForThePopulation) {
  const World world(500, 0.1, 2);
  const Interval usual = world.census().disparity.gap;
  const auto gap = [&](Scope scope) {
    const Survey asked = survey(world.pool(), kBoth, {}, world.ask(), {900, scope});
    return audit(asked, kBoth, {})[0].disparity.gap;
  };
  EXPECT_NEAR(gap(Scope::population).low, usual.low, 1e-9);
  EXPECT_NEAR(gap(Scope::population).high, usual.high, 1e-9);
  EXPECT_NEAR(gap(Scope::pool).low, usual.estimate, 1e-12);
  EXPECT_NEAR(gap(Scope::pool).high, usual.estimate, 1e-12);
}

TEST(Queries, IntervalsCoverWhenTheSurrogateIsSureAndWrong) {
  const Property& selected = builtin_properties()[0];
  for (const Method method : {Method::melded, Method::betting}) {
    for (const double noise : {0.003, 0.03, 0.5, 1.0}) {
      int pool_misses = 0;
      int population_misses = 0;
      for (int run = 0; run < 300; ++run) {
        // The black box refuses some of the rows that the surrogate is surest of.
        Random random(3, run);
        Segment segment;
        std::vector<float> chances;
        Bits positive(600);
        for (std::uint32_t row = 0; row < positive.size(); ++row) {
          const double u = random.uniform();
          segment.rows.push_back(row);
          chances.push_back(u < 0.6 ? 1.0F : u < 0.7 ? 0.5F : 0.0F);
          positive.set(row, u < 0.65 && u >= 0.6 * noise);
        }
        const auto bands = draw_bands({&segment, 1}, chances, Answers(600), 80, run);
        std::vector<const Band*> all;
        all.reserve(bands.size());
        for (const Band& band : bands) all.push_back(&band);
        const auto interval = [&](Scope scope) {
          const Term term = estimate_rate(all, positive, selected, scope).term;
          return Bound(method).interval({&term, 1}, 0.1);
        };
        pool_misses += misses(interval(Scope::pool), double(positive.count()) / 600);
        population_misses += misses(interval(Scope::population), 0.65 - 0.6 * noise);
      }
      EXPECT_LE(pool_misses, 30) << noise;
      EXPECT_LE(population_misses, 30) << noise;
    }
  }
}

TEST(Queries, ALineIsLearnedAndNoiseIsSoonGivenUp) {
  const World line(20000, 0, 4);
  const Survey learned = survey(line.pool(), kBoth, {}, line.ask(), {1000, Scope::pool});
  const Interval gap = audit(learned, kBoth, {})[0].disparity.gap;
  EXPECT_TRUE(learned.family.has_value());
  EXPECT_FALSE(misses(gap, line.census().disparity.gap.estimate));
  EXPECT_LT(gap.high - gap.low, 0.09);  // uniform sampling gives 0.155

  const World noise(20000, 0.5, 4);
  const Survey given_up = survey(noise.pool(), kBoth, {}, noise.ask(), {1000});
  EXPECT_FALSE(given_up.family.has_value());
  EXPECT_LE(given_up.fitting_queries, 120);
}

TEST(Queries, ABlackBoxThatRefusesEveryoneHasNoRatio) {
  World world(2000, 0, 5);
  world.decisions = Bits(2000);
  for (const Scope scope : {Scope::pool, Scope::population}) {
    const auto result =
        audit(survey(world.pool(), kBoth, {}, world.ask(), {200, scope}), kBoth, {});
    EXPECT_EQ(result[0].groups[1].rate.estimate, 0);
    EXPECT_GT(result[0].groups[1].rate.high, 0.02);
    EXPECT_TRUE(std::isnan(result[0].disparity.ratio.estimate));
  }
}

}  // namespace
}  // namespace stillfair
