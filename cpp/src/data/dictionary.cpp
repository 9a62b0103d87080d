#include "data/dictionary.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <optional>
#include <ranges>

#include "base/parallel.hpp"
#include "data/code_cache.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kCodedRows = std::size_t{1} << 15;
constexpr std::size_t kShortBytes = ViewTexts::kLongestInline;
using ShortKey = CodeCache<2>::Key;

std::uint64_t word_at(const void* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// A short text's key is its bytes, zeros, and its size in the last byte.
[[gnu::noinline]] ShortKey copied_key(std::string_view text) {
  ShortKey key{};
  std::ranges::copy(text, reinterpret_cast<char*>(key.data()));
  key[1] |= static_cast<std::uint64_t>(text.size()) << 56;
  return key;
}

ShortKey short_key(const std::string* texts, std::size_t i, std::size_t) {
  return copied_key(texts[i]);
}

// The same key with no branch on the size: where the buffer goes on, read past the text and mask.
template <typename Offset>
ShortKey short_key(const OffsetTexts<Offset>& texts, std::size_t i, std::size_t end) {
  static constexpr auto kMasks = [] {
    std::array<ShortKey, kShortBytes + 1> masks{};
    for (std::size_t size = 0; size < masks.size(); ++size) {
      for (std::size_t at = 0; at < size; ++at) masks[size][at / 8] |= 0xffULL << at % 8 * 8;
    }
    return masks;
  }();
  const std::string_view text = texts[i];
  if (texts.offsets[end] - texts.offsets[i] < 16) [[unlikely]]
    return copied_key(text);
  return {word_at(text.data()) & kMasks[text.size()][0],
          (word_at(text.data() + 8) & kMasks[text.size()][1]) | text.size() << 56};
}

// An inline view is its own key.
ShortKey short_key(const ViewTexts& texts, std::size_t i, std::size_t) {
  return {word_at(&texts.views[i]), word_at(&texts.views[i].buffer)};
}

// Overlapping words that cover a text of 8 to 8 * kWords - 1 bytes. The last word's first byte is
// in the others too, and makes way for the size.
template <std::size_t kWords>
std::array<std::uint64_t, kWords> long_key(std::string_view text) {
  std::array<std::uint64_t, kWords> key{};
  for (std::size_t i = 0; i + 1 < kWords; ++i)
    key[i] = word_at(&text[std::min(8 * i, text.size() - 8)]);
  key.back() = (word_at(&text[text.size() - 8]) & ~std::uint64_t{0xff}) | text.size();
  return key;
}

// One thread's way through some rows of a column.
class Encoder {
 public:
  Encoder(const Column& column, Code* codes, const LookUp& look_up)
      : column_(column), codes_(codes), look_up_(look_up) {
    if (column.dictionary && column.dictionary->size <= Dictionary::kMaxValues &&
        column.validity == nullptr) {
      entries_.assign(column.dictionary->size, kUnseen);
    }
  }

  template <typename Values>
  void encode(Values values, std::size_t start, std::size_t stop) {
    for (std::size_t first = start; first < stop; first += kBlockRows) {
      const std::size_t rows = std::min(kBlockRows, stop - first);
      if constexpr (kHoldsText<Values>) {
        encode_texts(values, first, rows);
      } else if (!entries_.empty()) {
        encode_entries(values, first, rows);
      } else {
        encode_numbers(values, first, rows);
      }
    }
  }

 private:
  static constexpr std::size_t kBlockRows = 512;
  static constexpr Code kUnseen = -1;

  // Indexes into the column's own dictionary need no hashing.
  template <typename Values>
  void encode_entries(Values indexes, std::size_t first, std::size_t rows) {
    const std::span<Code> entries = entries_;
    const std::size_t offset = column_.offset;
    Code* const codes = codes_;
    for (std::size_t row = first; row < first + rows; ++row) {
      const auto entry = entry_of(indexes[offset + row]);
      if (entry >= entries.size() || entries[entry] == kUnseen) [[unlikely]] {
        const Code code = look_up_(row);  // refuses an index past the end
        entries[entry] = code;
      }
      codes[row] = entries[entry];
    }
  }

  template <typename Values>
  void encode_numbers(Values values, std::size_t first, std::size_t rows) {
    const std::size_t offset = column_.offset;
    const auto key_of = [=](std::size_t row) {
      const auto value = values[offset + row];
      CodeCache<1>::Key bits{};
      std::memcpy(bits.data(), &value, sizeof value);
      return bits;
    };
    if (column_.validity == nullptr) {
      numbers_.find_each(std::views::iota(first, first + rows), key_of, codes_, look_up_);
      return;
    }
    for (std::size_t row = first; row < first + rows; ++row) {
      codes_[row] =
          column_.has_value(row) ? numbers_.find(key_of(row), row, look_up_) : missing(row);
    }
  }

  // Short and long texts are first sorted apart without a branch, which would be mispredicted
  // wherever they mix.
  template <typename Values>
  void encode_texts(Values texts, std::size_t first, std::size_t rows) {
    const std::size_t offset = column_.offset;
    const std::size_t end = offset + column_.size;
    const bool complete = column_.validity == nullptr;
    Code* const codes = codes_;
    const auto key_of = [=](std::size_t row) {
      fetch_next_block(texts, offset + row);
      return short_key(texts, offset + row, end);
    };
    const auto all = std::views::iota(first, first + rows);
    const auto is_short = [=](std::size_t row) {
      return size_of(texts, offset + row) <= kShortBytes;
    };
    // A view holds its size, so a long one is never taken for a short one that is known.
    if (complete && (std::is_same_v<Values, ViewTexts> || std::ranges::all_of(all, is_short)) &&
        shorts_.find_each(all, key_of, codes, look_up_, is_short)) {
      return;
    }
    std::array<std::size_t, kBlockRows> shorts;
    std::array<std::size_t, kBlockRows> longs;
    std::size_t short_count = 0;
    std::size_t long_count = 0;
    for (const std::size_t row : all) {
      if (!complete && !column_.has_value(row)) {
        codes[row] = missing(row);
        continue;
      }
      const std::size_t step = is_short(row) ? 1 : 0;
      shorts[short_count] = longs[long_count] = row;
      short_count += step;
      long_count += 1 - step;
    }
    shorts_.find_each(std::span(shorts.data(), short_count), key_of, codes, look_up_);
    for (const std::size_t row : std::span(longs.data(), long_count)) {
      fetch_next_block(texts, offset + row);
      const std::string_view text = texts[offset + row];
      if (text.size() < 16) {
        codes[row] = under_16_.find(long_key<2>(text), row, look_up_);
      } else if (text.size() < 32) {
        codes[row] = under_32_.find(long_key<4>(text), row, look_up_);
      } else if (text.size() < 64) {
        codes[row] = under_64_.find(long_key<8>(text), row, look_up_);
      } else {
        const auto known = longest_.find(text);
        codes[row] = known != longest_.end() ? known->second : longest_[text] = look_up_(row);
      }
    }
  }

  // Views are large, and sorting them would otherwise only wait for the memory.
  static void fetch_next_block(const auto& /*texts*/, std::size_t /*i*/) {}
  static void fetch_next_block(const ViewTexts& texts, std::size_t i) {
    __builtin_prefetch(texts.views + i + kBlockRows);
  }

  static std::size_t size_of(const auto& texts, std::size_t i) { return texts[i].size(); }
  static std::size_t size_of(const ViewTexts& texts, std::size_t i) { return texts.views[i].size; }

  Code missing(std::size_t row) {
    if (!missing_) missing_ = look_up_(row);
    return *missing_;
  }

  const Column& column_;
  Code* codes_;
  const LookUp& look_up_;
  std::optional<Code> missing_;
  std::vector<Code> entries_;
  CodeCache<1> numbers_;
  CodeCache<2> shorts_;
  CodeCache<2> under_16_;
  CodeCache<4> under_32_;
  CodeCache<8> under_64_;
  std::unordered_map<std::string_view, Code> longest_;
};

}  // namespace

