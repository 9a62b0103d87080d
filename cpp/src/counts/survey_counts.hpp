#pragma once

#include <array>
#include <vector>

#include "base/packed.hpp"
#include "counts/summary.hpp"

namespace stillfair {

// What an interval describes: the population that the pool was drawn from, or the pool itself with
// one recorded answer for each row.
enum class Scope { population, pool };

// Rows of one group and truth, of which a simple random sample was put to a black box.
struct BandCounts {
  std::size_t truth = 0;
  double rows = 0;
  double draws = 0;
  // Of a positive answer, as guessed before the sample was drawn.
  double chance = 0;
  // All its rows by another model's decision, and its sample by that and then by the answer.
  std::array<double, 2> all{};
  std::array<std::array<double, 2>, 2> sampled{};
};

// A tally that has this knows its one update only from a survey. Its flips are then estimates.
struct SurveyCounts final : Summary {
  static constexpr std::string_view kKind = "survey";

  Scope scope = Scope::population;
  // The other model is the audited one. Groups past its end have no rows.
  std::vector<std::vector<BandCounts>> by_group;

  void absorb(const Summary& other, std::span<const std::int64_t> group_of) override {
    const auto& more = static_cast<const SurveyCounts&>(other);
    scope = more.scope;
    for (std::size_t at = 0; at < more.by_group.size(); ++at) {
      if (group_of[at] < 0) continue;
      const auto group = static_cast<std::size_t>(group_of[at]);
      by_group.resize(std::max(by_group.size(), group + 1));
      by_group[group].insert(by_group[group].end(), more.by_group[at].begin(),
                             more.by_group[at].end());
    }
  }
  void pack_into(std::string& out) const override { out += packed(scope, by_group); }
  void unpack_from(std::string_view& bytes) override {
    scope = unpack<Scope>(bytes);
    by_group = unpack<decltype(by_group)>(bytes);
  }
};

}  // namespace stillfair
