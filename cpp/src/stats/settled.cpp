#include "stats/settled.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "data/names.hpp"
#include "stats/probability_options.hpp"
#include "stats/reading.hpp"

namespace stillfair {
namespace {

// In lower case, with `between` between its words.
std::string keyword(std::string text, char between) {
  for (char& c : text) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
    if (c == '-' || c == '_') c = between;
  }
  return text;
}

Texts names_of(const std::vector<Property>& properties) {
  Texts names;
  for (const Property& property : properties) names.push_back(property.name);
  return names;
}

std::vector<Property> properties_of(const Texts& metrics) {
  std::vector<Property> all;
  for (const std::string& metric : metrics) {
    for (const Property& each : properties_named(keyword(metric, '_'))) {
      if (std::ranges::count(all, each.name, &Property::name) == 0) all.push_back(each);
    }
  }
  return metrics.empty() ? Policy().properties : all;
}

Spec with_defaults(Spec spec) {
  const Policy usual;
  spec.rule = keyword(spec.rule.value_or("same-gaps"), '-');
  spec.bound = keyword(spec.bound.value_or("melded"), '-');
  spec.missing_truth = keyword(spec.missing_truth.value_or("unknown"), '-');
  if (spec.scale) spec.scale = keyword(*spec.scale, '-');
  if (spec.small_groups) spec.small_groups = keyword(*spec.small_groups, '-');
  spec.epsilon = spec.epsilon.value_or(usual.epsilon);
  spec.delta = spec.delta.value_or(usual.delta);
  spec.min_share = spec.min_share.value_or(0);
  spec.missing = spec.missing.value_or(Texts());
  return spec;
}

// With no `group`, the binned columns are the groups.
void settle_bins(Spec& spec) {
  const std::vector<ColumnName> columns = group_columns(spec);
  const bool has_groups = !spec.group.empty();
  for (const auto& [name, edges] : std::exchange(spec.bins, {})) {
    require(
        !edges.empty() && std::ranges::adjacent_find(edges, std::greater_equal()) == edges.end(),
        "`bins` needs rising edges for ", quote(name), ".");
    Texts named;
    for (const ColumnName& column : columns) {
      if (name_key(column.name) == name_key(name)) named.push_back(column.name);
    }
    require(!named.empty() || !has_groups, "`bins` names ", quote(name),
            ". Give it as `group` or `within` too.");
    if (named.empty() && std::ranges::count(spec.group, ColumnName(name)) == 0) {
      spec.group.emplace_back(name);
    }
    for (const std::string& column : named.empty() ? Texts{name} : named) {
      std::erase_if(spec.bins, [&](const auto& earlier) { return earlier.first == column; });
      spec.bins.emplace_back(column, edges);
    }
  }
}

void require_known(const std::optional<std::string>& word, const char* name, const Texts& known) {
  if (!word || std::ranges::count(known, *word) > 0) return;
  refuse(option(name), " is ", quote(*word), ". Use ",
         joined({known.begin(), known.end() - 1}, ", "), " or ", known.back(), ".");
}

// Each of these is about every group's gap to the reference.
void require_gaps(const Policy& policy) {
  const bool by_ratio = policy.scale == GapScale::ratio;
  if (!by_ratio && !policy.by_margin && !policy.min_ratio) return;
  const char* asked = by_ratio           ? "`scale` ratio"
                      : policy.by_margin ? "`small_groups` margin"
                                         : "`min_ratio`";
  for (const Property& metric : policy.properties) {
    require(metric.between_groups && !metric.by_sample, asked, " compares groups, and `metric` ",
            metric.name, " has none. Check that apart.");
    require(metric.reads == Reads::decisions || !policy.by_margin,
            "`small_groups` margin guards "
            "a small group by its decisions, and `metric` ",
            metric.name, " has none. Merge small groups, or leave them out with `min_share`.");
    const bool counts_mistakes =
        !metric.is_rate() ? metric.amount != nullptr && metric.needs_truth()
                          : metric.outcome(Truth::positive, true) != Outcome::positive &&
                                metric.outcome(Truth::negative, false) != Outcome::positive;
    require(
        !counts_mistakes || !policy.min_ratio || !policy.names_reference, "`metric` ", metric.name,
        " counts mistakes, so a floor against `reference` would let a group have any number more. ",
        "Leave out `reference`, so that `min_ratio` holds both ways, or test that rate apart.");
  }
  require(judges_each_group(policy.rule) || !(by_ratio || policy.by_margin), asked,
          " judges each group, and this `rule` only the highest and the lowest. Use no-worse or "
          "same-gaps.");
}

void require_fitting(const Spec& spec, const Policy& policy) {
  require_gaps(policy);
  for (const Property& metric : policy.properties) {
    require(!metric.needs_truth() || spec.truth, "`metric` ", metric.name,
            " needs `truth`, the true outcomes.");
    require(!metric.of_ranks || spec.cluster, "`metric` ", metric.name,
            " needs `cluster`, the column that says which list a row is in.");
    require(
        metric.amount == nullptr || !metric.needs_truth() ||
            policy.missing_truth == MissingTruth::unknown,
        "`missing_truth` random fills in a truth from rows with the same decisions, and `metric` ",
        metric.name, " has none. Leave it out, or give only the rows that have a truth.");
    require(!metric.in_sd || metric.amount != nullptr, "`scale` sd is for the mean of a number, ",
            "and `metric` ", metric.name, " is none. Use difference or ratio.");
    if (metric.by_sample || metric.by_worst_case) {
      require(policy.properties.size() == 1 && group_columns(spec).empty(), "`metric` ",
              metric.name,
              " reads rows in its own way. Ask for it alone, without `group` or `within`.");
    } else {
      require(!metric.between_groups || !spec.group.empty() || spec.group_probability,
              "Give `group`: the column that says which group a row is in.");
    }
  }
  const bool turned_round = label_keys(spec.positive) == std::set<std::string>{"0"};
  require(!turned_round || !spec.truth || !spec.truth_positive.empty(),
          "`positive` makes 0, false or no the positive decision. Say with `truth_positive` which "
          "outcome matches it.");
  require(spec.truth_positive.empty() || spec.truth,
          "`truth_positive` needs `truth`, the column of true outcomes.");
}

void require_fit_for_clusters(const Spec& spec, const Policy& policy) {
  require(spec.cluster || !spec.max_cluster,
          "`max_cluster` needs `cluster`, the column that says which rows belong together.");
  if (!spec.cluster) return;
  require(spec.max_cluster.value_or(1) >= 1, "`max_cluster` must be at least 1.");
  for (const Property& metric : policy.properties) {
    require(!metric.by_sample && !(metric.by_worst_case && !spec.radius), "`metric` ", metric.name,
            " ties one person's rows together by `id`, and takes no `cluster`.");
    require(metric.is_rate() || !spec.top, "`metric` ", metric.name,
            " has no bound over clusters at cut-offs that `top` finds. Give `threshold`.");
  }
  require(policy.missing_truth != MissingTruth::random,
          "`missing_truth` random does not go with `cluster`: it takes each row's truth to be "
          "missing by a chance of its own. Leave it out.");
  require(!spec.layout && !spec.above_median && spec.unknown.empty(),
          "Local Law 144's tables count each row as an applicant, and take no `cluster`.");
}

}  // namespace

