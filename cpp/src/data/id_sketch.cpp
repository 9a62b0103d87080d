#include "data/id_sketch.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "data/ids.hpp"

namespace stillfair {

void IdSketch::add(const Column& ids, const Bits* skipped) {
  const IdKeys keys(ids);
  std::array<IdHash, 4096> block;
  for (std::size_t start = 0; start < ids.size; start += block.size()) {
    const auto hashes = std::span(block).first(std::min(block.size(), ids.size - start));
    hash_ids(keys, LeadingZeros::are_ignored, start, hashes);
    for (std::size_t at = 0; at < hashes.size(); ++at) {
      if (skipped != nullptr && (*skipped)[start + at]) continue;
      const std::uint64_t hash = scramble(~hashes[at].first);
      firsts_[hash % kBins] = std::max(firsts_[hash % kBins], hash);
    }
  }
}

void IdSketch::absorb(const IdSketch& other) {
  std::ranges::transform(firsts_, other.firsts_, firsts_.begin(), std::ranges::max);
}

std::string IdSketch::text() const {
  std::string digits;
  for (const std::uint64_t hash : firsts_) digits += hash == 0 ? '-' : "0123"[hash / kBins % 4];
  return digits;
}

// Without a common id, a quarter of the bins that both fill agree. This is Chernoff's bound on
// more.
bool surely_overlap(std::string_view ours, std::string_view theirs) {
  double same = 0;
  double different = 0;
  for (std::size_t bin = 0; bin < std::min(ours.size(), theirs.size()); ++bin) {
    if (ours[bin] != '-' && theirs[bin] != '-') ++(ours[bin] == theirs[bin] ? same : different);
  }
  const auto surprise = [&](double bins, double chance) {
    return bins > 0 ? bins * std::log(bins / (same + different) / chance) : 0;
  };
  return 3 * same > different && surprise(same, 0.25) + surprise(different, 0.75) > std::log(1e6);
}

}  // namespace stillfair
