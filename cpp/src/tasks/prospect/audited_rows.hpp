#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "stats/check.hpp"

namespace stillfair {

// The black box's record on some rows, against which other models are judged. For robust_risk a
// row is a person, and every decision is the worst case over that person's perturbations.
struct AuditedRows {
  std::vector<Code> group;
  std::size_t groups = 0;
  Strata strata;
  Bits decision;
  std::optional<Bits> truth;
  std::optional<Bits> truth_missing;
  std::vector<double> weight;  // empty for none
  // The rows that the black box left undecided, then each listed model. Empty if none did.
  std::vector<Bits> undecided;
  // A number for each row's person, if the two groups are samples that may share some.
  std::vector<std::uint32_t> person;
  // Those that a record fixes for small groups, or null.
  std::shared_ptr<const Tolerances> tolerances;
  // A number for each row's cluster, if it has one.
  std::vector<std::uint32_t> cluster;
  // Under `top`: for the black box and then each model, its rows for the parts of a Near.
  std::vector<std::vector<Bits>> near;

  std::size_t size() const { return group.size(); }
  Truth truth_of(std::size_t row) const;
  double weight_of(std::size_t row) const { return weight.empty() ? 1 : weight[row]; }

  // Counts the rows in `among`, or all, with each model as an update. If the models are listed
  // ones, `first` is the place of the first.
  Tally tally(std::span<const Bits> models, const Bits* among = nullptr, unsigned threads = 0,
              std::optional<std::size_t> first = {}) const;
};

// One of a policy's tests: the same rows as every other's, in its own groups.
struct TestedRows {
  AuditedRows rows;
  Policy policy;
};

struct JudgedModel {
  UpdateCheck check;
  // Undefined where missing truth leaves only a guess.
  double accuracy = kUndefined;
};

// The checks of the tally's updates, each with its model's accuracy.
std::vector<JudgedModel> with_accuracy(std::vector<UpdateCheck> checks, const Tally& tally);

double audited_accuracy(const Tally& tally);

enum class Part : std::uint8_t { training, choosing, confirming };
inline constexpr std::array<std::string_view, 3> kPartNames = {"training", "choosing",
                                                               "confirming"};

// Deals each group's rows at random: `train_share` for training, and the rest 2 to 3 for choosing
// and confirming.
std::vector<Part> split_rows(std::span<const Code> group, double train_share, std::uint64_t seed);

}  // namespace stillfair
