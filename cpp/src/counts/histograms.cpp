#include "counts/histograms.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "base/from_json.hpp"
#include "base/parallel.hpp"
#include "kernels/amount_kernels.hpp"

namespace stillfair {
namespace {

constexpr int kBinBits = 10;
// So that the lower part's unit is no finer than an ExactSum's.
constexpr int kFinestUnit = kernels::kCutBits - 128;
// With some to spare, which keep the groups' like bins off one cache set.
constexpr std::size_t kPlaces = (1 << kBinBits) + 16;
constexpr double kLargestSum = 1e37;
constexpr int kStoredCoarser = 3;

struct StoredHistogram {
  std::size_t group = 0;
  double open = 0;
  double sum = 0;
  // The rows of each bin, from this one on.
  std::int64_t first = 0;
  std::vector<std::uint64_t> rows;

  STILLFAIR_FIELDS(group, open, sum, first, rows)
};

// The least e for which 2^e is above the size.
int exponent_above(double size) { return size > 0 ? std::ilogb(size) + 1 : kFinestUnit; }
double size_of(const Span& span) { return span.is_empty() ? 0 : std::max(-span.low, span.high); }

ExactSum signed_sum(double value) {
  return value < 0 ? ExactSum() - ExactSum::of(value) : ExactSum::of(value);
}

// Of whole * 2^exponent, in pieces that a double holds.
ExactSum signed_sum(__int128_t whole, int exponent) {
  constexpr int kPieceBits = 48;
  constexpr __int128_t kPiece = __int128_t{1} << kPieceBits;
  ExactSum sum;
  for (; whole != 0; whole /= kPiece, exponent += kPieceBits) {
    sum += signed_sum(std::ldexp(static_cast<double>(whole % kPiece), exponent));
  }
  return sum;
}

Tally::Weights weights_of(double rows, double weight = 1) {
  return {ExactSum::of(rows * weight), ExactSum::of(rows * weight * weight)};
}

// One thread's sums of plain rows, by group.
struct CutSums {
  // So many parts add up within 64 bits.
  static constexpr std::size_t kRows = 1 << 12;

  std::vector<std::uint32_t> rows;
  std::vector<std::array<__int128_t, 2>> parts;
  // The rows that could not be cut.
  std::vector<std::size_t> unusual;

