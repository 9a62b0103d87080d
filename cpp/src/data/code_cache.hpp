#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "base/random.hpp"
#include "data/dictionary.hpp"

namespace stillfair {

// Gives the code of a row's value, slowly.
using LookUp = std::function<Code(std::size_t row)>;

// A worker's own table from a value's bytes to its code, so that only new values are looked up.
template <std::size_t kWords>
class CodeCache {
 public:
  using Key = std::array<std::uint64_t, kWords>;

  [[gnu::always_inline]] Code find(const Key& key, std::size_t row, const LookUp& look_up) {
    const Entry& entry = entries_[slots_[home_of(key, shift_)]];
    if (entries_.size() > 1 && same(entry.key, key)) [[likely]]
      return entry.code;
    return find_slowly(key, row, look_up);
  }

  // Sets codes[row] for each of the rows, with the table held in registers. It gives up at a row
  // that `fits` refuses. Only a row whose key is not found at once is put to that.
  template <typename Rows, typename KeyOf, typename Fits = bool (*)(std::size_t)>
  [[gnu::noinline]] bool find_each(
      Rows rows, KeyOf key_of, Code* codes, const LookUp& look_up,
      Fits fits = [](std::size_t) { return true; }) {
    for (auto row = rows.begin(); row != rows.end();) {
      if (!fits(*row)) return false;
      codes[*row] = find_slowly(key_of(*row), *row, look_up);
      const std::uint32_t* const slots = slots_.data();
      const Entry* const entries = entries_.data();
      const int shift = shift_;
      while (++row != rows.end()) {
        const Key key = key_of(*row);
        const Entry& entry = entries[slots[home_of(key, shift)]];
        if (!same(entry.key, key)) [[unlikely]]
          break;
        codes[*row] = entry.code;
      }
    }
    return true;
  }

 private:
  static constexpr std::size_t kCachedSlots = 1 << 15;

  struct Entry {
    Key key{};
    Code code = 0;
  };

  static bool same(const Key& a, const Key& b) {
    std::uint64_t difference = 0;
    for (std::size_t i = 0; i < kWords; ++i) difference |= a[i] ^ b[i];
    return difference == 0;
  }

  static std::size_t home_of(const Key& key, int shift) {
    std::uint64_t hash = 0;
    for (std::size_t i = 0; i < kWords; ++i) hash += key[i] * (scramble(i + 1) | 1);
    return ((hash ^ hash >> 32) * (scramble(99) | 1)) >> shift;
  }

  std::uint32_t& slot_of(const Key& key) {
    std::size_t at = home_of(key, shift_);
    while (slots_[at] != 0 && !same(entries_[slots_[at]].key, key))
      at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  [[gnu::noinline]] Code find_slowly(Key key, std::size_t row, const LookUp& look_up) {
    std::uint32_t& slot = slot_of(key);
    if (slot != 0) return entries_[slot].code;
    entries_.push_back({key, look_up(row)});
    slot = entries_.size() - 1;
    entries_[0] = entries_[1];
    // Kept sparse, so that nearly every value lies in its home slot. A small table can be sparser.
    if (entries_.size() * (slots_.size() < kCachedSlots ? 128 : 8) > slots_.size()) {
      slots_.assign(slots_.size() * 2, 0);
      --shift_;
      for (std::uint32_t entry = 1; entry < entries_.size(); ++entry)
        slot_of(entries_[entry].key) = entry;
    }
    return entries_.back().code;
  }

  int shift_ = 64 - 9;
  // Indexes into entries_, whose first stands for an empty slot. It repeats the second, so that
  // a key can match it only rightly.
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(512);
  std::vector<Entry> entries_ = std::vector<Entry>(1);
};

}  // namespace stillfair
