#include <algorithm>
#include <cmath>

#include "tasks/explain/search.hpp"

namespace stillfair {

constexpr double kLeastVariance = 1e-3;

SegmentScore::SegmentScore(const Question& question, std::span<const std::uint8_t> kinds,
                           SegmentRanking ranking)
    : direction_(question.direction()),
      is_signed_(question.is_signed()),
      prefers_large_(ranking.prefers_large) {
  for (const std::uint8_t kind : kinds) ++all_[kind];
  for (std::uint8_t kind = 0; kind < kNoKind; ++kind) {
    if (all_[kind] > 0) kinds_.push_back(kind);
  }
  least_rows_ = ranking.least_share * static_cast<double>(kinds.size() - all_[kNoKind]);
  for (const auto& [of_reference, weights] : question.summands()) {
    Mean& mean = means_.emplace_back();
    for (const std::uint8_t kind : kinds_) {
      const std::optional<double> value = question.value_of(kind % kReferenceKinds, weights);
      if (value && (kind >= kReferenceKinds) == of_reference)
        mean.values.emplace_back(kind, *value);
    }
    mean.all = mean.of(all_);
    overall_ += mean.all.mean();
  }
  const auto spread = [](const Mean& mean) { return mean.all.variance() + kLeastVariance; };
  double total = 0;
  for (const Mean& mean : means_) total += spread(mean);
  for (Mean& mean : means_) mean.weight = spread(mean) / total;
}

SegmentScore::Sums SegmentScore::Mean::of(const KindCounts& rows) const {
  Sums sums;
  for (const auto& [kind, value] : values) {
    sums.rows += rows[kind];
    sums.sum += rows[kind] * value;
    sums.squares += rows[kind] * value * value;
  }
  return sums;
}

bool SegmentScore::has_room() const {
  return std::ranges::all_of(means_,
                             [](auto& mean) { return mean.all.rows >= 2 * kLeastSegmentRows; });
}

std::optional<double> SegmentScore::operator()(const KindCounts& rows) const {
  double total = 0, figure = 0, thinness = 0;
  for (const std::uint8_t kind : kinds_) total += rows[kind];
  if (total < least_rows_) return {};
  bool leaves_a_rest = true;
  for (const Mean& mean : means_) {
    const Sums sums = mean.of(rows);
    if (sums.rows < kLeastSegmentRows) return {};
    leaves_a_rest = leaves_a_rest && mean.all.rows - sums.rows >= kLeastSegmentRows;
    figure += sums.mean();
    thinness += mean.weight / sums.rows;
  }
  const double side = direction_ != 0 ? direction_ : figure < overall_ ? -1 : 1;
  const double excess = std::min(side * (figure - overall_), is_signed_ ? side * figure : 1);
  // Sums of shares that should cancel may leave a rounding error.
  if (!leaves_a_rest || excess < 1e-12) return 0;
  return side * excess / (prefers_large_ ? std::sqrt(thinness) : 1);
}

double SegmentScore::variance(const KindCounts& rows) const {
  double variance = 0, thinness = 0;
  for (const Mean& mean : means_) {
    const Sums sums = mean.of(rows);
    variance += std::max(sums.variance(), mean.all.variance()) / sums.rows;
    thinness += mean.weight / sums.rows;
  }
  return variance / thinness;
}

double SegmentScore::leaning(const KindCounts& rows) const {
  double leaning = 0;
  for (const Mean& mean : means_) {
    const Sums sums = mean.of(rows);
    leaning += (sums.sum - sums.rows * mean.all.mean()) / (sums.rows + kLeastSegmentRows);
  }
  return leaning;
}

std::vector<Condition> conditions_of(SegmentCandidate candidate, std::span<const Binned> features,
                                     const Positions& rows) {
  std::ranges::sort(candidate.choices, {}, &SegmentChoice::feature);
  std::vector<Condition> conditions;
  conditions.reserve(candidate.choices.size());
  for (const auto& [feature, bins] : candidate.choices) {
    conditions.push_back(features[feature].condition(bins, rows));
  }
  return conditions;
}

Positions places_in(std::span<const SegmentChoice> choices, std::span<const Binned> features,
                    std::span<const std::uint8_t> kinds) {
  Positions places(kinds.size());
  std::size_t kept = 0;
  for (std::uint32_t place = 0; place < kinds.size(); ++place) {
    bool is_in = kinds[place] != kNoKind;
    for (const SegmentChoice& choice : choices)
      is_in &= choice.bins[features[choice.feature].bin[place]];
    places[kept] = place;
    kept += is_in;
  }
  places.resize(kept);
  return places;
}

KindCounts counts_at(const Positions& places, std::span<const std::uint8_t> kinds) {
  KindCounts counts{};
  for (const std::uint32_t place : places) ++counts[kinds[place]];
  return counts;
}

SegmentCandidate best_of(const std::vector<SegmentCandidate>& candidates) {
  if (candidates.empty()) return {};
  return std::ranges::max(candidates, {}, [](auto& each) { return std::abs(each.score); });
}

}  // namespace stillfair
