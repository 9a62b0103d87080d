#include "counts/tally.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "data/packing.hpp"

namespace stillfair {
namespace {

template <typename Predicate>
std::size_t first_unless(std::span<const double> values, const Bits* dropped, Predicate is_good) {
  require(dropped == nullptr || dropped->size() >= values.size(), "Columns differ in length.");
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!is_good(values[row]) && (dropped == nullptr || !(*dropped)[row])) return row;
  }
  return values.size();
}

void require_consistent(const Rows& rows, const Tally& tally) {
  const std::size_t size = rows.group.size();
  const auto require_size = [&](std::size_t other) {
    require(other == size, "Columns differ in length: ", size, " and ", other, " rows.");
  };
  require(rows.decision != nullptr, "Rows need decisions.");
  require(rows.updates.size() == tally.updates(), "Expected ", tally.updates(), " updates, got ",
          rows.updates.size(), ".");
  for (const Bits* bits : {rows.decision, rows.truth, rows.truth_missing, rows.dropped}) {
    if (bits != nullptr) require_size(bits->size());
  }
  for (const Bits* update : rows.updates) require_size(update != nullptr ? update->size() : 0);
  require(rows.undecided.empty() || rows.undecided.size() == tally.updates() + 1,
          "Give the undecided rows of every model, or of none.");
  for (const Bits* bits : rows.undecided) require_size(bits != nullptr ? bits->size() : size);
  if (!rows.count.empty()) require_size(rows.count.size());
  require(tally.weighted() || rows.weight.empty(), "This tally takes no weights.");
  if (tally.weighted()) require_size(rows.weight.size());

  const Code highest = highest_code(rows.group);
  require(size == 0 || highest < rows.groups, "Group ", highest, " is past the ", rows.groups,
          " groups declared.");
  require(first_bad_count(rows.count, rows.dropped) == rows.count.size(),
          "A count must be a whole number, 0 or more.");
  require(first_bad_weight(rows.weight, rows.dropped) == rows.weight.size(),
          "A weight must be 0, or from ", Tally::kMinWeight, " to ", Tally::kMaxWeight, ".");
}

void require_countable(double rows) {
  require(rows <= Tally::kMaxRows, "The counts add up to more than ", Tally::kMaxRows,
          " rows. If they are sampling weights, pass them as `weight`.");
}

// A cell's sums, which subtract exactly.
struct Sums {
  std::uint64_t rows = 0;
  Tally::Weights weights;

  Sums operator-(const Sums& part) const {
    require(part.rows <= rows, "A cell has more flips than rows.");
    return {rows - part.rows,
            {weights.sum - part.weights.sum, weights.squares - part.weights.squares}};
  }
  Cell cell() const {
    return {static_cast<double>(rows), weights.sum.value(), weights.squares.value()};
  }
};

// The same without weights, which is much quicker.
struct Count {
  std::uint64_t rows = 0;

  Count operator-(const Count& part) const {
    require(part.rows <= rows, "A cell has more flips than rows.");
    return {rows - part.rows};
  }
  Cell cell() const { return Cell::of(static_cast<double>(rows)); }
};

template <typename Counts>
void add_group(Counts& to, const Counts& from, std::size_t target, std::size_t source,
               std::size_t cells) {
  for (std::size_t i = 0; i < cells && !from.empty(); ++i) {
    to[target * cells + i] += from[source * cells + i];
  }
}

// The same for sums that need not have a place for every group.
template <typename Totals>
void add_models(Totals& to, const Totals& from, std::size_t target, std::size_t source,
                std::size_t models) {
  if ((source + 1) * models > from.size()) return;
  to.resize(std::max(to.size(), (target + 1) * models));
  for (std::size_t i = 0; i < models; ++i)
    add_each(to[target * models + i], from[source * models + i]);
}

}  // namespace

std::size_t first_bad_count(std::span<const double> values, const Bits* dropped) {
  return first_unless(values, dropped, [](double count) {
    return count >= 0 && count <= Tally::kMaxRows &&
           count == static_cast<double>(static_cast<std::int64_t>(count));
  });
}

std::size_t first_bad_weight(std::span<const double> values, const Bits* dropped) {
  return first_unless(values, dropped, [](double weight) {
    return weight == 0 || (weight >= Tally::kMinWeight && weight <= Tally::kMaxWeight);
  });
}

Tally::Tally(std::size_t updates, bool weighted)
    : Tally(State{.updates = updates, .weighted = weighted}) {}

