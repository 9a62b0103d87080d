#include "stats/probability_options.hpp"

#include <algorithm>

#include "counts/probabilities.hpp"
#include "data/names.hpp"
#include "stats/settled.hpp"

namespace stillfair {
namespace {

void require_plain_rates(Spec spec) {
  spec.metrics = spec.shown_metrics;
  const Policy shown = policy_of(spec);
  const auto exclude = [](bool is_given, const std::string& what, const char* reason) {
    require(!is_given, what, " does not go with `group_probability`: ", reason, ".");
  };
  constexpr const char* kByCell = "groups are estimated among rows with the same yes or no";
  constexpr const char* kAlike = "the known groups must be a sample of rows that count alike";
  exclude(spec.cluster.has_value(), option("cluster"), kAlike);
  exclude(spec.weight.has_value(), option("weight"), kAlike);
  exclude(spec.classes.has_value(), option("classes"), kByCell);
  exclude(spec.cutoffs.has_value(), option("cutoffs"), kByCell);
  for (const Property& metric : shown.properties) {
    const std::string what = say("`metric` ", metric.name);
    exclude(!metric.is_rate(), what, "it is not one share of the rows, as recall is");
    exclude(metric.by_sample || metric.by_worst_case, what, "it reads rows in its own way");
    exclude(metric.needs_truth() && shown.missing_truth == MissingTruth::random,
            say("`missing_truth` random"), "that is about rows of one group, and few are known");
  }
  exclude(spec.top.has_value(), option("top"),
          "a cut-off's error needs the groups of the rows near it. Use `threshold`");
  exclude(shown.by_margin, say("`small_groups` margin"),
          "a small sample of known groups would widen the tolerances");
  exclude(shown.method == Method::betting, say("`bound` betting"),
          "its proof needs counted rates, and these are estimated");
  exclude(spec.layout || spec.above_median, say("Local Law 144's `layout`"),
          "the law's tables take no inferred groups");
}

}  // namespace

void settle_probabilities(Spec& spec) {
  if (!spec.group_probability) {
    return require(!spec.missing_group, "`missing_group` needs `group_probability`.");
  }
  require_plain_rates(spec);
  auto& named = *spec.group_probability;
  require(
      named.size() >= 2 && named.size() <= ProbabilitySums::kMaxNames,
      "`group_probability` needs from 2 to ", ProbabilitySums::kMaxNames,
      " groups whose probabilities add up to 1. Give a column for each, and one for all others.");
  const auto order = [](const auto& each) { return ValueOrder::of(value_key(each.first)); };
  std::ranges::sort(named, {}, order);
  if (const auto twice = std::ranges::adjacent_find(named, {}, order); twice != named.end()) {
    refuse("`group_probability` names ", quote(twice->first), " twice.");
  }
  require(!value_key(named.back().first).empty(), "`group_probability` has the name ",
          quote(named.back().first), ", which means a missing value. Choose another.");
  require(spec.missing_group.value_or("random") == "random", "`missing_group` is ",
          quote(spec.missing_group.value_or("")), ". Use random, or leave it out.");
  require(spec.group.empty() || (spec.group.size() == 1 && !bin_edges(spec, spec.group[0])),
          "With `group_probability`, `group` is the one column that names the known groups. Give "
          "any other as `within`.");
  require(spec.group.empty() || spec.missing_group,
          "With `group_probability`, the filled cells of `group` must be a random sample, and "
          "groups that people chose to report are not one. If chance alone chose them, say so with "
          "`missing_group` random. Otherwise leave out `group`.");
  require(!spec.group.empty() || !spec.missing_group,
          "`missing_group` needs `group`, the column that holds the known groups.");
}

}  // namespace stillfair
