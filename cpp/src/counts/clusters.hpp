#pragma once

#include <functional>
#include <optional>
#include <stillfair/fields.hpp>
#include <vector>

#include "counts/summary.hpp"

namespace stillfair {

// How each cluster's rows fall among the groups and cells. Clusters whose rows fall alike share one
// pattern.
class Clusters : public Summary {
 public:
  static constexpr std::string_view kKind = "clusters";
  static constexpr std::size_t kCells = 27;
  // Each is 0, 1 or kUnknown.
  static constexpr std::size_t cell_of(std::size_t before, std::size_t after, std::size_t truth) {
    return 9 * before + 3 * after + truth;
  }
  // After those, each amount has two, whose weight is its weighted sum before and after.
  static constexpr std::size_t sum_cell_of(std::size_t amount, bool is_after) {
    return kCells + 2 * amount + (is_after ? 1 : 0);
  }

  // The weight of one pattern's rows in one cell of a group.
  struct Piece {
    std::uint32_t pattern = 0;
    std::uint32_t cell = 0;
    double weight = 0;
  };

  // The patterns under one update.
  struct Patterned {
    // How many have each.
    std::vector<std::uint32_t> clusters;
    // In order of pattern, cell and weight.
    std::vector<std::vector<Piece>> by_group;

    STILLFAIR_FIELDS(clusters, by_group)
  };

  struct Sizes {
    std::uint64_t clusters = 0;
    double most_rows = 0;
    double most_weight = 0;
    double most_weight_in_a_group = 0;

    void add(const Sizes& more);
  };

  // What a unit of weight is worth in each cell of a group. A cell does not count if it has NaN, or
  // lies past the end.
  struct Priced {
    std::size_t group = 0;
    std::vector<double> by_cell;
  };

  // With no updates there is one, in which the audited model stands for an update.
  std::vector<Patterned> by_update;
  Sizes sizes;
  // By name.
  std::vector<std::string> amounts;

  // Visits the worth of the clusters with a row that counts, and how many have it. No worth depends
  // on the order of the rows, but the order of the visits does.
  void each_worth(std::optional<std::size_t> update, std::span<const Priced> groups,
                  const std::function<void(double worth, std::uint32_t clusters)>& visit) const;
  // The sum over all clusters of their worth squared.
  double squared_worth(std::optional<std::size_t> update, std::span<const Priced> groups) const;

  // No cluster may have rows in both.
  void absorb(const Summary& other, std::span<const std::int64_t> group_of) override;
  void pack_into(std::string& out) const override;
  void unpack_from(std::string_view& bytes) override;
};

}  // namespace stillfair
