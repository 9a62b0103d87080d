#include "models/training_rows.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.hpp"

namespace stillfair {
namespace {

// The highest chance that any binomial of these rows lies from `low` to `high`, found by search.
double worst_chance(int rows, int low, int high) {
  if (low <= 0 || high >= rows) return 1;
  double worst = 0;
  for (int step = 1; step < 2000; ++step) {
    const double share = step / 2000.0;
    double chance = 0;
    for (int left = low; left <= high; ++left) {
      chance +=
          std::exp(std::lgamma(rows + 1) - std::lgamma(left + 1) - std::lgamma(rows - left + 1) +
                   left * std::log(share) + (rows - left) * std::log1p(-share));
    }
    worst = std::max(worst, chance);
  }
  return worst;
}

// Leaf i takes the values from i to i + 1.
Tree chain_of(const std::vector<int>& fitted) {
  std::vector<TreeNode> nodes;
  for (int at = 0; at + 1 < std::ssize(fitted); ++at) {
    nodes.push_back({at + 1.0, 0, 2 * at + 1, 2 * at + 2});
    nodes.push_back({double(fitted[at])});
  }
  nodes.push_back({double(fitted.back())});
  return Tree(nodes);
}

TEST(TrainingRows, TheChanceOfAFalseRefusalIsTheStatedOne) {
  Random random(0);
  int refused = 0;
  for (int trial = 0; trial < 150; ++trial) {
    std::vector<int> fitted(std::size_t(random.uniform(8, 20)));
    std::vector<int> found;
    std::vector<double> values;
    for (int& rows : fitted) {
      rows = int(random.uniform(5, 60));
      found.push_back(rows +
                      (trial % 2 == 0 ? 1 : -1) * int(-0.55 * std::log(random.uniform(1e-3, 1))));
      for (int row = 0; row < found.back(); ++row) {
        values.push_back(double(found.size()) - random.uniform(0.01, 0.99));
      }
    }
    double chance = 1;
    for (std::ptrdiff_t at = 0; at + 1 < std::ssize(fitted); ++at) {
      const int rows = std::accumulate(found.begin() + at, found.end(), 0);
      const int rest = rows - std::accumulate(fitted.begin() + at + 1, fitted.end(), 0);
      chance *= worst_chance(rows, std::min(fitted[at], rest), std::max(fitted[at], rest));
    }
    for (std::size_t at = values.size(); at > 1; --at) {
      std::swap(values[at - 1], values[std::size_t(random.uniform(0, double(at)))]);
    }
    // With no row marked as drawn, only the test of all the rows can find them.
    const std::vector<std::uint8_t> drawn(std::accumulate(fitted.begin(), fitted.end(), 0));
    const TrainingRows test(std::vector{chain_of(fitted)}, drawn);
    const auto counts =
        test.count(FeatureRows::row_major(values.data(), values.size(), 1), {}, {}, 1);
    const bool is_found = test.found(counts, values.size());
    EXPECT_EQ(is_found, chance <= TrainingRows::kFalseAlarm / 4) << trial;
    refused += int{is_found};
  }
  EXPECT_GT(refused, 20);
  EXPECT_LT(refused, 130);
}

}  // namespace
}  // namespace stillfair
