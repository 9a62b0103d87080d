// Improves a segment one condition at a time, from the counts in each fine bin.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "tasks/explain/search.hpp"

namespace stillfair {
namespace {

// What a condition must add to the square of the score in standard errors: more than chance would,
// and a share of the whole, so that more rows do not make for longer segments.
constexpr double kPriceOfCondition = 8;
constexpr double kShareForCondition = 0.04;
// The part of those for a second bound, or for each further category.
constexpr double kPriceOfWord = 0.5;
constexpr std::size_t kMostPasses = 4;

class Refiner {
 public:
  Refiner(std::span<const Binned> features, std::span<const std::uint8_t> kinds,
          const SegmentScore& score, const SegmentCandidate& like)
      : features_(features), kinds_(kinds), score_(score) {
    variance_ = score.variance(counted(places_in(like.choices, features, kinds)));
  }

  double worth(const SegmentCandidate& candidate) const {
    double length = 0;
    for (const SegmentChoice& choice : candidate.choices) length += length_of(choice);
    const double strength = candidate.score * candidate.score / variance_;
    return strength / (1 + kShareForCondition * length) - kPriceOfCondition * length;
  }

  SegmentCandidate improved(SegmentCandidate best) const {
    // The slot after the last holds a further condition.
    for (std::size_t step = 0, idle = 0;
         idle < kMostConditions && step < kMostPasses * kMostConditions; ++step) {
      check_interrupt();
      const std::size_t slot = step % kMostConditions;
      const double before = worth(best);
      if (slot <= best.choices.size()) replace(slot, best);
      idle = worth(best) > before ? 0 : idle + 1;
    }
    const KindCounts rows = counted(places_in(best.choices, features_, kinds_));
    best.strength = std::abs(best.score) / std::sqrt(score_.variance(rows));
    return best;
  }

 private:
  using Histogram = std::vector<KindCounts>;

  KindCounts counted(const Positions& places) const { return counts_at(places, kinds_); }

  void add(KindCounts& sum, const KindCounts& more) const {
    for (const std::uint8_t kind : score_.kinds()) sum[kind] += more[kind];
  }

  double length_of(const SegmentChoice& choice) const {
    const Binned& binned = features_[choice.feature];
    const BinSet& bins = choice.bins;
    std::size_t words = !bins[0] && !bins[binned.last() - 1] && !bins[binned.last()] ? 2 : 1;
    if (binned.feature->is_coded) {
      words = ((binned.is_negated(bins) ? ~bins : bins) & bins_between(0, binned.last())).count();
    }
    return 1 + kPriceOfWord * (static_cast<double>(words) - 1);
  }

  // Tries no condition in that slot, and the best on each feature that the others leave free.
  void replace(std::size_t slot, SegmentCandidate& best) const {
    SegmentCandidate others = best;
    if (slot < others.choices.size()) {
      others.choices.erase(others.choices.begin() + static_cast<std::ptrdiff_t>(slot));
    }
    const Positions places = places_in(others.choices, features_, kinds_);
    const double side = best.score < 0 ? -1 : 1;
    double best_worth = worth(best);
    // Returns the score, on the seed's side.
    const auto offer = [&](SegmentCandidate& tried, const KindCounts& rows) {
      tried.score = score_(rows).value_or(0);
      const double score = side * tried.score;
      if (score > 0 && score * score / variance_ > best_worth && worth(tried) > best_worth + 1e-9) {
        best = tried;
        best_worth = worth(best);
      }
      return score;
    };
    offer(others, counted(places));
    SegmentCandidate tried = others;
    SegmentChoice& choice =
        *tried.choices.emplace(tried.choices.begin() + static_cast<std::ptrdiff_t>(slot));
    for (std::size_t feature = 0; feature < features_.size(); ++feature) {
      const Binned& binned = features_[feature];
      if (binned.last() == 0 ||
          std::ranges::count(others.choices, feature, &SegmentChoice::feature) > 0)
        continue;
      Histogram counts(binned.sizes.size());
      for (const std::uint32_t place : places) ++counts[binned.bin[place]][kinds_[place]];
      choice.feature = feature;
      // Offers the first one of these bins, the first two, and so on. Returns the last of the best.
      const auto grow = [&](const std::vector<std::size_t>& order) {
        KindCounts rows{};
        choice.bins.reset();
        std::pair<double, std::size_t> top{-1, order[0]};
        for (const std::size_t bin : order) {
          add(rows, counts[bin]);
          choice.bins.set(bin);
          top = std::max(top, {offer(tried, rows), bin});
        }
        return top.second;
      };
      if (binned.feature->is_coded) {
        grow(by_leaning(counts, side));
        continue;
      }
      // Each bound in turn, with the other at its best.
      const std::size_t highest = binned.last() - 1;
      grow(run(grow(run(grow(run(0, highest)), 0)), highest));
      grow(run(grow(run(grow(run(highest, 0)), highest)), 0));
      grow({binned.last()});
    }
  }

  static std::vector<std::size_t> run(std::size_t from, std::size_t to) {
    std::vector<std::size_t> bins(std::max(from, to) - std::min(from, to) + 1);
    std::iota(bins.begin(), bins.end(), std::min(from, to));
    if (from > to) std::ranges::reverse(bins);
    return bins;
  }

  std::vector<std::size_t> by_leaning(const Histogram& counts, double side) const {
    std::vector<std::size_t> bins = run(0, counts.size() - 1);
    // All the bins together would be no condition.
    std::ranges::stable_sort(bins, {},
                             [&](auto bin) { return -side * score_.leaning(counts[bin]); });
    bins.pop_back();
    return bins;
  }

  std::span<const Binned> features_;
  std::span<const std::uint8_t> kinds_;
  const SegmentScore& score_;
  double variance_;
};

}  // namespace

SegmentCandidate refined(const std::vector<SegmentCandidate>& seeds,
                         std::span<const Binned> features, std::span<const std::uint8_t> kinds,
                         const SegmentScore& score) {
  if (seeds.empty()) return {};
  const Refiner refiner(features, kinds, score, best_of(seeds));
  std::vector<SegmentCandidate> all;
  all.reserve(seeds.size());
  for (const SegmentCandidate& seed : seeds) all.push_back(refiner.improved(seed));
  return std::ranges::max(all, {},
                          [&](const SegmentCandidate& each) { return refiner.worth(each); });
}

}  // namespace stillfair
