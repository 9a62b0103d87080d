#include "tasks/audited_figures.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "stats/bounds/distributions.hpp"
#include "stats/means.hpp"
#include "stats/rates.hpp"
#include "tasks/results/small_groups.hpp"

namespace stillfair {
namespace {

// By each group's key, for those that have an estimate.
std::map<Group, Interval> audited_figures(const Json& audit, const Property& metric) {
  std::map<Group, Interval> means;
  const Json& groups = audit["metrics"][metric.name]["groups"];
  if (groups.is_null()) return means;
  for (const Json& own : groups.array()) {
    if (own["estimate"].is_null() || own["low"].is_null() || own["high"].is_null()) continue;
    means[group_in(own).key()] = {own["estimate"].number(), own["low"].number(),
                                  own["high"].number()};
  }
  return means;
}

// One part of a margin grows as the normal quantile does, and one as the error's logarithm.
double widening(double from_error, double to_error) {
  return std::max(normal_upper_quantile(to_error) / normal_upper_quantile(from_error),
                  std::log(to_error) / std::log(from_error));
}

// One group's figure in the audit and on the new rows.
struct FigureTwice {
  Interval then;
  Interval now;
};

void raise_by_gaps(Drift& drift, const std::vector<FigureTwice>& means, double unit_then,
                   double unit_now, double epsilon) {
  std::vector<Interval> rises;
  rises.reserve(means.size());
  for (const auto& [then, now] : means) {
    rises.push_back({now.estimate / unit_now - then.estimate / unit_then,
                     now.low / unit_now - then.high / unit_then,
                     now.high / unit_now - then.low / unit_then});
  }
  const auto raise = [](double& most, double value) { most = std::fmax(most, value); };
  for (const Interval& one : rises) {
    for (const Interval& other : rises) {
      if (&one == &other) continue;
      const double shift = one.estimate - other.estimate;
      const double low = one.low - other.high;
      raise(drift.shift.estimate, shift);
      raise(drift.shift.low, std::max(0.0, low));
      raise(drift.shift.high, one.high - other.low);
      raise(drift.detectable, epsilon + kMarginsToShow * (shift - low));
    }
  }
}

}  // namespace

Drift with_drift_of_figures(Drift drift, const Json& audit, const Counts& counts,
                            const Strata& strata, const Policy& policy) {
  const Tally& tally = counts.tally;
  const Bound bound = policy.bound_for(tally);
  // Each group has two bounds in the audit, and two here.
  const double error =
      policy.delta / static_cast<double>(4 * tally.groups() * policy.properties.size());
  const double wider = widening(audit["delta"].number() / 2, error);
  const std::vector<Compared> all = compared_under(policy, strata);
  for (std::size_t at = 0; at < policy.properties.size(); ++at) {
    const Property& metric = policy.properties[at];
    if (is_in_cells(metric, tally) || tally.parts) continue;
    const std::map<Group, Interval> means = audited_figures(audit, metric);
    const double own_unit = metric.in_sd ? unit_of(tally, metric) : 1;
    for (const Compared& compared : all) {
      if (compared.property != at) continue;
      std::vector<FigureTwice> both;
      for (const std::size_t group : compared.groups) {
        const auto found = means.find(counts.groups.at(group).key());
        if (found == means.end() || tally.rows(group) == 0) continue;
        const Term now = transitions_of(tally, metric.in_own_units(), group, 0).term(1, 0);
        if (std::isnan(shown_mean(now))) continue;
        const Interval& then = found->second;
        both.push_back({{then.estimate, then.estimate - wider * (then.estimate - then.low),
                         then.estimate + wider * (then.high - then.estimate)},
                        {now.mean(), bound.lower(now, error), bound.upper(now, error)}});
      }
      // Ratios are the same at any level, so each sample is taken in units of its highest mean.
      const bool by_ratio = policy.scale == GapScale::ratio;
      double unit_then = by_ratio ? 0 : own_unit;
      double unit_now = unit_then;
      for (std::size_t place = 0; by_ratio && place < both.size(); ++place) {
        unit_then = std::max(unit_then, both[place].then.estimate);
        unit_now = std::max(unit_now, both[place].now.estimate);
      }
      if (unit_then > 0 && unit_now > 0)
        raise_by_gaps(drift, both, unit_then, unit_now, policy.epsilon);
    }
  }
  drift.exceeds = drift.shift.low > policy.epsilon;
  return drift;
}

}  // namespace stillfair
