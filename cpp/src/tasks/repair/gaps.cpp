#include "tasks/repair/gaps.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "stats/bounds/distributions.hpp"
#include "tasks/prospect/choice.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kMostGaps = 32;
constexpr double kFewestRows = 30;
// A price on a widened group with fewer rows would follow their noise.
constexpr double kFewestWidenedRows = 300;
// An update's shift of a gap is typically this share of the decisions that it changes.
constexpr double kShiftPerFlip = 0.3;

double weight_under(const Rate& rate) { return rate.negative.weight + rate.positive.weight; }

// What a row of weight 1 with this outcome adds to the rate, to first order.
double influence(Outcome outcome, const Rate& rate) {
  if (outcome == Outcome::outside) return 0;
  return ((outcome == Outcome::positive) - rate.value()) / weight_under(rate);
}

Movement movement_of(const Transitions& moves) {
  const Rate before = moves.before(), after = moves.after();
  Movement found{before.rows(), before.value(), after.value()};
  // As the bounds do, it counts one changed decision more than it saw.
  found.shift_variance = found.after_variance = 1 / (found.rows * found.rows);
  for (const Outcome from : {Outcome::outside, Outcome::negative, Outcome::positive}) {
    for (const Outcome to : {Outcome::outside, Outcome::negative, Outcome::positive}) {
      const double squares = moves.at(from, to).squared_weight, now = influence(to, after);
      found.shift_variance += squares * std::pow(now - influence(from, before), 2);
      found.after_variance += squares * now * now;
    }
  }
  return found;
}

// Where a gap is free to lie, and how far beyond that it may.
struct Allowance {
  double low;
  double high;
  double tolerance;
};

Allowance allowance_of(const Policy& policy, const Movement& own, const Movement& other,
                       double tolerance, double kept_share) {
  double kept = kept_share * (own.before - other.before);
  if (policy.scale == GapScale::ratio && other.before > 0) {
    kept *= other.after / other.before;
    tolerance *= other.after;
  }
  if (matching_rule(policy.rule) == policy.rule) return {kept, kept, tolerance};
  return {std::min(kept, 0.0), std::max(kept, 0.0), tolerance};
}

double normal_below(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

// The shift that was seen counts for `trust`, and the rest of it is taken for noise.
double chance_of(const Policy& policy, const Movement& own, const Movement& other, double tolerance,
                 double row_ratio, double trust) {
  const Allowance allowed = allowance_of(policy, own, other, tolerance, 1);
  const double audited = own.before - other.before;
  const double gap = audited + trust * (own.after - other.after - audited);
  const double variance = own.shift_variance + other.shift_variance;
  const double room = allowed.tolerance - row_ratio / 2 * (1 / own.rows + 1 / other.rows) -
                      normal_upper_quantile(policy.delta) * std::sqrt(row_ratio * variance);
  const double spread = std::sqrt((trust + row_ratio) * variance);
  return std::fmax(0, normal_below((allowed.high + room - gap) / spread) -
                          normal_below((allowed.low - room - gap) / spread));
}

}  // namespace

PricedGaps::PricedGaps(std::span<const SearchedTest> tests, std::size_t confirming_rows)
    : tests_(tests),
      row_ratio_(static_cast<double>(tests[0].choosing.size()) /
                 static_cast<double>(confirming_rows)) {
  for (std::size_t test = 0; test < tests.size(); ++test) add_gaps(test);
  require(
      !all_.empty(),
      "The rows for choosing hold under 30 people for the metric in every group that is compared, "
      "or in the reference. Give more rows.");
  std::ranges::stable_sort(all_, std::greater(), [](const Gap& gap) { return gap.own.rows(); });
  all_.resize(std::min(all_.size(), kMostGaps));
  const auto unpriced = std::stable_partition(all_.begin() + 1, all_.end(), [&](const Gap& gap) {
    return gap.own.rows() >= kFewestWidenedRows || gap.tolerance <= tests[gap.test].policy.epsilon;
  });
  priced_ = unpriced - all_.begin();
}

void PricedGaps::add_gaps(std::size_t test) {
  const Policy& policy = tests_[test].policy;
  const AuditedRows& rows = tests_[test].choosing;
  const Tally tally = rows.tally({}, nullptr, 1);
  // With no record, the margins will be those of the confirming rows.
  const Tolerances margins =
      rows.tolerances ? *rows.tolerances : margins_of(tally, rows.strata, policy);
  const double narrowing = rows.tolerances ? 1 : std::sqrt(row_ratio_);
  for (std::size_t at = 0; at < policy.properties.size(); ++at) {
    const Property& property = policy.properties[at];
    for (const std::vector<std::size_t>& stratum : rows.strata) {
      for (const std::size_t group : std::span(stratum).subspan(1)) {
        const Gap gap{test,
                      &property,
                      group,
                      stratum[0],
                      transitions_of(tally, property, group).before(),
                      transitions_of(tally, property, stratum[0]).before(),
                      std::max(policy.epsilon, narrowing * margins.of(at, group, 0))};
        if (std::min(gap.own.rows(), gap.other.rows()) >= kFewestRows &&
            std::isfinite(gap.own.value() - gap.other.value() + gap.tolerance)) {
          all_.push_back(gap);
        }
      }
    }
  }
  plain_.emplace_back(rows).cluster.clear();
  Strata& strict = strict_.emplace_back(rows.strata);
  for (std::vector<std::size_t>& stratum : strict) {
    // A floor is never widened, and a comparison needs two groups.
    for (std::size_t at = stratum.size(); !policy.min_ratio && at-- > 1 && stratum.size() > 2;) {
      if (!margins.is_widened(stratum[at], policy.epsilon / narrowing)) continue;
      stratum.erase(stratum.begin() + static_cast<std::ptrdiff_t>(at));
    }
  }
}

