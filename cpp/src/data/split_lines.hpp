#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

// Some lines of delimited text, split into the cells of a few columns.

namespace stillfair {

// Reused from call to call, and never cleared.
template <typename T>
class Room {
 public:
  T* at_least(std::size_t size) {
    if (size > size_) values_ = std::make_unique_for_overwrite<T[]>(size_ = size + size / 4);
    return values_.get();
  }
  const T* get() const { return values_.get(); }

 private:
  std::unique_ptr<T[]> values_;
  std::size_t size_ = 0;
};

struct LineFormat {
  char delimiter = ',';
  std::size_t width = 1;
  // The positions of the columns to keep.
  std::vector<std::size_t> kept;
};

// What one thread needs while it splits.
struct SplitScratch {
  Room<std::uint32_t> cell_ends;
  Room<std::uint32_t> line_ends;
  Room<std::uint32_t> worded;
  Room<std::uint32_t> first_cells;
};

class SplitLines {
 public:
  // The text starts a line, and is under 2 GB. Its last line may stop within quotes, and is then
  // left, unless this is the file's end. Wholly empty lines are not rows.
  void split(std::string_view text, bool is_end, const LineFormat& format, SplitScratch& scratch);

  // Of a kept column: where each row's cell starts in bytes(), and where the last ends.
  std::span<const std::uint32_t> offsets(std::size_t column) const {
    return {offsets_.get() + column * rows, rows + 1};
  }
  const char* bytes() const { return bytes_.get(); }

  std::size_t rows = 0;
  // The bytes that they took.
  std::size_t used = 0;
  // The cells in the line after those rows, if it has too few or too many.
  std::optional<std::size_t> ragged;
  // By position, whether any cell holds a letter.
  std::vector<std::uint8_t> is_worded;
  // Whether any cell could be the label of a line of totals.
  bool has_label = false;
  bool has_cell_of_lines = false;
  // Whether any cell goes on after its closing quote, or has none.
  bool has_bad_quotes = false;

 private:
  Room<std::uint32_t> offsets_;
  Room<char> bytes_;
};

}  // namespace stillfair
