#include "stats/by_part.hpp"

#include <algorithm>
#include <cmath>

#include "counts/score_slots.hpp"
#include "stats/settled.hpp"

namespace stillfair {
namespace {

void require_fitting_parts(const Spec& spec, const std::vector<Property>& shown) {
  const std::string asked = option(spec.classes ? "classes" : "cutoffs");
  const auto exclude = [&](bool is_given, const char* other, const char* reason) {
    require(!is_given, asked, " does not go with ", say(other), ". ", reason, ".");
  };
  if (spec.classes) {
    require(!spec.classes->empty(), "`classes` is empty. Give all, or a list of labels.");
    exclude(!spec.positive.empty() || !spec.truth_positive.empty(),
            "`positive` or `truth_positive`", "It makes each class the positive one in turn");
    exclude(spec.threshold || spec.update_threshold || spec.top || spec.cutoffs,
            "`threshold`, `top` or `cutoffs`", "It compares labels, and those cut scores");
  } else {
    cutoff_grid(spec.cutoffs.value_or(std::vector<double>()));
    exclude(spec.threshold || spec.update_threshold || spec.top, "`threshold` or `top`",
            "It gives every model each cut-off of its range");
  }
  exclude(spec.small_groups == "margin", "`small_groups` margin",
          "A group's margin of error differs from one to the next. Use `min_share`, or merge "
          "small groups");
  exclude(spec.layout || spec.above_median, "`layout`", "Its tables are of one selection");
  exclude(spec.missing_truth == "random", "`missing_truth` random",
          "Who has a truth may go by one decision, and this compares many. Leave it out");
  exclude(spec.group_probability.has_value(), "`group_probability`", "It needs each row's group");
  for (const Property& metric : shown) {
    require(metric.reads == Reads::decisions && !metric.by_sample && !metric.by_worst_case, asked,
            " makes decisions of each row, and `metric` ", metric.name,
            " reads rows in its own way. Ask for it apart.");
  }
}

Cell decided_by_both(const Tally& tally, std::size_t update, bool only_flips) {
  Cell sum;
  for (std::size_t group = 0; group < tally.groups(); ++group) {
    const Patterns patterns = tally.patterns(group, update);
    for (std::size_t at = 0; at < 4; ++at) {
      if (only_flips && at / 2 == at % 2) continue;
      for (const Cell& cell : patterns[at / 2][at % 2]) sum += cell;
    }
  }
  return sum;
}

// An undefined one leaves it undefined.
double larger_or_undefined(double a, double b) {
  return std::isnan(a) || std::isnan(b) ? kUndefined : std::max(a, b);
}

}  // namespace

bool compares_labels(const Property& property) {
  const auto outcome = property.outcome;
  return property.is_rate() && !property.by_sample && !property.by_worst_case &&
         outcome(Truth::negative, false) == outcome(Truth::positive, true) &&
         outcome(Truth::negative, true) == outcome(Truth::positive, false);
}

LabelUse label_use_of(std::span<const Spec> specs) {
  bool only_compares = true;
  for (const Spec& spec : specs) {
    const std::vector<Property> shown = policy_of({.metrics = spec.shown_metrics}).properties;
    if (spec.classes || spec.cutoffs) require_fitting_parts(spec, shown);
    only_compares = only_compares && std::ranges::all_of(shown, compares_labels);
  }
  const Spec& spec = specs.front();
  if (spec.classes) return LabelUse::classes;
  const bool says_what_is_positive = !spec.positive.empty() || !spec.truth_positive.empty() ||
                                     spec.threshold || spec.update_threshold || spec.top ||
                                     spec.cutoffs;
  // Groups that are shared out by chance keep only the plain cells.
  if (spec.group_probability) return LabelUse::yes_or_no;
  return only_compares && !says_what_is_positive ? LabelUse::compared : LabelUse::yes_or_no;
}

Policy by_part(Policy policy, const Tally& tally) {
  if (!tally.parts || tally.parts->all.empty()) return policy;
  const std::size_t parts = tally.parts->all.size();
  const std::size_t fixed = tally.parts->fixed_cutoffs;
  for (Property& property : std::exchange(policy.properties, {})) {
    const bool is_whole = fixed == 0 && compares_labels(property);
    if (is_whole) policy.properties.push_back(property);
    for (std::size_t part = 0; part < parts && !is_whole; ++part) {
      policy.properties.emplace_back(property).part = part;
    }
  }
  // Which cut-offs decide alike depends on the rows, so a fail splits its error over them all.
  policy.tests *= std::max<std::size_t>(1, (fixed + parts - 1) / parts);
  return policy;
}

std::vector<PartPlaces> places_by_measure(const Policy& policy) {
  std::vector<PartPlaces> all;
  std::size_t first = 0;
  for (std::size_t end = 1; end <= policy.properties.size(); ++end) {
    if (end < policy.properties.size() && policy.properties[end].part > std::size_t{0}) continue;
    all.emplace_back(std::exchange(first, end), end);
  }
  return all;
}

const TallyPart* part_of(const Tally& tally, const Property& property) {
  return property.part && tally.parts ? &tally.parts->all.at(*property.part) : nullptr;
}

const Tally& tally_for(const Tally& tally, const Property& property) {
  const TallyPart* part = part_of(tally, property);
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a part lies in the tally too
  return part != nullptr ? part->tally : tally;
}

bool is_step(const Tally& tally, const Property& property) {
  const TallyPart* part = part_of(tally, property);
  return part != nullptr && part->above;
}

Transitions transitions_by_part(const Tally& tally, const Property& property, std::size_t group,
                                std::optional<std::size_t> update) {
  const TallyPart* part = part_of(tally, property);
  if (part == nullptr) {
    Transitions plain = Transitions::of(tally.patterns(group, update), property);
    if (!tally.parts->relabelled) return plain;
    // Of two labels that differ, both may be wrong.
    for (PartlyKnown& rows : plain.partly_known) {
      rows.could_be[kUnknown] |= outcomes_of(property, 0, 0, 1);
    }
    return plain;
  }
  Patterns patterns = part->tally.patterns(group, update);
  const std::size_t lines = std::max<std::size_t>(tally.updates(), 1);
  const std::size_t at = group * lines + update.value_or(0);
  if (at >= part->open.size()) return Transitions::of(patterns, property);
  PartlyKnown tied{update ? part->open[at].tied : patterns[kUnknown][kUnknown]};
  patterns[kUnknown][kUnknown] = update ? part->open[at].others : std::array<Cell, 3>();
  Transitions step = Transitions::of(patterns, property);
  step.is_step = true;
  if (tied == PartlyKnown()) return step;
  for (std::size_t truth = 0; truth <= kUnknown; ++truth) {
    tied.could_be[truth] = outcomes_of(property, 0, 0, truth) | outcomes_of(property, 1, 1, truth);
  }
  step.partly_known.push_back(tied);
  return step;
}

std::vector<std::size_t> places_to_draw(const Tally& tally, const Policy& policy, PartPlaces places,
                                        std::size_t kept) {
  constexpr std::size_t kPoints = 100;
  std::vector<std::size_t> exact;
  std::ranges::copy_if(places, std::back_inserter(exact),
                       [&](std::size_t at) { return !is_step(tally, policy.properties[at]); });
  const std::size_t stride = std::max<std::size_t>(1, (exact.size() + kPoints - 2) / kPoints);
  std::vector<std::size_t> drawn;
  for (std::size_t at = 0; at < exact.size(); ++at) {
    if (at % stride == 0 || at + 1 == exact.size() || exact[at] == kept) drawn.push_back(exact[at]);
  }
  return drawn;
}

std::size_t deciding_place(const UpdateCheck& check, const Tally& tally, const Policy& policy,
                           PartPlaces places) {
  const auto weight_in_verdict = [&](std::size_t at) {
    const Interval& change = check.properties[at].change;
    return std::tuple(at == check.limiting_property, change.low > policy.epsilon ? change.low : 0,
                      std::isnan(change.high) ? kInfinity : change.high);
  };
  const std::size_t place = std::ranges::max(places, {}, weight_in_verdict);
  return place + is_step(tally, policy.properties[place]);
}

PropertyChange change_over_parts(const UpdateCheck& check, const Tally& tally, const Policy& policy,
                                 PartPlaces places) {
  PropertyChange all = check.properties.at(deciding_place(check, tally, policy, places));
  for (const std::size_t at : places) {
    const PropertyChange& own = check.properties[at];
    all.change.low = std::fmax(all.change.low, own.change.low);
    all.change.high = larger_or_undefined(all.change.high, own.change.high);
    if (is_step(tally, policy.properties[at])) continue;
    if (own.change.estimate > all.change.estimate) all.changed_group = own.changed_group;
    all.change.estimate = larger_or_undefined(all.change.estimate, own.change.estimate);
    all.value_before = larger_or_undefined(all.value_before, own.value_before);
    all.value_after = larger_or_undefined(all.value_after, own.value_after);
  }
  return all;
}

void keep_telling_cutoffs(std::vector<Comparison>& comparisons, const Change& change,
                          double epsilon, double error) {
  constexpr std::size_t kKept = 8;
  const double split = error / static_cast<double>(comparisons.size());
  std::erase_if(comparisons, [](const Comparison& one) { return one.groups[0].is_step; });
  const Comparison highest = std::ranges::max(comparisons, {}, [&](const Comparison& one) {
    return change.over({&one, 1}, Side::high, error);
  });
  const std::size_t stride = (comparisons.size() / kKept) | 1;
  std::vector<Comparison> kept;
  for (std::size_t at = stride / 2; at < comparisons.size(); at += stride)
    kept.push_back(comparisons[at]);
  if (change.over({&highest, 1}, Side::low, split) > 0 ||
      change.over(kept, Side::high, error) <= epsilon) {
    kept.push_back(highest);
  }
  comparisons = std::move(kept);
}

void conclude_parts(UpdateCheck& check, const Tally& tally, const Policy& policy,
                    std::size_t update) {
  if (!tally.parts) return;
  if (const auto& relabelled = tally.parts->relabelled) {
    check.disagreement += decided_by_both(*relabelled, update, true).weight /
                          decided_by_both(tally, update, false).weight;
  }
  // That option is refused with classes and cut-offs.
  if (!tally.parts->all.empty()) std::erase(check.advice, Advice::margin);
  // A group is named once for a measure, where its ratio fell most.
  std::ranges::stable_sort(check.ratios_fell, {}, [](const Worsening& fell) {
    return std::fmin(fell.ratio_after / fell.ratio_before, 1);
  });
  std::set<std::pair<std::string, std::size_t>> named;
  std::erase_if(check.ratios_fell, [&](const Worsening& fell) {
    const Property& property = policy.properties[fell.property];
    return is_step(tally, property) || !named.emplace(property.name, fell.group).second;
  });
  if (tally.parts->fixed_cutoffs == 0) return;

  check.change.estimate = -kInfinity;
  bool has_unknowns = false;
  for (const PartPlaces places : places_by_measure(policy)) {
    const double estimate = change_over_parts(check, tally, policy, places).change.estimate;
    check.change.estimate = larger_or_undefined(check.change.estimate, estimate);
    const Property& deciding = policy.properties[deciding_place(check, tally, policy, places)];
    has_unknowns =
        has_unknowns || !pooled_transitions(tally, deciding, update).partly_known.empty();
    if (check.limiting_property < places.front() || check.limiting_property > places.back())
      continue;
    const Tally& there = tally_for(tally, deciding);
    check.disagreement =
        decided_by_both(there, update, true).weight / decided_by_both(there, update, false).weight;
  }
  if (has_unknowns) return;
  check.at_unlimited_rows.reset();
  if (std::erase(check.advice, Advice::labels) > 0 && check.advice.empty()) {
    check.advice = {Advice::rows};
  }
}

}  // namespace stillfair
