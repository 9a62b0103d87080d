#include "counts/key_counts.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace stillfair {
namespace {

// Pairs give only a spread, which needs fewer.
constexpr std::size_t kMostScores = 1 << 16;
constexpr std::size_t kMostPairs = 1 << 15;

// Each keeps runs of twice as many bits as the next.
constexpr std::array<std::uint64_t, 6> kRuns{0x00000000ffffffff, 0x0000ffff0000ffff,
                                             0x00ff00ff00ff00ff, 0x0f0f0f0f0f0f0f0f,
                                             0x3333333333333333, 0x5555555555555555};

std::uint64_t to_every_other_bit(std::uint64_t half) {
  for (std::size_t at = 1; at < kRuns.size(); ++at) half = (half | half << (32 >> at)) & kRuns[at];
  return half;
}

std::uint64_t from_every_other_bit(std::uint64_t bits) {
  bits &= kRuns.back();
  for (std::size_t at = kRuns.size() - 1; at > 0; --at) {
    bits = (bits | bits >> (32 >> at)) & kRuns[at - 1];
  }
  return bits;
}

std::uint64_t coarser(std::uint64_t key, bool is_pair, int dropped) {
  return is_pair ? key >> 2 * dropped : coarse_key(key, dropped);
}

std::uint64_t& key_in(std::uint64_t& key) { return key; }
std::uint64_t& key_in(KeyCounts::KeyedRow& row) { return row.key; }

// By radix, over the bits that differ. The result lies in `items` or in `spare`.
template <typename Item>
std::span<Item> sorted(std::span<Item> items, std::span<Item> spare) {
  constexpr int kMostBits = 12;
  if (items.size() < 512) {
    std::ranges::sort(items, {}, [](Item& item) { return key_in(item); });
    return items;
  }
  std::uint64_t differing = 0;
  for (Item& item : items) differing |= key_in(item) ^ key_in(items[0]);
  if (differing == 0) return items;
  const int first = std::countr_zero(differing);
  const int width = 64 - std::countl_zero(differing) - first;
  const int passes = (width + kMostBits - 1) / kMostBits;
  const int bits = (width + passes - 1) / passes;
  for (int from = first; from < first + width; from += bits) {
    const auto digit = [&](Item& item) { return key_in(item) >> from & ((1U << bits) - 1); };
    std::array<std::uint32_t, 1 << kMostBits> starts{};
    for (Item& item : items) ++starts[digit(item)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (Item& item : items) spare[starts[digit(item)]++] = item;
    std::swap(items, spare);
  }
  return items;
}

void resize(KeyCounts& counts, std::size_t size, bool is_weighted) {
  counts.keys.resize(size);
  counts.rows.resize(size);
  counts.weights.resize(is_weighted ? size : 0);
}

// This loop and the next choose by arithmetic, since a branch would often be mispredicted.
void coarsen(KeyCounts& counts, int dropped) {
  const int more = dropped - std::exchange(counts.dropped, dropped);
  auto& [of_pairs, now_dropped, keys, rows, weights] = counts;
  if (more == 0 || keys.empty()) return;
  std::size_t last = 0;
  std::uint64_t previous = keys[0] = coarser(keys[0], of_pairs, more);
  std::uint64_t sum = rows[0];
  for (std::size_t at = 1; at < keys.size(); ++at) {
    const std::uint64_t key = coarser(keys[at], of_pairs, more);
    const std::uint64_t is_same = key == std::exchange(previous, key);
    last += 1 - is_same;
    keys[last] = key;
    rows[last] = sum = sum * is_same + rows[at];
    if (!weights.empty()) weights[last] = is_same != 0 ? weights[last] += weights[at] : weights[at];
  }
  resize(counts, last + 1, !weights.empty());
}

// Each is given a last key that is past all others.
KeyCounts merged(KeyCounts one, KeyCounts other) {
  constexpr std::uint64_t kPastAll = ~0ULL;
  const bool is_weighted = !one.weights.empty();
  KeyCounts both{one.of_pairs, one.dropped};
  resize(both, one.keys.size() + other.keys.size(), is_weighted);
  for (KeyCounts* each : {&one, &other}) {
    each->keys.push_back(kPastAll);
    each->rows.push_back(0);
  }
  std::size_t size = 0;
  for (std::size_t first = 0, second = 0;; ++size) {
    const std::uint64_t key = std::min(one.keys[first], other.keys[second]);
    if (key == kPastAll) break;
    const std::uint64_t in_one = one.keys[first] <= other.keys[second];
    const std::uint64_t in_other = other.keys[second] <= one.keys[first];
    both.keys[size] = key;
    both.rows[size] = one.rows[first] * in_one + other.rows[second] * in_other;
    if (is_weighted && in_one != 0) both.weights[size] += one.weights[first];
    if (is_weighted && in_other != 0) both.weights[size] += other.weights[second];
    first += in_one;
    second += in_other;
  }
  resize(both, size, is_weighted);
  return both;
}

// Keys that lie close together are counted in place, and others are sorted. Neither loop branches.
void count_plain(KeyCounts& counts, std::span<std::uint64_t> keys, std::span<std::uint64_t> spare) {
  std::uint64_t lowest = keys[0];
  std::uint64_t highest = keys[0];
  for (const std::uint64_t key : keys) {
    lowest = std::min(lowest, key);
    highest = std::max(highest, key);
  }
  const bool are_close = highest - lowest < 4 * keys.size();
  std::vector<std::uint32_t> rows(are_close ? highest - lowest + 1 : keys.size());
  std::size_t size = 0;
  if (are_close) {
    for (const std::uint64_t key : keys) ++rows[key - lowest];
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const std::uint32_t own = rows[at];
      keys[size] = lowest + at;
      rows[size] = own;
      size += own != 0;
    }
  } else {
    keys = sorted(keys, spare);
    std::uint64_t previous = ~keys[0];
    for (std::uint32_t at = 0; at < keys.size(); ++at) {
      size += keys[at] != previous;
      keys[size - 1] = previous = keys[at];
      rows[size - 1] = at + 1;
    }
    std::adjacent_difference(rows.data(), rows.data() + size, rows.data());
  }
  // With room for the key that merged() adds.
  counts.keys.reserve(size + 1);
  counts.rows.reserve(size + 1);
  counts.keys.assign(keys.data(), keys.data() + size);
  counts.rows.assign(rows.data(), rows.data() + size);
}

template <typename Item, typename Count>
void add_items(KeyCounts& counts, std::span<Item> items, Count count) {
  const auto spare = std::make_unique_for_overwrite<Item[]>(items.size());
  while (!items.empty()) {
    // The first few show how many bits the rest can leave unsorted.
    const std::size_t size = std::min(items.size(), counts.dropped == 0 ? 2 * kMostScores : ~0UL);
    for (Item& item : items.first(size)) {
      key_in(item) = coarser(key_in(item), counts.of_pairs, counts.dropped);
    }
    KeyCounts more{counts.of_pairs, counts.dropped};
    count(more, items.first(size), std::span(spare.get(), size));
    counts.absorb(std::move(more));
    items = items.subspan(size);
  }
}

}  // namespace

