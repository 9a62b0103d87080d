#include "tasks/queries/design.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <queue>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "stats/bounds/bound.hpp"

namespace stillfair {
namespace {

struct Share {
  double claim;
  std::size_t most;
};

// Whole numbers in proportion to the claims (Huntington and Hill), each from 1 to its most.
std::vector<std::size_t> apportion(std::span<const Share> shares, std::size_t total) {
  std::vector<std::size_t> given(shares.size());
  std::priority_queue<std::pair<double, std::size_t>> next;
  for (std::size_t at = 0; at < shares.size(); ++at) {
    if (shares[at].most > 0) next.emplace(kInfinity, at);
  }
  for (; total > 0 && !next.empty(); --total) {
    const std::size_t at = next.top().second;
    next.pop();
    const auto held = static_cast<double>(++given[at]);
    if (given[at] < shares[at].most) {
      next.emplace(shares[at].claim / std::sqrt(held * (held + 1)), at);
    }
  }
  return given;
}

// Fewer draws get fewer bands, since each band takes at least one.
std::span<const float> edges_for(std::size_t draws) {
  static constexpr std::array kFine{0.01F, 0.04F, 0.12F, 0.3F, 0.5F, 0.7F, 0.88F, 0.96F, 0.99F};
  static constexpr std::array kCoarse{0.1F, 0.5F, 0.9F};
  if (draws >= 50) return kFine;
  return std::span(kCoarse).first(draws >= 12 ? kCoarse.size() : 0);
}

std::vector<Band> bands_of(const Segment& segment, const RowList& rows,
                           std::span<const float> chances, std::size_t draws, const Bits* audited) {
  const std::size_t sides = audited != nullptr && draws > 1 ? 2 : 1;
  const std::span<const float> edges = edges_for(draws / sides);
  std::vector<Band> bands(sides * (edges.size() + 1), {segment.group, segment.truth});
  for (const std::uint32_t row : rows) {
    const std::size_t step = std::ranges::upper_bound(edges, chances[row]) - edges.begin();
    Band& band = bands[sides * step + (sides > 1 && (*audited)[row] ? 1 : 0)];
    band.rows.push_back(row);
    band.chance += chances[row];
  }
  std::erase_if(bands, [](const Band& band) { return band.rows.empty(); });
  for (Band& band : bands) band.chance /= static_cast<double>(band.rows.size());
  return bands;
}

// Neyman's allocation, in proportion to each band's spread, but never to less than `least_spread`.
std::vector<Share> shares_at(std::span<const Band> bands, double least_spread) {
  std::vector<Share> shares;
  for (const Band& band : bands) {
    const double spread = std::max(std::sqrt(band.chance * (1 - band.chance)), least_spread);
    shares.push_back({spread * static_cast<double>(band.rows.size()), band.rows.size()});
  }
  return shares;
}

// In rows, for a gap between two such groups at 95%. The bound allows for one unseen error in the
// most thinly sampled band, which is what keeps queries on the rows that seem sure.
double predicted_width(std::span<const Band> bands, std::span<const Share> shares, double draws) {
  double claims = 0;
  for (const Share& share : shares) claims += share.claim;
  double variance = 0;
  double heaviest = 0;
  for (std::size_t at = 0; at < bands.size(); ++at) {
    const auto rows = static_cast<double>(bands[at].rows.size());
    const double weight = rows / (draws * shares[at].claim / claims);
    variance += rows * weight * bands[at].chance * (1 - bands[at].chance);
    heaviest = std::max(heaviest, weight);
  }
  return 2 * std::sqrt(2 * variance + heaviest * heaviest) + 1.5 * heaviest;
}

void allot(std::vector<Band>& bands, std::size_t draws) {
  std::vector<Share> best;
  double narrowest = kInfinity;
  for (int step = 0; step < 14; ++step) {
    std::vector<Share> shares = shares_at(bands, 0.5 * std::pow(0.8, step));
    const double width = predicted_width(bands, shares, static_cast<double>(draws));
    if (width >= narrowest) continue;
    narrowest = width;
    best = std::move(shares);
  }
  const std::vector<std::size_t> given = apportion(best, draws);
  for (std::size_t at = 0; at < bands.size(); ++at) bands[at].draws = given[at];
}

}  // namespace

std::vector<Band> draw_bands(std::span<const Segment> segments, std::span<const float> chances,
                             const Answers& answers, std::size_t queries, std::uint64_t seed,
                             const Bits* audited) {
  std::vector<Band> all;
  std::vector<RowList> open(segments.size());
  std::vector<Share> shares;
  for (std::size_t at = 0; at < segments.size(); ++at) {
    Band known{segments[at].group, segments[at].truth};
    for (const std::uint32_t row : segments[at].rows) {
      (answers.asked[row] ? known.rows : open[at]).push_back(row);
    }
    known.draws = known.rows.size();
    if (known.draws > 0) all.push_back(std::move(known));
    shares.push_back({segments[at].claim, open[at].size()});
  }

  const std::vector<std::size_t> draws = apportion(shares, queries);
  for (std::size_t at = 0; at < segments.size(); ++at) {
    if (open[at].empty()) continue;
    check_interrupt();
    require(draws[at] > 0, "There are fewer queries than groups.");
    std::vector<Band> bands = bands_of(segments[at], open[at], chances, draws[at], audited);
    allot(bands, draws[at]);
    Random random(seed, 1 + at);
    for (Band& band : bands) {
      for (std::size_t drawn = 0; drawn < band.draws; ++drawn) {
        std::swap(band.rows[drawn], band.rows[drawn + random.below(band.rows.size() - drawn)]);
      }
      all.push_back(std::move(band));
    }
  }
  return all;
}

}  // namespace stillfair
