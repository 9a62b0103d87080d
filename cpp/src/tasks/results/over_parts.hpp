#pragma once

#include "stats/by_part.hpp"
#include "tasks/results/audited.hpp"

// What a result says of classes and cut-offs.

namespace stillfair {

// Adds `class` or `cutoff`, if the property has a part.
void name_part(Json& json, const Tally& tally, const Property& property);
// Adds `classes`, or `cutoff_range` and `calibration`, to a whole result.
void add_parts(Json& json, const Counts& counts, const Spec& spec);

// As audited_as(), for counts with classes or cut-offs. Each metric has the groups of its widest.
Audited audit_parts(const Counts& counts, const Spec& spec, const Policy& shown,
                    const Strata& strata, const AuditOptions& options);

// One metric's gaps and change at each of about a hundred cut-offs.
Json curve_json(const UpdateCheck& check, const Tally& tally, const Policy& policy,
                PartPlaces places);
// Adds to an update where its verdict, its floor and its fallen ratios were found.
void name_parts(Json& update, const UpdateCheck& check, const Tally& tally, const Policy& policy);

// Those whose rows under a rate a page could show.
std::vector<const Tally*> shown_tallies(const Tally& tally);

}  // namespace stillfair