Code Dictionary::code_of(const std::string& value) {
  if (const auto known = codes_.find(value); known != codes_.end()) return known->second;
  if (values_.size() == kMaxValues) {
    throw TooManyValues("A column has more than " + std::to_string(kMaxValues) + " values.");
  }
  values_.push_back(value);
  return codes_[value] = static_cast<Code>(values_.size() - 1);
}

void Dictionary::encode(const Column& column, std::span<Code> codes, unsigned threads) {
  require(codes.size() == column.size, "Columns differ in length: ", codes.size(), " and ",
          column.size, " rows.");
  const std::size_t tasks = (column.size + kCodedRows - 1) / kCodedRows;
  std::mutex mutex;
  const LookUp look_up = [&](std::size_t row) {
    const std::string value = text_at(column, row);
    const std::scoped_lock lock(mutex);
    return code_of(value);
  };
  // Indexes are encoded so fast that a thread pays for itself only on many of them.
  if (column.dictionary && tasks <= 8) threads = 1;
  std::vector<Encoder> encoders(worker_count(threads, tasks), {column, codes.data(), look_up});
  parallel_for(tasks, threads, [&](std::size_t task, unsigned worker) {
    const std::size_t stop = std::min(column.size, (task + 1) * kCodedRows);
    std::visit(
        [&](const auto& values) { encoders[worker].encode(values, task * kCodedRows, stop); },
        column.values);
  });
}

Grouping::Grouping(std::size_t columns)
    : columns_(columns), pairs_(columns > 0 ? columns - 1 : 0) {}

void Grouping::encode(std::span<const Column> columns, std::span<Code> codes, unsigned threads) {
  require(columns.size() == columns_.size(), "Expected ", columns_.size(), " group columns, got ",
          columns.size(), ".");
  if (columns.empty()) {
    std::ranges::fill(codes, 0);
    return;
  }
  columns_[0].encode(columns[0], codes, threads);
  std::vector<std::uint64_t> pairs(pairs_.empty() ? 0 : codes.size());
  for (std::size_t i = 0; i < pairs_.size(); ++i) {
    for (std::size_t row = 0; row < codes.size(); ++row)
      pairs[row] = std::uint64_t{codes[row]} << 32;
    columns_[i + 1].encode(columns[i + 1], codes, threads);
    for (std::size_t row = 0; row < codes.size(); ++row) pairs[row] |= codes[row];
    pairs_[i].encode(Column::of(pairs), codes, threads);
  }
}

std::size_t Grouping::size() const {
  if (columns_.empty()) return 1;
  return (pairs_.empty() ? columns_.front() : pairs_.back()).values().size();
}

std::vector<std::string> Grouping::values_of(Code group) const {
  std::vector<std::string> values(columns_.size());
  for (std::size_t i = pairs_.size(); i > 0; --i) {
    const auto pair = std::stoull(pairs_[i - 1].values().at(group));
    values[i] = columns_[i].values()[static_cast<Code>(pair)];
    group = static_cast<Code>(pair >> 32);
  }
  if (!values.empty()) values[0] = columns_[0].values().at(group);
  return values;
}

}  // namespace stillfair
