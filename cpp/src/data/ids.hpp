#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/bits.hpp"
#include "data/column.hpp"

namespace stillfair {

// Without surrounding space, ASCII capitals or a fraction of zeros. Stored hashes depend on it.
std::string text_key(std::string text);

// The same text for every spelling of one id: a whole number may also be written 1,0 or 1e+03.
class IdKeys {
 public:
  explicit IdKeys(const Column& ids) : ids_(ids) {}
  std::string operator[](std::size_t row) const;
  const Column& column() const { return ids_; }

 private:
  bool are_numbers() const;

  const Column& ids_;
  mutable std::once_flag checked_;
  mutable bool are_numbers_ = true;
};

// The rows that are blank, or that spell a missing value, such as NA.
Bits pack_missing_ids(const Column& ids);

// Equal for the spellings of one id. Among a billion ids two collide with a chance below 1e-11.
struct IdHash {
  std::uint64_t first = 0;
  std::uint32_t second = 0;
};

// Whether 007 is 7. It is for clusters, since some readers drop the zeros, and to split a cluster
// narrows a bound.
enum class LeadingZeros : std::uint8_t { count, are_ignored };

// Of the rows from `start` on.
void hash_ids(const IdKeys& ids, LeadingZeros zeros, std::size_t start, std::span<IdHash> hashes);

// Numbers the distinct ids of a column in order of first appearance, batch after batch. Ids match
// regardless of surrounding space and ASCII letter case, and 1.0 is 1. Only a hash of each is kept,
// in 20 to 40 bytes.
class IdIndex {
 public:
  IdIndex() = default;
  explicit IdIndex(LeadingZeros zeros) : zeros_(zeros) {}

  // Writes each row's number to `units`, and returns the first row whose id was seen before.
  // Rows that are `skipped` get 0.
  std::optional<std::size_t> encode(const Column& ids, const Bits& skipped,
                                    std::span<std::uint32_t> units, unsigned threads = 0);

  std::size_t size() const { return size_; }

 private:
  struct Slot {
    std::uint64_t hash = 0;
    std::uint32_t check = 0;
    std::uint32_t unit_plus_one = 0;
  };

  // Each grows by itself, so the index is never held twice.
  struct Shard {
    std::vector<Slot> slots = std::vector<Slot>(16);
    std::size_t used = 0;

    Slot& home_of(std::uint64_t hash) { return slots[hash & (slots.size() - 1)]; }
    Slot& slot_for(const IdHash& id);
    void grow();
  };
  static constexpr int kShardBits = 4;

  Shard& shard_of(const IdHash& id) { return shards_[id.first >> (64 - kShardBits)]; }

  LeadingZeros zeros_ = LeadingZeros::count;
  std::size_t size_ = 0;
  std::vector<Shard> shards_ = std::vector<Shard>(1U << kShardBits);
};

}  // namespace stillfair
