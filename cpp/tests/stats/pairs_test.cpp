// Skipping pairs must never change a result, so each search is compared with solving every pair.

#include <gtest/gtest.h>

#include "simulation.hpp"
#include "stats/pairs.hpp"

namespace stillfair::simulation {
namespace {

template <typename Test>
void for_random_tallies(Test test) {
  std::mt19937_64 random(5);
  for (int round = 0; round < 30; ++round) {
    Population groups;
    const long largest = std::array{6, 60, 6000}[round % 3];
    for (int g = 0; g < 9; ++g) {
      const double place = static_cast<double>(random() % 100) / 100;
      // Groups of one size outrank each other in both counts.
      const long rows = round >= 24 ? largest : 1 + static_cast<long>(random() % largest);
      groups.push_back({rows, 0.3 + 0.5 * place * (round % 2), 0.05 * place, 0.02});
    }
    const Tally tally = draw(groups, 1, random);
    std::vector<Transitions> moves;
    moves.reserve(tally.groups());
    for (std::size_t g = 0; g < tally.groups(); ++g)
      moves.push_back(transitions_of(tally, builtin_properties()[0], g, 0));
    for (const char* bound : kBounds) test(tally, moves, bound);
  }
}

template <typename Value>
double largest_over_pairs(const std::vector<Transitions>& moves, Value value) {
  double largest = -kInfinity;
  for (const Transitions& g : moves) {
    for (const Transitions& h : moves) {
      if (&g != &h) largest = std::max(largest, value(g, h));
    }
  }
  return largest;
}

TEST(Pairs, AnAuditEqualsOneThatSolvesEveryPair) {
  for_random_tallies([](const Tally& tally, const std::vector<Transitions>& moves,
                        const char* method) {
    const Bound bound(method_named(method));
    const PropertyAudit found = audit(tally, strata_of(tally), policy_of("same-gaps", method))[0];
    const auto largest = [&](auto value) {
      return largest_over_pairs(
          moves, [&](auto& g, auto& h) { return value(g.before().term(), h.before().term()); });
    };
    const double split = 0.025 / 72;
    const auto& [gap, ratio] = found.disparity;
    EXPECT_NEAR(gap.high, largest([&](const Term& g, const Term& h) {
                  return bound.upper_difference(g, h, 0.025);
                }),
                1e-9);
    EXPECT_NEAR(gap.low, largest([&](const Term& g, const Term& h) {
                  return std::max(0.0, -bound.upper_difference(h, g, split));
                }),
                1e-9);
    EXPECT_NEAR(ratio.low, -largest([&](const Term& g, const Term& h) {
                  return -bound.lower_ratio(g, h, 0.025);
                }),
                1e-5);
    EXPECT_NEAR(ratio.high, -largest([&](const Term& g, const Term& h) {
                  return -std::min(1.0, bound.upper_ratio(g, h, split));
                }),
                1e-5);
    for (std::size_t g = 0; g < moves.size(); ++g) {
      Interval expected{0, 1, 1};
      for (std::size_t h = 0; h < moves.size(); ++h) {
        if (g == h) continue;
        const Term own = moves[g].before().term();
        expected.low =
            std::min(expected.low, bound.lower_ratio(own, moves[h].before().term(), 0.025));
        expected.high =
            std::min(expected.high, bound.upper_ratio(own, moves[h].before().term(), 0.025 / 8));
      }
      EXPECT_NEAR(found.groups[g].impact_ratio.low, expected.low, 1e-5);
      EXPECT_NEAR(found.groups[g].impact_ratio.high, expected.high, 1e-5);
    }
  });
}

TEST(Pairs, AGroupContendsUnlessTwoOthersOutrankIt) {
  const auto rate = [](double positives, double negatives) {
    return Term().add(1, Cell::of(positives)).add(0, Cell::of(negatives));
  };
  const std::vector rates{rate(50, 50), rate(60, 40), rate(40, 60), rate(500, 900), rate(9, 70)};
  const PairSearch search{Bound()};
  EXPECT_EQ(search.contenders(rates, 1), (std::vector{true, true, false, true, true}));
  EXPECT_EQ(search.contenders(rates, -1), (std::vector{true, false, true, true, true}));
  EXPECT_EQ(PairSearch{Bound(Method::betting)}.contenders(rates, 1), std::vector(5, true));
}

TEST(Pairs, ACheckOfSignedGapsEqualsOneThatSolvesEveryPair) {
  for_random_tallies(
      [](const Tally& tally, const std::vector<Transitions>& moves, const char* method) {
        const Bound bound(method_named(method));
        const Interval change =
            check(tally, strata_of(tally), policy_of("same-gaps", method), {.plan_rows = false})[0]
                .change;
        const auto upper = [&](auto& g, auto& h, double error) {
          return bound.upper_difference(g.term(-1, 1), h.term(-1, 1), error);
        };
        EXPECT_NEAR(change.high,
                    largest_over_pairs(moves, [&](auto& g, auto& h) { return upper(g, h, 0.05); }),
                    1e-9);
        EXPECT_NEAR(
            change.low,
            largest_over_pairs(
                moves, [&](auto& g, auto& h) { return std::max(0.0, -upper(h, g, 0.05 / 72)); }),
            1e-9);
      });
}

TEST(Pairs, ABoundOnGrowthIsNeverUnderTheFullMaximumOfMinimums) {
  for_random_tallies(
      [](const Tally& tally, const std::vector<Transitions>& moves, const char* method) {
        if (tally.rows(0) + tally.rows(1) < 100) return;
        const Bound bound(method_named(method));
        const double full = largest_over_pairs(moves, [&](auto& g, auto& h) {
          return -largest_over_pairs(moves, [&](auto& a, auto& b) {
            std::vector<Term> terms;
            for (const Transitions& k : moves) {
              const auto is = [&](auto& role) { return &k == &role ? 1.0 : 0.0; };
              if (is(g) + is(h) + is(a) + is(b) > 0)
                terms.push_back(k.term(is(b) - is(a), is(g) - is(h)));
            }
            return -bound.upper(terms, &g == &a && &h == &b ? 0.045 : 0.005 / 71);
          });
        });
        const Policy policy = policy_of("no-wider", method);
        EXPECT_GE(check(tally, strata_of(tally), policy, {.plan_rows = false})[0].change.high,
                  full - 1e-9);
      });
}

}  // namespace
}  // namespace stillfair::simulation
