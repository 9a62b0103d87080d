#pragma once

#include "counts/counts.hpp"

// How many rows of each group a cell holds, from their probabilities and a sample of known groups.

namespace stillfair {

// The rows of one stratum with the same two decisions and truth. Each list has a place for every
// group, or for every pair of them.
struct SampledCell {
  std::size_t before = 0;
  std::size_t after = 0;
  std::size_t truth = 0;
  double rows = 0;
  double known = 0;
  std::vector<double> known_in;
  // Over all rows, the sums of the probabilities and of their products.
  std::vector<double> weighted;
  std::vector<double> products;
  // The weighted rows, corrected by the known ones. It can stray past what is possible.
  std::vector<double> estimated;
  // Among the known rows, the moments of being in a group less the trusted part of its probability.
  std::vector<double> residual;
  std::vector<double> covariance;

  // The estimate, within what is possible.
  double members(std::size_t group) const;

  STILLFAIR_FIELDS(before, after, truth, rows, known, known_in, weighted, products, estimated,
                   residual, covariance)
};

// The cells under one update.
struct SampledCells {
  // A tally's group is its stratum times this, plus its place among the names.
  std::size_t names = 0;
  // From 0 to 1: how much of the probabilities to use. Any value gives a valid estimate.
  double trust = 0;
  std::vector<std::vector<SampledCell>> by_stratum;

  // In all, or of one group.
  double known(std::optional<std::size_t> group = {}) const;

  STILLFAIR_FIELDS(names, trust, by_stratum)
};

class GroupSample : public Summary {
 public:
  static constexpr std::string_view kKind = "group sample";

  // Or just one, if there is no update.
  std::vector<SampledCells> by_update;

  void absorb(const Summary& other, std::span<const std::int64_t> group_of) override;
  void pack_into(std::string& out) const override;
  void unpack_from(std::string_view& bytes) override;
};

// From counts by known group, or by none, to counts by the names of `group_probability`. Its plain
// cells are then estimates, in whole rows that add up to the true totals.
Counts shared_among_groups(Counts counts, const Spec& spec);

}  // namespace stillfair
