#include "counts/row_sums.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <list>
#include <optional>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "counts/tally.hpp"
#include "data/ids.hpp"
#include "data/numbers.hpp"
#include "data/packing.hpp"
#include "kernels/sha256.hpp"

namespace stillfair {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t kChunkRows = 1024;

void add(DigestSum& sum, const DigestSum& more) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += more[i];
}

class Messages {
 public:
  void add_key(std::string_view key) { std::ranges::copy(key, extend(key.size())); }

  void add_text(std::string_view text) {
    add_tagged('t', static_cast<std::uint32_t>(text.size()));
    add_key(text);
  }

  void add_number(double number) {
    constexpr double kLargest = std::numeric_limits<float>::max();
    if (std::isnan(number)) return add_key("m");
    const auto single = static_cast<float>(std::clamp(number, -kLargest, kLargest));
    add_tagged('n', single == 0 ? 0 : std::bit_cast<std::uint32_t>(single));
  }

  void add_value(const Column& column, std::size_t row) {
    if (const auto* numbers = std::get_if<const double*>(&column.values);
        numbers != nullptr && column.has_value(row)) {
      return add_number((*numbers)[column.offset + row]);
    }
    add_spelled(text_key(text_at(column, row)));
  }

  void add_spelled(const std::string& text) {
    // Stored hashes have a full stop among words as text.
    if (spells_missing(text) && !text.starts_with('.')) return add_key("m");
    if (text == "true" || text == "false") return add_number(text == "true" ? 1 : 0);
    if (const std::optional<double> number = parse_number(text, '.')) return add_number(*number);
    add_text(text);
  }

  void end_message() { starts_.push_back(size_); }

  // Hashes the messages, and forgets them.
  void digest(std::span<DigestSum> digests) {
    extend(sizeof(std::uint32_t));
    with_isa([&]<Isa I>() {
      kernels::sha256_each<I>(bytes_.data(), starts_.data(), digests.size(),
                              reinterpret_cast<std::uint64_t*>(digests.data()));
    });
    starts_.resize(1);
    size_ = 0;
  }

 private:
  [[gnu::noinline]] void grow(std::size_t size) {
    require(size < 1U << 30U, "The rows hold more text than can be hashed: 1 MB in each.");
    bytes_.resize(2 * size);
  }

  char* extend(std::size_t more) {
    if (size_ + more > bytes_.size()) grow(size_ + more);
    size_ += more;
    return bytes_.data() + size_ - more;
  }

  void add_tagged(char tag, std::uint32_t word) {
    char* const place = extend(1 + sizeof word);
    *place = tag;
    std::memcpy(place + 1, &word, sizeof word);
  }

  std::vector<char> bytes_ = std::vector<char>(64);
  std::size_t size_ = 0;
  std::vector<std::size_t> starts_{0};
};

// If rows hold only codes, and are more than their combinations: each combination's digest, the
// first field's code changing fastest.
std::vector<DigestSum> digests_of_combinations(const RowsToHash& rows) {
  if (!rows.values.empty() || rows.id != nullptr || rows.cluster != nullptr) return {};
  std::size_t combinations = 1;
  for (const CodedField& field : rows.coded) {
    combinations *= field.keys.size();
    if (combinations > rows.decision->size()) return {};
  }
  Messages messages;
  for (std::size_t index = 0; index < combinations; ++index) {
    std::size_t rest = index;
    for (const CodedField& field : rows.coded) {
      messages.add_key(field.keys[rest % field.keys.size()]);
      rest /= field.keys.size();
    }
    messages.end_message();
  }
  std::vector<DigestSum> digests(combinations);
  messages.digest(digests);
  return digests;
}

void look_up(const RowsToHash& rows, std::span<const DigestSum> combinations, std::size_t first,
             std::span<DigestSum> digests) {
  std::array<std::uint32_t, kChunkRows> indexes{};
  std::uint32_t stride = 1;
  for (const CodedField& field : rows.coded) {
    for (std::size_t i = 0; i < digests.size(); ++i) indexes[i] += stride * field.codes[first + i];
    stride *= static_cast<std::uint32_t>(field.keys.size());
  }
  for (std::size_t i = 0; i < digests.size(); ++i) digests[i] = combinations[indexes[i]];
}

