#include "tasks/explain/question.hpp"

#include <algorithm>

#include "stats/over_clusters.hpp"

namespace stillfair {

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
    all.push_back(counted(tally, of_reference).term(weights.before, weights.after));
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
  }
  return fewest;
}

std::vector<Question> questions_of(const Policy& policy, const Strata& strata, bool by_group,
                                   bool of_change) {
  std::vector<Question> all;
  for (const Property& property : policy.properties) {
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
}

std::vector<std::uint8_t> kinds_of(const Question& question, const DecidedSample& sample) {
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
