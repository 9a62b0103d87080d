#include "tasks/prospect/audited_rows.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/random.hpp"
#include "counts/cluster_gatherer.hpp"

namespace stillfair {
namespace {

constexpr double kChoosingShare = 0.4;
// Apart from the streams of the models, which are numbered from 0.
constexpr std::uint64_t kSplitStream = ~std::uint64_t{0};

double accuracy_of(const Tally& tally, std::optional<std::size_t> update) {
  static const Property risk = properties_named("risk").front();
  return 1 - shown_mean(pooled_transitions(tally, risk, update).term(0, 1));
}

}  // namespace

Truth AuditedRows::truth_of(std::size_t row) const {
  if (!truth || (truth_missing && (*truth_missing)[row])) return Truth::unknown;
  return (*truth)[row] ? Truth::positive : Truth::negative;
}

Tally AuditedRows::tally(std::span<const Bits> models, const Bits* among, unsigned threads,
                         std::optional<std::size_t> first) const {
  const Bits dropped = among != nullptr ? ~*among : Bits();
  Rows rows{.group = group,
            .groups = groups,
            .decision = &decision,
            .truth = truth ? &*truth : nullptr,
            .truth_missing = truth_missing ? &*truth_missing : nullptr,
            .dropped = among != nullptr ? &dropped : nullptr,
            .weight = weight};
  for (const Bits& model : models) rows.updates.push_back(&model);
  rows.near.assign(near.begin(), near.end());
  for (std::size_t at = 0; !undecided.empty() && at <= models.size(); ++at) {
    const std::size_t place = at == 0 ? 0 : first ? *first + at : undecided.size();
    rows.undecided.push_back(place < undecided.size() ? &undecided[place] : nullptr);
  }
  Tally counts(models.size(), !weight.empty());
  counts.add(rows, threads);
  if (!person.empty()) counts.find_shared_people(rows, person);
  if (!cluster.empty()) {
    ClusterGatherer gatherer;
    gatherer.add(rows, cluster);
    gatherer.finish(counts, threads);
  }
  return counts;
}

std::vector<JudgedModel> with_accuracy(std::vector<UpdateCheck> checks, const Tally& tally) {
  std::vector<JudgedModel> judged;
  judged.reserve(checks.size());
  for (UpdateCheck& result : checks) {
    judged.push_back({std::move(result), accuracy_of(tally, judged.size())});
  }
  return judged;
}

double audited_accuracy(const Tally& tally) { return accuracy_of(tally, {}); }

std::vector<Part> split_rows(std::span<const Code> group, double train_share, std::uint64_t seed) {
  require(train_share >= 0 && train_share < 1, "`train_share` is ", train_share,
          ". It must be above 0 and below 1; write 40% as 0.4.");
  std::vector<std::vector<std::size_t>> members;
  for (std::size_t row = 0; row < group.size(); ++row) {
    members.resize(std::max<std::size_t>(members.size(), group[row] + std::size_t{1}));
    members[group[row]].push_back(row);
  }
  // Groups are taken in order of their first row, so that their numbering does not matter.
  std::erase_if(members, [](const auto& rows) { return rows.empty(); });
  std::ranges::sort(members, {}, [](const auto& rows) { return rows.front(); });

  Random random(seed, kSplitStream);
  const double chosen_below = train_share + kChoosingShare * (1 - train_share);
  std::vector<Part> parts(group.size());
  for (std::vector<std::size_t>& rows : members) {
    random.shuffle(std::span(rows));
    for (std::size_t rank = 0; rank < rows.size(); ++rank) {
      const double place = (static_cast<double>(rank) + 0.5) / static_cast<double>(rows.size());
      parts[rows[rank]] = place < train_share    ? Part::training
                          : place < chosen_below ? Part::choosing
                                                 : Part::confirming;
    }
  }
  return parts;
}

}  // namespace stillfair
