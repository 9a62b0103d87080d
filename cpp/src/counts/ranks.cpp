#include "counts/ranks.hpp"

#include <cmath>

#include "data/packing.hpp"

namespace stillfair {

Ranks::Ranks(const Inputs& inputs)
    : column_(inputs.spec.cluster.value_or("")),
      names_(inputs.decisions.names()),
      threads_(inputs.threads),
      by_model_(names_.size()) {}

bool Ranks::Taken::take(std::uint32_t list, double rank) {
  if (rank > 64) return later.emplace(list, rank).second;
  const std::uint64_t bit = std::uint64_t{1} << (static_cast<int>(rank) - 1);
  return (std::exchange(first[list], first[list] | bit) & bit) == 0;
}

void Ranks::require_sound(const Batch& batch, const Rows& rows) {
  const Column ids = batch.column(column_);
  const Bits blank = pack_blank(ids);
  std::vector<std::uint32_t> list(batch.rows);
  lists_.encode(ids, blank, list, threads_);
  for (std::size_t model = 0; model < by_model_.size(); ++model) {
    by_model_[model].first.resize(lists_.size());
    const Numbers ranks = rows.outputs.at(model)->widened();
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const double rank = ranks.doubles()[row];
      const double count = rows.count.empty() ? 1 : rows.count[row];
      if (std::isnan(rank) || blank[row] || count == 0) continue;
      const bool is_rank = rank >= 1 && rank == std::floor(rank);
      if (is_rank && count == 1 && by_model_[model].take(list[row], rank)) continue;
      const std::string place =
          say(quote(names_[model]), " has ", general(rank), " in ", batch.where(row));
      require(is_rank, place, ". For `metric` exposure, give each row's rank: 1, 2, 3 and so on.");
      refuse(place, ", and the list ", quote(batch.text(column_, row)),
             " has that rank twice. Check that `cluster` names one list, and break any ties.");
    }
  }
}

}  // namespace stillfair
