#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "models/feature_rows.hpp"
#include "models/tree.hpp"

namespace stillfair {

// Tells whether rows are those that a tree was fitted to, from the number that each leaf had.
//
// Rows that hold the training rows put at least that number in every leaf, and a part of them puts
// at most that number. New rows, drawn independently from any distribution, divide binomially at
// each split, and so keep to such limits only with a chance that we bound split by split. The
// product of the bounds is a p-value.
class TrainingRows {
 public:
  // The most that independent new rows risk being taken for training rows.
  static constexpr double kFalseAlarm = 1e-9;

  // Of all the rows, and of those where the training rows stood: in the table, in its files of a
  // like size, and in those of their very size.
  static constexpr std::size_t kTests = 4;

  // The counts of several batches add, element by element.
  using Counts = std::vector<std::uint64_t>;

  // The leaves of `trees` hold their numbers of training rows; the most telling tree is kept. If it
  // was fitted to a draw from the training rows, `drawn` marks those, in their order.
  TrainingRows(std::span<const Tree> trees, std::vector<std::uint8_t> drawn);

  // Where some rows start among `total`, which is 0 if that is unknown.
  struct Place {
    std::size_t first_row = 0;
    std::size_t total = 0;
  };

  // A table or a file of fewer rows is not taken for the training rows.
  std::size_t fewest_comparable() const;

  // Empty where the table's size rules out an answer, which costs no time.
  Counts count(const FeatureRows& rows, Place in_table, Place in_file, unsigned threads = 0) const;
  // Given the counts of all of a table's `total` rows.
  bool found(std::span<const std::uint64_t> counts, std::size_t total) const;

 private:
  bool comparable(std::size_t total) const;
  bool fits(std::span<const std::uint64_t> leaves) const;

  Tree tree_;
  std::vector<std::uint8_t> drawn_;
  std::vector<double> trained_;  // the training rows that reached each node
  std::size_t training_rows_;
  std::vector<std::uint32_t> features_;  // that the tree reads
};

}  // namespace stillfair
