#pragma once

#include <array>
#include <string>
#include <string_view>

#include "data/bits.hpp"
#include "data/column.hpp"

namespace stillfair {

// Tells whether two sets of ids overlap, and lists no id. Each id falls in one of 1,024 bins by its
// hash, and a bin shows two bits of its first in hash order (one-permutation, b-bit MinHash).
// Stored records depend on hash_ids().
class IdSketch {
 public:
  static constexpr std::size_t kBins = 1024;

  // `skipped` may be null.
  void add(const Column& ids, const Bits* skipped);
  void absorb(const IdSketch& other);
  // A digit from 0 to 3 for each bin, or a dash for an empty one.
  std::string text() const;

 private:
  // The greatest hash in each, or 0.
  std::array<std::uint64_t, kBins> firsts_{};
};

// Of two sketches' texts. It is wrongly true with a chance under one in a million. It finds sets of
// ten ids or more that are the same, and large ones that share over an eighth of their union.
bool surely_overlap(std::string_view ours, std::string_view theirs);

}  // namespace stillfair
