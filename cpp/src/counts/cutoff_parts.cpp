// From scores by slot to the cells at each cut-off and step.

#include <algorithm>

#include "counts/score_slots.hpp"

namespace stillfair {
namespace {

// Rows with their weights, which add and subtract exactly.
struct Mass {
  std::uint64_t rows = 0;
  Tally::Weights weights;

  friend Mass operator+(Mass a, const Mass& b) { return {a.rows + b.rows, a.weights += b.weights}; }
  friend Mass operator-(const Mass& a, const Mass& b) {
    return {a.rows - b.rows,
            {a.weights.sum - b.weights.sum, a.weights.squares - b.weights.squares}};
  }
  Cell cell(bool weighted) const {
    const auto count = static_cast<double>(rows);
    return weighted ? Cell{count, weights.sum.value(), weights.squares.value()} : Cell::of(count);
  }
};

using ByWay = std::array<Mass, SlotTable::kWays>;

// One group's rows of one truth under one update: by slot, and summed from each slot up.
class SlotSums {
 public:
  SlotSums(const SlotTable& table, std::size_t group, std::size_t line, std::size_t truth)
      : in_(table.slots()), from_(table.slots()) {
    for (std::size_t slot = table.slots(); slot-- > 0;) {
      for (std::size_t way = 0; way < SlotTable::kWays; ++way) {
        const std::size_t at =
            table.start(group, line) + slot * SlotTable::kCells + truth * SlotTable::kWays + way;
        in_[slot][way] = {table.rows[at], table.weighted ? table.weights[at] : Tally::Weights()};
        if (slot + 1 < table.slots()) from_[slot][way] = from_[slot + 1][way] + in_[slot][way];
      }
    }
  }

  const Mass& tied_in(std::size_t slot) const { return in_[slot][SlotTable::tied]; }

  // By [audited decision][updated decision]. An odd slot is a cut-off, and an even one a step.
  std::array<std::array<Mass, 3>, 3> cells_at(std::size_t slot) const {
    using enum SlotTable::Way;
    const bool is_step = slot % 2 == 0;
    const ByWay open = is_step ? in_[slot] : ByWay();
    const ByWay& on = from_[slot + is_step];
    const ByWay& all = from_[0];
    const auto off = [&](std::size_t way) { return all[way] - on[way] - open[way]; };
    std::array<std::array<Mass, 3>, 3> cells;
    cells[1][1] = on[tied] + on[to_same_slot] + on[to_higher] + on[from_higher];
    cells[1][0] = on[to_lower] - on[from_higher] - open[from_higher];
    cells[0][1] = on[from_lower] - on[to_higher] - open[to_higher];
    cells[0][0] = off(tied) + off(to_same_slot) + off(to_lower) + off(from_lower);
    cells[1][kUnknown] = on[to_none] + open[from_higher];
    cells[0][kUnknown] = off(to_none) + open[from_lower];
    cells[kUnknown][1] = on[from_none] + open[to_higher];
    cells[kUnknown][0] = off(from_none) + open[to_lower];
    cells[kUnknown][kUnknown] =
        open[tied] + open[to_same_slot] + open[to_none] + open[from_none] + in_.back()[to_none];
    return cells;
  }

