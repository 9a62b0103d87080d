#pragma once

#include "counts/tally.hpp"

namespace stillfair {

// Every row's scores with its cluster, since what a row adds to an AUC is known only at the end.
class ClusterScores : public Summary {
 public:
  static constexpr std::string_view kKind = "cluster scores";

  struct Row {
    std::uint32_t cluster = 0;
    std::uint32_t truth = 0;
    double weight = 0;
  };
  struct OfGroup {
    std::vector<Row> rows;
    // By row, then model.
    std::vector<std::uint64_t> keys;

    STILLFAIR_FIELDS(rows, keys)
  };
  std::vector<OfGroup> by_group;

  void add(const Rows& rows, std::span<const std::uint32_t> cluster);

  // No cluster may have rows in both.
  void absorb(const Summary& other, std::span<const std::int64_t> group_of) override;
  void pack_into(std::string& out) const override;
  void unpack_from(std::string_view& bytes) override;

 private:
  // Every cluster's number is below this.
  std::uint32_t clusters_ = 0;
};

}  // namespace stillfair
