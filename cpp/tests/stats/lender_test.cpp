#include <gtest/gtest.h>

#include "lender_simulation.hpp"

namespace stillfair::simulation {
namespace {

constexpr int kLenderTrials = 600;

void expect_within_delta(const Shares& wrong) {
  EXPECT_LE(std::max(wrong.passed, wrong.failed),
            0.05 + three_standard_errors(0.05, kLenderTrials));
}

TEST(Lender, ARatiosChangeIsJudgedAtDelta) {
  const Shares wrong =
      at_ratio_tolerance({kReference, falling(8000, 0.2, 0.0175)}, Rule::no_worse, kLenderTrials);
  expect_within_delta(wrong);
  EXPECT_GT(wrong.passed, 0.01);
}

TEST(Lender, TheFloorIsJudgedAtDelta) {
  for (const bool named : {true, false}) {
    const Shares wrong =
        at_floor({kReference, falling(3000, 0.28, 0)}, named, named, kLenderTrials);
    expect_within_delta(wrong);
    EXPECT_GT(wrong.passed, 0.01);
  }
}

TEST(Lender, SettledGroupsNeedNoCorrection) {
  const Population groups{kReference, falling(20'000, 0.3, 0), falling(9000, 0.3, 0.02),
                          falling(50, 0.3, 0)};
  const double wrong = wrongly_settled(groups, 2, Rule::no_worse, kLenderTrials);
  expect_within_delta({wrong});
  EXPECT_GT(wrong, 0.01);
}

TEST(Lender, AMarginHoldsOnTheAuditsOwnRowsAndOnOthers) {
  for (const bool own_rows : {true, false}) {
    expect_within_delta(by_margin({kReference, falling(800, 0.3, 0)}, 0.047,
                                  {.rule = Rule::no_worse, .by_margin = true}, own_rows,
                                  kLenderTrials));
  }
}

}  // namespace
}  // namespace stillfair::simulation
