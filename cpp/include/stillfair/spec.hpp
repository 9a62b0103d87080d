#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <stillfair/json.hpp>
#include <string>
#include <utility>
#include <vector>

namespace stillfair {

struct ColumnName {
  ColumnName() = default;
  ColumnName(std::string text, std::shared_ptr<const void> values = {})
      : name(std::move(text)), array(std::move(values)) {}
  ColumnName(const char* text) : name(text) {}

  std::string name;
  // Set for an array that a host gave beside the table. Two may share a name.
  std::shared_ptr<const void> array;

  auto operator<=>(const ColumnName&) const = default;
  Json json() const { return name; }
  void read(const Json& json) { name = json.text(); }
  STILLFAIR_FIELDS(name)
};

// All that decides a result, as records and a monitor's state store it. Each member is the option
// of that name in docs/reference.md. One that is left empty takes a stored value, or its default.
struct Spec {
  std::vector<ColumnName> group;
  std::vector<ColumnName> within;
  // A column's name, and its rising edges.
  std::vector<std::pair<std::string, std::vector<double>>> bins;
  std::optional<ColumnName> truth;
  std::vector<std::string> positive;
  std::vector<std::string> truth_positive;
  std::optional<double> threshold;
  std::optional<double> update_threshold;
  // Those that a check gates, and those in the result.
  std::vector<std::string> metrics;
  std::vector<std::string> shown_metrics;
  std::optional<std::string> rule;
  std::optional<double> epsilon;
  std::optional<double> delta;
  std::optional<std::int64_t> checks;
  std::optional<std::string> bound;
  std::optional<double> min_share;
  // A value for each of `group`, or none for a missing one.
  std::optional<std::vector<std::optional<std::string>>> reference;
  std::optional<ColumnName> count;
  std::optional<ColumnName> weight;
  std::optional<double> max_weight;
  std::optional<ColumnName> id;
  bool drop_missing = false;
  std::vector<std::string> features;
  std::vector<std::string> categorical;
  std::optional<double> radius;
  std::optional<std::string> layout;
  bool above_median = false;
  std::vector<std::string> unknown;
  std::uint64_t seed = 0;
  std::optional<std::vector<std::string>> missing;
  std::optional<std::string> missing_truth;
  Omitted<std::string> scale;
  Omitted<double> min_ratio;
  Omitted<std::string> small_groups;
  Omitted<double> top;
  Omitted<ColumnName> cluster;
  Omitted<std::int64_t> max_cluster;
  // A group's name, and the column of each row's chance of being in it.
  Omitted<std::vector<std::pair<std::string, ColumnName>>> group_probability;
  Omitted<std::string> missing_group;
  Omitted<std::vector<std::string>> classes;
  // Each is the lowest and the highest.
  Omitted<std::vector<double>> cutoffs;
  Omitted<std::vector<double>> range;
  // Whether the audit's own numbers gave `range`, so that nobody chose to limit others to it.
  Omitted<bool> range_was_seen;
  // How many tests of a policy share the error of a fail. The engine sets it, and no file holds it.
  std::size_t tests = 1;

  STILLFAIR_FIELDS(group, within, bins, truth, positive, truth_positive, threshold,
                   update_threshold, metrics, shown_metrics, rule, epsilon, delta, checks, bound,
                   min_share, reference, count, weight, max_weight, id, drop_missing, features,
                   categorical, radius, layout, above_median, unknown, seed, missing, missing_truth,
                   scale, min_ratio, small_groups, top, cluster, max_cluster, group_probability,
                   missing_group, classes, cutoffs, range, range_was_seen)
};

}  // namespace stillfair
