// Counts every conjunction of coarse conditions. The rows are sorted by kind and each condition is
// a bitset of them, so a conjunction's counts are one pass of popcounts.

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "kernels/bit_kernels.hpp"
#include "tasks/explain/search.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kCoarseRanges = 5;
constexpr std::size_t kSingleCategories = 24;
// Of one length. Past it, only the best of the shorter ones are extended.
constexpr std::size_t kMostConjunctions = 2'000'000;
// Together they fit the first-level cache, so more rows cost no more each.
constexpr std::size_t kTileWords = 256;
constexpr std::size_t kParentsPerTask = 8;
constexpr std::uint8_t kNoCell = 255;

// The bins at which a feature's cells start, and then the end of the last.
std::vector<std::size_t> coarse_cuts(const Binned& binned) {
  std::vector<std::size_t> cuts{0};
  if (binned.feature->is_coded) {
    while (cuts.back() < std::min(binned.last(), kSingleCategories)) cuts.push_back(cuts.size());
    return cuts;
  }
  const std::size_t known = binned.bin.size() - binned.sizes[binned.last()];
  std::size_t before = 0, start = 0;
  for (std::size_t bin = 1; bin < binned.last(); ++bin) {
    before += binned.sizes[bin - 1];
    // At the edge that is nearest to a cell's fair share.
    const bool is_full = (2 * (before - start) + binned.sizes[bin]) * kCoarseRanges >= 2 * known;
    if (before > start && (is_full || binned.last() <= kCoarseRanges)) {
      cuts.push_back(bin);
      start = before;
    }
  }
  cuts.push_back(binned.last());
  if (known < binned.bin.size()) cuts.push_back(binned.last() + 1);
  return cuts;
}

struct Atom {
  SegmentChoice choice;
  Bits rows;
  // The first atom of a later feature.
  std::size_t next = 0;
  // Two earlier atoms that share no row, and whose counts add up to this one's.
  std::optional<std::pair<std::size_t, std::size_t>> halves;
};

struct Tile {
  std::uint8_t kind;
  std::size_t first_word;
  std::size_t words;
};

struct Conjunction {
  std::array<std::uint32_t, kMostConditions> atoms{};
  double score = 0;
};

bool is_stronger(const Conjunction& a, const Conjunction& b) {
  return std::abs(a.score) > std::abs(b.score);
}

class Atoms {
 public:
  Atoms(std::span<const Binned> features, std::span<const std::uint8_t> kinds,
        const SegmentScore& score)
      : score_(score) {
    std::array<std::uint32_t*, kNoKind> next{};
    for (const std::uint8_t kind : score.kinds()) {
      by_kind_.emplace_back(rows_, Positions(score.all()[kind]));
      next[kind] = by_kind_.back().second.data();
      const std::size_t words = Bits(score.all()[kind]).words().size();
      for (std::size_t at = 0; at < words; at += kTileWords) {
        tiles_.push_back({kind, rows_ / 64 + at, std::min(kTileWords, words - at)});
      }
      rows_ += 64 * words;
    }
    for (std::uint32_t place = 0; place < kinds.size(); ++place) {
      if (kinds[place] != kNoKind) *next[kinds[place]]++ = place;
    }
    for (std::size_t feature = 0; feature < features.size(); ++feature) {
      add(feature, features[feature]);
    }
  }

  std::size_t size() const { return atoms_.size(); }
  const Atom& operator[](std::size_t at) const { return atoms_[at]; }

  // The first atom to try after the `length` that it has, so that none is counted twice.
  std::size_t first_after(const Conjunction& parent, std::size_t length) const {
    return length == 0 ? 0 : atoms_[parent.atoms[length - 1]].next;
  }

  // Each of up to kParentsPerTask parents with one more atom, where that leaves enough rows. Of the
  // longest conjunctions, only the strongest.
  std::vector<Conjunction> extended(std::span<const Conjunction> parents, std::size_t length,
                                    bool in_order) const {
    std::array<std::size_t, kParentsPerTask> first{};
    for (std::size_t at = 0; at < parents.size() && in_order; ++at) {
      first[at] = first_after(parents[at], length);
    }
    const std::size_t start = std::ranges::min(std::span(first).first(parents.size()));
    std::vector<KindCounts> counts(parents.size() * (size() - start));
    const auto counts_of = [&](std::size_t atom, std::size_t parent) -> KindCounts& {
      return counts[(atom - start) * parents.size() + parent];
    };
    alignas(64) std::array<std::array<std::uint64_t, kTileWords>, kParentsPerTask> held;
    for (const Tile& tile : tiles_) {
      for (std::size_t at = 0; at < parents.size(); ++at) {
        static_assert(kMostConditions == 3);
        if (first[at] == size()) continue;
        if (length == 0) {
          held[at].fill(~std::uint64_t{0});
          continue;
        }
        const std::uint64_t* words = words_of(parents[at].atoms[0], tile);
        std::transform(words, words + tile.words, words_of(parents[at].atoms[length - 1], tile),
                       held[at].begin(), std::bit_and());
      }
      with_isa([&]<Isa I>() {
        for (std::size_t atom = start; atom < size(); ++atom) {
          if (atoms_[atom].halves) continue;
          const std::uint64_t* words = words_of(atom, tile);
          for (std::size_t at = 0; at < parents.size(); ++at) {
            if (atom < first[at]) continue;
            counts_of(atom, at)[tile.kind] +=
                kernels::count_common<I>(held[at].data(), words, tile.words);
          }
        }
      });
    }
    std::vector<Conjunction> children;
    for (std::size_t at = 0; at < parents.size(); ++at) {
      const auto own = std::span(parents[at].atoms).first(length);
      for (std::size_t atom = first[at]; atom < size(); ++atom) {
        const auto is_alike = [&](auto other) { return atoms_[other].next == atoms_[atom].next; };
        if (const auto& halves = atoms_[atom].halves) {
          std::ranges::transform(counts_of(halves->first, at), counts_of(halves->second, at),
                                 counts_of(atom, at).begin(), std::plus());
        }
        const std::optional<double> score = score_(counts_of(atom, at));
        if (!score || (!in_order && std::ranges::any_of(own, is_alike))) continue;
        if (length + 1 == kMostConditions && !children.empty()) {
          if (std::abs(*score) <= std::abs(children[0].score)) continue;
          children.clear();
        }
        children.push_back({parents[at].atoms, *score});
        children.back().atoms[length] = static_cast<std::uint32_t>(atom);
      }
    }
    return children;
  }

