#include "data/split_lines.hpp"

#include <algorithm>
#include <cstring>
#include <string>

#include "data/column.hpp"
#include "data/totals.hpp"
#include "kernels/cell_index.hpp"

namespace stillfair {
namespace {

// Short cells are copied with this many bytes, which needs no branch on their size.
constexpr std::size_t kCopiedBytes = 16;

// Within quotes, two quotes stand for one. Returns the end of what it wrote.
char* copy_unquoted(std::string_view cell, char* out) {
  if (!cell.starts_with('"')) return std::ranges::copy(cell, out).out;
  std::size_t at = 1;
  while (at < cell.size()) {
    const char letter = cell[at++];
    if (letter == '"') {
      if (at == cell.size() || cell[at] != '"') break;
      ++at;
    }
    *out++ = letter;
  }
  while (at < cell.size()) *out++ = cell[at++];
  return out;
}

bool is_blank_cell(std::string_view cell) {
  std::string plain(cell.size(), ' ');
  copy_unquoted(cell, plain.data());
  return trimmed(plain).empty();
}

// What editors leave at the end of a file. The last of these characters ended one in DOS.
bool is_leftover_line(std::string_view line, char delimiter) {
  const std::string ignored{delimiter, '"', '\x1a'};
  while (!(line = trimmed(line)).empty() && ignored.find(line[0]) != std::string::npos) {
    line.remove_prefix(1);
  }
  return line.empty();
}

class Cells {
 public:
  Cells(std::string_view text, const std::uint32_t* ends) : text_(text), ends_(ends) {}

  // The end before the first is -1.
  std::uint32_t start(std::size_t cell) const { return *(ends_ + cell - 1) + 1; }
  std::uint32_t end(std::size_t cell) const { return ends_[cell]; }
  std::string_view operator[](std::size_t cell) const {
    return {text_.data() + start(cell), end(cell) - start(cell)};
  }

  bool are_blank(std::size_t first, std::size_t count) const {
    const std::string_view cell = (*this)[first];
    const char lead = cell.size() > 2 && cell[0] == '"' ? cell[1] : cell.empty() ? ' ' : cell[0];
    if (static_cast<signed char>(lead) > '"') [[likely]]
      return false;
    for (std::size_t at = first; at < first + count; ++at) {
      if (start(at) < end(at) && !is_blank_cell((*this)[at])) return false;
    }
    return true;
  }

  char* copy(std::size_t cell, char* out) const {
    const std::uint32_t from = start(cell);
    const std::uint32_t size = end(cell) - from;
    if (size > kCopiedBytes || from + kCopiedBytes > text_.size() || text_[from] == '"') {
      return copy_unquoted((*this)[cell], out);
    }
    std::memcpy(out, text_.data() + from, kCopiedBytes);
    return out + size;
  }

 private:
  std::string_view text_;
  const std::uint32_t* ends_;
};

kernels::CellIndex index_of(std::string_view text, bool is_end, char delimiter,
                            SplitScratch& scratch) {
  const std::size_t room = text.size() + 2 + kernels::kSparePlaces;
  kernels::CellIndex index{{scratch.cell_ends.at_least(room)},
                           {scratch.line_ends.at_least(room)},
                           {scratch.worded.at_least(room)}};
  *index.cell_ends.at++ = -1;
  with_isa([&]<Isa I>() { kernels::index_cells<I>(text.data(), text.size(), delimiter, index); });
  if (index.ends_in_quotes && is_end) {
    index.worded.at[index.worded.size++] = index.cell_ends.size;
    index.cell_ends.at[index.cell_ends.size++] = text.size();
    index.line_ends.at[index.line_ends.size++] = text.size();
  }
  index.worded.at[index.worded.size] = -1;
  return index;
}

std::string_view without_outer_quotes(std::string_view cell) {
  return cell.size() > 1 && cell[0] == '"' && cell.back() == '"' ? cell.substr(1, cell.size() - 2)
                                                                 : cell;
}

}  // namespace

void SplitLines::split(std::string_view text, bool is_end, const LineFormat& format,
                       SplitScratch& scratch) {
  const kernels::CellIndex index = index_of(text, is_end, format.delimiter, scratch);
  const Cells cells(text, index.cell_ends.at);
  const std::size_t width = format.width;
  is_worded.assign(width, 0);
  ragged.reset();

  std::uint32_t* const first_cells = scratch.first_cells.at_least(index.line_ends.size);
  std::uint8_t* const worded_columns = is_worded.data();
  const std::uint32_t* worded = index.worded.at;
  std::size_t found = 0;
  std::size_t cell = 0;
  bool is_labelled = false;
  for (const std::uint32_t end : std::span(index.line_ends.at, index.line_ends.size)) {
    const std::size_t first = cell;
    if (first + width <= index.cell_ends.size && cells.end(first + width - 1) == end) [[likely]] {
      cell += width;
      if (!cells.are_blank(first, width)) first_cells[found++] = first;
      for (; *worded < cell; ++worded) {
        worded_columns[*worded - first] = 1;
        is_labelled = is_labelled || is_label_of_totals(without_outer_quotes(cells[*worded]));
      }
      continue;
    }
    while (cells.end(cell++) != end) continue;
    const std::string_view line = text.substr(cells.start(first), end - cells.start(first));
    if (!line.empty() && !is_leftover_line(line, format.delimiter)) {
      ragged = cell - first;
      break;
    }
    while (*worded < cell) ++worded;
  }
  rows = found;
  used = std::min<std::size_t>(cells.start(cell), text.size());
  has_label = is_labelled;
  has_cell_of_lines = index.quoted_break < used;
  has_bad_quotes = index.after_quotes < used || (index.ends_in_quotes && is_end);

  std::uint32_t* offset = offsets_.at_least(format.kept.size() * rows + 1);
  char* const start = bytes_.at_least(text.size() + kCopiedBytes);
  char* out = start;
  *offset = 0;
  for (const std::size_t position : format.kept) {
    for (const std::uint32_t first : std::span(first_cells, found)) {
      out = cells.copy(first + position, out);
      *++offset = out - start;
    }
  }
}

}  // namespace stillfair
