#include "models/training/split_search.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace stillfair {
namespace {

// Sums is an array for one output, which then stays in registers, and otherwise a vector.
template <typename Sums>
class SplitSearch {
 public:
  SplitSearch(const double* histogram, Sums total, const SplitRules& rules, double to_beat)
      : histogram_(histogram), total_(std::move(total)), rules_(rules), gain_(to_beat) {
    for (std::size_t at = 1; at < total_.size(); ++at) unsplit_ += total_[at] * total_[at];
    unsplit_ /= total_[0] + rules_.l2;
  }

  double gain() const { return gain_; }

  std::vector<std::uint16_t> of_number(std::size_t bins, double empty) {
    std::array<std::uint16_t, SplitFeature::kMostBins> order;
    order[0] = 0;
    std::size_t used = 1;
    for (std::size_t bin = 1; bin < bins; ++bin) {
      order[used] = bin;
      used += sums_of(bin)[0] > empty ? 1 : 0;
    }
    const bool has_missing = histogram_[0] > empty;
    const std::size_t without = best_start(order.begin() + 1, order.begin() + used);
    const std::size_t with = has_missing ? best_start(order.begin(), order.begin() + used) : 0;
    if (with + without == 0) return {};

    // The threshold lies halfway to the next value. With no missing value to learn from, one
    // follows the majority.
    const std::size_t last = with > 0 ? with - 1 : without;
    const std::size_t bin = order[last];
    const std::size_t end = last > 0 && last + 1 < used ? (bin + order[last + 1] - 1) / 2 : bin;
    const std::size_t first = with > 0 || (!has_missing && left_is_heavier_) ? 0 : 1;
    std::vector<std::uint16_t> left(end + 1 - first);
    std::iota(left.begin(), left.end(), first);
    return left;
  }

  std::vector<std::uint16_t> of_category(std::size_t bins, double empty) {
    std::vector<std::pair<float, std::uint16_t>> ranked;
    ranked.reserve(bins);
    double others = histogram_[0];
    for (std::size_t bin = 1; bin < bins; ++bin) {
      if (sums_of(bin)[0] > std::max(rules_.min_category_weight, empty)) {
        ranked.emplace_back(0, bin);
      } else {
        others += sums_of(bin)[0];
      }
    }
    std::vector<std::uint16_t> order(ranked.size()), left;
    for (std::size_t output = 1; output < total_.size(); ++output) {
      for (auto& [value, bin] : ranked) {
        value = float(sums_of(bin)[output] / (sums_of(bin)[0] + 2 * rules_.min_category_weight));
      }
      std::ranges::sort(ranked);
      std::ranges::transform(ranked, order.begin(), [](auto each) { return each.second; });
      if (const auto count = std::ptrdiff_t(best_start(order.begin(), order.end()))) {
        // An unseen category goes right, which is then the majority's side.
        const bool flips = others <= empty && left_is_heavier_;
        left.assign(order.begin() + (flips ? count : 0),
                    flips ? order.end() : order.begin() + count);
      }
      if (others <= empty) continue;
      if (const auto count = std::ptrdiff_t(best_start(order.rbegin(), order.rend()))) {
        left.assign(order.end() - count, order.end());
      }
    }
    return left;
  }

 private:
  const double* sums_of(std::size_t bin) const { return histogram_ + bin * total_.size(); }

  // How many of these bins make the best left side so far, or 0.
  std::size_t best_start(const auto& first, const auto& end) {
    Sums left = total_;
    std::ranges::fill(left, 0);
    std::size_t best = 0;
    for (auto bin = first; bin != end; ++bin) {
      for (std::size_t at = 0; at < left.size(); ++at) left[at] += sums_of(*bin)[at];
      const double right = total_[0] - left[0];
      if (std::min(left[0], right) < rules_.min_leaf_weight) continue;
      double on_left = 0, on_right = 0;
      for (std::size_t at = 1; at < left.size(); ++at) {
        on_left += left[at] * left[at];
        on_right += (total_[at] - left[at]) * (total_[at] - left[at]);
      }
      const double gain =
          on_left / (left[0] + rules_.l2) + on_right / (right + rules_.l2) - unsplit_;
      if (gain <= gain_) continue;
      gain_ = gain;
      left_is_heavier_ = left[0] > right;
      best = bin - first + 1;
    }
    return best;
  }

  const double* histogram_;
  Sums total_;
  SplitRules rules_;
  double gain_;
  double unsplit_ = 0;
  bool left_is_heavier_ = false;
};

}  // namespace

void search_splits(const SplitFeature& feature, std::size_t place, const double* histogram,
                   std::span<const double> total, const SplitRules& rules, double empty,
                   BinSplit& best) {
  const auto search = [&](auto sums) {
    SplitSearch found(histogram, std::move(sums), rules, best.gain);
    std::vector<std::uint16_t> left = feature.is_number()
                                          ? found.of_number(feature.size(), empty)
                                          : found.of_category(feature.size(), empty);
    if (left.empty()) return;
    best = {found.gain(), place, std::move(left)};
  };
  if (total.size() == 2) return search(std::array{total[0], total[1]});
  search(std::vector(total.begin(), total.end()));
}

}  // namespace stillfair
