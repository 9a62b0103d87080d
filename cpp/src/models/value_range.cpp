#include "models/value_range.hpp"

#include <algorithm>
#include <vector>

#include "base/parallel.hpp"
#include "kernels/score_block.hpp"

namespace stillfair {

std::optional<FeatureCell> first_outside(const FeatureRows& rows, ValueRange range,
                                         unsigned threads) {
  using kernels::kBlockRows;
  constexpr std::size_t kRowsAtOnce = 64 * kBlockRows;
  std::vector<std::optional<FeatureCell>> found((rows.size() + kRowsAtOnce - 1) / kRowsAtOnce);
  parallel_for(found.size(), threads, [&](std::size_t task, unsigned) {
    const std::size_t end = std::min(rows.size(), (task + 1) * kRowsAtOnce);
    alignas(64) double values[kBlockRows];
    for (std::size_t first = task * kRowsAtOnce; first < end && !found[task]; first += kBlockRows) {
      const std::size_t count = std::min(kBlockRows, end - first);
      for (std::size_t feature = 0; feature < rows.features(); ++feature) {
        rows.read_column(feature, first, std::span<double>(values, count));
        const std::size_t at = with_isa([&]<Isa I>() {
          return kernels::first_outside<I>(values, count, range.largest, range.takes_missing);
        });
        const FeatureCell cell{first + at, feature};
        if (at < count) found[task] = std::min(found[task].value_or(cell), cell);
      }
    }
  });
  const auto first = std::ranges::find_if(found, [](const auto& cell) { return cell.has_value(); });
  return first == found.end() ? std::nullopt : *first;
}

}  // namespace stillfair
