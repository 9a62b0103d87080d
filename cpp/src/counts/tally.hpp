#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <stillfair/fields.hpp>
#include <vector>

#include "counts/cell.hpp"
#include "counts/cutoff_moves.hpp"
#include "counts/exact_sum.hpp"
#include "counts/summary.hpp"
#include "data/bits.hpp"
#include "data/dictionary.hpp"

namespace stillfair {

struct Numbers;
struct Parts;

// One batch of rows. Only `group`, `groups` and `decision` are required.
struct Rows {
  std::span<const Code> group;
  // Every code in `group` is below this.
  std::size_t groups = 0;
  const Bits* decision = nullptr;
  std::vector<const Bits*> updates;
  const Bits* truth = nullptr;
  const Bits* truth_missing = nullptr;
  // Rows to leave out.
  const Bits* dropped = nullptr;
  // How many rows each stands for, and its sampling weight.
  std::span<const double> count;
  std::span<const double> weight;
  // The rows that the audited model left undecided, then each update. Empty or null for none.
  std::vector<const Bits*> undecided;
  // Under `top`, each model's rows for the parts of a Near, if it has any.
  std::vector<std::span<const Bits>> near;
  // For a measure of numbers, cut-offs or many labels: each model's numbers, and the true ones. NaN
  // stands for a missing one.
  std::vector<const Numbers*> outputs;
  const Numbers* true_outputs = nullptr;

  double weight_of(std::size_t row) const {
    return (count.empty() ? 1 : count[row]) * (weight.empty() ? 1 : weight[row]);
  }
  bool is_dropped(std::size_t row) const { return holds(dropped, row); }
  // Each is 0, 1 or kUnknown. Model 0 is the audited one.
  std::uint8_t truth_in(std::size_t row) const {
    return truth == nullptr || holds(truth_missing, row) ? kUnknown : (*truth)[row];
  }
  std::uint8_t decision_in(std::size_t model, std::size_t row) const {
    if (!undecided.empty() && holds(undecided[model], row)) return kUnknown;
    return holds(model == 0 ? decision : updates[model - 1], row);
  }
  static bool holds(const Bits* bits, std::size_t row) { return bits != nullptr && (*bits)[row]; }
};

// The people who are in both group 0 and group 1, as the two samples of `stability` can have.
struct SharedPeople {
  // A row's audited decision, updated decision and truth, as the indexes of Patterns.
  using Pattern = std::array<std::uint8_t, 3>;
  // For each update, or for the audited model if there is none: people by their two rows.
  std::vector<std::map<std::array<Pattern, 2>, double>> by_update;
  // Whether each row is one person of weight 1. Otherwise they only show that there are some.
  bool exact = true;
};

// The first count or weight that a Tally would refuse, or values.size(). Dropped rows are ignored.
std::size_t first_bad_count(std::span<const double> values, const Bits* dropped = nullptr);
std::size_t first_bad_weight(std::span<const double> values, const Bits* dropped = nullptr);

// Cell counts by group, truth and decision, and for each update how many rows of each cell it
// decides the other way. Tallies add exactly, so batches, threads and machines are the same sum.
class Tally {
 public:
  static constexpr std::size_t kKinds = 6;  // of row: truth by decision
  static constexpr std::size_t kUndecidedKinds = 12;
  static constexpr std::size_t kMaxGroups = 1'000;  // in a stratum, whose pairs are all compared
  static constexpr std::size_t kMaxGroupsInAll = Dictionary::kMaxValues;
  static constexpr std::size_t kMaxUpdates = 100'000;
  static constexpr std::size_t kMaxGroupsTimesUpdates = 5'000'000;
  static constexpr std::size_t kMaxWeightedGroupsTimesUpdates = 1'000'000;
  static constexpr double kMaxRows = 1e15;
  static constexpr double kMinWeight = 1e-12;
  static constexpr double kMaxWeight = 1e11;

