#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "data/bits.hpp"
#include "data/column.hpp"
#include "data/dictionary.hpp"

namespace stillfair {

// SHA-256 digests, each read as four big-endian 64-bit words, added word by word modulo 2^64. The
// sum is the same in any order, so it stands for a multiset of rows.
using DigestSum = std::array<std::uint64_t, 4>;

// A column with few values: a code for each row, and each code's bytes.
struct CodedField {
  std::span<const Code> codes;
  std::vector<std::string> keys;
};

// A row's message is its coded fields, then its values, its id and its cluster. Stored records
// depend on every byte of it.
struct RowsToHash {
  std::vector<CodedField> coded;
  // A number is 'n' and its nearest float, so that 0.7 is one value in every file format. No value
  // is 'm'. Other text is 't', its length in four bytes, and its text_key().
  std::vector<Column> values;
  // Always as text.
  const Column* id = nullptr;
  const Column* cluster = nullptr;
  // How many rows each stands for, if not 1.
  std::span<const double> count;
  const Bits* decision = nullptr;
  // Subsets of the rows to sum besides the whole.
  std::vector<const Bits*> subsets;
  // Lines that are not rows.
  const Bits* skipped = nullptr;
};

// The sums for all rows, then for each subset: two each, by the row's decision.
std::vector<DigestSum> sum_row_digests(const RowsToHash& rows, unsigned threads = 0);

}  // namespace stillfair
