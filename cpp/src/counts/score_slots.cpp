#include "counts/score_slots.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>

#include "base/packed.hpp"
#include "base/parallel.hpp"
#include "counts/kept_clusters.hpp"

namespace stillfair {
namespace {

// Clusters are gathered anew for each.
constexpr double kMostClusteredSteps = 200;
constexpr std::size_t kMostExactScores = 1000;

// Scores that are kept as float are compared as float, as with a threshold.
template <typename Number>
class SlotFinder {
 public:
  explicit SlotFinder(std::span<const double> knots)
      : knots_(knots.begin(), knots.end()),
        lowest_(knots.front()),
        scale_((kBuckets - 2) / (knots.back() - knots.front())),
        first_(kBuckets + 1) {
    for (const Number knot : knots_) ++first_[bucket_of(knot) + 1];
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    knots_.push_back(NAN);
  }

  Slot operator()(Number score) const {
    if (std::isnan(score)) return static_cast<Slot>(2 * knots_.size() - 1);
    std::size_t at = first_[bucket_of(score)];
    while (knots_[at] < score) ++at;
    return static_cast<Slot>(2 * at + (knots_[at] == score));
  }

 private:
  static constexpr int kBuckets = 1 << 14;

  int bucket_of(double score) const {
    // The ends' own buckets hold no scores from far outside, which would cost each a second look.
    const double place = (score - lowest_) * scale_ * (1 - 1.0 / kBuckets) + 1;
    const double above = place > 0 ? place : 0;
    return static_cast<int>(above < kBuckets - 1 ? above : kBuckets - 1);
  }

  std::vector<Number> knots_;
  double lowest_;
  double scale_;
  std::vector<Slot> first_;
};

std::vector<Slot> slots_of(const Numbers& scores, std::span<const double> knots, unsigned threads) {
  const auto find = [&]<typename Number>(std::span<const Number> all) {
    constexpr std::size_t kTaskRows = 1 << 17;
    const SlotFinder<Number> finder(knots);
    std::vector<Slot> slots(all.size());
    parallel_for((all.size() + kTaskRows - 1) / kTaskRows, threads,
                 [&](std::size_t task, unsigned) {
                   const std::size_t end = std::min(all.size(), (task + 1) * kTaskRows);
                   for (std::size_t row = task * kTaskRows; row < end; ++row)
                     slots[row] = finder(all[row]);
                 });
    return slots;
  };
  return std::visit(find, scores.values);
}

bool is_in_a_step(std::size_t slot, std::size_t knots) {
  return slot % 2 == 0 && slot > 0 && slot < 2 * knots;
}

// Where each slot among some knots lies among more.
std::vector<Slot> slots_among(std::span<const double> more, std::span<const double> knots) {
  const SlotFinder<double> finder(more);
  std::vector<Slot> slots;
  for (const double knot : knots) slots.insert(slots.end(), {Slot(finder(knot) - 1), finder(knot)});
  slots.insert(slots.end(), {finder(HUGE_VAL), finder(NAN)});
  return slots;
}

}  // namespace

std::vector<double> cutoff_grid(std::span<const double> range, double most_steps) {
  require(range.size() == 2 && range[0] < range[1] && range[0] > -1e30 && range[1] < 1e30,
          "`cutoffs` takes the lowest cut-off and then the highest, such as 0.3,0.7. For one "
          "cut-off give `threshold`.");
  const double width = range[1] - range[0];
  require(width > std::max({1e-30, 1e-4 * range[1], -1e-4 * range[0]}),
          "The range of `cutoffs` is too narrow to divide. Widen it, or give `threshold`.");
  const double power = std::floor(std::log10(width / most_steps));
  // Dividing by a whole number gives each knot just as its decimal would be read.
  const double ten = std::round(std::pow(10.0, std::abs(power)));
  const auto in_units = [&](double units) { return power < 0 ? units / ten : units * ten; };
  double step = 10;
  for (const double finer : {5, 2, 1}) {
    if (width / in_units(finer) < most_steps + 0.01) step = finer;
  }
  std::vector<double> knots{range[0]};
  const double margin = in_units(step) / 2;
  for (auto at = std::llround(range[0] / in_units(step));; ++at) {
    const double knot = in_units(static_cast<double>(at) * step);
    if (knot > range[1] - margin) break;
    if (knot >= range[0] + margin) knots.push_back(knot);
  }
  knots.push_back(range[1]);
  return knots;
}

double middle_cutoff(std::span<const double> range) {
  const std::vector<double> knots = cutoff_grid(range);
  return knots[knots.size() / 2];
}

void SlotTable::ensure_groups(std::size_t count) {
  if (count <= groups()) return;
  const std::size_t limit = weighted ? 50 : 300;
  require(count * lines() <= limit, "With `cutoffs`", weighted ? say(" and `weight`") : "",
          ", groups times updates may be at most ", limit,
          ". Merge rare groups, or take the strata or the updates in several calls, each with its "
          "share of `delta`.");
  rows.resize(start(count, 0));
  if (weighted) weights.resize(rows.size());
}

std::vector<bool> SlotTable::held_slots() const {
  std::vector<bool> is_held(slots());
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (rows[at] > 0) is_held[at / kCells % slots()] = true;
  }
  return is_held;
}

