#include "stats/policy.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/error.hpp"
#include "stats/estimators.hpp"
#include "stats/inferred_groups.hpp"
#include "stats/over_clusters.hpp"
#include "stats/sound_numbers.hpp"

namespace stillfair {
namespace {

// A few known groups can miss a large group altogether, and leaving it out would hide harm to it.
// With none known nothing passes, so the estimate will do.
bool is_surely_under(double share, const Tally& tally, std::size_t group, double rows) {
  constexpr double kChanceOfLeavingOut = 0.005;
  if (!(tally.rows(group) / rows < share)) return false;
  const auto* sample = tally.summaries.find<GroupSample>();
  return sample == nullptr || sample->by_update[0].known() == 0 ||
         most_rows_of(sample->by_update[0], group, kChanceOfLeavingOut) / rows < share;
}

}  // namespace

void Policy::validate() const {
  require(!properties.empty(), "Name at least one `metric`.");
  const bool has_own_units =
      scale != GapScale::ratio && std::ranges::all_of(properties, &Property::amount);
  require(epsilon >= 0 && epsilon < (has_own_units ? kInfinity : 1), "`epsilon` is ", epsilon,
          ". It must be at least 0 and ",
          has_own_units ? "finite." : "below 1; write two points as 0.02.");
  require(delta >= 1e-30 && delta <= 0.5, "`delta` is ", delta,
          ". It is the chance of being wrong, above 0 and at most 0.5; write 5% as 0.05.");
  require(!max_weight || (*max_weight >= Tally::kMinWeight && *max_weight <= Tally::kMaxWeight),
          "`max_weight` is ", max_weight.value_or(0), ". It must be from ", Tally::kMinWeight,
          " to ", Tally::kMaxWeight, ".");
  require(!min_ratio || (*min_ratio > 0 && *min_ratio <= 1), "`min_ratio` is ",
          min_ratio.value_or(0), ". It must be above 0 and at most 1; write four fifths as 0.8.");
  Bound(method, 0, missing_truth);
  for (const Property& metric : properties) {
    require(method != Method::betting || (metric.name != "f1" && metric.reads != Reads::scores),
            "`bound` betting does not take `metric` ", metric.name,
            ": its proof needs a mean over rows, which this is not. Use melded.");
    require(missing_truth != MissingTruth::random || metric.reads != Reads::scores,
            "`missing_truth` random does not go with `metric` ", metric.name,
            ", which has no decisions to impute by. If chance alone chose the rows that have a "
            "truth, leave the others out.");
  }
}

Bound Policy::bound_for(const Tally& tally) const {
  const double seen = tally.largest_weight();
  require(!tally.weighted() || seen > 0, "Every weight is 0. Check the `weight` column.");
  require(max_weight.value_or(seen) >= seen, "`max_weight` is ", max_weight.value_or(0),
          ", but a row has weight ", seen, ". Give the largest weight that the design allows.");
  const Bound bound(method, tally.weighted() ? max_weight.value_or(seen) : 0, missing_truth);
  // With neither limit stated, any measure but AUC goes by the shapes of the clusters that it sees.
  const bool has_auc = std::ranges::count(properties, Reads::scores, &Property::reads) > 0;
  if (is_clustered(tally) && (max_cluster || max_weight || has_auc)) {
    return bound.with_max_cluster(max_cluster.value_or(largest_cluster(tally).value_or(0)));
  }
  return tally.shared_people() ? bound.for_dependent_terms() : bound;
}

Strata strata_of(const Tally& tally, const std::vector<std::size_t>& stratum_of, double min_share) {
  require(min_share >= 0 && min_share < 1, "`min_share` is ", min_share,
          ". It must be at least 0 and below 1; write 2% as 0.02.");
  require(stratum_of.empty() || stratum_of.size() == tally.groups(), "Each group needs a stratum.");
  Strata strata(stratum_of.empty() ? 1 : *std::ranges::max_element(stratum_of) + 1);
  for (std::size_t group = 0; group < tally.groups(); ++group) {
    strata[stratum_of.empty() ? 0 : stratum_of[group]].push_back(group);
  }
  for (std::vector<std::size_t>& groups : strata) {
    double rows = 0;
    for (const std::size_t group : groups) rows += tally.rows(group);
    std::erase_if(
        groups, [&](std::size_t group) { return is_surely_under(min_share, tally, group, rows); });
  }
  return led_by(std::move(strata), tally);
}

Strata led_by(Strata strata, const Tally& tally, const std::vector<std::size_t>& references) {
  const std::set<std::size_t> named(references.begin(), references.end());
  const auto rank = [&](std::size_t group) {
    double weight = 0;
    for (const auto& by_update : tally.patterns(group)) {
      for (const auto& by_truth : by_update) {
        for (const Cell& cell : by_truth) weight += cell.weight;
      }
    }
    return std::tuple(!named.contains(group), -weight, group);
  };
  for (std::vector<std::size_t>& groups : strata) {
    if (groups.empty()) continue;
    std::ranges::sort(groups);
    const auto first = std::ranges::min_element(groups, {}, rank);
    std::rotate(groups.begin(), first, first + 1);
  }
  return strata;
}

std::vector<Compared> compared_under(const Policy& policy, const Strata& strata) {
  std::vector<Compared> all;
  for (std::size_t property = 0; property < policy.properties.size(); ++property) {
    if (!policy.properties[property].between_groups) {
      all.push_back({property});
      continue;
    }
    for (const std::vector<std::size_t>& groups : strata) {
      if (groups.size() < 2) continue;
      Compared& compared = all.emplace_back(Compared{property, groups});
      std::ranges::sort(compared.groups);
      compared.reference = std::ranges::find(compared.groups, groups[0]) - compared.groups.begin();
    }
  }
  return all;
}

void require_comparable(const Tally& tally, const Strata& strata, const Policy& policy) {
  for (const Property& metric : policy.properties) {
    require_ratios(policy, metric, has_ratios(tally, metric));
  }
  require_sound_numbers(tally, policy);
  std::vector<bool> listed(tally.groups());
  for (const auto& groups : strata) {
    require(
        groups.size() <= Tally::kMaxGroups, "There are ", groups.size(),
        " groups, more than the limit of 1,000. Merge rare values, or use `bins` for a number.");
    for (const std::size_t group : groups) {
      require(group < listed.size() && !listed[group], "Group ", group, " is unknown or repeated.");
      listed[group] = true;
    }
  }
  require(std::ranges::none_of(policy.properties, &Property::between_groups) ||
              std::ranges::any_of(strata, [](const auto& groups) { return groups.size() > 1; }),
          "A gap needs at least two groups to compare. Check `group`, `within` and `min_share`.");
}

}  // namespace stillfair
