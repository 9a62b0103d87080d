#include "counts/cluster_scores.hpp"

#include "base/packed.hpp"
#include "counts/key_counts.hpp"
#include "data/batch.hpp"

namespace stillfair {

void ClusterScores::add(const Rows& rows, std::span<const std::uint32_t> cluster) {
  by_group.resize(std::max(by_group.size(), rows.groups));
  for (std::size_t row = 0; row < cluster.size(); ++row) {
    if (rows.is_dropped(row) || rows.weight_of(row) == 0) continue;
    OfGroup& own = by_group[rows.group[row]];
    own.rows.push_back({cluster[row], rows.truth_in(row), rows.weight_of(row)});
    for (const Numbers* scores : rows.outputs) {
      own.keys.push_back(std::visit([&](auto all) { return score_key(all[row]); }, scores->values));
    }
    clusters_ = std::max(clusters_, cluster[row] + 1);
  }
}

void ClusterScores::absorb(const Summary& other, std::span<const std::int64_t> group_of) {
  const auto& more = static_cast<const ClusterScores&>(other);
  require(clusters_ <= ~more.clusters_, "AUC takes at most 4 billion clusters. Check a sample.");
  for (std::size_t group = 0; group < more.by_group.size(); ++group) {
    if (group_of[group] < 0) continue;
    const auto target = static_cast<std::size_t>(group_of[group]);
    by_group.resize(std::max(by_group.size(), target + 1));
    const auto& [rows, keys] = more.by_group[group];
    OfGroup& own = by_group[target];
    own.keys.insert(own.keys.end(), keys.begin(), keys.end());
    for (const Row& row : rows)
      own.rows.push_back({row.cluster + clusters_, row.truth, row.weight});
  }
  clusters_ += more.clusters_;
}

void ClusterScores::pack_into(std::string& out) const { out += packed(by_group, clusters_); }

void ClusterScores::unpack_from(std::string_view& bytes) {
  by_group = unpack<std::vector<OfGroup>>(bytes);
  clusters_ = unpack<std::uint32_t>(bytes);
}

}  // namespace stillfair
