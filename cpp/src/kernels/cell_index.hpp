#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/isa.hpp"

// Where the cells of delimited text end.

namespace stillfair::kernels {

struct Places {
  // Has room for the text's size and kSparePlaces more.
  std::uint32_t* at = nullptr;
  std::size_t size = 0;
};
constexpr std::size_t kSparePlaces = 64;

struct CellIndex {
  // The bytes outside quotes that end a cell, and those of them that end a line. A carriage return
  // is one, so an empty line seems to follow it.
  Places cell_ends;
  Places line_ends;
  // The cells that hold a letter, as places in `cell_ends`.
  Places worded;
  bool ends_in_quotes = false;
  // The first line break within quotes, and the first byte that follows a closing quote in its
  // cell. Each is the text's size if there is none.
  std::size_t quoted_break = 0;
  std::size_t after_quotes = 0;
};

// The text starts a line, and its end ends one. A quote opens only at the start of a cell.
template <Isa>
void index_cells(const char* text, std::size_t size, char delimiter, CellIndex& index);

}  // namespace stillfair::kernels
