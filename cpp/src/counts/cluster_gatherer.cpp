#include "counts/cluster_gatherer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "counts/clusters.hpp"

namespace stillfair {
namespace {

// A cluster's weight in one cell of one group, which its key holds above and below kCellBits.
struct KeyedWeight {
  static constexpr int kCellBits = 16;
  std::uint64_t key = 0;
  double weight = 0;

  auto operator<=>(const KeyedWeight&) const = default;
};

// Gathers clusters into patterns.
class PatternFinder {
 public:
  Clusters::Patterned found;

  // Takes a cluster's rows in any order.
  void add(std::vector<KeyedWeight>& rows) {
    std::ranges::sort(rows);
    std::size_t cells = 0;
    for (const KeyedWeight& row : rows) {
      if (cells > 0 && rows[cells - 1].key == row.key) {
        rows[cells - 1].weight += row.weight;
      } else {
        rows[cells++] = row;
      }
    }
    rows.resize(cells);
    const std::uint32_t pattern = pattern_of(rows);
    if (pattern < next_pattern()) {
      ++found.clusters[pattern];
      return;
    }
    found.clusters.push_back(1);
    for (const auto& [key, weight] : rows) {
      const std::size_t group = key >> KeyedWeight::kCellBits;
      if (group >= found.by_group.size()) found.by_group.resize(group + 1);
      found.by_group[group].push_back({pattern, static_cast<std::uint16_t>(key), weight});
    }
  }

 private:
  // Past this many, new patterns are not remembered. The common ones have come by then.
  static constexpr std::size_t kMostRemembered = 1 << 16;

  struct Known {
    std::vector<KeyedWeight> cells;
    std::uint32_t pattern = 0;
  };

  std::uint32_t next_pattern() const { return static_cast<std::uint32_t>(found.clusters.size()); }

  std::uint32_t pattern_of(const std::vector<KeyedWeight>& cells) {
    std::uint64_t hash = 0;
    for (const auto& [key, weight] : cells) {
      hash += scramble(key ^ std::bit_cast<std::uint64_t>(weight));
    }
    const auto known = known_.find(hash);
    if (known != known_.end() && known->second.cells == cells) return known->second.pattern;
    if (known_.size() < kMostRemembered) known_.try_emplace(hash, cells, next_pattern());
    return next_pattern();
  }

  std::unordered_map<std::uint64_t, Known> known_;
};

struct Gathered {
  std::vector<PatternFinder> finders;
  Clusters::Sizes sizes;
};

void gather(const ClusterRun& run, std::size_t models, Gathered& all) {
  const std::size_t amounts =
      run.amounts.size() / models / std::max<std::size_t>(1, run.rows.size());
  const std::size_t updates = all.finders.size();
  std::vector<std::uint32_t> ends((1U << ClusterRun::kBits) + 1);
  for (const ClusterRun::Row& row : run.rows) ++ends[row.cluster + 1U];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<std::uint32_t> order(run.rows.size());
  for (std::uint32_t at = 0; at < order.size(); ++at) order[ends[run.rows[at].cluster]++] = at;

  const std::vector<double>& weights = run.weights.empty() ? run.counts : run.weights;
  std::vector<KeyedWeight> cells;
  for (std::size_t cluster = 0, start = 0; start < order.size(); start = ends[cluster++]) {
    const auto own = std::span(order).subspan(start, ends[cluster] - start);
    if (own.empty()) continue;
    Clusters::Sizes size{.clusters = 1};
    for (const std::size_t at : own) size.most_rows += run.counts.empty() ? 1 : run.counts[at];
    for (std::size_t update = 0; update < updates; ++update) {
      if (update % 64 == 63) check_interrupt();
      cells.clear();
      for (const std::size_t at : own) {
        const std::uint64_t group = std::uint64_t{run.rows[at].group} << KeyedWeight::kCellBits;
        const double weight = weights.empty() ? 1 : weights[at];
        cells.push_back({group | run.cells[at * updates + update], weight});
        for (std::size_t sum = 0; sum < (models > 1 ? 2 : 1) * amounts; ++sum) {
          const bool is_after = sum >= amounts;
          const std::size_t amount = sum % amounts;
          const double value =
              run.amounts[(at * amounts + amount) * models + (is_after ? update + 1 : 0)];
          const auto cell = static_cast<std::uint32_t>(Clusters::sum_cell_of(amount, is_after));
          if (!std::isnan(value)) cells.push_back({group | cell, weight * value});
        }
      }
      all.finders[update].add(cells);
    }
    ExactSum weight;
    for (const std::size_t at : run.weights.empty() ? own.first(0) : own) {
      weight += ExactSum::of(weights[at]);
    }
    size.most_weight = run.weights.empty() ? size.most_rows : weight.value();
    all.sizes.add(size);
  }
}

}  // namespace

void ClusterGatherer::add(const Rows& rows, std::span<const std::uint32_t> cluster,
                          std::span<const std::span<const double>> amounts) {
  constexpr double kMostBytes = 4e9;
  models_ = rows.updates.size() + 1;
  const std::size_t updates = std::max<std::size_t>(1, rows.updates.size());
  bytes_ += static_cast<double>(cluster.size() * (updates + sizeof(double) * amounts.size()));
  require(bytes_ <= kMostBytes,
          "With `cluster`, the models' outputs are kept, and these take over 4 GB. Check the "
          "updates in several calls, each with its share of `delta`, or use Spark.");
  for (std::size_t row = 0; row < cluster.size(); ++row) {
    if (rows.is_dropped(row) || (!rows.count.empty() && rows.count[row] == 0)) continue;
    const std::size_t place = cluster[row] >> ClusterRun::kBits;
    if (place >= runs_.size()) runs_.resize(place + 1);
    ClusterRun& run = runs_[place];
    run.rows.push_back({cluster[row] % (1U << ClusterRun::kBits), rows.group[row]});
    const std::size_t before = rows.decision_in(0, row);
    const std::size_t truth = rows.truth_in(row);
    for (std::size_t update = 1; update <= updates; ++update) {
      const std::size_t after = rows.updates.empty() ? before : rows.decision_in(update, row);
      run.cells.push_back(static_cast<std::uint8_t>(Clusters::cell_of(before, after, truth)));
    }
    if (!rows.count.empty()) run.counts.push_back(rows.count[row]);
    if (!rows.weight.empty()) run.weights.push_back(rows.weight_of(row));
    for (const std::span<const double> values : amounts) run.amounts.push_back(values[row]);
  }
}

void ClusterGatherer::finish(Tally& tally, unsigned threads) {
  std::vector<Gathered> parts(
      worker_count(threads, runs_.size()),
      {std::vector<PatternFinder>(std::max<std::size_t>(1, tally.updates()))});
  parallel_for(runs_.size(), threads, [&](std::size_t at, unsigned worker) {
    gather(std::exchange(runs_[at], {}), models_, parts[worker]);
  });
  std::vector<std::int64_t> same_group(tally.groups());
  std::iota(same_group.begin(), same_group.end(), 0);
  for (Gathered& part : parts) {
    Clusters own;
    own.sizes = part.sizes;
    for (PatternFinder& finder : part.finders) own.by_update.push_back(std::move(finder.found));
    tally.summaries.edit<Clusters>().absorb(own, same_group);
  }
}

}  // namespace stillfair
