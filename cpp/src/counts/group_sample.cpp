#include "counts/group_sample.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/packed.hpp"
#include "counts/probabilities.hpp"
#include "data/names.hpp"

namespace stillfair {
namespace {

using Vector = std::vector<double>;

// A stratum's groups in the scan's tally: one for each name, then that of the rows with none.
using ScannedGroups = std::vector<std::optional<std::uint32_t>>;

// The sums of some rows' probabilities.
struct ChanceSums {
  explicit ChanceSums(std::size_t names) : sums(names), products(names * names) {}

  double rows = 0;
  Vector sums;
  Vector products;

  void add(const ProbabilitySums::Products& all, const ProbabilitySums::Products& less) {
    const std::size_t names = sums.size();
    const auto at = [&](std::size_t i, std::size_t j) {
      const std::size_t place = std::min(i, j) * (names + 1) + std::max(i, j);
      const auto sum = all.empty() ? 0 : all[place] - (less.empty() ? 0 : less[place]);
      return static_cast<double>(sum) / (ProbabilitySums::kOne * ProbabilitySums::kOne);
    };
    rows += at(0, 0);
    for (std::size_t g = 0; g < names; ++g) {
      sums[g] += at(0, g + 1);
      for (std::size_t h = 0; h < names; ++h) products[g * names + h] += at(g + 1, h + 1);
    }
  }
};

// One cell's rows: all of them, the known ones, and those known to be in each group.
struct CellChances {
  SampledCell cell;
  ChanceSums all;
  ChanceSums known;
  std::vector<ChanceSums> known_in;

  // Among the known rows: sums of products about the mean, of being in g, and of g's probability,
  // with h's probability.
  double truth_with_chance(std::size_t g, std::size_t h) const {
    return known_in[g].sums[h] - known_in[g].rows * known.sums[h] / known.rows;
  }
  double chance_with_chance(std::size_t g, std::size_t h) const {
    return known.products[g * known_in.size() + h] - known.sums[g] * known.sums[h] / known.rows;
  }
};

std::vector<CellChances> chances_of(const ProbabilitySums& sums, const ScannedGroups& sources,
                                    std::uint32_t update) {
  static const ProbabilitySums::Products none;
  const auto find = [&](const ProbabilitySums::Key& key) -> const ProbabilitySums::Products& {
    const auto found = sums.cells.find(key);
    return found == sums.cells.end() ? none : found->second;
  };
  const std::size_t names = sources.size() - 1;
  std::vector<CellChances> cells;
  for (std::uint32_t place = 0; place < 2 * Tally::kKinds; ++place) {
    const std::uint32_t kind = place / 2;
    const std::uint32_t flipped = place % 2;
    CellChances own{{.before = kind % 2, .after = (kind % 2) ^ flipped, .truth = kind / 2},
                    ChanceSums(names),
                    ChanceSums(names),
                    std::vector(names, ChanceSums(names))};
    for (std::size_t at = 0; at <= names; ++at) {
      const std::optional<std::uint32_t>& source = sources[at];
      if (!source) continue;
      const auto& flips = find({*source, update + 1, kind});
      const auto add_to = [&](ChanceSums& moments) {
        flipped == 1 ? moments.add(flips, none) : moments.add(find({*source, 0, kind}), flips);
      };
      add_to(own.all);
      if (at == names) continue;
      add_to(own.known);
      add_to(own.known_in[at]);
    }
    if (own.all.rows > 0) cells.push_back(std::move(own));
  }
  return cells;
}

// The slope of the known groups on their probabilities, within the cells. It keeps probabilities
// that say little from adding noise.
double trust_in(const std::vector<std::vector<CellChances>>& strata) {
  double together = 0;
  double alone = 0;
  for (const std::vector<CellChances>& cells : strata) {
    for (const CellChances& own : cells) {
      for (std::size_t g = 0; g < own.known_in.size() && own.known.rows > 0; ++g) {
        together += own.truth_with_chance(g, g);
        alone += own.chance_with_chance(g, g);
      }
    }
  }
  return alone > 1e-3 ? std::clamp(together / alone, 0.0, 1.0) : 0;
}

SampledCell estimated(const CellChances& own, double trust) {
  SampledCell cell = own.cell;
  const std::size_t names = own.known_in.size();
  const double known = cell.known = own.known.rows;
  cell.rows = own.all.rows;
  cell.estimated = cell.weighted = own.all.sums;
  cell.products = own.all.products;
  for (const ChanceSums& group : own.known_in) cell.known_in.push_back(group.rows);
  for (std::size_t g = 0; g < names && known > 0; ++g) {
    const double in = cell.known_in[g];
    cell.residual.push_back((in - trust * own.known.sums[g]) / known);
    cell.estimated[g] =
        in + trust * (own.all.sums[g] - own.known.sums[g]) + (cell.rows - known) * cell.residual[g];
    for (std::size_t h = 0; h < names && known > 1; ++h) {
      const double squares = (g == h ? in : 0) - in * cell.known_in[h] / known -
                             trust * (own.truth_with_chance(g, h) + own.truth_with_chance(h, g)) +
                             trust * trust * own.chance_with_chance(g, h);
      cell.covariance.push_back(squares / (known - 1));
    }
  }
  return cell;
}

// Whole numbers that add up to `total`, in proportion to `weights` as far as `most` allows.
Vector apportioned(double total, const Vector& weights, const Vector& most) {
  const double all = std::accumulate(weights.begin(), weights.end(), 0.0);
  Vector parts(weights.size());
  double due = 0;
  double given = 0;
  for (std::size_t at = 0; at < parts.size() && total > 0; ++at) {
    due += total * weights[at] / all;
    given += parts[at] = std::min(std::min(std::round(due), total) - given, most[at]);
  }
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const double more = std::min(total - given, most[at] - parts[at]);
    parts[at] += more;
    given += more;
  }
  return parts;
}

Tally plain_cells(const GroupSample& sample, std::size_t updates) {
  const std::size_t names = sample.by_update[0].names;
  const std::size_t strata = sample.by_update[0].by_stratum.size();
  Tally shape(updates);
  shape.ensure_groups(strata * names);
  Tally::State state = shape.state();
  for (std::size_t place = 0; place < strata * Tally::kKinds; ++place) {
    const std::size_t stratum = place / Tally::kKinds;
    const std::size_t kind = place % Tally::kKinds;
    Vector most(names, Tally::kMaxRows);
    for (std::size_t line = 0; line <= updates; ++line) {
      double rows = 0;
      Vector members(names);
      for (const SampledCell& cell : sample.by_update[line - (line > 0)].by_stratum[stratum]) {
        if (2 * cell.truth + cell.before != kind || (line > 0 && cell.after == cell.before))
          continue;
        rows += cell.rows;
        for (std::size_t g = 0; g < names; ++g) members[g] += cell.members(g);
      }
      const Vector parts = apportioned(rows, members, most);
      if (line == 0) most = parts;
      for (std::size_t g = 0; g < names; ++g) {
        state.rows[((stratum * names + g) * (updates + 1) + line) * Tally::kKinds + kind] =
            static_cast<std::uint64_t>(parts[g]);
      }
    }
  }
  return Tally(std::move(state));
}

std::vector<ScannedGroups> sources_of(const Counts& counts, const Texts& names) {
  std::vector<ScannedGroups> strata;
  for (std::uint32_t at = 0; at < counts.groups.size(); ++at) {
    const Group& group = counts.groups[at];
    if (at == 0 || group.within != counts.groups[at - 1].within) {
      strata.emplace_back(names.size() + 1);
    }
    const std::string known = group.values.empty() ? "" : group.values[0].value_or("");
    const auto name = std::ranges::find(names, value_key(known), value_key);
    if (name == names.end() && !known.empty()) {
      refuse("The known group ", quote(known), " in ", listed(counts.group_columns),
             " has no `group_probability`, which names ", listed(names, 30),
             ". Give it one, spell it as one of those or, if it means unknown, say so with "
             "`missing`.");
    }
    strata.back()[name - names.begin()] = at;
  }
  return strata;
}

}  // namespace

