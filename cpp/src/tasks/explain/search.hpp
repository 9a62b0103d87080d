#pragma once

#include "tasks/explain/conditions.hpp"
#include "tasks/explain/question.hpp"

// The search for rows that stand out. It only proposes: other rows confirm.

namespace stillfair {

// The fewest searched rows behind each rate, in a segment and outside it.
inline constexpr double kLeastSegmentRows = 20;

using KindCounts = std::array<std::uint32_t, kNoKind + 1>;

struct SegmentRanking {
  // Of the searched rows.
  double least_share = 0.01;
  // Otherwise the score is the excess alone.
  bool prefers_large = true;
};

class SegmentScore {
 public:
  SegmentScore(const Question& question, std::span<const std::uint8_t> kinds,
               SegmentRanking ranking);

  const KindCounts& all() const { return all_; }
  // Those that some row has.
  std::span<const std::uint8_t> kinds() const { return kinds_; }
  // Whether the rows could be parted into a segment and a rest.
  bool has_room() const;

  // The figure's excess over that of all rows, times the root of the rows behind it. It is negative
  // for a lower figure, and 0 if the rows do not stand out. None if they are too few for a segment.
  std::optional<double> operator()(const KindCounts& rows) const;
  // The variance of that score by chance.
  double variance(const KindCounts& rows) const;
  // The excess of a few rows, shrunk towards 0, by which categories are put in order.
  double leaning(const KindCounts& rows) const;

 private:
  struct Sums {
    double rows = 0;
    double sum = 0;
    double squares = 0;

    double mean() const { return sum / rows; }
    double variance() const { return squares / rows - mean() * mean(); }
  };
  // A summand's value for each kind that it counts.
  struct Mean {
    std::vector<std::pair<std::uint8_t, double>> values;
    Sums all;
    // How much its rows count towards a segment's size. One that hardly varies counts for little,
    // or a segment would gain from taking in rows of that group alone.
    double weight = 1;

    Sums of(const KindCounts& rows) const;
  };

  std::vector<Mean> means_;
  KindCounts all_{};
  std::vector<std::uint8_t> kinds_;
  double overall_ = 0;
  double least_rows_ = 0;
  int direction_;
  bool is_signed_;
  bool prefers_large_;
};

// One feature's part in a segment.
struct SegmentChoice {
  std::size_t feature = 0;
  BinSet bins;
};

inline constexpr std::size_t kMostConditions = 3;

struct SegmentCandidate {
  std::vector<SegmentChoice> choices;
  double score = 0;
  // The score in standard errors, once it is refined.
  double strength = 0;
};

// In the features' order. `rows` are those that they were binned on.
std::vector<Condition> conditions_of(SegmentCandidate candidate, std::span<const Binned> features,
                                     const Positions& rows);

// The places of the rows that meet every choice, among those of some kind.
Positions places_in(std::span<const SegmentChoice> choices, std::span<const Binned> features,
                    std::span<const std::uint8_t> kinds);

KindCounts counts_at(const Positions& places, std::span<const std::uint8_t> kinds);

// The one whose score is furthest from 0. It has no choices if there are none.
SegmentCandidate best_of(const std::vector<SegmentCandidate>& candidates);

// The best conjunction of each length, among coarse ranges and single categories.
std::vector<SegmentCandidate> strongest(std::span<const Binned> features,
                                        std::span<const std::uint8_t> kinds,
                                        const SegmentScore& score, unsigned threads);

// The best that these lead to once ranges move and categories join, where each further word must
// gain more than chance would. It has no choices if there are no seeds.
SegmentCandidate refined(const std::vector<SegmentCandidate>& seeds,
                         std::span<const Binned> features, std::span<const std::uint8_t> kinds,
                         const SegmentScore& score);

}  // namespace stillfair
