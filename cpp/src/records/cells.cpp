#include "records/cells.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "counts/parts.hpp"
#include "data/names.hpp"
#include "records/storage.hpp"

namespace stillfair {
namespace {

// Three truths by three audited decisions.
constexpr std::size_t kCells = 9;
// By audited decision: the updated one that flips it.
constexpr std::array<std::size_t, 3> kFlipped{1, 0, 1};

std::optional<int> value_at(std::size_t index) {
  return index == kUnknown ? std::nullopt : std::optional(static_cast<int>(index));
}

std::size_t index_of(const std::optional<int>& value) { return value.value_or(kUnknown); }

std::uint64_t rows_of(const Cell& cell) { return static_cast<std::uint64_t>(cell.rows); }

// One cell's sums for each update.
struct Lines {
  std::vector<std::uint64_t> rows;
  std::vector<double> weights;
  std::vector<double> squares;

  void add(const Cell& cell, bool weighted) {
    rows.push_back(rows_of(cell));
    if (!weighted) return;
    weights.push_back(cell.weight);
    squares.push_back(cell.squared_weight);
  }
};

template <typename Number>
Omitted<std::vector<Number>> unless_empty(std::vector<Number>& numbers) {
  if (numbers.empty()) return {};
  return std::move(numbers);
}

std::vector<RecordedCell> recorded_cells(const Tally& tally, std::size_t group) {
  std::array<Lines, kCells> flips;
  std::array<Lines, kCells> undecided;
  for (std::size_t update = 0; update < tally.updates(); ++update) {
    const Patterns patterns = tally.patterns(group, update);
    for (std::size_t at = 0; at < kCells; ++at) {
      flips[at].add(patterns[at % 3][kFlipped[at % 3]][at / 3], tally.weighted());
      undecided[at].add(patterns[at % 3][kUnknown][at / 3], tally.weighted());
    }
  }
  const Patterns audited = tally.patterns(group);
  std::vector<RecordedCell> cells;
  for (std::size_t at = 0; at < kCells; ++at) {
    const Cell& all = audited[at % 3][at % 3][at / 3];
    if (all.rows == 0) continue;
    if (std::ranges::none_of(undecided[at].rows, std::identity())) undecided[at] = {};
    const auto weighed = [&](double sum) { return tally.weighted() ? sum : Omitted<double>(); };
    cells.push_back({value_at(at / 3), value_at(at % 3), rows_of(all), unless_empty(flips[at].rows),
                     weighed(all.weight), weighed(all.squared_weight),
                     unless_empty(flips[at].weights), unless_empty(flips[at].squares),
                     unless_empty(undecided[at].rows), unless_empty(undecided[at].weights),
                     unless_empty(undecided[at].squares)});
  }
  return cells;
}

}  // namespace

std::string RecordedGroup::name_of(const RecordedCell& cell) const {
  return say(group.empty() ? "all rows" : name().name(),
             cell.truth ? say(", truth ", *cell.truth) : "",
             cell.decision ? say(", decision ", *cell.decision) : ", no decision");
}

void RecordedGroup::validate() const {
  const auto is_binary = [](const std::optional<int>& value) {
    return !value || value == 0 || value == 1;
  };
  const auto is_rows = [](std::uint64_t rows) {
    return static_cast<double>(rows) <= Tally::kMaxRows;
  };
  const auto is_weight = [](double weight) { return weight >= 0; };
  const auto all = [](auto is_valid, const auto&... lists) {
    return ((!lists || std::ranges::all_of(*lists, is_valid)) && ...);
  };
  require_valid(cells.size() <= kCells, "cells");
  for (const RecordedCell& cell : cells) {
    require_valid(is_binary(cell.truth) && is_binary(cell.decision) && is_rows(cell.rows) &&
                      is_weight(cell.weight.value_or(0)) &&
                      is_weight(cell.squared_weight.value_or(0)) &&
                      all(is_rows, cell.flips, cell.undecided) &&
                      all(is_weight, cell.flipped_weights, cell.flipped_squared_weights,
                          cell.undecided_weights, cell.undecided_squared_weights),
                  "cells");
  }
  for (const auto* parts : {&classes, &cutoffs}) {
    for (const auto& [label, own] : parts->value_or(decltype(classes)::value_type())) {
      RecordedGroup{.cells = own}.validate();
    }
  }
}

RecordedGroups recorded_groups(const Tally& tally, const std::vector<Group>& groups) {
  RecordedGroups recorded(groups.size());
  for (std::size_t at = 0; at < groups.size(); ++at) {
    recorded[at] = {groups[at].values, groups[at].within, true, recorded_cells(tally, at)};
    if (!tally.parts || tally.parts->all.empty()) continue;
    const bool by_cutoff = tally.parts->fixed_cutoffs > 0;
    auto& stored = (by_cutoff ? recorded[at].cutoffs : recorded[at].classes).emplace();
    for (const TallyPart& part : by_cutoff ? tally.parts->landmarks : tally.parts->all) {
      if (at < part.tally.groups()) stored.emplace_back(part.label, recorded_cells(part.tally, at));
    }
  }
  return recorded;
}

Tally audited_tally(const RecordedGroups& groups, bool weighted) {
  Tally::State state{.weighted = weighted};
  state.rows.resize(groups.size() * Tally::kKinds);
  state.undecided_rows.resize(groups.size() * Tally::kUndecidedKinds);
  state.weights.resize(weighted ? state.rows.size() : 0);
  state.undecided_weights.resize(weighted ? state.undecided_rows.size() : 0);
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (const RecordedCell& cell : groups[group].cells) {
      const std::size_t truth = index_of(cell.truth);
      const std::size_t at = cell.decision
                                 ? group * Tally::kKinds + 2 * truth + index_of(cell.decision)
                                 : group * Tally::kUndecidedKinds + kCells + truth;
      (cell.decision ? state.rows : state.undecided_rows).at(at) += cell.rows;
      if (!weighted) continue;
      const double weight = cell.weight.value_or(0);
      const double squares = cell.squared_weight.value_or(0);
      require(weight <= static_cast<double>(cell.rows) * 2 * Tally::kMaxWeight &&
                  squares <= weight * 2 * Tally::kMaxWeight,
              "The record is damaged: its weights do not fit its rows.");
      (cell.decision ? state.weights : state.undecided_weights)[at] +=
          {ExactSum::of(weight), ExactSum::of(squares)};
      // The sums show only that some row weighed this much or more.
      state.largest_weight = std::fmax(state.largest_weight, squares / weight);
    }
  }
  return Tally(std::move(state));
}

