#include "counts/key_counts.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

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

KeyCounts merged(const KeyCounts& one, const KeyCounts& other, int dropped) {
  KeyCounts both{one.of_pairs || other.of_pairs, dropped};
  const std::size_t most = one.keys.size() + other.keys.size();
  const bool is_weighted = !one.weights.empty() || !other.weights.empty();
  both.keys.resize(most);
  both.rows.resize(most);
  both.weights.resize(is_weighted ? most : 0);
  const auto key = [&](const KeyCounts& from, std::size_t at) {
    if (at == from.keys.size()) return ~std::uint64_t{0};
    return coarser(from.keys[at], both.of_pairs, dropped - from.dropped);
  };
  std::size_t size = 0;
  for (std::size_t first = 0, second = 0; first + second < most;) {
    const bool is_first = key(one, first) <= key(other, second);
    const KeyCounts& from = is_first ? one : other;
    const std::size_t at = is_first ? first++ : second++;
    const std::uint64_t own = key(from, at);
    size += size == 0 || both.keys[size - 1] != own;
    both.keys[size - 1] = own;
    both.rows[size - 1] += from.rows[at];
    if (is_weighted) both.weights[size - 1] += from.weights[at];
  }
  both.keys.resize(size);
  both.rows.resize(size);
  both.weights.resize(is_weighted ? size : 0);
  return both;
}

template <typename Item, typename Count>
void add_items(KeyCounts& counts, std::span<Item> items, Count count) {
  std::vector<Item> spare(items.size());
  while (!items.empty()) {
    // The first few show how many bits the rest can leave unsorted.
    const std::size_t size = std::min(items.size(), counts.dropped == 0 ? 2 * kMostScores : ~0UL);
    for (Item& item : items.first(size)) {
      key_in(item) = coarser(key_in(item), counts.of_pairs, counts.dropped);
    }
    KeyCounts more{counts.of_pairs, counts.dropped};
    count(more, sorted(items.first(size), std::span(spare).first(size)));
    counts.absorb(more);
    items = items.subspan(size);
  }
}

}  // namespace

std::uint64_t pair_key(std::uint64_t before, std::uint64_t after) {
  return to_every_other_bit(before >> 32) | to_every_other_bit(after >> 32) << 1;
}

void KeyCounts::add(std::span<std::uint64_t> more) {
  add_items(*this, more, [](KeyCounts& own, std::span<std::uint64_t> all) {
    // Where each run of equal keys ends, found without a branch.
    std::vector<std::uint32_t> ends(all.size());
    std::size_t last = 0;
    for (std::uint32_t at = 0; at < all.size(); ++at) {
      last += all[at] != all[last];
      all[last] = all[at];
      ends[last] = at + 1;
    }
    own.keys.assign(all.data(), all.data() + last + 1);
    own.rows.resize(last + 1);
    std::adjacent_difference(ends.data(), ends.data() + last + 1, own.rows.begin());
  });
}

void KeyCounts::add(std::span<KeyedRow> more, const Rows& batch) {
  add_items(*this, more, [&](KeyCounts& own, std::span<KeyedRow> all) {
    for (const auto [key, row] : all) {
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

void KeyCounts::absorb(const KeyCounts& other) {
  if (other.keys.empty()) return;
  *this = merged(*this, other, std::max(dropped, other.dropped));
  const std::size_t most = of_pairs ? kMostPairs : kMostScores;
  const auto are_too_many = [&](int more) {
    std::size_t size = 1;
    for (std::size_t at = 1; at < keys.size(); ++at) {
      size += coarser(keys[at], of_pairs, more) != coarser(keys[at - 1], of_pairs, more);
    }
    return size > most;
  };
  if (keys.size() > most) {
    // With 7 bits of each of two scores left, or 16 of one, there cannot be too many.
    const auto choices = std::views::iota(1, (of_pairs ? 26 : 49) - dropped);
    *this = merged(*this, {}, dropped + *std::ranges::partition_point(choices, are_too_many));
  }
  keys.shrink_to_fit();
  rows.shrink_to_fit();
  weights.shrink_to_fit();
}

std::pair<std::uint64_t, std::uint64_t> KeyCounts::keys_within(std::size_t at,
                                                               std::size_t which) const {
  const std::uint64_t lowest = from_every_other_bit(keys[at] >> which) << (32 + dropped);
  return {lowest, lowest + (1ULL << (32 + dropped)) - 1};
}

}  // namespace stillfair
