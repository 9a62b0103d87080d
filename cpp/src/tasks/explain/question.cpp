#include "tasks/explain/question.hpp"

#include <algorithm>
#include <cmath>

#include "stats/means.hpp"
#include "stats/over_clusters.hpp"
#include "stats/reading.hpp"

namespace stillfair {
namespace {

// Each row's part in a mean's figure. NaN if that is unknown, or the row is of another group.
std::vector<double> numbers_of(const Question& question, const DecidedSample& sample) {
  const auto amounts = [&](std::size_t model) {
    return amounts_of({{}, question.property.amount}, sample.inputs.spec, sample.numbers(), model);
  };
  const Numbers before = amounts(0), after = amounts(question.of_change ? 1 : 0);
  std::vector<double> numbers(sample.rows.size(), kUndefined);
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    const Code group = sample.rows.group[row];
    if (question.group && group != *question.group && group != question.reference) continue;
    numbers[row] = after.doubles()[row] - (question.of_change ? before.doubles()[row] : 0);
  }
  return numbers;
}

std::uint8_t level_of(double number, const Question& question) {
  return static_cast<std::uint8_t>(
      std::ranges::count_if(question.edges, [&](double edge) { return number > edge; }));
}

std::vector<std::uint8_t> levels_of(const Question& question, const DecidedSample& sample) {
  const std::vector<double> numbers = numbers_of(question, sample);
  std::vector<std::uint8_t> kinds(numbers.size(), kNoKind);
  for (std::size_t row = 0; row < kinds.size(); ++row) {
    if (std::isnan(numbers[row])) continue;
    const bool is_own = !question.group || sample.rows.group[row] == *question.group;
    kinds[row] = level_of(numbers[row], question) + (is_own ? 0 : kReferenceKinds);
  }
  return kinds;
}

}  // namespace

void fit_levels(Question& question, const DecidedSample& searched) {
  // In standard deviations.
  constexpr double kStep = 0.6;
  if (question.property.amount == nullptr) return;
  std::vector<double> numbers = numbers_of(question, searched);
  std::erase_if(numbers, [](double number) { return std::isnan(number); });
  const auto rows = static_cast<double>(numbers.size());
  double mean = 0, variance = 0;
  for (const double number : numbers) mean += number / rows;
  for (const double number : numbers) variance += (number - mean) * (number - mean) / rows;
  for (int edge = 1; edge < kReferenceKinds; ++edge) {
    question.edges.push_back(mean + (edge - kReferenceKinds / 2.0) * kStep * std::sqrt(variance));
  }
  std::vector<double>& levels = question.levels;
  levels.assign(kReferenceKinds, 0);
  std::vector<double> sizes = levels;
  for (const double number : numbers) {
    const std::uint8_t level = level_of(number, question);
    levels[level] += (number - levels[level]) / ++sizes[level];
  }
  // A gap is the same wherever 0 lies, and a rate stands out only against the rest.
  const double origin = question.of_change ? 0 : mean;
  double farthest = 0;
  for (std::size_t at = 0; at < levels.size(); ++at) {
    levels[at] = sizes[at] > 0 ? levels[at] - origin : 0;
    farthest = std::max(farthest, std::abs(levels[at]));
  }
  for (double& level : levels) level /= farthest > 0 ? 2 * farthest : 1;
}

std::optional<double> Question::value_of(std::uint8_t kind, const Weights& weights) const {
  if (property.amount == nullptr) return weights.value_of(kind);
  return (of_change ? weights.after : weights.before) * levels.at(kind);
}

std::vector<Summand> Question::summands() const {
  std::vector<Weights> own{{of_change ? -1.0 : 1.0, of_change ? 1.0 : 0.0}};
  if (of_change && !property.is_paired()) own = {{-1, 0}, {0, 1}};
  std::vector<Summand> all;
  for (const Weights& weights : own) {
    all.push_back({false, weights});
    if (group) all.push_back({true, weights.times(-1)});
  }
  return all;
}

int Question::direction() const {
  // A residual is as bad on either side of 0.
  if (property.amount != nullptr && reach_of(property, {0, 1}, 1, 0).low < 0) return 0;
  const auto counts = [&](bool is_right) -> int {
    return property.outcome(Truth::positive, is_right) == Outcome::positive ||
           property.outcome(Truth::negative, !is_right) == Outcome::positive;
  };
  return group ? 0 : counts(false) - counts(true);
}

Transitions Question::counted(const Tally& tally, bool of_reference) const {
  const auto update = of_change ? std::optional<std::size_t>(0) : std::nullopt;
  return group ? transitions_of(tally, property, of_reference ? reference : *group, update)
               : pooled_transitions(tally, property, update);
}

std::vector<Term> Question::terms(const Tally& tally) const {
  std::vector<Term> all;
  for (const auto& [of_reference, weights] : summands()) {
    all.push_back(detached(counted(tally, of_reference).term(weights.before, weights.after)));
  }
  return all;
}

double Question::estimate(const Tally& tally) const {
  double sum = 0;
  for (const Term& term : terms(tally)) sum += shown_mean(term);
  return sum;
}