std::shared_ptr<const Parts> audited_parts(const RecordedGroups& groups, const Parts& parts,
                                           std::span<const std::int64_t> group_of,
                                           std::size_t in_all) {
  Parts audited;
  for (const TallyPart& part : parts.all) {
    RecordedGroups own(groups.size());
    for (std::size_t at = 0; at < groups.size(); ++at) {
      const auto& stored = parts.fixed_cutoffs > 0 ? groups[at].cutoffs : groups[at].classes;
      if (!stored) continue;
      for (const auto& [label, cells] : *stored) {
        if (label_key(label) == label_key(part.label)) own[at].cells = cells;
      }
    }
    audited.all.push_back({audited_tally(own, part.tally.weighted()).regrouped(group_of, in_all)});
  }
  return std::make_shared<const Parts>(std::move(audited));
}

std::vector<std::uint64_t> cell_rows(const Tally& tally, std::size_t model) {
  // By group, truth and audited decision: all rows, the flipped and the undecided. The audited
  // model has all rows three times.
  std::vector<std::uint64_t> whole;
  // Counts of undecided rows are hashed only where there are some.
  std::vector<std::uint64_t> decided;
  bool has_undecided = false;
  for (std::size_t group = 0; group < tally.groups(); ++group) {
    const Patterns patterns = model > 0 ? tally.patterns(group, model - 1) : tally.patterns(group);
    for (std::size_t at = 0; at < kCells; ++at) {
      const auto rows = [&](std::size_t after) { return rows_of(patterns[at % 3][after][at / 3]); };
      const std::uint64_t all = rows(0) + rows(1) + rows(kUnknown);
      const std::uint64_t flipped = model > 0 ? rows(kFlipped[at % 3]) : all;
      whole.insert(whole.end(), {all, flipped, model > 0 ? rows(kUnknown) : all});
      if (at % 3 != kUnknown) decided.insert(decided.end(), {all, flipped});
      has_undecided |= (at % 3 == kUnknown ? all : rows(kUnknown)) > 0;
    }
  }
  return has_undecided ? whole : decided;
}

Texts small_cells(const RecordedGroups& groups, std::span<const std::string> updates) {
  Texts names;
  for (const RecordedGroup& group : groups) {
    for (const RecordedCell& cell : group.cells) {
      const std::string name = group.name_of(cell);
      const auto name_if_few = [&](std::uint64_t rows, const auto&... more) {
        if (rows > 0 && rows < kFewPeople) names.push_back(say(name, more..., " (", rows, ')'));
      };
      name_if_few(cell.rows);
      if (cell.rows < kFewPeople || !cell.flips) continue;
      for (std::size_t at = 0; at < updates.size(); ++at) {
        name_if_few(cell.flips->at(at), ", changed by ", updates[at]);
        name_if_few(cell.rows - cell.flips->at(at), ", kept by ", updates[at]);
      }
    }
  }
  return names;
}

ShortCells short_cells(const Tally& tally, std::size_t group, std::size_t number) {
  require(group < tally.groups(), "There is no group ", group, '.');
  const auto own = [&](const std::vector<std::uint64_t>& all) {
    const std::size_t width = all.size() / tally.groups();
    return std::span(all).subspan(group * width, width);
  };
  ShortCells cells{number};
  std::ranges::copy(own(tally.state().rows), std::back_inserter(cells));
  const auto undecided = own(tally.state().undecided_rows);
  if (std::ranges::any_of(undecided, std::identity())) {
    std::ranges::copy(undecided, std::back_inserter(cells));
  }
  return cells;
}

Tally tally_of(std::size_t updates, std::size_t groups, const std::vector<ShortCells>& listed) {
  const std::size_t width = Tally::kKinds * (updates + 1);
  const std::size_t more = Tally::kUndecidedKinds * (updates + 1);
  std::size_t used = 0;
  for (const ShortCells& own : listed) {
    require((own.size() == 1 + width || own.size() == 1 + width + more) && own[0] < groups,
            "The monitor's state is damaged: its counts do not fit its groups.");
    used = std::max<std::size_t>(used, own[0] + 1);
  }
  Tally::State state{.updates = updates};
  state.rows.resize(used * width);
  for (const ShortCells& own : listed) {
    std::copy_n(&own[1], width, &state.rows[own[0] * width]);
    if (own.size() == 1 + width) continue;
    state.undecided_rows.resize(used * more);
    std::copy_n(&own[1 + width], more, &state.undecided_rows[own[0] * more]);
  }
  return Tally(std::move(state));
}

}  // namespace stillfair
