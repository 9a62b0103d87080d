#include "tasks/explain/segments.hpp"

#include <algorithm>
#include <map>

namespace stillfair {
namespace {

constexpr std::size_t kMostSegments = 5;
constexpr std::size_t kMostRounds = 8;
// In standard errors. Chance alone reaches about 4 among so many conjunctions, and each segment
// that is tried takes a share of delta from the others.
constexpr double kWorthTrying = 4;

// The search for one question. Each segment that is taken leaves only the other rows to search.
struct Lead {
  const Question* question;
  std::vector<std::vector<SegmentChoice>> taken;
  SegmentCandidate best;
};

// Large segments can hide a core that is much worse. Chance inflates the excess of the best of many
// small ones, so it must be well beyond the first segment's.
std::optional<Subgroup> sharper_than(const Lead& first, const DecidedSample& sample,
                                     const Sample& searched, std::span<const Binned> features,
                                     unsigned threads) {
  constexpr double kSharper = 1.5;
  const std::vector<std::uint8_t> kinds = kinds_of(*first.question, sample);
  const SegmentScore excess(*first.question, kinds, {.least_share = 0.1, .prefers_large = false});
  const auto rows_of = [&](const SegmentCandidate& each) {
    return counts_at(places_in(each.choices, features, kinds), kinds);
  };
  const std::optional<double> to_beat = excess(rows_of(first.best));
  if (!to_beat) return {};
  const SegmentCandidate best = best_of(strongest(features, kinds, excess, threads));
  if (!(best.score / *to_beat > kSharper)) return {};
  return Subgroup{first.question, conditions_of(best, features, searched.rows), best.score > 0,
                  true};
}

}  // namespace

Proposed proposed(std::span<const Question> questions, const Sample& searched,
                  std::span<const Binned> features, unsigned threads) {
  const DecidedSample sample(searched);
  const auto kinds_left = [&](const Lead& lead) {
    std::vector<std::uint8_t> kinds = kinds_of(*lead.question, sample);
    for (const std::vector<SegmentChoice>& choices : lead.taken) {
      for (const std::uint32_t place : places_in(choices, features, kinds)) kinds[place] = kNoKind;
    }
    return kinds;
  };
  const auto search = [&](Lead& lead) {
    const std::vector<std::uint8_t> kinds = kinds_left(lead);
    const SegmentScore score(*lead.question, kinds, {});
    lead.best = {};
    if (!score.has_room()) return false;
    lead.best = refined(strongest(features, kinds, score, threads), features, kinds, score);
    return true;
  };

  Proposed found;
  std::vector<Lead> leads;
  for (const Question& question : questions) {
    if (!search(leads.emplace_back(Lead{&question}))) found.too_small.push_back(&question);
  }
  std::optional<Subgroup> sharpest;
  for (std::size_t round = 0; round < kMostRounds; ++round) {
    Lead& lead = *std::ranges::max_element(leads, {}, [](auto& one) { return one.best.strength; });
    const SegmentCandidate best = lead.best;
    if (best.choices.empty() || (round > 0 && best.strength < kWorthTrying)) break;
    const std::size_t fresh = places_in(best.choices, features, kinds_left(lead)).size();
    if (2 * fresh >= places_in(best.choices, features, kinds_of(*lead.question, sample)).size()) {
      found.segments.push_back(
          {lead.question, conditions_of(best, features, searched.rows), best.score > 0});
    }
    if (round == 0 && best.strength >= kWorthTrying) {
      sharpest = sharper_than(lead, sample, searched, features, threads);
    }
    if (found.segments.size() == kMostSegments || best.strength < kWorthTrying) break;
    lead.taken.push_back(best.choices);
    search(lead);
  }
  if (!sharpest) return found;
  const auto is_listed = [&](const Subgroup& each) {
    return each.question == sharpest->question &&
           std::ranges::equal(each.conditions, sharpest->conditions, {}, &Condition::text,
                              &Condition::text);
  };
  if (std::ranges::none_of(found.segments, is_listed)) {
    found.segments.push_back(std::move(*sharpest));
  }
  return found;
}

void confirm(std::span<Subgroup> segments, const Sample& confirming, const Bound& bound,
             double delta) {
  const DecidedSample sample(confirming);
  const std::vector<Feature>& features = confirming.whole->features;
  const Bits none(confirming.size());
  const double error = delta / static_cast<double>(segments.size());
  std::map<const Question*, Bits> covered;
  // Every set of rows that the segments so far tell apart.
  std::vector<Bits> pieces{~none};
  for (Subgroup& segment : segments) {
    Bits members = ~none;
    for (const Condition& condition : segment.conditions) {
      const Feature& feature = *std::ranges::find(features, condition.feature, &Feature::name);
      members = members & taken(condition.holds(feature), confirming.rows);
    }
    const Question& question = *segment.question;
    Bits& earlier = covered.try_emplace(&question, none).first->second;
    if (segment.is_sharpest) earlier = none;
    const Bits own_rows = members & ~earlier;
    earlier = earlier | members;
    const Bits other_rows = ~earlier;
    const Tally inside = sample.tally(&members), outside = sample.tally(&other_rows);

    segment.rows = members.count();
    segment.figure = question.interval(bound, error, inside);
    segment.elsewhere = question.interval(bound, error, outside);
    segment.excess = question.interval(bound, error, inside, &outside);
    const auto is_sure = [&](const Interval& found) {
      return segment.is_higher ? found.low > 0 : found.high < 0;
    };
    // The last keeps it from standing out only by the rows of an earlier segment. All must hold, so
    // they need no share of the error each.
    segment.confirmed =
        is_sure(segment.excess) && (!question.is_signed() || is_sure(segment.figure)) &&
        (own_rows == members ||
         is_sure(question.interval(bound, error, sample.tally(&own_rows), &outside)));

    for (const Bits& piece : std::exchange(pieces, {})) {
      for (const Bits& part : {piece & members, piece & ~members}) {
        if (part.count() == 0) continue;
        segment.fewest_rows =
            std::min(segment.fewest_rows, question.fewest_rows(sample.tally(&part)));
        pieces.push_back(part);
      }
    }
  }
}

}  // namespace stillfair