Policy policy_of(const Spec& given) {
  const Spec spec = with_defaults(given);
  Policy policy{.rule = rule_named(*spec.rule),
                .epsilon = *spec.epsilon,
                .delta = *spec.delta,
                .method = method_named(*spec.bound),
                .max_weight = spec.max_weight,
                .max_cluster = spec.max_cluster,
                .missing_truth = missing_truth_named(*spec.missing_truth)};
  policy.properties = properties_of(spec.metrics);
  policy.tests = spec.tests;
  policy.scale = spec.scale == "ratio" ? GapScale::ratio : GapScale::difference;
  policy.min_ratio = spec.min_ratio;
  policy.names_reference = spec.reference.has_value();
  policy.by_margin = spec.small_groups == "margin";
  for (Property& metric : policy.properties) metric.in_sd = spec.scale == "sd";
  require_known(spec.scale, "scale", {"difference", "ratio", "sd"});
  require_known(spec.small_groups, "small_groups", {"strict", "margin"});
  policy.validate();
  return policy;
}

Spec settled(Spec spec) {
  const Policy policy = policy_of(spec);
  spec.metrics = names_of(policy.properties);
  spec.shown_metrics =
      spec.shown_metrics.empty() ? spec.metrics : names_of(properties_of(spec.shown_metrics));
  settle_bins(spec);
  settle_probabilities(spec);
  // No tolerance suits every unit.
  const bool lacks_epsilon = !spec.epsilon && !policy.properties[0].in_sd &&
                             policy.scale != GapScale::ratio &&
                             std::ranges::any_of(policy.properties, &Property::amount);
  spec = with_defaults(std::move(spec));
  if (lacks_epsilon) spec.epsilon.reset();
  return spec;
}

