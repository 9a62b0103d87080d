#pragma once

#include <set>
#include <utility>

#include "counts/scanner.hpp"
#include "data/ids.hpp"

namespace stillfair {

// Watches the places that each model gives in each list, which the spec's `cluster` names.
class Ranks {
 public:
  explicit Ranks(const Inputs& inputs);

  // Refuses a rank that is no whole number from 1, or that its list has had before.
  void require_sound(const Batch& batch, const Rows& rows);

 private:
  // A bit for each of the first 64 places of each list, and the later ones by list and place.
  struct Taken {
    std::vector<std::uint64_t> first;
    std::set<std::pair<std::uint32_t, double>> later;

    bool take(std::uint32_t list, double rank);
  };

  ColumnName column_;
  Texts names_;
  unsigned threads_;
  IdIndex lists_;
  std::vector<Taken> by_model_;
};

}  // namespace stillfair
