#pragma once

#include "kernels/score_block.hpp"

// Trees of any shape on a block of rows, at one bitwise step a split.
//
// Number a tree's leaves from the left, and let past[k] be the rows that end in leaf k or a later
// one. A split over leaves [low, high) whose right branch starts at `middle` gives
//   past[middle] = past[high] | (past[low] & the rows that its test sends right).
// Exclusive ors of these masks are the bits of each row's leaf number in Gray code, and that code
// picks the leaf's 16-bit value from a table.

namespace stillfair::kernels {

// A split, then its left and its right child, which read its result from a register. A child that
// is a leaf writes to a spare place. Positions are counted in words, so that they need no shift.
struct SplitStep {
  static constexpr std::uint32_t kWords = kBlockRows / 64;

  std::uint32_t tests[3];  // among the splits' masks
  std::uint16_t middles[3];
  std::uint16_t low;
  std::uint16_t high;
};

constexpr std::size_t kMaxSlicedLeaves = 0xffff / SplitStep::kWords - 1;

// A table serves kTableSplits + 1 neighbouring leaves, and shares its last with the next table.
// Rows that end before them read the first entry, and rows that end after them the last.
constexpr std::size_t kTableSplits = 63;

struct alignas(64) LeafTable {
  std::uint8_t low_bytes[kTableSplits + 1];
  std::uint8_t high_bytes[kTableSplits + 1];
};

struct TreeSize {
  std::uint16_t splits;  // never 0 in decide_trees
  std::uint16_t steps;
};

struct SlicedTrees {
  const TreeSize* sizes;
  std::size_t tree_count;
  const SplitStep* steps;  // parents come before their children
  const LeafTable* tables;
  std::uint32_t offset;  // added, modulo 2^32, to the sum of a row's table entries
  std::int32_t positive_above;
  std::int32_t negative_below;
};

// `past` holds the largest split count, and kTableSplits + 2 more.
template <Isa>
void decide_trees(const SlicedTrees& trees, const RowMask* splits, RowMask* past, Verdict& verdict);

// A table of exact values serves kOwnLeaves more leaves than the one before it. Its first and last
// entries are 0 where they stand for the leaves of other tables.
constexpr std::size_t kOwnLeaves = kTableSplits - 1;

// Adds each tree's leaf to the rows' `sums`, in order. It reads only the trees' sizes and steps,
// and a tree may have no split. `tables` are in Gray code, and aligned to 64 bytes.
template <Isa, typename Number>
void sum_trees(const SlicedTrees& trees, const Number* tables, const RowMask* splits, RowMask* past,
               Number* sums);

}  // namespace stillfair::kernels
