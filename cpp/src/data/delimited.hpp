#pragma once

#include <functional>
#include <string>

#include "data/column.hpp"
#include "data/split_lines.hpp"

// CSV and its relatives, below the header. One pass counts every row's cells and looks for lines of
// totals, and only the columns asked for are copied.

namespace stillfair {

// In Arrow's layout.
struct TextColumn {
  std::shared_ptr<std::int32_t[]> offsets;
  std::shared_ptr<char[]> bytes;
  std::size_t rows = 0;

  std::string_view text() const {
    return {bytes.get(), static_cast<std::size_t>(offsets.get()[rows])};
  }
  Column column() const {
    return {.values = OffsetTexts<std::int32_t>{offsets.get(), bytes.get()}, .size = rows};
  }
};

struct DelimitedBlock {
  std::vector<TextColumn> columns;
  std::size_t rows = 0;
  // The bytes that the rows took.
  std::size_t used = 0;
  // The cells in the line after those rows, if it has too few or too many.
  std::optional<std::size_t> ragged;
  // Whether the file so far has both a cell of several lines and a quote out of place. A stray one
  // may then have swallowed rows.
  bool may_have_lost_rows = false;
};

class DelimitedReader {
 public:
  // `asked` are rising positions among `width` columns.
  DelimitedReader(char delimiter, std::size_t width, std::vector<std::size_t> asked,
                  unsigned threads);
  DelimitedReader(const DelimitedReader&) = delete;

  // The whole rows at the start of the text, which goes on from the bytes last used. With `where`,
  // which names one of these rows, it refuses a line of totals.
  DelimitedBlock read(std::string_view text, bool is_end,
                      const std::function<std::string(std::size_t)>& where);

 private:
  // The pieces that hold good rows, in their order.
  std::span<const SplitLines> split(std::string_view text, bool is_end);
  bool keep_worded(std::span<const SplitLines> pieces);

  // It keeps those asked for, and then any that the search for totals has needed.
  LineFormat format_;
  std::size_t asked_;
  unsigned threads_;
  std::vector<SplitLines> pieces_;
  std::vector<SplitScratch> scratch_;
  bool has_cell_of_lines_ = false;
  bool has_bad_quotes_ = false;
};

}  // namespace stillfair
