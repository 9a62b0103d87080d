#include "counts/summary.hpp"

#include "base/packed.hpp"
#include "counts/amounts.hpp"
#include "counts/classes.hpp"
#include "counts/cluster_scores.hpp"
#include "counts/clusters.hpp"
#include "counts/group_sample.hpp"
#include "counts/probabilities.hpp"
#include "counts/score_counts.hpp"
#include "counts/score_slots.hpp"
#include "counts/survey_counts.hpp"

namespace stillfair {
namespace {

// A copy of `like`, or a new one if that is null.
template <typename... Kinds>
std::shared_ptr<Summary> made_among(std::string_view kind, [[maybe_unused]] const Summary* like) {
  std::shared_ptr<Summary> made;
  [[maybe_unused]] const auto make = [&]<typename Kind>(const Kind* own) {
    if (kind != Kind::kKind) return;
    made = own != nullptr ? std::make_shared<Kind>(*own) : std::make_shared<Kind>();
  };
  (make(dynamic_cast<const Kinds*>(like)), ...);
  require(made != nullptr,
          "Counts of an unknown kind arrived. Use one stillfair on every machine.");
  return made;
}

std::shared_ptr<Summary> made(std::string_view kind, const Summary* like) {
  return made_among<Amounts, ClassCounts, Clusters, ClusterScores, GroupSample, ProbabilitySums,
                    ScoreCounts, ScoreSlots, SurveyCounts>(kind, like);
}

}  // namespace

Summary& Summaries::edit(std::string_view kind) {
  std::shared_ptr<Summary>& own = by_kind_[std::string(kind)];
  if (own.use_count() != 1) own = made(kind, own.get());
  return *own;
}

void Summaries::absorb(const Summaries& other, std::span<const std::int64_t> group_of) {
  for (const auto& [kind, summary] : other.by_kind_) edit(kind).absorb(*summary, group_of);
}

void Summaries::pack_into(std::string& out) const {
  pack(by_kind_.size(), out);
  for (const auto& [kind, summary] : by_kind_) {
    pack(kind, out);
    summary->pack_into(out);
  }
}

void Summaries::unpack_from(std::string_view& bytes) {
  for (auto left = unpack<std::size_t>(bytes); left > 0; --left) {
    edit(unpack<std::string>(bytes)).unpack_from(bytes);
  }
}

}  // namespace stillfair
