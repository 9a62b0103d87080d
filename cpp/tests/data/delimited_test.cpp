#include "data/delimited.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "every_isa.hpp"

namespace stillfair {
namespace {

// Rows of three cells, and the text that a writer makes of them.
struct Written {
  std::vector<Texts> rows;
  std::string text;

  Written(std::size_t count, Random& random) {
    const Texts pieces{"x", "7", ",", "\"", "\n", "\r\n", " ", "\xc3\xa9", std::string(70, '1')};
    const Texts line_ends{"\n", "\r\n", "\r", "\n\n", "\n,,\n"};
    for (std::size_t row = 0; row < count; ++row) {
      Texts& cells = rows.emplace_back(Texts{std::to_string(row), "", ""});
      text += cells[0];
      for (std::string& cell : std::span(cells).subspan(1)) {
        for (auto left = random.below(4); left > 0; --left) cell += pieces[random.below(9)];
        text += ',' + written(cell);
      }
      if (row + 1 < count) text += line_ends[random.below(5)];
    }
  }

  static std::string written(const std::string& cell) {
    if (cell.find_first_of(",\r\n") == std::string::npos && !cell.starts_with('"')) return cell;
    std::string quoted = "\"";
    for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
  }
};

// Each block is a copy of its own size, so that a sanitizer sees any read past it.
std::vector<Texts> rows_in(std::string_view text, std::size_t block_bytes) {
  DelimitedReader reader(',', 3, {0, 1, 2}, 2);
  std::vector<Texts> rows;
  for (std::size_t size = block_bytes; true;) {
    const bool is_end = size >= text.size();
    const std::vector<char> copy(text.begin(), text.begin() + std::min(size, text.size()));
    const DelimitedBlock block = reader.read({copy.data(), copy.size()}, is_end, {});
    EXPECT_FALSE(block.ragged || block.may_have_lost_rows);
    for (std::size_t row = 0; row < block.rows; ++row) {
      Texts& cells = rows.emplace_back();
      for (const TextColumn& column : block.columns) cells.push_back(text_at(column.column(), row));
    }
    if (is_end || block.ragged) return rows;
    text.remove_prefix(block.used);
    size = block.used > 0 ? block_bytes : 2 * size;
  }
}

TEST(Delimited, ReadsWhatWasWrittenWhereverItIsCut) {
  Random random(0);
  for (const auto& [count, block_bytes] :
       {std::pair{1, 8}, {40, 7}, {200, 64}, {200, 1000}, {12'000, 300'000}}) {
    const Written file(count, random);
    const std::size_t size = block_bytes;
    at_every_isa([&] { EXPECT_EQ(rows_in(file.text, size), file.rows) << size; });
  }
}

TEST(Delimited, StopsAtARaggedRowAndDoubtsAStrayQuote) {
  const auto read = [](std::string_view text) {
    return DelimitedReader(';', 2, {1}, 1).read(text, true, [](auto) { return "row"; });
  };
  EXPECT_EQ(read("a;1\n \n\x1a\nb;2;3\nc;4").rows, 1U);
  EXPECT_EQ(read("a;1\nb;2;3\nc;4").ragged, 3U);
  EXPECT_TRUE(read("a;\"1\nb;2\n").may_have_lost_rows);
  EXPECT_TRUE(read("a;\"1\nb;\"2\"\n").may_have_lost_rows);
  EXPECT_FALSE(read("a;\"1\"x\nb;2").may_have_lost_rows);
  EXPECT_THROW(read("a;1\nb;2\nc;4\nTotal;7"), InputError);
}

}  // namespace
}  // namespace stillfair
