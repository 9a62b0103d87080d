#include "models/training_rows.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"

namespace stillfair {
namespace {

// The table and the training rows are compared if neither is more than this many times the other.
constexpr std::size_t kSizeRatio = 3;
// Rows are hashed into buckets, to see whether they take only a few distinct values.
constexpr std::size_t kBuckets = 1024;
constexpr std::size_t kFewValues = 200;
constexpr std::size_t kWalkedRows = 1 << 14;

double needed_evidence() { return std::log(TrainingRows::kTests / TrainingRows::kFalseAlarm); }

double log_choose(double n, double k) {
  int sign = 0;  // std::lgamma writes its sign to a global
  return lgamma_r(n + 1, &sign) - lgamma_r(k + 1, &sign) - lgamma_r(n - k + 1, &sign);
}

// Minus the log of the highest chance, over every binomial, that `rows` divide so that both sides
// get at least their training rows, or both at most.
double split_evidence(double rows, double left, double right) {
  const double low = std::min(left, rows - right);
  const double high = std::max(left, rows - right);
  // Past six standard deviations the chance is all but 1.
  if (low <= 0 || high >= rows || high - low > 3 * std::sqrt(rows)) return 0;
  // The chance peaks where as much enters the range from below as leaves it above.
  const double log_odds =
      (log_choose(rows - 1, low - 1) - log_choose(rows - 1, high)) / (high - low + 1);
  const double odds = std::exp(log_odds);
  double term = std::exp(log_choose(rows, low) + low * log_odds - rows * std::log1p(odds));
  double chance = 0;
  for (auto k = std::uint64_t(low); k <= std::uint64_t(high); ++k) {
    chance += term;
    term *= odds * (rows - double(k)) / double(k + 1);
  }
  return -std::log(chance);
}

// The rows that reach each node, from those in the leaves.
std::vector<double> node_totals(const Tree& tree, const std::function<double(std::size_t)>& leaf) {
  std::vector<double> totals(tree.nodes().size());
  for (std::size_t at = totals.size(); at-- > 0;) {
    const Tree::Node& node = tree.nodes()[at];
    totals[at] = node.is_leaf() ? leaf(at) : totals[node.left] + totals[node.left + 1];
  }
  return totals;
}

std::vector<double> trained_totals(const Tree& tree) {
  require(tree.lowest_leaf() >= 0 && tree.highest_leaf() < 1e12, "A leaf's count is out of range.");
  return node_totals(tree, [&](std::size_t at) { return std::round(tree.nodes()[at].value); });
}

// If `scale` times `reached` rows reach each node. It stops at twice what is needed.
double evidence(const Tree& tree, std::span<const double> trained, std::span<const double> reached,
                double scale = 1) {
  const double ample = 2 * needed_evidence();
  double sum = 0;
  for (std::size_t at = trained.size(); at-- > 0 && sum < ample;) {
    const Tree::Node& node = tree.nodes()[at];
    if (node.is_leaf()) continue;
    sum +=
        split_evidence(std::round(scale * reached[at]), trained[node.left], trained[node.left + 1]);
  }
  return sum;
}

const Tree& most_telling(std::span<const Tree> trees) {
  require(!trees.empty(), "There are no trees.");
  return *std::ranges::max_element(trees, {}, [](const Tree& tree) {
    const std::vector<double> trained = trained_totals(tree);
    return evidence(tree, trained, trained);
  });
}

}  // namespace

TrainingRows::TrainingRows(std::span<const Tree> trees, std::vector<std::uint8_t> drawn)
    : tree_(most_telling(trees)),
      drawn_(std::move(drawn)),
      trained_(trained_totals(tree_)),
      training_rows_(drawn_.empty() ? std::size_t(trained_[0]) : drawn_.size()) {
  std::vector<std::uint8_t> read(tree_.features());
  for (const Tree::Node& node : tree_.nodes()) {
    if (!node.is_leaf() && std::exchange(read[node.feature()], 1) == 0) {
      features_.push_back(node.feature());
    }
  }
}

std::size_t TrainingRows::fewest_comparable() const {
  return (training_rows_ + kSizeRatio - 1) / kSizeRatio;
}

bool TrainingRows::comparable(std::size_t total) const {
  return total >= fewest_comparable() && total <= kSizeRatio * training_rows_;
}

// The counts are each test's rows by leaf, and then the buckets.
TrainingRows::Counts TrainingRows::count(const FeatureRows& rows, Place in_table, Place in_file,
                                         unsigned threads) const {
  const auto [first_row, total] = in_table;
  require(rows.features() >= tree_.features(), "The rows lack a feature that the tree reads.");
  if (first_row + rows.size() > kSizeRatio * training_rows_) return {};
  std::size_t counted = rows.size();
  if (total != 0) {
    if (!comparable(total)) return {};
    if (evidence(tree_, trained_, trained_, double(total) / trained_[0]) < needed_evidence() / 4) {
      if (total < training_rows_ || first_row >= training_rows_) return {};
      counted = std::min(counted, training_rows_ - first_row);
    }
  }

  const std::size_t nodes = trained_.size();
  const std::size_t tasks = (counted + kWalkedRows - 1) / kWalkedRows;
  std::vector<Counts> parts(std::max(worker_count(threads, tasks), 1U),
                            Counts(kTests * nodes + kBuckets));
  const bool may_be_their_file = in_file.total == 0 || comparable(in_file.total);
  const auto stood = [&](std::size_t place) {
    return place < training_rows_ && (drawn_.empty() || drawn_[place] != 0);
  };
  parallel_for(tasks, threads, [&](std::size_t task, unsigned worker) {
    std::vector<double> row(tree_.features());
    for (std::size_t at = task * kWalkedRows; at < std::min(counted, (task + 1) * kWalkedRows);
         ++at) {
      std::uint64_t hash = 0;
      for (const std::uint32_t feature : features_) {
        row[feature] = rows.at(at, feature);
        hash = std::rotl(hash, 23) + scramble(std::bit_cast<std::uint64_t>(row[feature]));
      }
      const std::size_t leaf = tree_.leaf_for(row);
      parts[worker][leaf] += 1;
      parts[worker][nodes + leaf] += stood(in_table.first_row + at) ? 1 : 0;
      if (may_be_their_file && stood(in_file.first_row + at)) {
        parts[worker][2 * nodes + leaf] += 1;
        parts[worker][3 * nodes + leaf] += in_file.total == training_rows_ ? 1 : 0;
      }
      parts[worker][kTests * nodes + scramble(hash) % kBuckets] += 1;
    }
  });
  for (const Counts& part : std::span(parts).subspan(1)) {
    std::ranges::transform(parts[0], part, parts[0].begin(), std::plus{});
  }
  return std::move(parts[0]);
}

bool TrainingRows::found(std::span<const std::uint64_t> counts, std::size_t total) const {
  const std::size_t nodes = trained_.size();
  require(counts.size() == kTests * nodes + kBuckets, "These counts are another tree's.");
  // The rows of a designed or stratified table are not independent, and new ones fill the leaves
  // just as the old did. Such a table repeats a few values, or each value equally often.
  const std::size_t values = kBuckets - std::ranges::count(counts.subspan(kTests * nodes), 0U);
  const std::uint64_t repeats = std::accumulate(
      counts.begin(), counts.begin() + std::ptrdiff_t(nodes), std::uint64_t{0},
      [](std::uint64_t divisor, std::uint64_t count) { return std::gcd(divisor, count); });
  if (!comparable(total) || values < std::min(kFewValues, total / 4) || repeats > 1) return false;
  for (std::size_t test = 0; test < kTests; ++test) {
    if (fits(counts.subspan(test * nodes, nodes))) return true;
  }
  return false;
}

bool TrainingRows::fits(std::span<const std::uint64_t> leaves) const {
  const std::vector<double> reached =
      node_totals(tree_, [&](std::size_t at) { return double(leaves[at]); });
  return (std::ranges::equal(reached, trained_, std::greater_equal{}) ||
          std::ranges::equal(reached, trained_, std::less_equal{})) &&
         evidence(tree_, trained_, reached) >= needed_evidence();
}

}  // namespace stillfair