void hash_each(const RowsToHash& rows, const std::list<IdKeys>& ids, std::size_t first,
               Messages& messages, std::span<DigestSum> digests) {
  for (std::size_t row = first; row < first + digests.size(); ++row) {
    for (const CodedField& field : rows.coded) messages.add_key(field.keys[field.codes[row]]);
    for (const Column& column : rows.values) messages.add_value(column, row);
    for (const IdKeys& keys : ids) messages.add_text(keys[row]);
    messages.end_message();
  }
  messages.digest(digests);
}

void repeat(const RowsToHash& rows, std::size_t first, std::span<DigestSum> digests) {
  for (std::size_t i = 0; i < digests.size(); ++i) {
    // Only a dropped row can lack a proper count.
    const double count = rows.count[first + i];
    if (!(count >= 0 && count <= Tally::kMaxRows)) continue;
    for (std::uint64_t& word : digests[i]) word *= static_cast<std::uint64_t>(count);
  }
}

void add_chunk(const RowsToHash& rows, const Bits& all, std::size_t first,
               std::span<const DigestSum> digests, std::span<DigestSum> sums) {
  for (std::size_t line = 0; line <= rows.subsets.size(); ++line) {
    const Bits& subset = line == 0 ? all : *rows.subsets[line - 1];
    DigestSum negative{};
    DigestSum positive{};
    for (std::size_t at = 0; at < digests.size(); at += 64) {
      const std::size_t word = (first + at) / 64;
      const std::uint64_t chosen = subset.words()[word] & all.words()[word];
      const std::uint64_t decided = rows.decision->words()[word];
      for_each_bit(chosen & ~decided, at, [&](std::size_t i) { add(negative, digests[i]); });
      for_each_bit(chosen & decided, at, [&](std::size_t i) { add(positive, digests[i]); });
    }
    add(sums[2 * line], negative);
    add(sums[2 * line + 1], positive);
  }
}

void require_consistent(const RowsToHash& rows) {
  require(rows.decision != nullptr, "Rows need decisions.");
  const auto require_size = [&](std::size_t size) {
    require(size == rows.decision->size(), "Columns differ in length.");
  };
  for (const CodedField& field : rows.coded) {
    require_size(field.codes.size());
    const Code highest = highest_code(field.codes);
    require(field.codes.empty() || highest < field.keys.size(), "Code ", highest, " has no key.");
  }
  for (const Column& column : rows.values) require_size(column.size);
  for (const Bits* subset : rows.subsets) require_size(subset != nullptr ? subset->size() : 0);
  if (rows.id != nullptr) require_size(rows.id->size);
  if (rows.cluster != nullptr) require_size(rows.cluster->size);
  if (rows.skipped != nullptr) require_size(rows.skipped->size());
  if (!rows.count.empty()) require_size(rows.count.size());
}

}  // namespace

std::vector<DigestSum> sum_row_digests(const RowsToHash& rows, unsigned threads) {
  constexpr std::size_t kTaskRows = 16 * kChunkRows;
  require_consistent(rows);
  const std::size_t size = rows.decision->size();
  const Bits all = rows.skipped != nullptr ? ~*rows.skipped : ~Bits(size);
  const std::vector<DigestSum> combinations = digests_of_combinations(rows);
  std::list<IdKeys> ids;
  for (const Column* column : {rows.id, rows.cluster}) {
    if (column != nullptr) ids.emplace_back(*column);
  }

  const std::size_t tasks = (size + kTaskRows - 1) / kTaskRows;
  std::vector<DigestSum> total(2 * (1 + rows.subsets.size()));
  std::vector sums(worker_count(threads, tasks), total);
  parallel_for(tasks, threads, [&](std::size_t task, unsigned worker) {
    Messages messages;
    std::array<DigestSum, kChunkRows> chunk;
    const std::size_t end = std::min(size, (task + 1) * kTaskRows);
    for (std::size_t first = task * kTaskRows; first < end; first += kChunkRows) {
      const auto digests = std::span(chunk).first(std::min(kChunkRows, end - first));
      if (combinations.empty()) {
        hash_each(rows, ids, first, messages, digests);
      } else {
        look_up(rows, combinations, first, digests);
      }
      if (!rows.count.empty()) repeat(rows, first, digests);
      add_chunk(rows, all, first, digests, sums[worker]);
    }
  });
  for (const std::vector<DigestSum>& part : sums) {
    for (std::size_t i = 0; i < total.size(); ++i) add(total[i], part[i]);
  }
  return total;
}

}  // namespace stillfair