void SlotTable::add(const Rows& batch, std::span<const std::vector<Slot>> slot_of,
                    unsigned threads) {
  ensure_groups(batch.groups);
  const std::size_t none = slots() - 1;
  const std::size_t stride = start(1, 0);
  const auto add_line = [&](std::size_t line, auto old_scores, auto new_scores, auto add_to) {
    const Slot* const old_slots = slot_of[0].data();
    const Slot* const new_slots = slot_of[updates > 0 ? line + 1 : 0].data();
    const std::size_t first = start(0, line);
    for (std::size_t row = 0; row < batch.group.size(); ++row) {
      if (batch.is_dropped(row)) continue;
      const std::size_t before = old_slots[row];
      const std::size_t after = new_slots[row];
      const std::size_t cell = first + batch.group[row] * stride + batch.truth_in(row) * kWays;
      if (before == none || after == none) [[unlikely]] {
        add_to(cell + (after == none ? before * kCells + to_none : after * kCells + from_none), row,
               1);
        continue;
      }
      const std::size_t is_same = before == after;
      const std::size_t is_apart = old_scores[row] != new_scores[row];
      add_to(cell + before * kCells + (after > before) + is_same * (tied + is_apart), row, 1);
      add_to(cell + after * kCells + from_lower + (after < before), row, 1 - is_same);
    }
  };
  std::uint64_t* const counts = rows.data();
  const auto add_one = [counts](std::size_t cell, std::size_t, std::size_t times) {
    counts[cell] += times;
  };
  const auto add_amounts = [&](std::size_t cell, std::size_t row, std::size_t times) {
    if (times == 0) return;
    const double count = batch.count.empty() ? 1 : batch.count[row];
    counts[cell] += static_cast<std::uint64_t>(count);
    if (!weighted) return;
    const double weight = batch.weight[row];
    weights[cell] += {ExactSum::of(count * weight), ExactSum::of(count * weight * weight)};
  };
  parallel_for(lines(), threads, [&](std::size_t line, unsigned) {
    const auto add_scores = [&](auto old_scores, auto new_scores) {
      if (batch.count.empty() && !weighted) return add_line(line, old_scores, new_scores, add_one);
      add_line(line, old_scores, new_scores, add_amounts);
    };
    std::visit(add_scores, batch.outputs[0]->values,
               batch.outputs[updates > 0 ? line + 1 : 0]->values);
  });
}

void SlotTable::absorb(const SlotTable& other, std::span<const std::int64_t> group_of) {
  const std::vector<Slot> slot_of = slots_among(knots, other.knots);
  for (std::size_t group = 0; group < other.groups(); ++group) {
    if (group_of[group] < 0) continue;
    const auto target = static_cast<std::size_t>(group_of[group]);
    ensure_groups(target + 1);
    for (std::size_t at = 0; at < lines() * other.slots(); ++at) {
      const std::size_t from = other.start(group, 0) + at * kCells;
      const std::size_t to =
          start(target, at / other.slots()) + slot_of[at % other.slots()] * kCells;
      for (std::size_t cell = 0; cell < kCells; ++cell) {
        rows[to + cell] += other.rows[from + cell];
        if (weighted) weights[to + cell] += other.weights[from + cell];
      }
    }
  }
}

void ScoreSlots::add_knots(std::vector<double> more) {
  const SlotTable& old = finest();
  more.insert(more.end(), old.knots.begin(), old.knots.end());
  std::ranges::sort(more);
  more.erase(std::ranges::unique(more).begin(), more.end());
  has_many_scores_ = has_many_scores_ || more.size() > fixed_cutoffs() + kMostExactScores;
  if (has_many_scores_) return exact_.reset();
  if (more.size() == old.knots.size()) return;
  SlotTable finer{std::move(more), old.updates, old.weighted};
  std::vector<std::int64_t> same(old.groups());
  std::iota(same.begin(), same.end(), 0);
  finer.absorb(old, same);
  exact_ = std::move(finer);
}