std::uint64_t pair_key(std::uint64_t before, std::uint64_t after) {
  return to_every_other_bit(before >> 32) | to_every_other_bit(after >> 32) << 1;
}

void KeyCounts::add(std::span<std::uint64_t> more) { add_items(*this, more, count_plain); }

void KeyCounts::add(std::span<KeyedRow> more, const Rows& batch) {
  add_items(*this, more, [&](KeyCounts& own, std::span<KeyedRow> all, std::span<KeyedRow> spare) {
    for (const auto [key, row] : sorted(all, spare)) {
      if (own.keys.empty() || own.keys.back() != key) {
        own.keys.push_back(key);
        own.rows.push_back(0);
        if (!batch.weight.empty()) own.weights.emplace_back();
      }
      own.rows.back() += batch.count.empty() ? 1 : static_cast<std::uint64_t>(batch.count[row]);
      if (batch.weight.empty()) continue;
      const double weight = batch.weight_of(row);
      own.weights.back() += {ExactSum::of(weight), ExactSum::of(weight * batch.weight[row])};
    }
  });
}

void KeyCounts::absorb(KeyCounts other) {
  if (other.keys.empty()) return;
  coarsen(*this, std::max(dropped, other.dropped));
  coarsen(other, dropped);
  *this = keys.empty() ? std::move(other) : merged(std::move(*this), std::move(other));
  const std::size_t most = of_pairs ? kMostPairs : kMostScores;
  const auto are_too_many = [&](int more) {
    std::size_t size = 1;
    for (std::size_t at = 1; at < keys.size(); ++at) {
      size += coarser(keys[at], of_pairs, more) != coarser(keys[at - 1], of_pairs, more);
    }
    return size > most;
  };
  if (keys.size() > most) {
    // One bit is mostly enough. With 7 bits of each of two scores left, or 16 of one, there cannot
    // be too many.
    const auto choices = std::views::iota(1, are_too_many(1) ? (of_pairs ? 26 : 49) - dropped : 1);
    coarsen(*this, dropped + *std::ranges::partition_point(choices, are_too_many));
  }
  if (keys.capacity() > 2 * most) *this = KeyCounts(*this);
}

std::pair<std::uint64_t, std::uint64_t> KeyCounts::keys_within(std::size_t at,
                                                               std::size_t which) const {
  const std::uint64_t lowest = from_every_other_bit(keys[at] >> which) << (32 + dropped);
  return {lowest, lowest + (1ULL << (32 + dropped)) - 1};
}

}  // namespace stillfair
