#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/error.hpp"
#include "counts/cell.hpp"
#include "data/bits.hpp"
#include "data/dictionary.hpp"
#include "models/feature_rows.hpp"

namespace stillfair {

using RowList = std::vector<std::uint32_t>;

// Rows whose decisions cost a query each.
struct Pool {
  static constexpr std::size_t kMaxRows = 100'000'000;

  // NaN is a missing value. The `categorical` features hold codes 0, 1, 2 and so on.
  FeatureRows features;
  std::vector<std::size_t> categorical;
  std::span<const Code> group;
  std::size_t groups = 0;
  const Bits* truth = nullptr;
  const Bits* truth_missing = nullptr;
  // Where the black box is an update: the audited model's decisions, and its scores if it has any.
  const Bits* audited = nullptr;
  std::span<const double> scores;
  // By feature, for categories that all spell numbers: each code's. Otherwise empty.
  std::vector<std::vector<double>> spelled;

  std::size_t size() const { return group.size(); }
  Truth truth_of(std::size_t row) const {
    if (truth == nullptr || (truth_missing != nullptr && (*truth_missing)[row])) {
      return Truth::unknown;
    }
    return (*truth)[row] ? Truth::positive : Truth::negative;
  }
};

// The black box: a decision for each of these rows of the pool.
using Ask = std::function<Bits(const RowList& rows)>;

// The answers bought so far.
struct Answers {
  explicit Answers(std::size_t pool_rows) : asked(pool_rows), positive(pool_rows) {}

  // None of `rows` has been asked about before.
  void buy(const Ask& ask, const RowList& new_rows) {
    if (new_rows.empty()) return;
    const Bits decisions = ask(new_rows);
    require(decisions.size() == new_rows.size(), "The model gave ", decisions.size(),
            " answers for ", new_rows.size(), " rows.");
    for (std::size_t at = 0; at < new_rows.size(); ++at) {
      asked.set(new_rows[at]);
      positive.set(new_rows[at], decisions[at]);
    }
    rows.insert(rows.end(), new_rows.begin(), new_rows.end());
  }

  RowList rows;  // in the order asked
  Bits asked;
  Bits positive;
};

}  // namespace stillfair
