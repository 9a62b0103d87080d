#include "data/delimited.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "data/totals.hpp"

namespace stillfair {
namespace {

// With its index, a piece stays in a core's own cache.
constexpr std::size_t kPieceBytes = 1 << 17;
constexpr std::string_view kLineBreaks = "\r\n";

TextColumn joined_column(std::span<const SplitLines> pieces, std::size_t column) {
  TextColumn whole;
  std::size_t size = 0;
  for (const SplitLines& piece : pieces) {
    whole.rows += piece.rows;
    size += piece.offsets(column).back() - piece.offsets(column).front();
  }
  whole.offsets = std::make_unique_for_overwrite<std::int32_t[]>(whole.rows + 1);
  whole.bytes = std::make_unique_for_overwrite<char[]>(size);
  std::int32_t* last = whole.offsets.get();
  *last = 0;
  for (const SplitLines& piece : pieces) {
    const std::span<const std::uint32_t> offsets = piece.offsets(column);
    std::copy(piece.bytes() + offsets.front(), piece.bytes() + offsets.back(),
              whole.bytes.get() + *last);
    const std::uint32_t shift = *last - offsets.front();
    std::ranges::transform(offsets, last, [=](std::uint32_t at) { return at + shift; });
    last += piece.rows;
  }
  return whole;
}

}  // namespace

DelimitedReader::DelimitedReader(char delimiter, std::size_t width, std::vector<std::size_t> asked,
                                 unsigned threads)
    : format_{delimiter, width, std::move(asked)}, asked_(format_.kept.size()), threads_(threads) {
  const std::vector<std::size_t>& kept = format_.kept;
  require(std::ranges::adjacent_find(kept, std::greater_equal()) == kept.end() &&
              width > (kept.empty() ? 0 : kept.back()),
          "The positions must rise, and lie among the ", width, " columns.");
}

std::span<const SplitLines> DelimitedReader::split(std::string_view text, bool is_end) {
  std::vector<std::size_t> cuts{0};
  do {
    const std::size_t line_end = text.find_first_of(kLineBreaks, cuts.back() + kPieceBytes);
    cuts.push_back(line_end < text.size() ? line_end + 1 : text.size());
  } while (cuts.back() < text.size());
  const auto count = [&] { return cuts.size() - 1; };
  pieces_.resize(std::max(pieces_.size(), count()));
  scratch_.resize(std::max<std::size_t>(scratch_.size(), worker_count(threads_, count())));
  const auto split_piece = [&](std::size_t at, unsigned worker) {
    pieces_[at].split(text.substr(cuts[at], cuts[at + 1] - cuts[at]), is_end && at + 1 == count(),
                      format_, scratch_[worker]);
  };

  // A cut seldom falls within quotes. Where one did, the piece after it is split again.
  parallel_for(count(), threads_, split_piece);
  std::size_t good = 1;
  for (; good < count() && !pieces_[good - 1].ragged; ++good) {
    const std::size_t used = pieces_[good - 1].used;
    // One cell may fill all the rest, and each piece would go over it from its start.
    if (used == 0) cuts.erase(cuts.begin() + good + 1, cuts.end() - 1);
    const std::size_t start = cuts[good - 1] + used;
    if (std::exchange(cuts[good], start) != start) split_piece(good, 0);
  }
  return std::span(pieces_).first(good);
}

// Whether it had to keep more.
bool DelimitedReader::keep_worded(std::span<const SplitLines> pieces) {
  std::vector<bool> is_kept(format_.width);
  for (const std::size_t position : format_.kept) is_kept[position] = true;
  const std::size_t before = format_.kept.size();
  for (std::size_t position = 0; position < format_.width; ++position) {
    const auto has_words = [&](const SplitLines& piece) { return piece.is_worded[position] != 0; };
    if (!is_kept[position] && std::ranges::any_of(pieces, has_words)) {
      format_.kept.push_back(position);
    }
  }
  return format_.kept.size() > before;
}

DelimitedBlock DelimitedReader::read(std::string_view text, bool is_end,
                                     const std::function<std::string(std::size_t)>& where) {
  require(text.size() < INT_MAX, "A block of text must be under 2 GB.");
  if (!is_end) text = text.substr(0, text.find_last_of(kLineBreaks) + 1);
  std::span<const SplitLines> pieces = split(text, is_end);
  const bool is_searched = where && std::ranges::any_of(pieces, &SplitLines::has_label);
  if (is_searched && keep_worded(pieces)) pieces = split(text, is_end);

  DelimitedBlock block{.ragged = pieces.back().ragged};
  for (const SplitLines& piece : pieces) {
    block.rows += piece.rows;
    block.used += piece.used;
    has_cell_of_lines_ = has_cell_of_lines_ || piece.has_cell_of_lines;
    has_bad_quotes_ = has_bad_quotes_ || piece.has_bad_quotes;
  }
  block.may_have_lost_rows = has_cell_of_lines_ && has_bad_quotes_;
  block.columns.resize(is_searched ? format_.kept.size() : asked_);
  parallel_for(block.columns.size(), pieces.size() > 8 ? threads_ : 1,
               [&](std::size_t at, unsigned) { block.columns[at] = joined_column(pieces, at); });

  if (is_searched && !block.ragged && !block.may_have_lost_rows) {
    std::vector<Column> all(block.columns.size());
    std::ranges::transform(block.columns, all.begin(), &TextColumn::column);
    require_no_totals(std::span(all).first(asked_), std::span(all).subspan(asked_), false, where);
  }
  block.columns.resize(asked_);
  return block;
}

}  // namespace stillfair
