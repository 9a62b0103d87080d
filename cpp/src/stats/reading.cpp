#include "stats/reading.hpp"

#include <algorithm>
#include <cmath>

#include "stats/settled.hpp"

namespace stillfair {
namespace {

std::vector<Property> measures_in(const Spec& spec) {
  return policy_of({.metrics = spec.shown_metrics.empty() ? spec.metrics : spec.shown_metrics})
      .properties;
}

void require_fitting(const Spec& spec, const Reading& reading, const std::string& metric) {
  const auto leave_out = [&](bool is_given, const char* name) {
    require(!is_given, "`metric` ", metric, " is of the numbers themselves, and ", option(name),
            " is for decisions. Leave it out, or check the decisions apart.");
  };
  leave_out(spec.top.has_value(), "top");
  leave_out(spec.classes.has_value(), "classes");
  leave_out(spec.cutoffs.has_value(), "cutoffs");
  leave_out(spec.layout.has_value(), "layout");
  leave_out(spec.above_median, "above_median");
  leave_out(!spec.unknown.empty(), "unknown");
  leave_out(spec.threshold && !reading.decisions, "threshold");
  leave_out(spec.update_threshold && !reading.decisions, "update_threshold");
  require(spec.threshold || !reading.decisions, "`metric` ", metric,
          " reads numbers, and another metric reads decisions. Give `threshold`, the number from "
          "which a decision is positive.");
}

void require_fitting_range(const Spec& spec, bool is_used) {
  if (!spec.range) return;
  require(is_used,
          "`range` limits the numbers of `metric` mean, residual, absolute_error or squared_error. "
          "Name one, or leave it out.");
  const std::vector<double>& ends = *spec.range;
  require(
      ends.size() == 2 && ends[0] < ends[1] && std::max(-ends[0], ends[1]) <= 1e18,
      "`range` needs the lowest number and then the highest, such as 0,100. Both must be finite.");
}

}  // namespace

Reading reading_of(const Spec& spec) {
  Reading reading{.decisions = false, .true_labels = !spec.truth_positive.empty()};
  std::string of_numbers;
  bool has_range = false;
  for (const Property& metric : measures_in(spec)) {
    const bool is_amount = metric.reads == Reads::amounts;
    (metric.reads == Reads::decisions ? reading.decisions : reading.numbers) = true;
    reading.true_numbers |= is_amount && metric.needs_truth();
    reading.true_labels |= !is_amount;
    has_range |= is_amount && !metric.of_ranks;
    if (metric.reads != Reads::decisions) of_numbers = metric.name;
  }
  if (reading.numbers) require_fitting(spec, reading, of_numbers);
  require_fitting_range(spec, has_range);
  return reading;
}

void require_tolerance(const Spec& spec) {
  require(spec.epsilon.has_value(), "`metric` ", joined_with_and(spec.metrics),
          " needs `epsilon` in its own units, or `scale` sd. Against a record, give either to the "
          "audit.");
}

Inputs with_measures(Inputs inputs) {
  inputs.reads = Reads::decisions;
  inputs.amounts.clear();
  for (const Property& metric : measures_in(inputs.spec)) {
    inputs.reads = std::max(inputs.reads, metric.reads);
    if (metric.amount != nullptr) {
      inputs.amounts.push_back({metric.name, metric.amount, metric.of_ranks});
    }
  }
  return inputs;
}

}  // namespace stillfair
