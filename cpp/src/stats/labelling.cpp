#include "stats/labelling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "stats/inferred_groups.hpp"
#include "stats/plan.hpp"

namespace stillfair {
namespace {

// Past this many groups, trying the check at many sizes takes too long.
constexpr std::size_t kMostPlannedGroups = 100;

double labels_in(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

bool truth_matters(const Policy& policy, std::size_t before, std::size_t after) {
  return std::ranges::any_of(policy.properties, [&](const Property& rate) {
    return outcomes_of(rate, before, after, 0) != outcomes_of(rate, before, after, 1);
  });
}

// A sample as it is, and as further labels would leave it if they were like those seen.
class LabelSample {
 public:
  LabelSample(const Tally& tally, const Policy& policy) : tally_(tally) {
    if (const auto* inferred = tally.summaries.find<GroupSample>()) {
      groups_ = &inferred->by_update[0];
      for (std::size_t stratum = 0; stratum < groups_->by_stratum.size(); ++stratum) {
        for (const SampledCell& cell : groups_->by_stratum[stratum]) {
          cells_.push_back({stratum, cell.before, cell.after, cell.rows, cell.known});
        }
      }
    }
    for (std::size_t group = 0; group < tally.groups() && groups_ == nullptr; ++group) {
      const Patterns& own = patterns_.emplace_back(tally.patterns(group, 0));
      for (std::size_t at = 0; at < 9; ++at) {
        const auto& [negative, positive, unknown] = own[at / 3][at % 3];
        const double labelled = negative.rows + positive.rows;
        cells_.push_back({group, at / 3, at % 3, labelled + unknown.rows, labelled});
      }
    }
    weigh(cells_, policy, tally.updates() > 0, groups_ != nullptr);
  }

  double labelled() const {
    double labels = 0;
    for (const LabelCell& cell : cells_) labels += cell.pull > 0 ? cell.labelled : 0;
    return labels;
  }
  double unlabelled() const { return labels_in(allocated(cells_, Tally::kMaxRows)); }

  // The least number of further labels after which `is_enough` holds, to a twentieth, or all.
  template <typename IsEnough>
  double least(IsEnough is_enough) {
    double few = std::max(1.0, labels_in(allocated(cells_, 0)));
    double enough = unlabelled();
    while (enough > 1.05 * few) {
      const double between = std::sqrt(few * enough);
      suppose(between);
      (is_enough() ? enough : few) = between;
    }
    return enough;
  }

  void suppose(double labels) {
    const std::vector<double> more = allocated(cells_, labels);
    if (groups_ != nullptr) {
      auto next = more.begin();
      supposed_groups_ = *groups_;
      for (auto& cells : supposed_groups_.by_stratum) {
        for (SampledCell& cell : cells) add_groups(cell, *next++);
      }
      return;
    }
    supposed_patterns_ = patterns_;
    for (std::size_t at = 0; at < cells_.size(); ++at) add_truths(cells_[at], more[at]);
  }

  // It lasts until the next supposing.
  Comparison comparison(const Property& property, const Compared& compared) const {
    Comparison counts{.paired = property.is_paired(), .reference = compared.reference};
    const auto rate = groups_ ? inferred_rate(supposed_groups_, property, true) : nullptr;
    for (std::size_t group = 0; group < tally_.groups(); ++group) {
      const bool is_alone = std::ranges::binary_search(compared.groups, group);
      if (!is_alone && !compared.groups.empty()) continue;
      Transitions own = transitions_of(tally_, property, group, first_update());
      if (rate) {
        own.estimator = rate;
      } else {
        const Transitions more = Transitions::of(supposed_patterns_[group], property);
        own.cells = more.cells;
        own.partly_known = more.partly_known;
      }
      if (is_alone || counts.groups.empty()) counts.groups.emplace_back();
      counts.groups.back() += own;
    }
    return counts;
  }

 private:
  std::optional<std::size_t> first_update() const {
    return tally_.updates() > 0 ? std::optional<std::size_t>(0) : std::nullopt;
  }

  void add_truths(const LabelCell& cell, double labels) {
    if (!(labels > 0)) return;
    auto& [negative, positive, unknown] = supposed_patterns_[cell.owner][cell.before][cell.after];
    // With no label yet: models that agree are mostly right.
    const double usual = cell.before != cell.after ? 0.5 : cell.before == 1 ? 0.8 : 0.2;
    const double share = (positive.rows + usual) / (cell.labelled + 1);
    const double part = std::min(labels / unknown.rows, 1.0);
    negative += unknown.times(part * (1 - share));
    positive += unknown.times(part * share);
    unknown = unknown.times(1 - part);
  }

  // Where few are known, the probabilities are taken to give the shares, and to say nothing more.
  void add_groups(SampledCell& cell, double labels) const {
    constexpr double kTelling = 10;
    const std::size_t names = groups_->names;
    if (cell.known < kTelling) {
      cell.estimated = cell.weighted;
      cell.residual.clear();
      cell.covariance.clear();
      for (std::size_t g = 0; g < names; ++g) {
        const double share = cell.weighted[g] / cell.rows;
        cell.residual.push_back((1 - groups_->trust) * share);
        for (std::size_t h = 0; h < names; ++h) {
          cell.covariance.push_back(share * ((g == h ? 1 : 0) - cell.weighted[h] / cell.rows));
        }
      }
    }
    for (std::size_t g = 0; g < names && labels > 0; ++g) {
      cell.known_in[g] += (cell.members(g) - cell.known_in[g]) * labels / (cell.rows - cell.known);
    }
    cell.known = std::min(cell.known + labels, cell.rows);
  }

  const Tally& tally_;
  std::vector<LabelCell> cells_;
  const SampledCells* groups_ = nullptr;
  SampledCells supposed_groups_;
  std::vector<Patterns> patterns_;
  std::vector<Patterns> supposed_patterns_;
};

}  // namespace

Texts notes_on_empty_cells(const Counts& counts, const Policy& policy,
                           const std::vector<Group>& left_out) {
  if (policy.missing_truth != MissingTruth::random || counts.rows_without_truth == 0) return {};
  const Tally& tally = counts.tally;
  Texts names;
  for (std::size_t group = 0; group < tally.groups(); ++group) {
    bool is_empty = false;
    for (std::size_t at = 0; at < std::max<std::size_t>(tally.updates(), 1) && !is_empty; ++at) {
      const Patterns own = tally.updates() > 0 ? tally.patterns(group, at) : tally.patterns(group);
      for (std::size_t cell = 0; cell < 9; ++cell) {
        const auto& [negative, positive, unknown] = own[cell / 3][cell % 3];
        is_empty |= unknown.rows > 0 && negative.rows + positive.rows == 0 &&
                    truth_matters(policy, cell / 3, cell % 3);
      }
    }
    if (is_empty && std::ranges::count(left_out, counts.groups[group]) == 0) {
      names.push_back(counts.groups[group].name());
    }
  }
  if (names.empty()) return {};
  return {say("In ", listed(names), ", some rows have no truth, and nor has any with the same ",
              "decisions. They stay unknown until some do: stillfair label chooses which.")};
}

// Neyman's allocation. A changed decision moves a shift by a whole row. Any other row only sets its
// denominator, and so moves it by as much as the shift itself.
void weigh(std::span<LabelCell> cells, const Policy& policy, bool has_update, bool for_groups) {
  constexpr double kUsualRate = 0.3;
  // By owner: all rows, and those turned on less those turned off.
  std::map<std::size_t, std::array<double, 2>> totals;
  for (const LabelCell& cell : cells) {
    totals[cell.owner][0] += cell.rows;
    totals[cell.owner][1] += cell.rows * ((cell.after == 1 ? 1 : 0) - (cell.before == 1 ? 1 : 0));
  }
  const bool needs_rates =
      policy.min_ratio || !std::ranges::all_of(policy.properties, &Property::is_paired);
  for (LabelCell& cell : cells) {
    if (cell.rows == 0 || !(for_groups || truth_matters(policy, cell.before, cell.after))) continue;
    const auto [rows, net] = totals[cell.owner];
    const double shift = std::max(policy.epsilon, 0.002) / 2 + std::abs(net) / rows;
    const double unchanged = needs_rates ? std::max(kUsualRate, shift) : shift;
    const double share = cell.rows / rows;
    cell.pull = std::max(cell.pull, !has_update                 ? std::sqrt(share)
                                    : cell.before != cell.after ? share
                                                                : share * unchanged);
  }
}

std::vector<double> allocated(std::span<const LabelCell> cells, double labels) {
  const auto at_level = [&](double level) {
    std::vector<double> more;
    more.reserve(cells.size());
    for (const LabelCell& cell : cells) {
      const double wanted = cell.pull > 0 ? std::clamp(level * cell.pull, 1.0, cell.rows) : 0;
      more.push_back(std::max(wanted - cell.labelled, 0.0));
    }
    return more;
  };
  double low = 1e-3;
  double high = 1e36;
  for (int step = 0; step < 64; ++step) {
    const double between = std::sqrt(low * high);
    (labels_in(at_level(between)) < labels ? low : high) = between;
  }
  return at_level(high);
}

std::optional<double> labels_to_settle(const Tally& tally, const Units& units, Policy policy) {
  if (policy.method == Method::betting || tally.groups() > kMostPlannedGroups ||
      tally.shared_people() || policy.properties[0].by_worst_case) {
    return {};
  }
  const bool for_groups = tally.summaries.find<GroupSample>() != nullptr;
  for (const Property& rate : policy.properties) {
    if (rate.part || (!for_groups && transitions_of(tally, rate, 0, 0).estimator)) return {};
  }
  policy.missing_truth = MissingTruth::random;
  LabelSample sample(tally, policy);
  const double unlabelled = sample.unlabelled();
  if (unlabelled == 0) return {};

  Strata strata(units.references);
  for (const Units::Unit& unit : units.all) {
    std::vector<std::size_t>& stratum = strata[unit.stratum];
    if (stratum.empty() || !unit.is_widened) stratum.push_back(unit.groups[0]);
  }
  const std::vector<Compared> compared = compared_under(policy, strata);
  const auto is_settled = [&] {
    std::vector<Comparison> counts;
    std::vector<std::unique_ptr<SampleEvidence>> evidence;
    counts.reserve(compared.size());
    for (const Compared& each : compared) {
      counts.push_back(sample.comparison(policy.properties[each.property], each));
      evidence.push_back(
          std::make_unique<CountedEvidence>(counts.back(), PairSearch{policy.bound_for(tally)}));
    }
    return judge(compared, std::move(evidence), policy, policy.delta).verdict != Verdict::undecided;
  };
  sample.suppose(unlabelled);
  if (compared.empty() || !is_settled()) return {};
  // So many settle it half of the time. Their own noise falls with the root of their number.
  const double had = sample.labelled();
  const double needed = (had + sample.least(is_settled)) * std::pow(for_power(policy.delta), 2);
  return std::min(to_two_digits(needed - had), unlabelled);
}

double groups_to_collect(const Tally& tally, const Policy& policy, const Property& property,
                         std::array<std::size_t, 2> groups, double margin) {
  LabelSample sample(tally, policy);
  const Of of = tally.updates() > 0 ? Of::shift : Of::before;
  std::ranges::sort(groups);
  const double needed = sample.least([&] {
    const Comparison counts = sample.comparison(property, {0, {groups[0], groups[1]}});
    const CountedEvidence evidence(counts, {Bound()});
    const auto gap = [&](Side side) { return evidence.gap(of, side, 0, 1, policy.delta / 2); };
    return gap(Side::high) - gap(Side::low) <= 2 * margin;
  });
  return needed < sample.unlabelled() ? std::min(to_two_digits(needed), sample.unlabelled())
                                      : needed;
}

}  // namespace stillfair
