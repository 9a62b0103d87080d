#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tasks/queries/pool.hpp"

namespace stillfair {

// Further inputs for a surrogate, which come from the pool alone and so cost no query. A few
// hundred answers meet few of 500 occupations, but the pool shows which are alike: those whose rows
// have much the same schooling and hours. It refers to the pool.
class Hints {
 public:
  explicit Hints(const Pool& pool);

  // The numbers that categories spell, and for a feature with many values, the mean of each other
  // feature among the rows with that value.
  std::size_t numbers() const { return numbers_; }
  // With these a line can bend: whether a number is over each of some quantiles, and whether it is
  // each of its commonest values.
  std::size_t flags() const { return flags_; }

  // `into` has room for the numbers, and then for the flags if they are wanted. It holds zeros.
  void write(std::size_t row, std::span<double> into) const;

 private:
  struct Column {
    bool is_category = false;
    // Whether it has numbers, and their mean.
    bool is_ordered = false;
    double mean = 0;
    std::vector<double> edges;
    // Each is ascending.
    std::vector<double> common;
    std::vector<double> values;
    // By value, then by trait. Each is measured from the trait's mean over all rows.
    std::vector<double> peers;
  };
  // A feature's number, or else whether it has this value.
  struct Trait {
    std::size_t feature;
    std::optional<double> value;
  };

  double number_at(std::size_t row, std::size_t feature) const;
  void describe(std::size_t feature, const RowList& rows);
  void find_peers(std::size_t feature, const RowList& rows);

  const Pool* pool_;
  std::vector<Column> columns_;
  std::vector<Trait> traits_;
  std::size_t numbers_ = 0;
  std::size_t flags_ = 0;
};

// Ascending.
std::vector<double> commonest(std::vector<double> values, std::size_t most);

}  // namespace stillfair
