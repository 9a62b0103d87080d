#include "data/ids.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>
#include <utility>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "data/numbers.hpp"
#include "data/packing.hpp"

namespace stillfair {
namespace {

std::string_view without_zero_fraction(std::string_view id) {
  if (!id.ends_with('0') && !id.ends_with('.')) return id;
  const std::size_t point = id.find_first_not_of("0123456789", id.starts_with('-') ? 1 : 0);
  const bool whole = point != std::string_view::npos && point > 0 && id[point] == '.' &&
                     id.find_first_not_of('0', point + 1) == std::string_view::npos;
  return whole ? id.substr(0, point) : id;
}

IdHash hash_of_whole(std::int64_t id) {
  // A bijection, so whole numbers never collide.
  return {scramble(static_cast<std::uint64_t>(id)), 0};
}

std::uint64_t in_lower_case(std::uint64_t word) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  const std::uint64_t low = word & 0x7f * kOnes;
  const std::uint64_t capitals = (low + (0x80 - 'A') * kOnes) & ~(low + (0x7f - 'Z') * kOnes);
  return word | (capitals & ~word & 0x80 * kOnes) >> 2;
}

// Of a key, but for its letter case.
IdHash hash_of_key(std::string_view id, LeadingZeros zeros) {
  const char* const end = id.data() + id.size();
  std::int64_t whole = 0;
  if (const auto read = std::from_chars(id.data(), end, whole);
      read.ptr == end && read.ec == std::errc() &&
      (zeros == LeadingZeros::are_ignored || id == "0" || id[id[0] == '-' ? 1 : 0] != '0')) {
    return hash_of_whole(whole);
  }
  std::uint64_t first = scramble(id.size() + 1);
  std::uint64_t second = ~first;
  for (std::size_t at = 0; at < id.size(); at += 8) {
    std::uint64_t word = 0;
    if (id.size() >= 8) {
      std::memcpy(&word, &id[std::min(at, id.size() - 8)], 8);
    } else {
      for (const char letter : id) word = word << 8 | static_cast<unsigned char>(letter);
    }
    word = in_lower_case(word);
    first = scramble(first ^ word);
    second = scramble(second + first + word);
  }
  return {first, static_cast<std::uint32_t>(second)};
}

// Whether the trimmed text could spell a number in a way that its key does not.
bool may_respell(std::string_view id) {
  if (id.empty() || is_letter(id[0])) return false;
  return (id.size() > 1 && (id[1] | ' ') == 'e') ||
         std::ranges::any_of(id, [](char letter) { return letter == '.' || letter == ','; });
}

// Visits each row's value, through the column's dictionary if it has one. A row with none is left
// out.
template <typename Visit>
void each_id(const Column& ids, std::size_t start, std::size_t stop, Visit visit) {
  std::vector<std::size_t> entries;
  const auto note_entries = [&]<typename Indexes>(const Indexes& indexes) {
    if constexpr (std::is_integral_v<ElementOf<Indexes>>) {
      for (std::size_t row = start; row < stop; ++row) {
        entries.push_back(entry_of(indexes[ids.offset + row]));
      }
    }
  };
  if (ids.dictionary) std::visit(note_entries, ids.values);
  const Column& held = ids.dictionary ? *ids.dictionary : ids;
  std::visit(
      [&](const auto& values) {
        for (std::size_t row = start; row < stop; ++row) {
          if (!ids.has_value(row)) continue;
          const std::size_t entry = entries.empty() ? row : entries[row - start];
          if (entry >= held.size) refuse("Row ", row, " points past its column's dictionary.");
          if (held.has_value(entry)) visit(row, values[held.offset + entry]);
        }
      },
      held.values);
}

}  // namespace

std::string text_key(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  const std::string_view id = without_zero_fraction(trimmed(text));
  return id.size() == text.size() ? std::move(text) : std::string(id);
}

std::string IdKeys::operator[](std::size_t row) const {
  std::string key = text_key(text_at(ids_, row));
  if (key.size() < 3 || (key[1] != '.' && key[1] != 'e' && key.find(',') == std::string::npos)) {
    return key;
  }
  const auto number = parse_number(key, key.find(',') == std::string::npos ? '.' : ',');
  const bool is_whole = number && std::abs(*number) < 0x1p53 && *number == std::floor(*number);
  // 1,000 may be a thousand, and 1e3 among other codes is one of them.
  if (!is_whole || key.starts_with("0e") || key.ends_with(",000") || !are_numbers()) return key;
  return std::to_string(static_cast<std::int64_t>(*number));
}

