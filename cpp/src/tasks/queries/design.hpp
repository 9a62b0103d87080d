#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tasks/queries/pool.hpp"

namespace stillfair {

// Rows of one group and truth that the surrogate thinks alike, with a simple random sample of them.
struct Band {
  Code group = 0;
  Truth truth = Truth::unknown;
  // The first `draws` are the sample. If that is all of them, the band is known exactly.
  RowList rows;
  std::size_t draws = 0;
  // The surrogate's mean chance of a positive answer, fixed before the sample is drawn.
  double chance = 0;
};

// The rows of one group and truth, and their claim on the queries beside the others'.
struct Segment {
  Code group = 0;
  Truth truth = Truth::unknown;
  RowList rows;
  double claim = 1;
};

// Shares `queries` among the segments by claim, whatever their size, and within each among bands
// of `chances`, so that the predicted interval is narrowest. Every band is sampled, however sure
// the surrogate is of it. Rows with answers form bands of their own. Needs a query for each
// segment. A band has only one of the `audited` decisions, if there are queries enough.
std::vector<Band> draw_bands(std::span<const Segment> segments, std::span<const float> chances,
                             const Answers& answers, std::size_t queries, std::uint64_t seed,
                             const Bits* audited = nullptr);

}  // namespace stillfair