  void add(std::span<const double> values, std::size_t start, std::span<const Code> group,
           const kernels::CutGrid& grid) {
    constexpr std::size_t kAtOnce = 512;
    using Both = std::int64_t __attribute__((vector_size(16)));
    std::vector<Both> sums(parts.size());
    std::array<std::int64_t, 2 * kAtOnce> cut;
    std::array<std::uint32_t, kAtOnce> places;
    for (; start < values.size(); start += kAtOnce) {
      const std::size_t size = std::min(kAtOnce, values.size() - start);
      const bool has_unusual = with_isa([&]<Isa I>() {
        return kernels::cut_values<I>(&values[start], size, grid, cut.data(), places.data());
      });
      for (std::size_t at = 0; at < size; ++at) {
        const std::size_t own = group[start + at];
        sums[own] += Both{cut[2 * at], cut[2 * at + 1]};
        ++rows[own * kPlaces + places[at]];
      }
      for (std::size_t at = 0; has_unusual && at < size; ++at) {
        if (places[at] == 0) unusual.push_back(start + at);
      }
    }
    for (std::size_t at = 0; at < 2 * parts.size(); ++at)
      parts[at / 2][at % 2] += sums[at / 2][at % 2];
  }
};

template <typename Bins>
void add_bins(Bins& to, const Bins& from, int halvings) {
  auto near = to.begin();
  for (const auto& [bin, held] : from) {
    near = to.try_emplace(near, bin >> std::min(halvings, 63));
    (near++)->second += held;
  }
}

}  // namespace

Span Span::of(std::span<const double> numbers) {
  const kernels::Extent own =
      with_isa([&]<Isa I>() { return kernels::extent_of<I>(numbers.data(), numbers.size()); });
  Span span;
  span.cover({own.low, own.high});
  return span;
}

double Histogram::total() const {
  return sum.limbs.back() >> 63 != 0 ? -(ExactSum() - sum).value() : sum.value();
}

void Histogram::add(const Histogram& other, int halvings) {
  add_bins(rows, other.rows, halvings);
  add_bins(weights, other.weights, halvings);
  known += other.known;
  open += other.open;
  sum += other.sum;
}

int Histograms::exponent() const {
  constexpr int kIndexBits = 40;
  return coarser_ + std::max({exponent_above(seen_.high - seen_.low) - kBinBits,
                              exponent_above(size_of(seen_)) - kIndexBits, kFinestUnit});
}

std::size_t Histograms::bins() const {
  std::size_t bins = 0;
  for (const Histogram& group : groups_) bins += group.rows.size() + 2 * group.weights.size();
  return bins;
}

void Histograms::cover(const Span& more, int coarser) {
  const int finer = exponent();
  seen_.cover(more);
  coarser_ = std::max(coarser_, coarser);
  if (exponent() == finer) return;
  for (Histogram& group : groups_) group.add(std::exchange(group, {}), exponent() - finer);
}

void Histograms::require_room() const {
  double weight = 0;
  for (const Histogram& group : groups_) weight += group.known.sum.value();
  require(weight * size_of(seen_) < kLargestSum,
          "These numbers are too large to add up exactly. Give them in a larger unit.");
}

void Histograms::add(std::span<const double> values, const Rows& rows, unsigned threads) {
  // Past this many, a place for every bin of every group costs more than it saves.
  constexpr std::size_t kMostPlainGroups = 2048;
  groups_.resize(std::max(groups_.size(), rows.groups));
  cover(Span::of(values));
  if (rows.count.empty() && rows.weight.empty() && !seen_.is_empty() &&
      rows.groups <= std::min(kMostPlainGroups, values.size() / 16)) {
    add_plain(values, rows, threads);
  } else {
    for (std::size_t row = 0; row < values.size(); ++row) add_row(values[row], rows, row);
  }
  require_room();
}

void Histograms::add_row(double value, const Rows& rows, std::size_t row) {
  const double count = rows.count.empty() ? 1 : rows.count[row];
  const double weight = rows.weight.empty() ? 1 : rows.weight[row];
  if (rows.is_dropped(row) || count * weight == 0) return;
  Histogram& own = groups_[rows.group[row]];
  const Tally::Weights held = weights_of(count, weight);
  (std::isnan(value) ? own.open : own.known) += held;
  if (std::isnan(value)) return;
  // require_room() refuses what this limits.
  own.sum += signed_sum(std::clamp(value * (count * weight), -kLargestSum, kLargestSum));
  auto bin = static_cast<std::int64_t>(std::floor(std::ldexp(value, -exponent())));
  if (value < 0) bin = std::min<std::int64_t>(bin, -1);
  if (rows.weight.empty()) {
    own.rows[bin] += static_cast<std::uint64_t>(count);
  } else {
    own.weights[bin] += held;
  }
}

void Histograms::add_plain(std::span<const double> values, const Rows& rows, unsigned threads) {
  constexpr std::size_t kBlockRows = 1 << 15;
  const int unit = std::max(exponent_above(size_of(seen_)) - kernels::kCutBits, kFinestUnit);
  const std::int64_t first = static_cast<std::int64_t>(std::floor(seen_.low / step())) - 1;
  const kernels::CutGrid grid{std::ldexp(1, -unit), exponent() - unit, first};

  const std::size_t blocks = (values.size() + kBlockRows - 1) / kBlockRows;
  std::vector<CutSums> scratch(worker_count(threads, blocks));
  parallel_for(blocks, threads, [&](std::size_t block, unsigned worker) {
    CutSums& own = scratch[worker];
    own.rows.resize(rows.groups * kPlaces);
    own.parts.resize(rows.groups);
    const std::size_t stop = std::min(values.size(), (block + 1) * kBlockRows);
    for (std::size_t start = block * kBlockRows; start < stop; start += CutSums::kRows) {
      own.add(values.first(std::min(stop, start + CutSums::kRows)), start, rows.group, grid);
    }
  });

  for (const CutSums& own : scratch) {
    for (std::size_t group = 0; group * kPlaces < own.rows.size(); ++group) {
      Histogram& to = groups_[group];
      auto near = to.rows.begin();
      double added = 0;
      for (std::size_t place = 1; place < kPlaces; ++place) {
        const std::uint32_t count = own.rows[group * kPlaces + place];
        if (count == 0) continue;
        near = to.rows.try_emplace(near, first + static_cast<std::int64_t>(place));
        (near++)->second += count;
        added += count;
      }
      to.known += weights_of(added);
      to.sum += signed_sum(own.parts[group][0], unit);
      to.sum += signed_sum(own.parts[group][1], unit - kernels::kCutBits);
    }
    for (const std::size_t row : own.unusual) add_row(values[row], rows, row);
  }
}

Json Histograms::stored() const {
  Histograms coarse = *this;
  coarse.cover({}, kStoredCoarser);
  std::vector<StoredHistogram> all;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    const Histogram& own = coarse.groups_[group];
    StoredHistogram one{group, own.open.sum.value(), own.total(),
                        own.rows.empty() ? 0 : own.rows.begin()->first};
    for (const auto& [bin, rows] : own.rows) {
      one.rows.resize(bin - one.first);
      one.rows.push_back(rows);
    }
    if (one.open > 0 || !one.rows.empty()) all.push_back(std::move(one));
  }
  const Span seen = seen_.is_empty() ? Span{0, 0} : seen_;
  return Json::Object{{"lowest", seen.low}, {"highest", seen.high}, {"groups", all}};
}

Histograms Histograms::restored(const Json& stored) {
  Histograms all;
  all.cover({stored["lowest"].number(), stored["highest"].number()}, kStoredCoarser);
  for (const auto& one : from_json<std::vector<StoredHistogram>>(stored["groups"])) {
    require(one.group < Tally::kMaxGroupsInAll && std::abs(one.sum) < kLargestSum &&
                one.open <= Tally::kMaxRows,
            "A stored histogram is damaged.");
    all.groups_.resize(std::max(all.groups_.size(), one.group + 1));
    Histogram& own = all.groups_[one.group];
    double known = 0;
    for (std::int64_t at = 0; at < std::ssize(one.rows); ++at) {
      if (one.rows[at] > 0) own.rows.emplace_hint(own.rows.end(), one.first + at, one.rows[at]);
      known += static_cast<double>(one.rows[at]);
    }
    own.known = weights_of(known);
    own.open = weights_of(one.open);
    own.sum = signed_sum(one.sum);
  }
  return all;
}

void Histograms::absorb(const Histograms& other, std::span<const std::int64_t> group_of) {
  cover(other.seen_, other.coarser_);
  for (std::size_t group = 0; group < std::min(other.groups_.size(), group_of.size()); ++group) {
    if (group_of[group] < 0) continue;
    const auto target = static_cast<std::size_t>(group_of[group]);
    groups_.resize(std::max(groups_.size(), target + 1));
    groups_[target].add(other.groups_[group], exponent() - other.exponent());
  }
  require_room();
}

}  // namespace stillfair