Tally::Tally(State state) : state_(std::move(state)) {
  require(state_.updates <= kMaxUpdates, state_.updates, " updates are more than the limit of ",
          "100,000. Check them in several calls, each with its share of `delta`.");
  require(state_.rows.size() % cells_per_group() == 0 &&
              state_.weights.size() == (state_.weighted ? state_.rows.size() : 0),
          "The cell counts do not fill whole groups.");
  const std::size_t undecided = state_.undecided_rows.size();
  require((undecided == 0 || undecided == undecided_index(groups(), 0)) &&
              state_.undecided_weights.size() == (state_.weighted ? undecided : 0),
          "The counts of undecided rows do not fill whole groups.");
  for (std::size_t index = 0; index < state_.rows.size(); ++index) {
    const std::size_t audited = index - index % cells_per_group() + index % kKinds;
    require(state_.rows[index] <= state_.rows[audited], "A cell has more flips than rows.");
  }
  require_countable(rows());
}

Tally Tally::regrouped(std::span<const std::int64_t> group_of, std::size_t groups) const {
  Tally merged(updates(), weighted());
  merged.ensure_groups(groups);
  merged.absorb(*this, group_of);
  return merged;
}

void Tally::ensure_groups(std::size_t count) {
  if (count <= groups()) return;
  const std::size_t limit = weighted() ? kMaxWeightedGroupsTimesUpdates : kMaxGroupsTimesUpdates;
  require(count * updates() <= limit, count, " groups times ", updates(),
          " updates is more than the limit of ", limit,
          ". Check the updates in several calls, each with its share of `delta`.");
  state_.rows.resize(count * cells_per_group());
  if (weighted()) state_.weights.resize(state_.rows.size());
  if (!state_.undecided_rows.empty()) make_room_for_undecided();
}

void Tally::make_room_for_undecided() {
  state_.undecided_rows.resize(undecided_index(groups(), 0));
  if (weighted()) state_.undecided_weights.resize(state_.undecided_rows.size());
}

void Tally::add(const Rows& batch, unsigned threads) {
  require_consistent(batch, *this);
  double added = 0;
  for (std::size_t row = 0; row < std::max(batch.count.size(), batch.weight.size()); ++row) {
    if (batch.dropped != nullptr && (*batch.dropped)[row]) continue;
    const double count = batch.count.empty() ? 1 : batch.count[row];
    added += count;
    if (weighted() && count > 0) {
      state_.largest_weight = std::max(state_.largest_weight, batch.weight[row]);
    }
  }
  require_countable(rows() + added);
  ensure_groups(batch.groups);
  if (!batch.near.empty()) add_near(batch);
  if (std::ranges::all_of(batch.undecided, std::logical_not())) return add_decided(batch, threads);

  // The usual cells take the audited model's rows, and an undecided update flips none of them.
  Rows decided = batch;
  std::vector<Bits> changed;
  changed.reserve(batch.undecided.size());
  if (const Bits* none = batch.undecided[0]) {
    decided.dropped = &changed.emplace_back(batch.dropped ? *batch.dropped | *none : *none);
  }
  for (std::size_t update = 0; update < updates(); ++update) {
    if (const Bits* none = batch.undecided[update + 1]) {
      decided.updates[update] =
          &changed.emplace_back((*batch.updates[update] & ~*none) | (*batch.decision & *none));
    }
  }
  add_decided(decided, threads);
  add_undecided(batch);
}

void Tally::add_decided(const Rows& batch, unsigned threads) {
  // A mask costs a pass per class; past this many classes a pass over the rows is cheaper.
  constexpr std::size_t kMaxMasks = 48;
  const std::size_t kinds = batch.truth == nullptr ? 2 : batch.truth_missing == nullptr ? 4 : 6;
  if (batch.count.empty() && !weighted() && batch.groups * kinds <= kMaxMasks) {
    add_by_masks(batch, threads);
  } else {
    add_by_rows(batch, threads);
  }
}

