#include "counts/cutoff_errors.hpp"

#include <algorithm>
#include <cmath>

#include "counts/clusters.hpp"

namespace stillfair {
namespace {

// In standard errors of a cut-off's rank: how far sampling is taken to move it, and the least tie
// that counts as a block.
constexpr double kReach = 3.5;
constexpr double kLeastBlock = 0.25;

// Visits the cells of all groups, with the audited model's decision and this model's.
template <typename Visit>
void for_each_cell(const Tally& tally, std::size_t model, Visit visit) {
  for (std::size_t group = 0; group < tally.groups(); ++group) {
    const Patterns patterns = model == 0 ? tally.patterns(group) : tally.patterns(group, model - 1);
    for (std::size_t audited = 0; audited <= kUnknown; ++audited) {
      for (std::size_t own = 0; own < kUnknown; ++own) {
        for (const Cell& cell : patterns[audited][own]) visit(audited, own, cell);
      }
    }
  }
}

// The sum over clusters of the square of their rows' worth(audited decision, this model's).
template <typename Worth>
double squared_over(const Clusters& clusters, std::size_t groups, std::size_t model, Worth worth) {
  std::vector<double> by_cell(Clusters::kCells, NAN);
  for (std::size_t cell = 0; cell < by_cell.size(); ++cell) {
    const std::size_t audited = cell / 9;
    const std::size_t own = model == 0 ? audited : cell / 3 % 3;
    if (own != kUnknown) by_cell[cell] = worth(audited, own);
  }
  std::vector<Clusters::Priced> all(groups, {0, by_cell});
  for (std::size_t group = 0; group < groups; ++group) all[group].group = group;
  return clusters.squared_worth(model == 0 ? 0 : model - 1, all);
}

struct RankError {
  // Of the selected weight, and its covariance with the audited model's.
  double variance = 0;
  double covariance = 0;
  double flips = 0;
  // The weight that turns on with one standard error, as the one block leaves the selection, and
  // as the other joins it.
  std::vector<Near> by_group;
};

RankError rank_error(const Tally& tally, std::size_t model, double top, double audited_share) {
  RankError error;
  const double share = selection_of(tally, model).share();
  for_each_cell(tally, model, [&](std::size_t audited, std::size_t own, const Cell& cell) {
    const double off = static_cast<double>(own) - share;
    error.variance += cell.squared_weight * off * off;
    if (audited == kUnknown) return;
    error.covariance += cell.squared_weight * off * (static_cast<double>(audited) - audited_share);
    if (audited != own) error.flips += cell.rows;
  });
  if (const auto* clusters = tally.summaries.find<Clusters>()) {
    const auto with_audited = [&](double factor) {
      return squared_over(*clusters, tally.groups(), model, [&](auto audited, auto own) {
        const double other = audited == kUnknown ? 0 : static_cast<double>(audited) - audited_share;
        return static_cast<double>(own) - share + factor * other;
      });
    };
    error.variance = with_audited(0);
    error.covariance = (with_audited(1) - with_audited(-1)) / 4;
  }
  double band = 0;
  for (std::size_t group = 0; group < tally.groups(); ++group) {
    for (const double weight : error.by_group.emplace_back(tally.near(group, model))[0])
      band += weight;
  }
  // Ties may have moved the real share, and the error is that at the share asked for.
  const double standard = std::sqrt(error.variance * top * (1 - top) / (share * (1 - share)));
  for (Near& near : error.by_group) {
    for (double& weight : near[0]) weight *= band > 0 ? standard / band : 0;
    for (double& weight : near[1]) weight = -weight;
  }
  return error;
}

// The update's rank error is partly the audited model's and partly its own. Blocks cross a cut-off
// together only where the two models cannot be told apart.
CutoffMoves moves_of(const RankError& audited, const RankError& update, std::size_t group,
                     bool are_alike) {
  const double shared =
      are_alike || audited.variance * update.variance == 0
          ? 1
          : std::clamp(update.covariance / std::sqrt(audited.variance * update.variance), -1.0,
                       1.0);
  const Near& before = audited.by_group[group];
  const Near& after = update.by_group[group];
  CutoffMoves moves{};
  for (std::size_t truth = 0; truth <= kUnknown; ++truth) {
    moves[0][0][truth] = before[0][truth];
    moves[0][1][truth] = after[0][truth] * shared;
    moves[1][1][truth] = after[0][truth] * std::sqrt(1 - shared * shared);
  }
  for (const std::size_t block : {0, 1}) {
    moves[kNormalMoves + block][0] = before[1 + block];
    moves[kNormalMoves + block + (are_alike ? 0 : 2)][1] = after[1 + block];
  }
  return moves;
}

}  // namespace

Selection selection_of(const Tally& tally, std::size_t model) {
  Selection all;
  for_each_cell(tally, model, [&](std::size_t, std::size_t own, const Cell& cell) {
    all.weight += cell.weight;
    all.squared_weight += cell.squared_weight;
    if (own == 1) all.selected += cell.weight;
  });
  return all;
}

Cut cut_at_top(double top, const KeptScores& kept, const Tally& tally, std::size_t model) {
  const Selection all = selection_of(tally, model);
  // Rounding must not make 30% of 1,000 rows more than 300.
  const double wanted = top * all.weight * (1 - (tally.weighted() ? 1e-10 : 1e-15));
  const double spread = std::sqrt(top * (1 - top));
  // The heavy rows could all lie on the smaller side of the cut-off.
  const double error =
      std::sqrt(all.squared_weight) * (tally.weighted() ? std::max(top, 1 - top) : spread);
  // The band's share shrinks more slowly than the error does, so its mix of groups grows steady.
  const double band =
      2 * spread * all.weight / std::cbrt(all.weight * all.weight / all.squared_weight);
  // So could whole clusters.
  const auto* clusters = tally.summaries.find<Clusters>();
  const auto whole = [](auto, auto) { return 1.0; };
  const double stray =
      kReach * error *
      (clusters != nullptr
           ? std::sqrt(squared_over(*clusters, tally.groups(), model, whole) / all.squared_weight)
           : 1);
  const double reach = std::max(band, stray);
  const Ranking ranking = kept.ranking(model, wanted - reach, wanted + reach);
  const Tie* const last = &ranking.at(wanted);
  const Tie* const earliest = &ranking.at(wanted - stray);
  const Tie* const latest = &ranking.at(wanted + stray);
  // Deep inside one tie, the cut-off is the population's.
  if (earliest == latest) return {*last};
  const auto largest_block = [&](std::span<const Tie> ties) -> ScoreRange {
    const auto tie = std::ranges::max_element(ties, {}, &Tie::weight);
    if (tie == ties.end() || tie->weight() < kLeastBlock * error) return {};
    return {tie->score, tie->score};
  };
  return {*last,
          {{ranking.at(wanted + band).score, ranking.at(wanted - band).score},
           largest_block({earliest + 1, last + 1}),
           largest_block({last + 1, latest + 1})}};
}

std::vector<CutoffMoves> cutoff_moves(const Tally& tally, double top) {
  const std::size_t models = tally.updates() + 1;
  const double audited_share = selection_of(tally, 0).share();
  const RankError audited = rank_error(tally, 0, top, audited_share);
  std::vector<CutoffMoves> moves(tally.groups() * models);
  for (std::size_t model = 0; model < models; ++model) {
    const RankError own = rank_error(tally, model, top, audited_share);
    const bool are_alike = own.flips == 0 && own.by_group == audited.by_group;
    for (std::size_t group = 0; group < tally.groups(); ++group) {
      moves[group * models + model] = moves_of(audited, own, group, are_alike);
    }
  }
  return moves;
}

}  // namespace stillfair
