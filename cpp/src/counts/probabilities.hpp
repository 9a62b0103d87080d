#pragma once

#include <array>

#include "counts/reducer.hpp"

// What a scan keeps of `group_probability`.

namespace stillfair {

// With x = (1, a row's probabilities), the sums of x[i] * x[j] over the rows of each cell.
class ProbabilitySums : public Summary {
 public:
  static constexpr std::string_view kKind = "probability sums";
  static constexpr std::size_t kMaxNames = 30;
  // A probability is kept as a whole multiple of one over this, so that sums are exact.
  static constexpr double kOne = 1 << 24;

  // A group, a line and a kind, as in a tally: line 0 has all rows, and each other one those that
  // an update flips. A kind is twice the truth plus the audited decision.
  using Key = std::array<std::uint32_t, 3>;
  // By [i][j], filled from the diagonal on.
  using Products = std::vector<__uint128_t>;
  std::map<Key, Products> cells;

  Products& at(const Key& key, std::size_t size);

  void absorb(const Summary& other, std::span<const std::int64_t> group_of) override;
  void pack_into(std::string& out) const override;
  void unpack_from(std::string_view& bytes) override;
};

std::vector<ColumnName> probability_columns(const Spec& spec);

// Counts as `plain` does, and sums the probabilities too.
std::unique_ptr<Reducer> with_probabilities(const Spec& spec, std::unique_ptr<Reducer> plain);

}  // namespace stillfair
