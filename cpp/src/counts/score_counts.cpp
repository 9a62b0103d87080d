#include "counts/score_counts.hpp"

#include <numeric>

#include "base/packed.hpp"
#include "base/parallel.hpp"
#include "data/batch.hpp"

namespace stillfair {
namespace {

constexpr const char* kFewerAtOnce =
    "Merge rare groups, or check the updates in several calls, each with its share of `delta`.";

// A batch's rows by group and truth. The last class holds those that count for nothing.
struct RowClasses {
  std::vector<std::uint32_t> of_row;
  std::vector<std::uint32_t> starts;

  [[gnu::flatten]] explicit RowClasses(const Rows& rows)
      : of_row(rows.group.size()), starts(3 * rows.groups + 2) {
    const auto fill = [&](auto class_of) {
      for (std::size_t row = 0; row < of_row.size(); ++row) {
        of_row[row] = class_of(row);
        ++starts[of_row[row] + 1];
      }
    };
    if (rows.dropped == nullptr && rows.count.empty() && rows.weight.empty() &&
        rows.truth != nullptr && rows.truth_missing == nullptr) {
      fill([group = rows.group, words = rows.truth->words()](std::size_t row) {
        return 3 * group[row] + (words[row / 64] >> row % 64 & 1);
      });
    } else {
      fill([&](std::size_t row) {
        const bool is_out = rows.is_dropped(row) || rows.weight_of(row) == 0;
        return is_out ? 3 * rows.groups : 3 * rows.group[row] + rows.truth_in(row);
      });
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
  }

  // Calls take(class, its items), with an item for each row.
  template <typename ItemOf, typename Take>
  void each(ItemOf item_of, Take take) const {
    using Item = decltype(item_of(0));
    const auto items = std::make_unique_for_overwrite<Item[]>(of_row.size());
    std::vector<std::uint32_t> next = starts;
    for (std::uint32_t row = 0; row < of_row.size(); ++row) {
      items[next[of_row[row]]++] = item_of(row);
    }
    for (std::size_t at = 0; at + 2 < starts.size(); ++at) {
      take(at, std::span(items.get() + starts[at], items.get() + starts[at + 1]));
    }
  }
};

}  // namespace

void ScoreCounts::make_room(std::size_t groups, std::size_t models) {
  constexpr std::size_t kMostGroupsTimesModels = 200'000;
  require(groups * models <= kMostGroupsTimesModels,
          "For AUC, groups times models may be at most 200,000. ", kFewerAtOnce);
  models_ = models;
  lines_.resize(std::max(lines_.size(), groups * lines_per_group()));
  kept_.clear();
}

void ScoreCounts::require_room() const {
  constexpr std::size_t kMostBytes = 4UL << 30;
  std::size_t bytes = 0;
  for (const ByTruth& line : lines_) {
    for (const KeyCounts& own : line) bytes += 32 * own.keys.size() + 128 * own.weights.size();
  }
  require(bytes <= kMostBytes, "The scores of so many groups and models take over 4 GB. ",
          kFewerAtOnce);
}

void ScoreCounts::add(const Rows& rows, unsigned threads) {
  make_room(rows.groups, rows.outputs.size());
  const RowClasses classes(rows);
  parallel_for(lines_per_group(), threads, [&](std::size_t line, unsigned) {
    const bool of_pairs = line >= models_;
    const auto counts = [&](std::size_t at) -> KeyCounts& {
      KeyCounts& own = lines_[at / 3 * lines_per_group() + line][at % 3];
      own.of_pairs = of_pairs;
      return own;
    };
    const auto add_by = [&](auto key_of) {
      if (rows.count.empty() && rows.weight.empty()) {
        return classes.each(key_of, [&](std::size_t at, auto keys) { counts(at).add(keys); });
      }
      classes.each([&](std::uint32_t row) { return KeyCounts::KeyedRow{key_of(row), row}; },
                   [&](std::size_t at, auto keyed) { counts(at).add(keyed, rows); });
    };
    std::visit(
        [&](auto first, auto own) {
          if (!of_pairs) return add_by([&](std::uint32_t row) { return score_key(own[row]); });
          add_by([&](std::uint32_t row) {
            return pair_key(score_key(first[row]), score_key(own[row]));
          });
        },
        rows.outputs[0]->values, rows.outputs[of_pairs ? line - models_ + 1 : line]->values);
  });
  require_room();
}

ScoreCounts::ByTruth ScoreCounts::scores(std::span<const std::size_t> groups,
                                         std::size_t model) const {
  ByTruth all;
  // In halves, so that many small groups do not each pass over all the keys.
  if (groups.size() > 1) {
    all = scores(groups.first(groups.size() / 2), model);
    ByTruth rest = scores(groups.subspan(groups.size() / 2), model);
    for (std::size_t truth = 0; truth <= kUnknown; ++truth)
      all[truth].absorb(std::move(rest[truth]));
  } else if (!groups.empty() && groups[0] * lines_per_group() < lines_.size()) {
    all = lines_[groups[0] * lines_per_group() + model];
  }
  return all;
}

ScoreCounts::ByTruth ScoreCounts::pairs(std::span<const std::size_t> groups,
                                        std::size_t update) const {
  return scores(groups, models_ + update);
}

std::shared_ptr<void> ScoreCounts::kept(std::size_t model,
                                        const std::function<std::shared_ptr<void>()>& make) const {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<void>& own = kept_[model];
  if (!own) own = make();
  return own;
}

void ScoreCounts::absorb(const Summary& other, std::span<const std::int64_t> group_of) {
  const auto& more = static_cast<const ScoreCounts&>(other);
  const std::size_t each = more.lines_per_group();
  for (std::size_t at = 0; at < more.lines_.size(); ++at) {
    if (group_of[at / each] < 0) continue;
    const auto target = static_cast<std::size_t>(group_of[at / each]);
    make_room(target + 1, more.models_);
    for (std::size_t truth = 0; truth <= kUnknown; ++truth) {
      lines_[target * each + at % each][truth].absorb(more.lines_[at][truth]);
    }
  }
  require_room();
}

void ScoreCounts::pack_into(std::string& out) const {
  out += packed(models_, lines_.size());
  for (const ByTruth& line : lines_) {
    for (const KeyCounts& own : line) pack(own, out);
  }
}

void ScoreCounts::unpack_from(std::string_view& bytes) {
  models_ = unpack<std::size_t>(bytes);
  for (ByTruth& line : lines_ = std::vector<ByTruth>(unpack<std::size_t>(bytes))) {
    for (KeyCounts& own : line) own = unpack<KeyCounts>(bytes);
  }
}

}  // namespace stillfair
