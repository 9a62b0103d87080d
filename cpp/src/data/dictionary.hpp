#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/error.hpp"
#include "data/column.hpp"

namespace stillfair {

using Code = std::uint32_t;

class TooManyValues : public InputError {
 public:
  using InputError::InputError;
};

// Numbers the distinct values of a column, batch after batch. A value keeps its code, but which
// code it gets depends on thread timing, so results must be ordered by value.
class Dictionary {
 public:
  static constexpr std::size_t kMaxValues = 100'000;
  static constexpr int kCodeBits = std::bit_width(kMaxValues);

  // Writes each row's code to `codes`. Throws TooManyValues past kMaxValues.
  void encode(const Column& column, std::span<Code> codes, unsigned threads = 0);

  // By code, as text_at() gives them.
  const std::vector<std::string>& values() const { return values_; }

 private:
  Code code_of(const std::string& value);

  std::vector<std::string> values_;
  std::unordered_map<std::string, Code> codes_;
};

// Numbers the distinct tuples of several columns.
class Grouping {
 public:
  explicit Grouping(std::size_t columns);

  void encode(std::span<const Column> columns, std::span<Code> codes, unsigned threads = 0);

  std::size_t size() const;
  std::vector<std::string> values_of(Code group) const;

 private:
  std::vector<Dictionary> columns_;
  // pairs_[i] numbers the pairs (tuple of columns 0 to i, value of column i + 1).
  std::vector<Dictionary> pairs_;
};

}  // namespace stillfair