void ScoreSlots::add(const Rows& rows, const Spec& spec, unsigned threads) {
  if (grid_.knots.empty()) {
    const std::vector<double> range = spec.cutoffs.value_or(std::vector<double>());
    grid_ = {spec.cluster ? cutoff_grid(range, kMostClusteredSteps) : cutoff_grid(range),
             rows.updates.size(), spec.weight.has_value()};
    // Every machine must gather its clusters at the same knots.
    has_many_scores_ = spec.cluster.has_value();
  }
  grid_.ensure_groups(rows.groups);
  std::vector<std::vector<Slot>> slots;
  slots.reserve(rows.outputs.size());
  for (const Numbers* scores : rows.outputs)
    slots.push_back(slots_of(*scores, grid_.knots, threads));

  // Visits a model's scores and their slots on the grid, until `visit` gives false.
  const auto for_each_score = [&](std::size_t model, auto visit) {
    const auto walk = [&](auto scores) {
      for (std::size_t row = 0; row < scores.size() && visit(scores[row], slots[model][row]);)
        ++row;
    };
    std::visit(walk, rows.outputs[model]->values);
  };
  if (!has_many_scores_) {
    std::unordered_set<double> between;
    const SlotFinder<double> known(finest().knots);
    for (std::size_t model = 0; model < slots.size(); ++model) {
      for_each_score(model, [&](double score, Slot slot) {
        if (is_in_a_step(slot, fixed_cutoffs()) && known(score) % 2 == 0) between.insert(score);
        return between.size() <= kMostExactScores;
      });
    }
    add_knots({between.begin(), between.end()});
  }
  grid_.add(rows, slots, threads);
  if (!exact_) return;
  const SlotFinder<double> finder(exact_->knots);
  const std::vector<Slot> finer = slots_among(exact_->knots, grid_.knots);
  for (std::size_t model = 0; model < slots.size(); ++model) {
    for_each_score(model, [&](double score, Slot& slot) {
      slot = is_in_a_step(slot, fixed_cutoffs()) ? finder(score) : finer[slot];
      return true;
    });
  }
  exact_->add(rows, slots, threads);
}

void ScoreSlots::gather(KeptClusters& clusters, unsigned threads) {
  const std::vector<bool> is_held = grid_.held_slots();
  clusters_.resize(2 * grid_.knots.size());
  for (std::size_t slot = 1; slot < clusters_.size(); ++slot) {
    const bool is_step = slot % 2 == 0;
    if (slot > 1 && !is_held[slot - 1] && !(is_step && is_held[slot])) {
      clusters_[slot] = clusters_[slot - 1];
      continue;
    }
    const auto decide = [&](const Numbers& scores) {
      Decided decided = decided_at(scores, grid_.knots[slot / 2]);
      if (is_step) {
        decided.missing =
            ~(decided.positive | scored_within(scores, {-HUGE_VAL, grid_.knots[slot / 2 - 1]}));
      }
      return decided;
    };
    Tally own(grid_.updates, grid_.weighted);
    own.ensure_groups(grid_.groups());
    clusters.gather(own, decide, threads);
    clusters_[slot] = std::move(own.summaries);
  }
}

void ScoreSlots::absorb(const Summary& other, std::span<const std::int64_t> group_of) {
  const auto& more = static_cast<const ScoreSlots&>(other);
  if (grid_.knots.empty()) grid_ = {more.grid_.knots, more.grid_.updates, more.grid_.weighted};
  has_many_scores_ = has_many_scores_ || more.has_many_scores_;
  add_knots(more.finest().knots);
  grid_.absorb(more.grid_, group_of);
  if (exact_) exact_->absorb(more.finest(), group_of);
  clusters_.resize(std::max(clusters_.size(), more.clusters_.size()));
  for (std::size_t slot = 0; slot < more.clusters_.size(); ++slot) {
    clusters_[slot].absorb(more.clusters_[slot], group_of);
  }
}

void ScoreSlots::pack_into(std::string& out) const {
  out += packed(grid_, exact_, has_many_scores_, clusters_);
}

void ScoreSlots::unpack_from(std::string_view& bytes) {
  grid_ = unpack<SlotTable>(bytes);
  exact_ = unpack<std::optional<SlotTable>>(bytes);
  has_many_scores_ = unpack<bool>(bytes);
  clusters_ = unpack<std::vector<Summaries>>(bytes);
}

}  // namespace stillfair
