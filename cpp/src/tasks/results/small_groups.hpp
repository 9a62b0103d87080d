#pragma once

#include "tasks/results/parts.hpp"

// Which groups are too small for a page to share, read from a result's JSON.

namespace stillfair {

// F, M and 3 more
std::string names_of(const std::vector<Group>& groups, std::size_t most = 50);

Values values_in(const Json& json);
// Of an object with the members "group" and "within".
Group group_in(const Json& json);
// Those of a result's groups, then those of its strata.
Texts columns_of(const Json& result);
// Null stands for no one, who needs no hiding.
bool is_under(const Json& people, std::uint64_t least);

struct SmallGroups {
  std::uint64_t least = 0;
  // Those of too few people.
  std::vector<Group> few;
  // Those with too few under some rate that needs truth. The other such rates would give it away.
  std::vector<Group> thin;
  // Those hidden only so that a known total, less the groups that are shown, does not leave a few.
  std::vector<Group> covers;
  // Whether some group has fewer clusters than rows, and goes by those.
  bool by_cluster = false;

  // Of what group_sizes() gives.
  static SmallGroups among(const Json& sizes, std::uint64_t least);
  // For a reader who knows the totals of the groups that agree in these of the result's columns.
  void cover(const Result& result, const Texts& columns);
  bool empty() const { return few.empty() && thin.empty(); }
  std::string notice() const;
};

// The groups to hide under one metric.
struct Hidden {
  Hidden(const SmallGroups& small, const Json& result, bool of_truth);
  // With what a check's figures against the reference need.
  Hidden(const SmallGroups& small, const Result& check, bool of_truth);

  std::set<Group> groups;
  bool needs_truth;
  // Those whose gap one of them takes part in.
  std::set<Values> strata;
  std::optional<Values> reference;
  // The groups that are judged together with one of them, and the strata that one of them leads.
  std::set<Group> pooled;
  std::set<Values> led;
  std::map<Group, double> people;
  double everyone = 0;

  bool has(const Json& row) const { return groups.contains(group_in(row)); }
  bool is_tied(const Json& row) const { return has(row) || pooled.contains(group_in(row)); }
  bool is_led_by_one(const Json& row) const { return led.contains(values_in(row["within"])); }
  // Of an object that names a group and its reference.
  bool has_either_of(const Json& row) const {
    return has(row) || groups.contains({values_in(row["reference"]), values_in(row["within"])});
  }
  bool has_reference_of(const Json& row) const {
    return reference && groups.contains({*reference, values_in(row["within"])});
  }
};

}  // namespace stillfair