double PricedGaps::effect(std::size_t gap, std::size_t row) const {
  const Gap& of = all_[gap];
  const AuditedRows& rows = tests_[of.test].training;
  const bool is_reference = rows.group[row] == of.reference;
  if (!is_reference && rows.group[row] != of.group) return 0;
  const auto moves = [&](bool decision) {
    return influence(of.property->outcome(rows.truth_of(row), decision),
                     is_reference ? of.other : of.own);
  };
  return (is_reference ? -1 : 1) * (moves(true) - moves(false)) *
         std::min(weight_under(of.own), weight_under(of.other));
}

double PricedGaps::strain(std::size_t row) const {
  double sum = 0;
  for (std::size_t at = 0; at < priced_; ++at) {
    const Gap& gap = all_[at];
    const double smaller = std::min(weight_under(gap.own), weight_under(gap.other));
    sum += std::pow(effect(at, row) / smaller / std::max(gap.tolerance, 1e-3), 2);
  }
  return sum;
}

PricedGaps::Moved PricedGaps::moved_by(const Bits& decisions) const {
  std::vector<Tally> tallies;
  tallies.reserve(plain_.size());
  for (const AuditedRows& rows : plain_) tallies.push_back(rows.tally({&decisions, 1}, nullptr, 1));
  Moved moved;
  moved.reserve(all_.size());
  for (const Gap& gap : all_) {
    const auto of = [&](std::size_t group) {
      return movement_of(transitions_of(tallies[gap.test], *gap.property, group, 0));
    };
    moved.push_back({of(gap.group), of(gap.reference)});
  }
  return moved;
}

bool PricedGaps::are_compared(std::size_t gap, std::size_t other) const {
  return all_[gap].property == all_[other].property && all_[gap].reference == all_[other].reference;
}

double PricedGaps::miss(std::size_t gap, const Moved& moved, const GapAim& aim,
                        double price) const {
  const Policy& policy = policy_of(gap);
  const auto& [own, other] = moved[gap];
  const double safe = normal_upper_quantile(choosing_error(policy));
  auto [low, high, tolerance] = allowance_of(policy, own, other, all_[gap].tolerance, aim.kept);
  const double error = safe * std::sqrt(own.shift_variance + other.shift_variance);
  const double room = aim.slack * std::max(0.0, tolerance - error);
  low -= room;
  high += room;
  if (policy.min_ratio) {
    double highest = other.after, lowest = other.after;
    for (std::size_t at = 0; at < priced_ && !policy.names_reference; ++at) {
      if (at == gap || !are_compared(gap, at)) continue;
      highest = std::max(highest, moved[at][0].after);
      lowest = std::min(lowest, moved[at][0].after);
    }
    // In these terms a rate must lie between ratio * highest and lowest / ratio.
    const double spare =
        (1.5 - aim.slack / 2) * safe * std::sqrt(own.after_variance + other.after_variance);
    const double ratio = std::fmin(1, *policy.min_ratio + spare / highest);
    low = std::max(low, ratio * highest - other.after);
    if (!policy.names_reference) high = std::min(high, lowest / ratio - other.after);
    high = std::max(low, high);
  }
  const double now = own.after - other.after;
  return now - (price < 0 ? high : price > 0 ? low : std::fmin(std::fmax(now, low), high));
}

double PricedGaps::chance(const Moved& moved) const {
  double all = 1;
  for (std::size_t gap = 0; gap < all_.size(); ++gap) {
    const Policy& policy = policy_of(gap);
    // The other rules leave most gaps free.
    if (!judges_each_group(policy.rule)) continue;
    const auto& [own, reference] = moved[gap];
    const double usual = std::pow(kShiftPerFlip * reference.shift_variance * reference.rows, 2);
    const double trust = gap < priced_ ? 1 : usual / (usual + own.shift_variance);
    const auto against = [&](const Movement& other) {
      return chance_of(policy, own, other, all_[gap].tolerance, row_ratio_, trust);
    };
    // A group's pairs fail together, so it counts by its worst with a larger one.
    double worst = against(reference);
    const bool by_pairs = policy.rule == Rule::same_gaps && policy.scale == GapScale::difference;
    for (std::size_t at = 0; by_pairs && at < gap; ++at) {
      if (!are_compared(gap, at) || all_[at].tolerance > policy.epsilon) continue;
      worst = std::min(worst, against(moved[at][0]));
    }
    all *= worst;
  }
  return all;
}

}  // namespace stillfair
