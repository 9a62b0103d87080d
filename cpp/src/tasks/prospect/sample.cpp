#include "tasks/prospect/sample.hpp"

#include "counts/worst_cases.hpp"

namespace stillfair {
namespace {

constexpr std::uint32_t kNone = ~std::uint32_t{0};

// The position in the data of each independent row, or of its first perturbation.
Positions firsts_of(const Sample& sample) {
  if (sample.person.empty()) return sample.rows;
  Positions firsts(sample.people);
  for (std::size_t at = sample.rows.size(); at-- > 0;) firsts[sample.person[at]] = sample.rows[at];
  return firsts;
}

// For each independent row. Without its truth, no model has one worst decision.
std::vector<Bits> undecided_in(const Sample& sample) {
  const HeldRows& whole = *sample.whole;
  std::vector<Bits> models;
  models.reserve(whole.undecided.size());
  for (const Bits& rows : whole.undecided) models.push_back(taken(rows, sample.rows));
  if (!sample.person.empty() || whole.spec.radius) {
    const Bits missing = taken(whole.truth_missing, sample.rows);
    if (missing.count() > 0) {
      if (models.empty()) models.emplace_back(missing.size());
      models[0] = models[0] | missing;
    }
  }
  if (sample.person.empty()) return models;
  for (Bits& rows : models) rows = people_with(rows, sample.person, sample.people);
  return models;
}

// Each cluster is dealt among those of its smallest group, so that every part has some of each.
std::vector<Part> split_clusters(const Sample& sample, double train_share, std::uint64_t seed) {
  const HeldRows& whole = *sample.whole;
  std::vector<std::size_t> sizes(whole.counts.groups.size());
  for (const std::uint32_t row : sample.rows) ++sizes[whole.group[row]];
  std::vector<std::uint32_t> place_of(whole.cluster.size(), kNone);
  std::vector<Code> groups;
  Positions places;
  for (const std::uint32_t row : sample.rows) {
    const Code group = whole.group[row];
    std::uint32_t& place = place_of[whole.cluster[row]];
    if (place == kNone) {
      place = static_cast<std::uint32_t>(groups.size());
      groups.push_back(group);
    }
    if (sizes[group] < sizes[groups[place]]) groups[place] = group;
    places.push_back(place);
  }
  return taken(split_rows(groups, train_share, seed), places);
}

}  // namespace

Bits people_with(const Bits& rows, std::span<const std::uint32_t> person, std::size_t people) {
  Bits found(people);
  for (std::size_t row = 0; row < person.size(); ++row) {
    if (rows[row]) found.set(person[row]);
  }
  return found;
}

Sample Sample::at(const Positions& places) const {
  Sample some{whole, taken(rows, places), taken(decision, places)};
  if (person.empty()) return some;
  some.person = taken(person, places);
  std::vector<std::uint32_t> number(people, kNone);
  for (const std::uint32_t one : some.person) number[one] = 0;
  for (std::uint32_t& one : number) {
    if (one != kNone) one = static_cast<std::uint32_t>(some.people++);
  }
  for (std::uint32_t& one : some.person) one = number[one];
  return some;
}

Sample Sample::only(const Bits& chosen) const {
  Positions places;
  for (std::uint32_t place = 0; place < rows.size(); ++place) {
    if (chosen[person.empty() ? place : person[place]]) places.push_back(place);
  }
  return at(places);
}

Sample Sample::decided() const {
  return whole->undecided.empty() ? *this : only(~undecided_in(*this)[0]);
}

std::vector<Bits> Sample::as_judged(std::vector<Bits> decisions) const {
  if (person.empty() || decisions.empty()) return decisions;
  const Bits truth = taken(whole->truth, rows);
  Rows perturbed{.decision = decisions.data(), .truth = &truth};
  for (const Bits& model : std::span(decisions).subspan(1)) perturbed.updates.push_back(&model);
  WorstCases cases(decisions.size());
  cases.add(perturbed, person);
  for (std::size_t model = 0; model < decisions.size(); ++model) {
    decisions[model] = cases.decisions(model);
  }
  return decisions;
}

AuditedRows Sample::audited() const {
  const Positions firsts = firsts_of(*this);
  AuditedRows audited{.group = taken(whole->group, firsts),
                      .groups = whole->counts.groups.size(),
                      .strata = whole->strata,
                      .decision = std::move(as_judged({decision})[0]),
                      .undecided = undecided_in(*this),
                      .tolerances = whole->tolerances};
  if (whole->spec.truth) {
    audited.truth = taken(whole->truth, firsts);
    audited.truth_missing = taken(whole->truth_missing, firsts);
  }
  if (!whole->weight.empty()) audited.weight = taken(whole->weight, firsts);
  if (!whole->cluster.empty()) audited.cluster = taken(whole->cluster, firsts);
  // Only ids, and not the rows' order, make it known that two rows are one person.
  if (whole->has_shifted && whole->spec.id) audited.person = taken(whole->copy_of, rows);
  return audited;
}

std::vector<Part> Sample::split(double train_share, std::uint64_t seed) const {
  if (!whole->cluster.empty()) return split_clusters(*this, train_share, seed);
  std::vector<Part> parts = split_rows(taken(whole->group, firsts_of(*this)), train_share, seed);
  if (whole->copy_of.empty()) return parts;
  // A copy goes where its source goes, or a model would be judged on rows that taught it.
  std::vector<std::optional<Part>> first(whole->copy_of.size());
  for (std::size_t place = 0; place < parts.size(); ++place) {
    std::optional<Part>& source = first[whole->copy_of[rows[place]]];
    source = parts[place] = source.value_or(parts[place]);
  }
  return parts;
}

Bits rows_in(const std::vector<Part>& parts, Part part) {
  Bits rows(parts.size());
  for (std::size_t row = 0; row < parts.size(); ++row) rows.set(row, parts[row] == part);
  return rows;
}

}  // namespace stillfair