double SampledCell::members(std::size_t group) const {
  return std::clamp(estimated[group], known_in[group], known_in[group] + rows - known);
}

double SampledCells::known(std::optional<std::size_t> group) const {
  double people = 0;
  for (std::size_t stratum = 0; stratum < by_stratum.size(); ++stratum) {
    if (group && *group / names != stratum) continue;
    for (const SampledCell& cell : by_stratum[stratum]) {
      people += group ? cell.known_in[*group % names] : cell.known;
    }
  }
  return people;
}

void GroupSample::absorb(const Summary&, std::span<const std::int64_t>) {
  refuse("Groups that `group_probability` gives cannot be merged once they are estimated.");
}

void GroupSample::pack_into(std::string& out) const { pack(by_update, out); }

void GroupSample::unpack_from(std::string_view& bytes) {
  by_update = unpack<decltype(by_update)>(bytes);
}

Counts shared_among_groups(Counts counts, const Spec& spec) {
  require(counts.partly_decided == 0, "Only some of the models decided ",
          counted(counts.partly_decided, "row"),
          ". With `group_probability`, every model must decide each row that is kept.");
  Texts names;
  for (const auto& [name, column] : spec.group_probability.value()) names.push_back(name);
  const std::vector<ScannedGroups> strata = sources_of(counts, names);
  const ProbabilitySums& sums = *counts.tally.summaries.find<ProbabilitySums>();

  GroupSample sample;
  const std::size_t updates = counts.tally.updates();
  for (std::uint32_t update = 0; update < std::max<std::size_t>(updates, 1); ++update) {
    std::vector<std::vector<CellChances>> moments;
    moments.reserve(strata.size());
    for (const ScannedGroups& sources : strata)
      moments.push_back(chances_of(sums, sources, update));
    SampledCells& own =
        sample.by_update.emplace_back(SampledCells{names.size(), trust_in(moments)});
    for (const std::vector<CellChances>& cells : moments) {
      std::vector<SampledCell>& stratum = own.by_stratum.emplace_back();
      for (const CellChances& cell : cells) stratum.push_back(estimated(cell, own.trust));
    }
  }

  const std::vector<Values> within = counts.within();
  counts.groups.clear();
  for (const Values& stratum : within) {
    for (const std::string& name : names) counts.groups.push_back({{name}, stratum});
  }
  if (counts.group_columns.empty()) counts.group_columns = {"group"};
  counts.tally = plain_cells(sample, updates);
  counts.tally.summaries.edit<GroupSample>() = std::move(sample);
  return counts;
}

}  // namespace stillfair
