#pragma once

#include "counts/counts.hpp"
#include "records/record.hpp"
#include "stats/drift.hpp"

// Whether the model that updates are compared with is the one that a record audited.

namespace stillfair {

// As RecordedModel::form.
std::string form_of(const DecisionSource& source);

// The hash that confirms it: file, parameters, state or rows.
using Proof = std::optional<std::string>;

// Refuses what is known to be another model.
Proof proof_of(const RecordedModel& audited, const DecisionSource& source);
[[noreturn]] void refuse_another_model(const RecordedModel& audited, const DecisionSource& source);
// On the audited rows, the decisions of the model called `name` confirm or refute it.
Proof proof_on(Proof proof, const RecordedData& audited, const RecordedData& data, bool needs_truth,
               std::string_view name);

struct ModelConfirmation {
  Proof confirmed_by;
  Drift drift;
  // Whether some test of the same policy finds it to be another.
  bool differs_elsewhere = false;

  // Whether it may well be another model, so that no verdict can be given.
  bool withheld() const { return differs_elsewhere || (drift.exceeds && !confirmed_by); }
  // confirmed_by, drift, drifted, detectable and withheld
  Json json() const;
};

// Compares the model's gaps in `tally`, whose groups are `groups`, with the recorded ones.
// `known` is as drift() takes it.
ModelConfirmation confirmation_of(Proof proof, const RecordedGroups& recorded, const Tally& tally,
                                  const std::vector<Group>& groups, const Policy& policy,
                                  unsigned threads = 0, double known = 1);

// The strata that a record compares. A group of them that has no rows here is added, empty.
Strata recorded_strata(Counts& counts, RecordedGroups recorded, const Policy& policy);
// Those that it added, from `present` on. One that was alone in its stratum is missed by none.
std::vector<Group> absent_groups(const Counts& counts, const Strata& strata, std::size_t present);

}  // namespace stillfair
