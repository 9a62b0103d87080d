#include "stats/disparity.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "stats/pairs.hpp"

namespace stillfair {
namespace {

// The rates of one stratum's groups, all defined.
class Stratum {
 public:
  Stratum(std::vector<Term> rates, const Bound& bound, double side_error, bool has_ratios,
          unsigned threads)
      : rates_(std::move(rates)),
        search_{bound},
        side_error_(side_error),
        threads_(threads_for_groups(size(), threads)) {
    for (const Term& rate : rates_) {
      lowest_ = std::min(lowest_, rate_in(rate));
      highest_ = std::max(highest_, rate_in(rate));
    }
    has_ratios_ = has_ratios && highest_ > 0;
    if (!has_ratios_) return;
    may_lead_ = search_.contenders(rates_, 1);
    tops_ = rivals_by([&](const Term& rate) { return bound.upper(rate, side_error / 2); });
    lows_ = of_each([&](std::size_t g) { return bound.lower(rates_[g], side_error / 2); });
  }

  std::size_t size() const { return rates_.size(); }
  bool has_ratios() const { return has_ratios_; }
  bool is_guess() const { return std::ranges::any_of(rates_, &Term::is_guess); }

  // The bound on a maximum from above, or a minimum from below, needs no correction: the true
  // extreme pair is fixed. The other sides split the error over `pairs`.
  Interval gap(double pairs) const {
    Interval gap{highest_ - lowest_};
    parallel_for(2, threads_, [&](std::size_t side, unsigned) {
      if (side == 0) gap.low = search_.largest_lower(rates_, side_error_ / pairs);
      if (side == 1) gap.high = search_.largest_upper(rates_, side_error_);
    });
    return gap;
  }

  Interval ratio(double pairs) const {
    if (!has_ratios_) return {};
    const double error = side_error_ / pairs;
    const Rivals bottoms = each_bottom(error);
    Interval ratio{lowest_ / highest_, 1, 1};
    for (const std::size_t group : ordered_by([&](std::size_t g) { return rates_[g].mean(); })) {
      ratio.low = lowest_ratio_below(group, ratio.low);
      ratio.high = lowest_ratio_above(group, bottoms, error, ratio.high);
    }
    return ratio;
  }

  std::vector<Interval> impact_ratios() const {
    std::vector<Interval> ratios(size());
    if (!has_ratios_) return ratios;
    const double error = side_error_ / static_cast<double>(size() - 1);
    const Rivals bottoms = each_bottom(error);
    const double highest = is_guess() ? kUndefined : highest_;
    parallel_for(size(), threads_, [&](std::size_t group, unsigned) {
      ratios[group] = {rate_in(rates_[group]) / highest, lowest_ratio_below(group, 1),
                       lowest_ratio_above(group, bottoms, error, 1)};
    });
    return ratios;
  }

 private:
  // The groups that could have the highest rate, in falling order of a number for each.
  struct Rivals {
    std::vector<double> value;
    std::vector<std::size_t> order;
  };

  template <typename Key>
  std::vector<std::size_t> ordered_by(Key key) const {
    std::vector<std::size_t> order(size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, key);
    return order;
  }

  template <typename Value>
  std::vector<double> of_each(Value value_of) const {
    std::vector<double> values(size());
    parallel_for(size(), threads_, [&](auto at, unsigned) { values[at] = value_of(at); });
    return values;
  }

  template <typename Value>
  Rivals rivals_by(Value value_of) const {
    Rivals rivals{of_each([&](std::size_t g) { return may_lead_[g] ? value_of(rates_[g]) : 0; })};
    rivals.order = ordered_by([&](std::size_t g) { return -rivals.value[g]; });
    std::erase_if(rivals.order, [&](std::size_t g) { return !may_lead_[g]; });
    return rivals;
  }

  Rivals each_bottom(double error) const {
    return rivals_by([&](const Term& rate) { return -search_.bound.floor(-rate, error); });
  }

  // The least of `best` and solve(rival, best) over the other groups. A solution is never under
  // `own` over the rival's value, so the rivals past that point cannot matter.
  template <typename Solve>
  double least_over(const Rivals& rivals, std::size_t group, double own, double best,
                    Solve solve) const {
    const Term* previous = nullptr;
    for (const std::size_t rival : rivals.order) {
      if (best <= 0 || own >= best * rivals.value[rival]) break;
      if (rival == group || (previous != nullptr && *previous == rates_[rival])) continue;
      previous = &rates_[rival];
      best = solve(rival, best);
    }
    check_interrupt();
    return best;
  }