void Tally::absorb(const Tally& other, std::span<const std::int64_t> group_of) {
  require(other.updates() == updates() && other.weighted() == weighted() &&
              group_of.size() == other.groups() && &other != this,
          "These tallies do not count the same things.");
  require_countable(rows() + other.rows());
  state_.largest_weight = std::max(state_.largest_weight, other.largest_weight());
  const State& more = other.state_;
  const std::size_t cells = cells_per_group();
  const std::size_t undecided = undecided_index(1, 0);
  for (std::size_t group = 0; group < group_of.size(); ++group) {
    if (group_of[group] < 0) continue;
    const auto target = static_cast<std::size_t>(group_of[group]);
    ensure_groups(target + 1);
    if (!more.undecided_rows.empty()) make_room_for_undecided();
    add_group(state_.rows, more.rows, target, group, cells);
    add_group(state_.weights, more.weights, target, group, cells);
    add_group(state_.undecided_rows, more.undecided_rows, target, group, undecided);
    add_group(state_.undecided_weights, more.undecided_weights, target, group, undecided);
    add_models(state_.near, more.near, target, group, updates() + 1);
    add_models(cutoff_moves_, other.cutoff_moves_, target, group, updates() + 1);
  }
  summaries.absorb(other.summaries, group_of);
}

void Tally::add_near(const Rows& batch) {
  const std::size_t models = updates() + 1;
  state_.near.resize(groups() * models);
  for (std::size_t model = 0; model < models; ++model) {
    for (std::size_t part = 0; part < batch.near.at(model).size(); ++part) {
      const auto words = batch.near[model][part].words();
      for (std::size_t word = 0; word < words.size(); ++word) {
        for_each_bit(words[word], 64 * word, [&](std::size_t row) {
          if (batch.is_dropped(row)) return;
          state_.near[batch.group[row] * models + model][part][batch.truth_in(row)] +=
              batch.weight_of(row);
        });
      }
    }
  }
}

Near Tally::near(std::size_t group, std::size_t model) const {
  const std::size_t at = group * (updates() + 1) + model;
  return at < state_.near.size() ? state_.near[at] : Near();
}

const CutoffMoves* Tally::cutoff_moves(std::size_t group, std::optional<std::size_t> update) const {
  const std::size_t at = group * (updates() + 1) + (update ? *update + 1 : 0);
  return at < cutoff_moves_.size() ? &cutoff_moves_[at] : nullptr;
}

Patterns Tally::patterns(std::size_t group, std::optional<std::size_t> update) const {
  require(group < groups() && (!update || *update < updates()),
          "There is no such update or group.");
  const std::size_t line = update ? *update + 1 : 0;
  Patterns patterns{};
  const auto fill = [&](auto sums_in) {
    const auto decided = [&](std::size_t at_line, std::size_t kind) {
      return sums_in(state_.rows, state_.weights, index_of(group * kKinds + kind, at_line));
    };
    const decltype(decided(0, 0)) none{};
    const auto undecided = [&](std::size_t at_line, std::size_t kind) {
      if (state_.undecided_rows.empty()) return none;
      return sums_in(state_.undecided_rows, state_.undecided_weights,
                     undecided_index(group, at_line) + kind);
    };
    for (std::size_t truth = 0; truth <= kUnknown; ++truth) {
      for (std::size_t before = 0; before <= kUnknown; ++before) {
        const auto on_line = [&](std::size_t at) {
          return before == kUnknown ? undecided(at, 9 + truth) : decided(at, 2 * truth + before);
        };
        auto& cells = patterns[before];
        if (!update) {
          cells[before][truth] = on_line(0).cell();
          continue;
        }
        const auto left = undecided(line, 3 * truth + before);
        const std::size_t flipped = before == 1 ? 0 : 1;
        cells[kUnknown][truth] = left.cell();
        cells[flipped][truth] = on_line(line).cell();
        cells[1 - flipped][truth] = (on_line(0) - on_line(line) - left).cell();
      }
    }
  };
  if (weighted()) {
    fill([](auto& rows, auto& weights, std::size_t at) { return Sums{rows[at], weights[at]}; });
  } else {
    fill([](auto& rows, auto&, std::size_t at) { return Count{rows[at]}; });
  }
  return patterns;
}

double Tally::rows(std::size_t group) const {
  require(group < groups(), "There is no group ", group, ".");
  const auto audited = std::span(state_.rows).subspan(group * cells_per_group(), kKinds);
  double rows = std::accumulate(audited.begin(), audited.end(), 0.0);
  for (std::size_t kind = 9; kind < kUndecidedKinds && !state_.undecided_rows.empty(); ++kind) {
    rows += static_cast<double>(state_.undecided_rows[undecided_index(group, 0) + kind]);
  }
  return rows;
}

double Tally::rows() const {
  double total = 0;
  for (std::size_t group = 0; group < groups(); ++group) total += rows(group);
  return total;
}

}  // namespace stillfair
