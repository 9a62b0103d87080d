#pragma once

#include "counts/parts.hpp"
#include "stats/audit.hpp"
#include "stats/check.hpp"

// A measure over all of a tally's classes or cut-offs. Each part is one more thing to compare, so a
// pass needs no correction, and a fail splits its error.

namespace stillfair {

// Whether its rate asks only if a decision is right, so that any labels will do.
bool compares_labels(const Property& property);
// Refuses what does not go with `classes` or `cutoffs`, and says how the labels of these tests are
// read. Each spec is settled.
LabelUse label_use_of(std::span<const Spec> specs);

// With each measure repeated for each part that it goes by.
Policy by_part(Policy policy, const Tally& tally);
// Of one measure: its places among such a policy's properties.
using PartPlaces = std::ranges::iota_view<std::size_t, std::size_t>;
std::vector<PartPlaces> places_by_measure(const Policy& policy);

// Null for a property with no part.
const TallyPart* part_of(const Tally& tally, const Property& property);
const Tally& tally_for(const Tally& tally, const Property& property);
bool is_step(const Tally& tally, const Property& property);
// For a tally with parts, the cells that transitions_of() gives.
Transitions transitions_by_part(const Tally& tally, const Property& property, std::size_t group,
                                std::optional<std::size_t> update);

// The largest gap and the smallest ratio of any part and stratum. A measure without groups has its
// level for a gap.
struct AuditOverParts {
  Disparity worst;
  // The place of the part with the largest gap, or of one with none.
  std::size_t widest = 0;
  // Places of cut-offs, and the gap at each, whose interval holds by itself.
  std::vector<std::pair<std::size_t, Interval>> curve;
};
AuditOverParts audit_over_parts(const Tally& tally, const Strata& strata, const Policy& policy,
                                PartPlaces places, unsigned threads);

// About a hundred of the places that are no steps, evenly spaced, with `kept` among them.
std::vector<std::size_t> places_to_draw(const Tally& tally, const Policy& policy, PartPlaces places,
                                        std::size_t kept);

// The class or cut-off that decides the verdict, or would for this measure alone. It is no step.
std::size_t deciding_place(const UpdateCheck& check, const Tally& tally, const Policy& policy,
                           PartPlaces places);
// That of the deciding place, with the change and the gaps of the largest part.
PropertyChange change_over_parts(const UpdateCheck& check, const Tally& tally, const Policy& policy,
                                 PartPlaces places);
// Neighbouring cut-offs err together, so for a plan a few stand for all: some that are evenly
// spaced, and the one with the highest bound, unless it is only the unluckiest of many.
void keep_telling_cutoffs(std::vector<Comparison>& comparisons, const Change& change,
                          double epsilon, double error);
// Puts right what a check took from the plain cells, or took a step's open rows for.
void conclude_parts(UpdateCheck& check, const Tally& tally, const Policy& policy,
                    std::size_t update);

// The share of positive truths among a group's rows that a model scores from one part's cut-off to
// below another's. A null part leaves that end open.
RateEvidence outcomes_between(const TallyPart* from, const TallyPart* below, std::size_t group,
                              std::optional<std::size_t> update);

}  // namespace stillfair
