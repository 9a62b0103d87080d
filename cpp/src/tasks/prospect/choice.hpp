#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "tasks/prospect/audited_rows.hpp"

// A model to ship is chosen on some rows and confirmed, once and at the full delta, on others. So
// the number of candidates costs nothing in validity.

namespace stillfair {

enum class Preference { closest, accuracy, fairness };

Preference preference_named(std::string_view name);

struct Goal {
  Preference prefer = Preference::closest;
  // What `fairness` may give up.
  double max_accuracy_loss = 0.01;

  // Refuses a goal that these rows and properties cannot serve.
  void validate(const AuditedRows& rows, const Policy& policy) const;
};

// A candidate's place on the choosing rows. The least is the best.
struct Rank {
  // How far it is from a safe margin on what must be confirmed; 0 if it has one.
  double shortfall = 0;
  // What the preference minimises, and what breaks its ties first.
  double cost = 0;
  double tie_break = 0;
  // Infinite with no truth.
  double error = 0;

  // A candidate ranks as it does in the worst of a policy's tests.
  void take_worse(const Rank& other) {
    shortfall = std::max(shortfall, other.shortfall);
    cost = std::max(cost, other.cost);
  }
  auto operator<=>(const Rank&) const = default;
};

// With `closest` this is the EPO oracle over a finite list: the least audit loss, and then the
// least disagreement with the black box.
std::vector<Rank> rank_candidates(const AuditedRows& rows, const Bits& among,
                                  std::span<const Bits> candidates, const Policy& policy,
                                  const Goal& goal, unsigned threads = 0);

// The same for the updates of a tally of those rows, which are added to `ranks`.
void add_ranks(const Tally& candidates, const AuditedRows& rows, const Policy& policy,
               const Goal& goal, unsigned threads, std::vector<Rank>& ranks);

// The error at which a candidate must pass on the choosing rows to be safe.
double choosing_error(const Policy& policy);

struct Confirmation {
  // With `fairness`, the change is the new gap minus the old, and passes only if below 0.
  JudgedModel model;
  double audited_accuracy = kUndefined;
  // The black box's accuracy minus the model's, with one-sided bounds.
  Interval accuracy_loss;
  // With `fairness`: a group for which it fails no_worse or, if that is the rule, does not pass.
  std::optional<std::size_t> harmed_group;
  // A wrong confirmation has probability at most delta. Two claims that must both pass need no
  // correction.
  bool confirmed = false;
};

Confirmation confirm(const Tally& chosen, const Strata& strata, const Policy& policy,
                     const Goal& goal, const CheckOptions& options = {});

// The rule whose change is the audit loss: a one-sided rule has no closest model.
Rule matching_rule(Rule rule);

}  // namespace stillfair
