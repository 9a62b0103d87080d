#include "stats/completions.hpp"

#include "stats/bounds/bound.hpp"

namespace stillfair {
namespace {

Completed with_positive(Completed cells, const Completions::Pattern& rows, double share) {
  cells[rows.places[0]] += rows.by_truth[kUnknown].times(1 - share);
  cells[rows.places[1]] += rows.by_truth[kUnknown].times(share);
  return cells;
}

}  // namespace

Confusion confusion_of(const Completed& cells, std::size_t model) {
  Confusion counts{};
  for (std::size_t at = 0; at < cells.size(); ++at) {
    counts[at / 4 * 2 + (at >> (1 - model) & 1)] += cells[at].weight;
  }
  return counts;
}

Completions::Completions(const Patterns& patterns, Weights weights, bool imputes) {
  for (std::size_t pair = 0; pair < 9; ++pair) {
    const std::size_t before = pair / 3;
    const std::size_t after = pair % 3;
    Pattern rows{patterns[before][after], {}};
    for (const std::size_t truth : {0, 1}) {
      const auto filled = [&](std::size_t decision, double weight) {
        return decision != kUnknown ? decision : weight > 0 ? truth : 1 - truth;
      };
      rows.places[truth] =
          4 * truth + 2 * filled(before, weights.before) + filled(after, weights.after);
      known_[rows.places[truth]] += rows.by_truth[truth];
    }
    const double labelled = rows.by_truth[0].weight + rows.by_truth[1].weight;
    const double unknown = rows.by_truth[kUnknown].weight;
    const bool is_open = unknown > 0 && !(imputes && labelled > 0);
    if (is_open) {
      open_.push_back(rows);
    } else if (unknown > 0) {
      known_ = with_positive(known_, rows, rows.by_truth[1].weight / labelled);
      imputed_.push_back(rows);
    }
    if (is_open || (before == kUnknown && weights.before != 0) ||
        (after == kUnknown && weights.after != 0)) {
      guessed_ += labelled * !is_open + unknown;
    }
  }
}

Completed Completions::middle() const {
  Completed cells = known_;
  for (const Pattern& rows : open_) cells = with_positive(cells, rows, 0.5);
  return cells;
}

Completed Completions::highest(const std::function<double(const Completed&)>& score) const {
  constexpr int kNarrowings = 16;
  Completed best = middle();
  double record = -kInfinity;
  for (std::size_t mixed = 0; mixed < open_.size(); ++mixed) {
    for (std::size_t positive = 0; positive < std::size_t{1} << open_.size(); ++positive) {
      if ((positive >> mixed & 1) != 0) continue;
      Completed others = known_;
      for (std::size_t at = 0; at < open_.size(); ++at) {
        if (at == mixed) continue;
        others = with_positive(others, open_[at], static_cast<double>(positive >> at & 1));
      }
      const auto attempt = [&](double share) {
        const Completed cells = with_positive(others, open_[mixed], share);
        const double found = score(cells);
        if (found > record) std::tie(record, best) = std::pair(found, cells);
        return found;
      };
      // A sum of two quotients turns at most once along the way.
      double low = 0;
      double high = 1;
      attempt(low);
      attempt(high);
      for (int step = 0; step < kNarrowings; ++step) {
        const double centre = (low + high) / 2;
        (attempt(centre + 1e-6) > attempt(centre) ? low : high) = centre;
      }
    }
  }
  return best;
}

}  // namespace stillfair
