#include "tasks/prospect/choice.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"

namespace stillfair {
namespace {

// A candidate that only just clears its bound on the choosing rows would be confirmed about half
// the time. Clearing it at this share of delta makes that over nine times in ten.
constexpr double kSafetyShare = 0.01;
// Together these keep a batch's total error within what check() takes.
constexpr double kLargestDelta = 0.05;
constexpr std::size_t kBatch = 64;

// The policy that a goal's model must pass.
Policy required_of(Policy policy, const Goal& goal) {
  if (goal.prefer == Preference::fairness) {
    policy.rule = Rule::no_wider;
    policy.epsilon = 0;
    policy.scale = GapScale::difference;
    policy.by_margin = false;
  }
  return policy;
}

std::vector<JudgedModel> judged_under(const Policy& required, const Tally& tally,
                                      const Strata& strata, CheckOptions options) {
  if (!required.by_margin) options.tolerances = nullptr;
  return with_accuracy(check(tally, strata, required, options), tally);
}

std::vector<UpdateCheck> accuracy_losses(const Tally& tally, const Strata& strata, Policy policy,
                                         unsigned threads) {
  policy.properties = properties_named("risk");
  policy.rule = Rule::no_wider;
  policy.scale = GapScale::difference;
  policy.min_ratio.reset();
  policy.by_margin = false;
  return check(tally, strata, policy, {.plan_rows = false, .threads = threads});
}

// A narrower gap can hide harm to a group that is at neither end of it.
std::vector<UpdateCheck> harm_to_groups(const Tally& tally, const Strata& strata, Policy policy,
                                        CheckOptions options) {
  policy.rule = Rule::no_worse;
  policy.min_ratio.reset();
  options.plan_rows = false;
  return check(tally, strata, policy, options);
}

bool harms_a_group(const UpdateCheck& harm, const Policy& policy) {
  return policy.rule == Rule::no_worse ? harm.verdict != Verdict::pass
                                       : harm.verdict == Verdict::fail;
}

double undefined_last(double value) { return std::isnan(value) ? kInfinity : value; }

// Equal ratios of counts must tie, however they were rounded.
double snapped(double value) { return undefined_last(std::round(value * 1e12) / 1e12); }

// How far it is from a pass.
double excess_of(const UpdateCheck& check, const Policy& policy) {
  double excess = std::max(0.0, undefined_last(check.deciding_high) - policy.epsilon);
  if (check.floor) {
    excess += std::max(0.0, undefined_last(policy.min_ratio.value_or(0) - check.floor->ratio.low));
  }
  return excess + (check.worsening || check.collapse);
}

double widest_gap(const UpdateCheck& check) {
  return std::ranges::max_element(check.properties, {}, &PropertyChange::value_after)->value_after;
}

}  // namespace

void add_ranks(const Tally& candidates, const AuditedRows& rows, const Policy& policy,
               const Goal& goal, unsigned threads, std::vector<Rank>& ranks) {
  const Strata& strata = rows.strata;
  Policy safe = required_of(policy, goal);
  if (goal.prefer == Preference::closest) safe.rule = matching_rule(safe.rule);
  const CheckOptions options{
      .plan_rows = false, .threads = threads, .tolerances = rows.tolerances.get()};
  // check() divides delta among the updates, and a rank must not depend on their number.
  safe.delta = choosing_error(policy) * static_cast<double>(candidates.updates());

  const std::vector<JudgedModel> models = judged_under(safe, candidates, strata, options);
  const std::vector<UpdateCheck> losses = goal.prefer == Preference::fairness
                                              ? accuracy_losses(candidates, strata, safe, threads)
                                              : std::vector<UpdateCheck>();
  Policy each_group = policy;
  each_group.delta = safe.delta;
  const std::vector<UpdateCheck> harm =
      goal.prefer == Preference::fairness ? harm_to_groups(candidates, strata, each_group, options)
                                          : std::vector<UpdateCheck>();
  for (std::size_t index = 0; index < models.size(); ++index) {
    const auto& [result, accuracy] = models[index];
    const bool harms = !harm.empty() && harms_a_group(harm[index], policy);
    const double excess = excess_of(result, safe) + harms;
    const double error = snapped(1 - accuracy);
    if (goal.prefer == Preference::closest) {
      ranks.push_back({0, snapped(result.change.estimate), result.disagreement, error});
    } else if (goal.prefer == Preference::accuracy) {
      ranks.push_back({excess, error, result.disagreement, error});
    } else {
      const double lost = undefined_last(losses[index].change.high);
      ranks.push_back({std::max(excess, lost - goal.max_accuracy_loss), snapped(widest_gap(result)),
                       error, error});
    }
  }
}

Preference preference_named(std::string_view name) {
  if (name == "closest") return Preference::closest;
  if (name == "accuracy") return Preference::accuracy;
  require(name == "fairness", "`prefer` is ", quote(name), ". Use closest, accuracy or fairness.");
  return Preference::fairness;
}

Rule matching_rule(Rule rule) {
  if (rule == Rule::no_worse) return Rule::same_gaps;
  return rule == Rule::no_wider ? Rule::same_value : rule;
}

void Goal::validate(const AuditedRows& rows, const Policy& policy) const {
  require(max_accuracy_loss >= 0 && max_accuracy_loss < 1, "`max_accuracy_loss` is ",
          max_accuracy_loss, ". It must be at least 0 and below 1; write one point as 0.01.");
  require(prefer == Preference::closest || rows.truth,
          "`prefer` accuracy and `prefer` fairness measure accuracy, so they need `truth`.");
  for (const Property& property : policy.properties) {
    require(prefer != Preference::fairness || property.between_groups,
            "`prefer` fairness narrows a gap between groups, and ", property.name,
            " has none. Name another `metric`.");
  }
}

std::vector<Rank> rank_candidates(const AuditedRows& rows, const Bits& among,
                                  std::span<const Bits> candidates, const Policy& policy,
                                  const Goal& goal, unsigned threads) {
  std::vector<Rank> ranks;
  while (ranks.size() < candidates.size()) {
    const auto batch =
        candidates.subspan(ranks.size(), std::min(kBatch, candidates.size() - ranks.size()));
    add_ranks(rows.tally(batch, &among, threads), rows, policy, goal, threads, ranks);
  }
  return ranks;
}

double choosing_error(const Policy& policy) {
  return std::min(policy.delta, kLargestDelta) * kSafetyShare;
}

Confirmation confirm(const Tally& chosen, const Strata& strata, const Policy& policy,
                     const Goal& goal, const CheckOptions& options) {
  require(chosen.updates() == 1, "Confirm one model, not ", chosen.updates(), ".");
  Confirmation result{judged_under(required_of(policy, goal), chosen, strata, options).front(),
                      audited_accuracy(chosen)};
  result.confirmed = result.model.check.verdict == Verdict::pass;
  if (pooled_transitions(chosen, properties_named("risk").front()).before().rows() > 0) {
    result.accuracy_loss = accuracy_losses(chosen, strata, policy, options.threads)[0].change;
  }
  if (goal.prefer == Preference::fairness) {
    const UpdateCheck harm = harm_to_groups(chosen, strata, policy, options)[0];
    if (harms_a_group(harm, policy)) {
      result.harmed_group =
          harm.worsening ? harm.worsening->group : harm.limiting_group.value_or(0);
    }
    result.confirmed = result.confirmed && !result.harmed_group &&
                       result.model.check.change.high < 0 &&
                       result.accuracy_loss.high <= goal.max_accuracy_loss;
  }
  return result;
}

}  // namespace stillfair
