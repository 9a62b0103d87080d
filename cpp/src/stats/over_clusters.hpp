#pragma once

#include "stats/rates.hpp"

namespace stillfair {

// Whether the tally's units are clusters.
bool is_clustered(const Tally& tally);

// The rows of the largest, if it has any.
std::optional<double> largest_cluster(const Tally& tally);

// How many clusters have rows in the group, or 0 if the tally has none.
double clusters_in(const Tally& tally, std::size_t group);
// How many of them have rows that surely lie under the rate, for an update or the audited model.
double clusters_under(const Tally& tally, const Property& rate, std::size_t group,
                      std::optional<std::size_t> update = {});

// Refuses a verdict on clusters whose largest possible size is not stated.
void require_max_cluster(const Tally& tally, bool is_stated);

// Bounds a contrast by one value for each cluster: its share of the contrast, to first order, over
// all the groups that it has rows in. The estimates are those of the rows.
std::shared_ptr<const Estimator> over_clusters(const Tally& tally, const Property& property,
                                               std::optional<std::size_t> update);

// An upper bound on the sum of the clusters' worths, which `each_worth` visits with how many have
// each. A row of weight 1 is worth from `lowest` to `highest`.
using WorthVisit = std::function<void(double worth, std::uint32_t clusters)>;
double upper_of_worths(double lowest, double highest, const Bound& bound, double error,
                       const std::function<void(const WorthVisit&)>& each_worth);

// The share of these groups' rows that would, if independent, give the audited model's measure as
// precisely. At most 1. Where the measure never varies, a cluster's rows count as copies of one.
double effective_share(const Tally& tally, const Property& property,
                       std::vector<std::size_t> groups);
// How many independent rows of equal weight would give its overall selection rate as precisely, or
// its first mean if it has any.
double effective_rows(const Tally& tally);

// With each row counting as this share of one. At 1 / N, a betting bound holds for any clusters of
// up to N rows: a cluster's factor is the mean of N factors, and so at least their geometric mean.
Transitions thinned(Transitions rows, double share);

}  // namespace stillfair