Interval Question::interval(const Bound& bound, double error, const Tally& tally,
                            const Tally* less) const {
  if (less != nullptr && is_clustered(tally)) {
    // A cluster may have rows in both.
    const Interval own = interval(bound, error / 2, tally);
    const Interval other = interval(bound, error / 2, *less);
    return {own.estimate - other.estimate, own.low - other.high, own.high - other.low};
  }
  std::vector<Term> contrast = terms(tally);
  if (less != nullptr) {
    for (const Term& term : terms(*less)) contrast.push_back(-term);
  }
  const bool shares_rows = of_change && !property.is_paired();
  return (shares_rows ? bound.for_dependent_terms() : bound).interval(contrast, error);
}

double Question::fewest_rows(const Tally& tally) const {
  double fewest = kInfinity;
  for (const bool of_reference : {false, true}) {
    const Transitions rows = counted(tally, of_reference);
    for (const Rate& rate : {rows.before(), rows.after()}) {
      const double people = rate.rows() > 0 ? rate.rows() : rate.open.rows;
      if (people > 0) fewest = std::min(fewest, people);
    }
    if (!is_clustered(tally)) continue;
    // A cluster may be one person. With no groups, all rows are in the first.
    const std::size_t own = !group ? 0 : of_reference ? reference : *group;
    for (const double clusters : {clusters_in(tally, own), clusters_under(tally, property, own)}) {
      if (clusters > 0) fewest = std::min(fewest, clusters);
    }
  }
  return fewest;
}

std::vector<Question> questions_of(const Policy& policy, const Strata& strata, bool by_group,
                                   bool of_change) {
  std::vector<Question> all;
  for (const Property& asked : policy.properties) {
    const Property property = asked.in_own_units();
    if (!by_group || !property.between_groups) {
      all.push_back({property, of_change});
      continue;
    }
    for (const std::vector<std::size_t>& groups : strata) {
      for (std::size_t at = 1; at < groups.size(); ++at) {
        all.push_back({property, of_change, groups[at], groups[0]});
      }
    }
  }
  return all;
}

DecidedSample::DecidedSample(const Sample& sample) : rows(sample.audited()) {
  const std::vector<Bits>& decisions = sample.whole->decisions;
  if (decisions.size() > 1) updates.push_back(taken(decisions[1], sample.rows));
  const HeldRows& whole = *sample.whole;
  const auto* amounts = whole.counts.tally.summaries.find<Amounts>();
  if (amounts == nullptr) return;
  for (const std::vector<double>& own : whole.outputs)
    outputs.push_back(Numbers::of(taken(own, sample.rows)));
  if (!whole.true_outputs.empty())
    true_outputs = Numbers::of(taken(whole.true_outputs, sample.rows));
  inputs = with_measures({.spec = whole.spec, .threads = 1});
  inputs.spec.range = std::vector{amounts->range().low, amounts->range().high};
}

Rows DecidedSample::numbers() const {
  Rows all{.group = rows.group, .groups = rows.groups, .weight = rows.weight};
  for (const Numbers& own : outputs) all.outputs.push_back(&own);
  if (true_outputs) all.true_outputs = &*true_outputs;
  return all;
}

Tally DecidedSample::tally(const Bits* among) const {
  Tally counts = cells(among);
  if (inputs.amounts.empty()) return counts;
  const Bits dropped = among != nullptr ? ~*among : Bits();
  Rows chosen = numbers();
  if (among != nullptr) chosen.dropped = &dropped;
  counts.summaries.edit<Amounts>().add(chosen, inputs);
  return counts;
}

std::vector<std::uint8_t> kinds_of(const Question& question, const DecidedSample& sample) {
  if (question.property.amount != nullptr) return levels_of(question, sample);
  std::array<std::uint8_t, 27> pair_of{};
  for (std::size_t at = 0; at < pair_of.size(); ++at) {
    const Outcomes could_be = outcomes_of(question.property, at / 9, at / 3 % 3, at % 3);
    pair_of[at] = std::has_single_bit(could_be) ? std::countr_zero(could_be) : kNoKind;
  }
  const AuditedRows& rows = sample.rows;
  const auto decided = [&](std::size_t model, std::size_t row) -> std::size_t {
    if (model < rows.undecided.size() && rows.undecided[model][row]) return kUnknown;
    return (model == 0 ? rows.decision : sample.updates[0])[row];
  };
  std::vector<std::uint8_t> kinds(rows.size(), kNoKind);
  for (std::size_t row = 0; row < kinds.size(); ++row) {
    const bool is_own = !question.group || rows.group[row] == *question.group;
    if (!is_own && rows.group[row] != question.reference) continue;
    const std::uint8_t pair = pair_of[9 * decided(0, row) + 3 * decided(question.of_change, row) +
                                      static_cast<std::size_t>(rows.truth_of(row))];
    if (pair != kNoKind) kinds[row] = is_own ? pair : pair + kReferenceKinds;
  }
  return kinds;
}

}  // namespace stillfair
