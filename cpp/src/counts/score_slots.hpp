#pragma once

#include "counts/parts.hpp"

// Counts from which the cells at every cut-off of a range follow.

namespace stillfair {

// The ends of the range, and round numbers between them. Refuses a range that is none.
std::vector<double> cutoff_grid(std::span<const double> range, double most_steps = 500);
// That of the plain cells.
double middle_cutoff(std::span<const double> range);

using Slot = std::uint16_t;

// Scores, counted by where they lie among rising knots. Slot 2i + 1 is knot i itself, slot 2i lies
// just below it, and the last slot stands for no score.
struct SlotTable {
  // A row is counted in its audited score's slot by where its updated score lies. If that is
  // another slot, it is counted there too.
  enum Way : std::uint8_t {
    to_lower,
    to_higher,
    tied,
    to_same_slot,
    to_none,
    from_lower,
    from_higher,
    from_none,
    kWays
  };
  static constexpr std::size_t kCells = 3UL * kWays;

  std::vector<double> knots;
  std::size_t updates = 0;
  bool weighted = false;
  // By [group][update, or just one line with none][slot][truth][way].
  std::vector<std::uint64_t> rows;
  std::vector<Tally::Weights> weights;

  std::size_t lines() const { return std::max<std::size_t>(updates, 1); }
  std::size_t slots() const { return 2 * knots.size() + 2; }
  std::size_t groups() const { return rows.size() / start(1, 0); }
  std::size_t start(std::size_t group, std::size_t line) const {
    return (group * lines() + line) * slots() * kCells;
  }
  void ensure_groups(std::size_t count);
  // Whether each slot holds any row.
  std::vector<bool> held_slots() const;
  // Given each model's slot for each row.
  void add(const Rows& batch, std::span<const std::vector<Slot>> slot_of, unsigned threads);
  // It has all of the other's knots, and any further one lies in a slot that the other left empty.
  void absorb(const SlotTable& other, std::span<const std::int64_t> group_of);

  STILLFAIR_FIELDS(knots, updates, weighted, rows, weights)
};

class ScoreSlots : public Summary {
 public:
  static constexpr std::string_view kKind = "score slots";

  // The rows' outputs are their scores.
  void add(const Rows& rows, const Spec& spec, unsigned threads);
  // Of the same rows, once all are added.
  void gather(KeptClusters& clusters, unsigned threads);
  // Empty without clusters.
  Summaries clusters_at(std::size_t slot) const {
    return slot < clusters_.size() ? clusters_[slot] : Summaries();
  }
  const SlotTable& finest() const { return exact_ ? *exact_ : grid_; }
  std::size_t fixed_cutoffs() const { return grid_.knots.size(); }
  double fixed_cutoff(std::size_t at) const { return grid_.knots.at(at); }

  void absorb(const Summary& other, std::span<const std::int64_t> group_of) override;
  void pack_into(std::string& out) const override;
  void unpack_from(std::string_view& bytes) override;

 private:
  void add_knots(std::vector<double> more);

  SlotTable grid_;
  // While few distinct scores lie between the grid's knots, each is a knot of this table.
  std::optional<SlotTable> exact_;
  bool has_many_scores_ = false;
  // For each of the grid's cut-offs and steps, by slot.
  std::vector<Summaries> clusters_;
};

// Refuses a model that no cut-off of the range would make a difference to.
void require_scores_in_range(const Scanned& scanned, const Inputs& inputs);
// Gives the counts a part for each cut-off and step.
void add_cutoff_parts(Counts& counts);

}  // namespace stillfair