  double lowest_ratio_below(std::size_t group, double at_most) const {
    const Bound& bound = search_.bound;
    const Term& rate = rates_[group];
    return least_over(tops_, group, lows_[group], at_most, [&](std::size_t rival, double best) {
      return bound.lower_ratio(rate, rates_[rival], side_error_, best,
                               lows_[group] / tops_.value[rival]);
    });
  }

  double lowest_ratio_above(std::size_t group, const Rivals& bottoms, double error,
                            double at_most) const {
    const Bound& bound = search_.bound;
    const Term& rate = rates_[group];
    return least_over(bottoms, group, bound.floor(rate, error), at_most,
                      [&](std::size_t rival, double best) {
                        return bound.upper_ratio(rate, rates_[rival], error, best);
                      });
  }

  std::vector<Term> rates_;
  PairSearch search_;
  double side_error_;
  unsigned threads_;
  double lowest_ = kInfinity;
  double highest_ = -kInfinity;
  bool has_ratios_ = false;
  std::vector<bool> may_lead_;
  Rivals tops_;
  std::vector<double> lows_;
};

// The largest gap and the smallest ratio of any stratum.
Disparity worst_of(std::span<const Stratum> strata, unsigned threads) {
  double pairs = 0;
  for (const Stratum& stratum : strata) pairs += ordered_pairs(stratum.size());
  std::vector<Disparity> each(strata.size());
  parallel_for(each.size(), threads_for_groups(each.size(), threads), [&](auto at, unsigned) {
    each[at] = {strata[at].gap(pairs), strata[at].ratio(pairs)};
  });
  Disparity worst;
  for (const auto& [gap, ratio] : each) {
    for (const auto side : {&Interval::estimate, &Interval::low, &Interval::high}) {
      worst.gap.*side = std::fmax(worst.gap.*side, gap.*side);
      worst.ratio.*side = std::fmin(worst.ratio.*side, ratio.*side);
    }
  }
  if (!std::ranges::all_of(strata, &Stratum::has_ratios)) worst.ratio = {};
  if (std::ranges::any_of(strata, &Stratum::is_guess)) {
    worst.gap.estimate = worst.ratio.estimate = kUndefined;
  }
  return worst;
}

}  // namespace

double rate_in(const Term& term) {
  const double mean = term.mean();
  if (term.estimator() != nullptr) return mean;
  return mean < (term.lowest() < 0 ? 1e-10 : 0) ? 0 : std::min(mean, 1.0);
}

unsigned threads_for_groups(std::size_t groups, unsigned threads) {
  return groups < 32 ? 1 : threads;
}

void compare_groups(PropertyAudit& result, const PropertyEvidence& evidence, const Strata& strata,
                    const Bound& bound, double delta, unsigned threads) {
  std::vector<std::optional<Stratum>> defined(strata.size());
  parallel_for(
      strata.size(), threads_for_groups(strata.size(), threads), [&](auto index, unsigned) {
        std::vector<std::size_t> groups = strata[index];
        if (groups.size() < 2) return;
        std::ranges::sort(groups);
        std::vector<Term> rates;
        rates.reserve(groups.size());
        for (const std::size_t group : groups) rates.push_back(evidence.groups[group].term);
        if (std::ranges::any_of(rates, [](const Term& rate) { return std::isnan(rate.mean()); }))
          return;
        const Stratum& stratum = defined[index].emplace(std::move(rates), bound, delta / 2,
                                                        evidence.has_ratios, threads);
        result.strata[index] = worst_of({&stratum, 1}, threads);
        const std::vector<Interval> ratios = stratum.impact_ratios();
        for (std::size_t i = 0; i < groups.size(); ++i)
          result.groups[groups[i]].impact_ratio = ratios[i];
      });
  std::vector<Stratum> compared;
  for (std::size_t index = 0; index < strata.size(); ++index) {
    if (strata[index].size() < 2) continue;
    if (!defined[index]) return;
    compared.push_back(*std::move(defined[index]));
  }
  result.disparity = strata.size() == 1 ? result.strata[0] : worst_of(compared, threads);
}

}  // namespace stillfair