bool IdKeys::are_numbers() const {
  std::call_once(checked_, [&] {
    for (std::size_t row = 0; row < ids_.size && are_numbers_; ++row) {
      const std::string id = text_at(ids_, row);
      are_numbers_ = trimmed(id).empty() || parse_number(id, '.') || parse_number(id, ',');
    }
  });
  return are_numbers_;
}

Bits pack_missing_ids(const Column& ids) {
  Bits missing = pack_blank(ids);
  each_id(ids, 0, ids.size, [&]<typename Value>(std::size_t row, const Value& value) {
    if constexpr (std::is_convertible_v<Value, std::string_view>) {
      // No such spelling ends in a digit, and most ids do.
      const std::string_view text = value;
      if (text.empty() || (text.back() >= '0' && text.back() <= '9')) return;
      if (spells_missing(text)) missing.set(row);
    }
  });
  return missing;
}

void hash_ids(const IdKeys& ids, LeadingZeros zeros, std::size_t start, std::span<IdHash> hashes) {
  std::ranges::fill(hashes, IdHash());
  const auto hash = [&]<typename Value>(std::size_t row, const Value& value) {
    if constexpr (std::is_convertible_v<Value, std::string_view>) {
      if (const std::string_view id = trimmed(value); !may_respell(id))
        return hash_of_key(id, zeros);
    } else if constexpr (std::is_same_v<Value, double>) {
      if (std::abs(value) < 0x1p53 && value == std::floor(value)) {
        return hash_of_whole(static_cast<std::int64_t>(value));
      }
    } else if constexpr (std::is_integral_v<Value> && !std::is_same_v<Value, bool>) {
      if (std::in_range<std::int64_t>(value))
        return hash_of_whole(static_cast<std::int64_t>(value));
    }
    return hash_of_key(ids[row], zeros);
  };
  each_id(ids.column(), start, start + hashes.size(),
          [&](std::size_t row, const auto& value) { hashes[row - start] = hash(row, value); });
}

IdIndex::Slot& IdIndex::Shard::slot_for(const IdHash& id) {
  for (std::size_t at = id.first;; ++at) {
    Slot& slot = home_of(at);
    if (slot.unit_plus_one == 0 || (slot.hash == id.first && slot.check == id.second)) return slot;
  }
}

void IdIndex::Shard::grow() {
  for (const Slot& slot : std::exchange(slots, std::vector<Slot>(2 * slots.size()))) {
    if (slot.unit_plus_one != 0) slot_for({slot.hash, slot.check}) = slot;
  }
}

std::optional<std::size_t> IdIndex::encode(const Column& ids, const Bits& skipped,
                                           std::span<std::uint32_t> units, unsigned threads) {
  constexpr std::size_t kTaskRows = 1 << 14;
  constexpr std::size_t kBlockRows = 16 * kTaskRows;
  // Fetching slots some rows ahead lets many load from memory at once.
  constexpr std::size_t kAhead = 32;
  require(units.size() == ids.size && skipped.size() == ids.size, "Columns differ in length.");
  require(size_ + ids.size < std::numeric_limits<std::uint32_t>::max(),
          "`id` and `cluster` take at most 4 billion values on one machine. Use Spark.");
  const IdKeys keys(ids);
  std::vector<IdHash> hashes;
  std::optional<std::size_t> first_repeat;
  for (std::size_t start = 0; start < ids.size; start += kBlockRows) {
    hashes.resize(std::min(kBlockRows, ids.size - start));
    parallel_for((hashes.size() + kTaskRows - 1) / kTaskRows, threads, [&](auto task, unsigned) {
      const std::span rest = std::span(hashes).subspan(task * kTaskRows);
      hash_ids(keys, zeros_, start + task * kTaskRows,
               rest.first(std::min(kTaskRows, rest.size())));
    });
    for (std::size_t at = 0; at < hashes.size(); ++at) {
      const IdHash& later = hashes[std::min(at + kAhead, hashes.size() - 1)];
      __builtin_prefetch(&shard_of(later).home_of(later.first), 1);
      const std::size_t row = start + at;
      units[row] = 0;
      if (skipped[row]) continue;
      Shard& shard = shard_of(hashes[at]);
      Slot& slot = shard.slot_for(hashes[at]);
      const bool is_new = slot.unit_plus_one == 0;
      if (is_new) slot = {hashes[at].first, hashes[at].second, static_cast<std::uint32_t>(++size_)};
      if (!is_new && !first_repeat) first_repeat = row;
      units[row] = slot.unit_plus_one - 1;
      if (is_new && ++shard.used > shard.slots.size() / 5 * 4) shard.grow();
    }
  }
  return first_repeat;
}

}  // namespace stillfair
