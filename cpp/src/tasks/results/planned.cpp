#include "tasks/results/planned.hpp"

#include <algorithm>
#include <numeric>

#include "base/progress.hpp"
#include "counts/classes.hpp"
#include "stats/by_part.hpp"
#include "stats/means.hpp"
#include "stats/reading.hpp"
#include "stats/theory/sample_bounds.hpp"
#include "tasks/results/parts.hpp"

namespace stillfair {
namespace {

// The paper's bounds for the same tolerance.
Json paper_json(const Policy& policy, const PlanOptions& options, std::optional<double> dimension) {
  using namespace theory;
  Json json;
  const auto add = [&](std::string_view name, double rows) {
    json.add(name, rows < 0x1p64 ? Json(whole(rows)) : Json(rows));
  };
  const auto models = static_cast<double>(options.updates);
  const double epsilon = policy.epsilon;
  add("theorem_2_as_printed", finite_weak_rows_as_printed(models, epsilon, policy.delta));
  add("theorem_2_per_group", finite_weak_rows_per_group(models, epsilon, policy.delta));
  if (!dimension) return json;
  const std::vector<double>& shares = options.shares;
  const double least =
      std::ranges::min(shares) / std::accumulate(shares.begin(), shares.end(), 0.0);
  add("theorem_4_as_printed", uniform_rows_as_printed(*dimension, epsilon, policy.delta, least));
  add("theorem_4_per_group", uniform_rows_per_group(*dimension, epsilon, policy.delta));
  return json;
}

// Of all changes with a given spread, the hardest to bound are rare jumps across the whole range.
// So a mean is planned as a rate, in units of that jump.
Plan plan_of_mean(Policy policy, PlanOptions options, const Span& range) {
  const double jump = reach_of(policy.properties[0], range, -1, 1).high;
  require(
      options.disagreement >= 0 && options.disagreement <= jump, "`disagreement` is ",
      options.disagreement,
      ". For a mean it is the standard deviation of a row's change, which `range` keeps from 0 to ",
      jump, '.');
  require(policy.epsilon < jump, "`epsilon` is ", policy.epsilon, ", and in the range ", range.low,
          " to ", range.high, " no row can change by more. Give the numbers' `range`.");
  options.disagreement = std::pow(options.disagreement / jump, 2);
  policy.epsilon /= jump;
  return plan(policy, options);
}

}  // namespace

Result planned(Spec spec, const PlanOptions& options, std::optional<double> vc_dimension) {
  spec = settled(std::move(spec));
  const Policy policy = policy_of(spec);
  const Progress progress("Simulating checks");
  const Property& metric = policy.properties[0];
  const bool is_mean = metric.amount != nullptr && !metric.of_ranks;
  // Their change varies no more than a rate's would over the rows of the rarer truth.
  const bool by_rarer_truth = metric.name == "auc" || metric.name == "balanced_accuracy";
  const bool of_rates = !is_mean && !by_rarer_truth;
  require(!of_rates ? policy.properties.size() == 1
                    : std::ranges::all_of(policy.properties,
                                          [](auto& each) {
                                            return each.is_rate() && each.is_paired() &&
                                                   each.between_groups && !each.by_sample;
                                          }),
          "plan is for the gap in one mean, AUC or balanced accuracy, or in rates whose rows are "
          "the same under both models. For `metric` ",
          joined_with_and(spec.metrics),
          ", check a few rows: an undecided check says how many it needs.");
  reading_of(spec);
  require_tolerance(spec);
  require(of_rates || !vc_dimension,
          "`vc_dimension` is for the paper's bounds, which are about rates.");
  const std::vector<double> range = spec.range.value_or(std::vector{0.0, 1.0});
  const std::size_t classes = spec.classes ? label_keys(*spec.classes).size() : 2;
  require(classes >= 2 && classes <= ClassCounts::kMaxClasses,
          "A plan has no rows to find the classes in. List all of them with `classes`, from 2 to ",
          ClassCounts::kMaxClasses, ".");
  const Plan found =
      is_mean ? plan_of_mean(policy, options, {range[0], range[1]})
              : plan(policy, options,
                     std::ranges::all_of(policy.properties, compares_labels) ? 2 : classes);
  Json group_rows;
  // At worst each cluster has the most rows, all in one group, and they change together.
  const double size = policy.max_cluster.value_or(1);
  require(found.rows * size <= Tally::kMaxRows,
          "No number of rows would do at that `max_cluster`.");
  for (const double rows : found.group_rows) group_rows.push_back(whole(rows * size));

  Result result = result_of_kind("plan");
  add_members(result.json,
              Json::Object{{"rows", whole(found.rows * size)},
                           {"group_rows", group_rows},
                           {"disagreement", options.disagreement},
                           {"updates", options.updates},
                           {"epsilon", spec.epsilon},
                           {"delta", spec.delta},
                           {"rule", spec.rule},
                           {"bound", spec.bound},
                           {"paper", of_rates ? paper_json(policy, options, vc_dimension)
                                              : Json::Object()}});
  if (spec.max_cluster) {
    add_members(result.json,
                Json::Object{{"clusters", whole(found.rows)}, {"max_cluster", *spec.max_cluster}});
  }
  if (is_mean) result.json.add("range", range);
  if (spec.classes) result.json.add("classes", *spec.classes);
  result.details.add("policy", policy_details(spec));
  return result;
}

}  // namespace stillfair
