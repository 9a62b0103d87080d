#include "counts/clusters.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "base/packed.hpp"

namespace stillfair {
namespace {

// Of one group's pieces, from this pattern on.
double heaviest_pattern(std::span<const Clusters::Piece> pieces, std::uint32_t pattern) {
  double heaviest = 0;
  double weight = 0;
  const auto first = std::ranges::lower_bound(pieces, pattern, {}, &Clusters::Piece::pattern);
  for (const Clusters::Piece& piece : std::span(first, pieces.end())) {
    if (std::exchange(pattern, piece.pattern) != piece.pattern) weight = 0;
    if (piece.cell < Clusters::kCells) heaviest = std::max(heaviest, weight += piece.weight);
  }
  return heaviest;
}

}  // namespace

void Clusters::Sizes::add(const Sizes& more) {
  clusters += more.clusters;
  most_rows = std::max(most_rows, more.most_rows);
  most_weight = std::max(most_weight, more.most_weight);
}

void Clusters::each_worth(std::optional<std::size_t> update, std::span<const Priced> groups,
                          const std::function<void(double, std::uint32_t)>& visit) const {
  // So few patterns are summed at a time that their sums stay in the cache.
  constexpr std::size_t kWindow = 2048;
  constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
  if (by_update.empty()) return;
  const Patterned& all = by_update.at(update.value_or(0));
  std::vector<std::span<const Piece>> left(groups.size());
  for (std::size_t at = 0; at < groups.size(); ++at) {
    if (groups[at].group < all.by_group.size()) left[at] = all.by_group[groups[at].group];
  }
  std::vector<double> worth(std::min(kWindow, all.clusters.size()), kNone);
  std::vector<std::size_t> counted;
  for (std::size_t first = 0; first < all.clusters.size(); first += kWindow) {
    for (std::size_t at = 0; at < groups.size(); ++at) {
      std::span<const Piece> pieces = left[at];
      for (; !pieces.empty() && pieces[0].pattern < first + kWindow; pieces = pieces.subspan(1)) {
        if (pieces[0].cell >= groups[at].by_cell.size()) continue;
        const double more = pieces[0].weight * groups[at].by_cell[pieces[0].cell];
        if (std::isnan(more)) continue;
        double& sum = worth[pieces[0].pattern - first];
        if (std::isnan(sum)) counted.push_back(pieces[0].pattern);
        sum = std::isnan(sum) ? more : sum + more;
      }
      left[at] = pieces;
    }
    for (const std::size_t pattern : counted) {
      visit(std::exchange(worth[pattern - first], kNone), all.clusters[pattern]);
    }
    counted.clear();
  }
}

double Clusters::squared_worth(std::optional<std::size_t> update,
                               std::span<const Priced> groups) const {
  double largest = 0;
  each_worth(update, groups,
             [&](double worth, std::uint32_t) { largest = std::max(largest, std::abs(worth)); });
  if (largest == 0) return 0;
  // In fixed point, which adds up the same in any order.
  __uint128_t sum = 0;
  each_worth(update, groups, [&](double worth, std::uint32_t clusters) {
    const double share = worth / largest;
    sum += static_cast<__uint128_t>(static_cast<std::uint64_t>(share * share * 0x1p62)) * clusters;
  });
  return static_cast<double>(sum) * 0x1p-62 * largest * largest;
}

void Clusters::absorb(const Summary& other, std::span<const std::int64_t> group_of) {
  const auto& more = static_cast<const Clusters&>(other);
  const auto order = [](const Piece& piece) {
    return std::tuple(piece.pattern, piece.cell, piece.weight);
  };
  sizes.add(more.sizes);
  amounts = more.amounts;
  by_update.resize(std::max(by_update.size(), more.by_update.size()));
  for (std::size_t update = 0; update < more.by_update.size(); ++update) {
    const Patterned& from = more.by_update[update];
    Patterned& to = by_update[update];
    const auto first = static_cast<std::uint32_t>(to.clusters.size());
    to.clusters.insert(to.clusters.end(), from.clusters.begin(), from.clusters.end());
    require(to.clusters.size() <= std::numeric_limits<std::uint32_t>::max(),
            "`cluster` takes at most 4 billion clusters that differ. Check a sample of them.");
    for (std::size_t group = 0; group < from.by_group.size(); ++group) {
      if (from.by_group[group].empty() || group_of[group] < 0) continue;
      const auto target = static_cast<std::size_t>(group_of[group]);
      to.by_group.resize(std::max(to.by_group.size(), target + 1));
      std::vector<Piece>& pieces = to.by_group[target];
      const auto added =
          pieces.insert(pieces.end(), from.by_group[group].begin(), from.by_group[group].end());
      for (Piece& piece : std::span(added, pieces.end())) piece.pattern += first;
      // Only where two groups become one.
      if (added != pieces.begin() && (added - 1)->pattern >= first) {
        std::ranges::inplace_merge(pieces, added, {}, order);
      }
      double& most = sizes.most_weight_in_a_group;
      if (update == 0) most = std::max(most, heaviest_pattern(pieces, first));
    }
  }
}

void Clusters::pack_into(std::string& out) const { out += packed(by_update, sizes, amounts); }

void Clusters::unpack_from(std::string_view& bytes) {
  by_update = unpack<std::vector<Patterned>>(bytes);
  sizes = unpack<Sizes>(bytes);
  amounts = unpack<std::vector<std::string>>(bytes);
}

}  // namespace stillfair
