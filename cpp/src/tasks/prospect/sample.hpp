#pragma once

#include "counts/counts.hpp"
#include "records/record.hpp"
#include "tasks/prospect/audited_rows.hpp"
#include "tasks/prospect/features.hpp"

// A call's rows held in memory, so that they can be split and judged many times.

namespace stillfair {

constexpr std::size_t kMaxHeldRows = 20'000'000;

// All the rows that were read. Each array goes by position in the data.
struct HeldRows {
  // Settled.
  Spec spec;
  Counts counts;
  Strata strata;
  std::shared_ptr<const Tolerances> tolerances;
  std::vector<Feature> features;
  // The audited model's, then each listed model's. `undecided` is empty if no row is.
  std::vector<Bits> decisions;
  std::vector<Bits> undecided;
  // For a mean: each model's numbers, and the true ones if it needs those.
  std::vector<std::vector<double>> outputs;
  std::vector<double> true_outputs;
  // Each row's place in `counts.groups`.
  std::vector<Code> group;
  Bits truth;
  Bits truth_missing;
  // Empty for none.
  std::vector<double> weight;
  std::vector<std::uint32_t> cluster;
  // For stability: group 1 is the shifted sample, and a row shares a number with its copy there.
  bool has_shifted = false;
  std::vector<std::uint32_t> copy_of;
  // Whether `positive` turns 0/1 decisions round.
  bool zero_is_positive = false;
  // Of the rows and the model files, if the request is `hashed`.
  Json hashes = Json::Object();
  // What a ledger knows the rows by, if the request has a record.
  RecordedData data;
};

// Some of the held rows. With `radius`, the decisions that were read are worst cases already.
struct Sample {
  std::shared_ptr<const HeldRows> whole;
  // A row that stands for several is repeated.
  Positions rows;
  // The audited model's, on each of `rows`.
  Bits decision;
  // For robust_risk over an id: whom each of `rows` perturbs, numbered from 0, and how many.
  std::vector<std::uint32_t> person;
  std::size_t people = 0;

  // The number of independent rows.
  std::size_t size() const { return person.empty() ? rows.size() : people; }
  // The rows at these places among `rows`.
  Sample at(const Positions& places) const;
  // These independent rows, with all their perturbations.
  Sample only(const Bits& chosen) const;
  // The rows that the audited model decided, which alone can teach another.
  Sample decided() const;
  // With a decision for each independent row: a person's is the worst of their rows'.
  std::vector<Bits> as_judged(std::vector<Bits> decisions) const;
  // Made anew by each call.
  AuditedRows audited() const;
  // A part for each independent row. A cluster's rows all get the same.
  std::vector<Part> split(double train_share, std::uint64_t seed) const;
};

// Under the same input rules as a check. `inputs` is from inputs_of(). If `batches` is given, it
// gets the rows as they were read. `amend` may replace the strata, the tolerances and delta.
Sample read_sample(const Request& request, Inputs inputs, const Texts& features,
                   Batches* batches = nullptr, const std::function<void(HeldRows&)>& amend = {});

Bits rows_in(const std::vector<Part>& parts, Part part);
// Those who have any of these rows.
Bits people_with(const Bits& rows, std::span<const std::uint32_t> person, std::size_t people);

}  // namespace stillfair