  struct Weights {
    ExactSum sum;
    ExactSum squares;
    Weights& operator+=(const Weights& other) {
      sum += other.sum;
      squares += other.squares;
      return *this;
    }
  };

  // All that a tally holds, for sending it elsewhere. Cells are laid out as
  // [group][the audited model, then each update's flips][truth][decision].
  struct State {
    std::size_t updates = 0;
    bool weighted = false;
    double largest_weight = 0;
    std::vector<std::uint64_t> rows;
    std::vector<Weights> weights;
    // Empty unless some model left a row undecided. For each group and line, 12 cells. The first 9
    // are the rows that the update left undecided, by [truth][audited decision: no, yes or none].
    // The last 3 are by [truth] among those that the audited model left undecided: all of them on
    // its own line, and on an update's those that it decides positively.
    std::vector<std::uint64_t> undecided_rows;
    std::vector<Weights> undecided_weights;
    // By [group][the audited model, then each update]. Those past its end hold no rows.
    std::vector<Near> near;

    STILLFAIR_FIELDS(updates, weighted, largest_weight, rows, weights, undecided_rows,
                     undecided_weights, near)
  };

 private:
  State state_;
  std::optional<SharedPeople> shared_people_;
  std::vector<CutoffMoves> cutoff_moves_;

 public:
  Summaries summaries;
  // Its classes or cut-offs, once all the rows are counted and the groups have their names.
  std::shared_ptr<const Parts> parts;

  Tally() = default;
  explicit Tally(std::size_t updates, bool weighted = false);
  explicit Tally(State state);

  void add(const Rows& rows, unsigned threads = 0);
  // Adds group g of `other` to group group_of[g], or to none if that is negative.
  void absorb(const Tally& other, std::span<const std::int64_t> group_of);
  // Adds empty groups, up to this many.
  void ensure_groups(std::size_t count);

  // Finds the people among all the rows that were added, given a number for each row's.
  void find_shared_people(const Rows& rows, std::span<const std::uint32_t> person);

  Near near(std::size_t group, std::size_t model) const;
  // For cut-offs that were found on these rows, by [group][the audited model, then each update].
  void set_cutoff_moves(std::vector<CutoffMoves> moves) { cutoff_moves_ = std::move(moves); }
  // Null for cut-offs that were given.
  const CutoffMoves* cutoff_moves(std::size_t group, std::optional<std::size_t> update) const;

  const std::optional<SharedPeople>& shared_people() const { return shared_people_; }
  const State& state() const { return state_; }
  std::size_t groups() const { return state_.rows.size() / cells_per_group(); }
  std::size_t updates() const { return state_.updates; }
  bool weighted() const { return state_.weighted; }
  double largest_weight() const { return state_.largest_weight; }

  // With no update, the audited model stands for it too.
  Patterns patterns(std::size_t group, std::optional<std::size_t> update = {}) const;
  double rows(std::size_t group) const;
  double rows() const;
  // Its groups merged or moved as for absorb(), with `groups` in all.
  Tally regrouped(std::span<const std::int64_t> group_of, std::size_t groups) const;

  STILLFAIR_FIELDS(state_, summaries)

 private:
  std::size_t cells_per_group() const { return (state_.updates + 1) * kKinds; }
  // A row's class is its group * kKinds + its kind. Line 0 is the audited model's.
  std::size_t index_of(std::size_t row_class, std::size_t line) const {
    return row_class / kKinds * cells_per_group() + line * kKinds + row_class % kKinds;
  }
  std::size_t undecided_index(std::size_t group, std::size_t line) const {
    return (group * (state_.updates + 1) + line) * kUndecidedKinds;
  }
  void make_room_for_undecided();
  void add_decided(const Rows& rows, unsigned threads);
  void add_undecided(const Rows& rows);
  void add_near(const Rows& rows);
  void add_by_masks(const Rows& rows, unsigned threads);
  void add_by_rows(const Rows& rows, unsigned threads);
};

}  // namespace stillfair