Inputs inputs_of(Spec given, Decisions decisions, bool has_shifted, unsigned threads) {
  Inputs inputs = with_measures({std::move(given), std::move(decisions), threads});
  const Spec& spec = inputs.spec;
  const Policy policy = policy_of(spec);
  require_fitting(spec, policy);
  require_fit_for_clusters(spec, policy);
  const bool by_worst_case = policy.properties.front().by_worst_case;
  inputs.by_sample = policy.properties.front().by_sample;
  inputs.perturbed = by_worst_case && !spec.radius;

  require(has_shifted == inputs.by_sample,
          "`metric` stability and `shifted`, its second sample, go together.");
  require(!has_shifted || std::ranges::none_of(inputs.wanted().columns,
                                               [](auto& name) { return name.array != nullptr; }),
          "With shifted, give columns of both samples or models, not arrays.");
  require(!spec.radius || by_worst_case,
          "`radius` is for `metric` robust_risk. Give both, or neither.");
  require(!by_worst_case || policy.missing_truth != MissingTruth::random,
          "`missing_truth` random does not go with robust_risk, where a model's worst decision "
          "depends on the truth. Leave it out.");
  require(!spec.top || !(by_worst_case || inputs.by_sample), "`metric` ",
          policy.properties.front().name,
          " compares decisions at one fixed cut-off, which `top` does not give. Use `threshold`.");
  require(!spec.top || policy.method != Method::betting,
          "`bound` betting does not take `top`: its proof needs cut-offs that were fixed before "
          "the rows were seen. Use melded, or `threshold`.");
  require(!inputs.perturbed || spec.id,
          "`metric` robust_risk needs `id`, which ties a row to its perturbations, or `radius` for "
          "a linear model.");
  require(spec.weight || !spec.max_weight,
          "`max_weight` needs `weight`, the column of sampling weights.");
  require(!inputs.perturbed || (!spec.count && !spec.weight),
          "robust_risk over `id` counts each id once. Leave out `count` and `weight`.");
  return inputs;
}

Strata strata_of(const Counts& counts, const Policy& policy, double min_share) {
  if (counts.groups.size() < 2 &&
      std::ranges::any_of(policy.properties, &Property::between_groups)) {
    refuse("A gap needs at least two groups, but ", listed(counts.group_columns), " holds only ",
           quote(counts.groups.at(0).name()),
           ". Check `group`, and that no rows were filtered out.");
  }
  std::map<Values, std::size_t> place;
  std::vector<std::size_t> stratum_of;
  stratum_of.reserve(counts.groups.size());
  for (const Group& group : counts.groups) {
    stratum_of.push_back(place.try_emplace(group.within, place.size()).first->second);
  }
  return strata_of(counts.tally, stratum_of, min_share);
}

Strata led_by(Strata strata, const Tally& tally, const std::vector<Group>& groups,
              const Spec& spec) {
  std::set<std::size_t> named;
  for (const auto& reference : references_of(groups, spec)) {
    if (reference) named.insert(*reference);
  }
  const Policy policy = policy_of(spec);
  const bool needs_it = !named.empty() && policy.judges_by_reference();
  for (const auto& stratum : strata) {
    const auto is_named = [&](std::size_t group) { return named.contains(group); };
    if (!needs_it || stratum.size() < 2 || std::ranges::any_of(stratum, is_named)) continue;
    const Values& within = groups[stratum[0]].within;
    refuse("`reference` ", quote(shown(groups[*named.begin()].values)),
           " is not among the compared groups", within.empty() ? "" : " in " + quote(shown(within)),
           ", and ", policy.rule == Rule::no_worse ? "no-worse" : "the policy",
           " judges each against it. Name another, or leave it out.");
  }
  return led_by(std::move(strata), tally, std::vector(named.begin(), named.end()));
}

}  // namespace stillfair