 private:
  const std::uint64_t* words_of(std::size_t atom, const Tile& tile) const {
    return atoms_[atom].rows.words().data() + tile.first_word;
  }

  // Each cell alone, and for a number also all the cells up to one, and from one on.
  void add(std::size_t feature, const Binned& binned) {
    const std::vector<std::size_t> cuts = coarse_cuts(binned);
    std::vector<std::uint8_t> cell_of(kBins, kNoCell), cells(rows_, kNoCell);
    for (std::size_t cell = 0; cell + 1 < cuts.size(); ++cell) {
      std::fill_n(&cell_of[cuts[cell]], cuts[cell + 1] - cuts[cell], cell);
    }
    for (const auto& [start, places] : by_kind_) {
      std::ranges::transform(
          places, &cells[start],
          [of = cell_of.data(), bin = binned.bin.data()](auto place) { return of[bin[place]]; });
    }
    const std::size_t first = size();
    for (std::size_t cell = 0; cell + 1 < cuts.size(); ++cell) {
      Bits rows(rows_);
      with_isa([&]<Isa I>() {
        kernels::pack_where<I, kernels::Test::equal>(
            cells.data(), rows_, static_cast<std::uint8_t>(cell), rows.words().data());
      });
      atoms_.push_back({{feature, bins_between(cuts[cell], cuts[cell + 1])}, std::move(rows)});
    }
    const std::size_t ranges = binned.feature->is_coded ? 0 : cell_of[binned.last() - 1] + 1;
    for (const bool rising : {true, false}) {
      std::size_t run = first + (rising ? 0 : ranges - 1);
      for (std::size_t cell = 1; cell + 1 < ranges; ++cell) {
        const std::size_t more = first + (rising ? cell : ranges - 1 - cell);
        Atom both{.choice = {feature, atoms_[run].choice.bins | atoms_[more].choice.bins},
                  .rows = atoms_[run].rows | atoms_[more].rows,
                  .halves = {{run, more}}};
        run = size();
        atoms_.push_back(std::move(both));
      }
    }
    for (Atom& atom : std::span(atoms_).subspan(first)) atom.next = size();
  }

  const SegmentScore& score_;
  // With each kind padded to whole blocks.
  std::size_t rows_ = 0;
  // Where each kind starts, and the places of its rows.
  std::vector<std::pair<std::size_t, Positions>> by_kind_;
  std::vector<Tile> tiles_;
  std::vector<Atom> atoms_;
};

}  // namespace

std::vector<SegmentCandidate> strongest(std::span<const Binned> features,
                                        std::span<const std::uint8_t> kinds,
                                        const SegmentScore& score, unsigned threads) {
  const Atoms atoms(features, kinds, score);
  std::vector<SegmentCandidate> best;
  std::vector<Conjunction> level(1);
  bool is_complete = true;
  for (std::size_t length = 0; length < kMostConditions; ++length) {
    std::size_t work = 0;
    for (const Conjunction& each : level) {
      work += atoms.size() - (is_complete ? atoms.first_after(each, length) : 0);
    }
    if (work > kMostConjunctions) {
      is_complete = false;
      std::ranges::stable_sort(level, is_stronger);
      level.resize(std::min(level.size(), kMostConjunctions / atoms.size() + 1));
    }
    std::vector<std::vector<Conjunction>> found((level.size() + kParentsPerTask - 1) /
                                                kParentsPerTask);
    parallel_for(found.size(), threads, [&](std::size_t task, unsigned) {
      check_interrupt();
      const auto left = std::span(level).subspan(task * kParentsPerTask);
      found[task] =
          atoms.extended(left.first(std::min(left.size(), kParentsPerTask)), length, is_complete);
    });
    level.clear();
    for (const auto& children : found) level.insert(level.end(), children.begin(), children.end());
    if (level.empty()) break;
    const Conjunction top = std::ranges::min(level, is_stronger);
    if (top.score == 0) continue;
    SegmentCandidate& candidate = best.emplace_back(SegmentCandidate{.score = top.score});
    for (const std::uint32_t atom : std::span(top.atoms).first(length + 1)) {
      candidate.choices.push_back(atoms[atom].choice);
    }
  }
  return best;
}

}  // namespace stillfair