 private:
  std::vector<ByWay> in_;
  std::vector<ByWay> from_;
};

// The steps that hold rows, and the highest of each run of cut-offs that decide alike.
std::vector<std::size_t> telling_slots(const SlotTable& table) {
  const std::vector<bool> is_held = table.held_slots();
  const std::size_t last = 2 * table.knots.size() - 1;
  std::vector<std::size_t> slots;
  for (std::size_t slot = 1; slot <= last; ++slot) {
    if (slot == last || is_held[slot] || (slot % 2 == 1 && is_held[slot + 1]))
      slots.push_back(slot);
  }
  return slots;
}

// Writes one truth's cells of one group and update, as Tally::State lays them out.
void write_cells(Tally::State& state, const std::array<std::array<Mass, 3>, 3>& cells,
                 std::size_t group, std::size_t update, std::size_t truth) {
  const auto write = [&](std::size_t line, bool is_undecided, std::size_t kind, const Mass& mass) {
    const std::size_t kinds = is_undecided ? Tally::kUndecidedKinds : Tally::kKinds;
    const std::size_t at = (group * (state.updates + 1) + line) * kinds + kind;
    (is_undecided ? state.undecided_rows : state.rows)[at] = mass.rows;
    if (state.weighted) (is_undecided ? state.undecided_weights : state.weights)[at] = mass.weights;
  };
  for (std::size_t before = 0; before <= kUnknown; ++before) {
    const auto& [negative, positive, unknown] = cells[before];
    const bool is_undecided = before == kUnknown;
    const std::size_t kind = is_undecided ? 9 + truth : 2 * truth + before;
    write(0, is_undecided, kind, negative + positive + unknown);
    if (state.updates == 0) continue;
    write(update + 1, is_undecided, kind, before == 1 ? negative : positive);
    write(update + 1, true, 3 * truth + before, unknown);
  }
}

Tally::State empty_state_like(const Tally& tally) {
  Tally::State state{tally.updates(), tally.weighted(), tally.largest_weight()};
  const std::size_t lines = tally.groups() * (tally.updates() + 1);
  state.rows.resize(lines * Tally::kKinds);
  state.undecided_rows.resize(lines * Tally::kUndecidedKinds);
  state.weights.resize(state.weighted ? state.rows.size() : 0);
  state.undecided_weights.resize(state.weighted ? state.undecided_rows.size() : 0);
  return state;
}

// Evenly spaced, from one end of the range to the other.
std::vector<TallyPart> landmarks_among(const std::vector<TallyPart>& all,
                                       const ScoreSlots& scores) {
  constexpr std::size_t kSpaces = 8;
  std::vector<TallyPart> landmarks;
  for (std::size_t at = 0; at <= kSpaces; ++at) {
    const double cutoff = scores.fixed_cutoff(at * (scores.fixed_cutoffs() - 1) / kSpaces);
    const auto alike = std::ranges::find_if(
        all, [&](const TallyPart& part) { return !part.above && part.cutoff >= cutoff; });
    landmarks.emplace_back(*alike).label = general(cutoff);
  }
  return landmarks;
}

}  // namespace

void require_scores_in_range(const Scanned& scanned, const Inputs& inputs) {
  const SlotTable& table = scanned.tally.summaries.find<ScoreSlots>()->finest();
  for (std::size_t model = 0; model <= table.updates; ++model) {
    const std::string name = quote(inputs.decisions.sources[model].name);
    const Seen& seen = scanned.decisions[model];
    require(seen.numbers.lowest() == HUGE_VAL || !seen.only_binary_scores, name,
            " gives only 0 and 1, which every cut-off decides alike. Give its scores, or leave out "
            "`cutoffs`.");
    std::array<std::uint64_t, 2> ever_decided{};
    for (std::size_t at = 0; at < 3 * table.groups(); ++at) {
      const SlotSums sums(table, at / 3, model == 0 ? 0 : model - 1, at % 3);
      const std::array ends{sums.cells_at(2 * table.knots.size() - 1), sums.cells_at(1)};
      for (std::size_t cell = 0; cell < 6; ++cell) {
        const std::size_t own = cell / 3;
        ever_decided[own] +=
            (model == 0 ? ends[own][own][cell % 3] : ends[own][cell % 3][own]).rows;
      }
    }
    require(ever_decided[0] > 0 && ever_decided[1] > 0, "Every cut-off from ",
            general(table.knots.front()), " to ", general(table.knots.back()), " selects ",
            ever_decided[1] > 0 ? "every row" : "no row", " under ", name,
            ". Give `cutoffs` on the scale of the scores, which all models must share.");
  }
}

void add_cutoff_parts(Counts& counts) {
  const ScoreSlots& scores = *counts.tally.summaries.find<ScoreSlots>();
  const SlotTable& table = scores.finest();
  const std::vector<std::size_t> slots = telling_slots(table);
  Parts parts{std::vector<TallyPart>(slots.size()), scores.fixed_cutoffs()};
  std::vector<Tally::State> states(slots.size(), empty_state_like(counts.tally));
  for (std::size_t at = 0; at < slots.size(); ++at) {
    TallyPart& part = parts.all[at];
    part.cutoff = table.knots[slots[at] / 2];
    if (slots[at] % 2 == 1) continue;
    part.above = table.knots[slots[at] / 2 - 1];
    part.open.resize(counts.tally.groups() * table.lines());
  }
  for (std::size_t listed_at = 0; listed_at < 3 * table.groups() * table.lines(); ++listed_at) {
    const std::size_t truth = listed_at % 3;
    const std::size_t line = listed_at / 3 % table.lines();
    const std::size_t group = listed_at / 3 / table.lines();
    const SlotSums sums(table, group, line, truth);
    for (std::size_t at = 0; at < slots.size(); ++at) {
      const auto cells = sums.cells_at(slots[at]);
      write_cells(states[at], cells, group, line, truth);
      if (!parts.all[at].above) continue;
      TallyPart::Open& open = parts.all[at].open[listed_at / 3];
      const Mass& tied = sums.tied_in(slots[at]);
      open.tied[truth] = tied.cell(table.weighted);
      open.others[truth] = (cells[kUnknown][kUnknown] - tied).cell(table.weighted);
    }
  }
  for (std::size_t at = 0; at < slots.size(); ++at) {
    parts.all[at].tally = Tally(std::move(states[at]));
    parts.all[at].tally.summaries = scores.clusters_at(slots[at]);
  }
  parts.landmarks = landmarks_among(parts.all, scores);
  counts.tally.parts = std::make_shared<const Parts>(std::move(parts));
}

}  // namespace stillfair
