#include "counts/kept_clusters.hpp"

#include "base/parallel.hpp"
#include "counts/cluster_gatherer.hpp"
#include "counts/clusters.hpp"

namespace stillfair {
namespace {

// A batch's own may lie in memory that the next one takes.
Numbers copy_of_numbers(const Numbers& numbers) {
  return std::visit([](auto all) { return Numbers::of(std::vector(all.begin(), all.end())); },
                    numbers.values);
}

void require_gatherable(bool fits) {
  require(fits,
          "These are too many rows or clusters to count for each of the `classes` or `cutoffs`. "
          "Give fewer updates, a sample of the clusters, or one class or `threshold`.");
}

}  // namespace

void KeptClusters::add(const Rows& rows, std::span<const std::uint32_t> cluster) {
  constexpr std::size_t kMostOutputs = 20'000'000;
  require_gatherable((outputs_ += rows.outputs.size() * cluster.size()) <= kMostOutputs);
  Kept& kept = batches_.emplace_back(Kept{.group = {rows.group.begin(), rows.group.end()},
                                          .groups = rows.groups,
                                          .cluster = {cluster.begin(), cluster.end()},
                                          .count = {rows.count.begin(), rows.count.end()},
                                          .weight = {rows.weight.begin(), rows.weight.end()}});
  for (const Numbers* outputs : rows.outputs) kept.outputs.push_back(copy_of_numbers(*outputs));
  if (rows.dropped != nullptr) kept.dropped = *rows.dropped;
  if (rows.truth == nullptr) return;
  Decided& truth = kept.truth.emplace(Decided{*rows.truth});
  if (rows.truth_missing != nullptr) truth.missing = *rows.truth_missing;
  if (rows.true_outputs != nullptr) truth.scores = copy_of_numbers(*rows.true_outputs);
}

void KeptClusters::gather(Tally& tally, const Decide& decide, unsigned threads) {
  constexpr std::size_t kMostPieces = 30'000'000;
  ClusterGatherer gatherer;
  for (const Kept& kept : batches_) {
    check_interrupt();
    std::vector<Decided> decided;
    decided.reserve(kept.outputs.size());
    for (const Numbers& outputs : kept.outputs) decided.push_back(decide(outputs));
    std::optional<Decided> truth = kept.truth;
    if (truth && truth->scores.column().size > 0) truth = decide(truth->scores);
    Rows rows = rows_of(kept.group, kept.groups, decided, truth ? &*truth : nullptr, true);
    rows.dropped = kept.dropped ? &*kept.dropped : nullptr;
    rows.count = kept.count;
    rows.weight = kept.weight;
    gatherer.add(rows, kept.cluster);
  }
  gatherer.finish(tally, threads);
  for (const Clusters::Patterned& line : tally.summaries.edit<Clusters>().by_update) {
    for (const auto& pieces : line.by_group) pieces_ += pieces.size();
  }
  require_gatherable(pieces_ <= kMostPieces);
}

}  // namespace stillfair
