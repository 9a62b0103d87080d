#include "stats/means.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "stats/bounds/bound.hpp"
#include "stats/bounds/condense.hpp"

namespace stillfair {
namespace {

Amount amount_in(const Property& property) {
  return {property.name, property.amount, property.of_ranks};
}

const Amounts& amounts_in(const Tally& tally) {
  static const Amounts none;
  const auto* amounts = tally.summaries.find<Amounts>();
  return amounts != nullptr ? *amounts : none;
}

// Rows that were never counted have no place.
const Histograms& at_or_none(const std::vector<Histograms>& all, std::size_t at) {
  static const Histograms none;
  return at < all.size() ? all[at] : none;
}

// A group that was added after the scan has no place.
template <typename Visit>
void for_each_of(const Histograms& all, std::span<const std::size_t> groups, Visit visit) {
  for (const std::size_t group : groups) {
    if (group < all.groups().size()) visit(all.groups()[group]);
  }
}

std::vector<std::size_t> every_group_of(const Histograms& all) {
  std::vector<std::size_t> groups(all.groups().size());
  std::iota(groups.begin(), groups.end(), 0);
  return groups;
}

struct Totals {
  double known = 0;
  double open = 0;
  double mean = 0;
};

Totals totals_of(const Histograms& all, std::span<const std::size_t> groups) {
  Histogram sums;
  for_each_of(all, groups, [&](const Histogram& own) {
    sums.add({.known = own.known, .open = own.open, .sum = own.sum});
  });
  const double known = sums.known.sum.value();
  return {known, sums.open.sum.value(), sums.total() / known};
}

// A multiple of one of the numbers that were counted, and the values that the multiple can take.
struct Part {
  const Histograms* histograms;
  double factor;
  Span reach;
};

struct Lump {
  double z;
  double weight;
  double squared_weight;
};

// The rows from the highest value down. Each is put at an end of its bin: the highest at their
// upper ends and the rest at their lower ends, so that the exact mean is kept. No rows in those
// bins with that mean have a larger sum of any rising convex function, so none have a higher
// betting bound.
std::vector<Lump> lumps_of(const Part& part, std::span<const std::size_t> groups, bool is_lenient) {
  Histogram all;
  for_each_of(*part.histograms, groups, [&](const Histogram& own) { all.add(own); });
  struct Bin {
    Lump lower;
    double width;
  };
  std::vector<Bin> bins;
  double to_raise = part.factor * all.total();
  const auto add = [&, step = part.histograms->step()](std::int64_t bin, double weight,
                                                       double squares) {
    const Span& seen = part.histograms->seen();
    const double one = part.factor * std::max(static_cast<double>(bin) * step, seen.low);
    const double other = part.factor * std::min(static_cast<double>(bin + 1) * step, seen.high);
    bins.push_back({{std::min(one, other), weight, squares}, std::abs(one - other)});
    to_raise -= weight * bins.back().lower.z;
  };
  for (const auto& [bin, rows] : all.rows)
    add(bin, static_cast<double>(rows), static_cast<double>(rows));
  for (const auto& [bin, held] : all.weights) add(bin, held.sum.value(), held.squares.value());
  if (part.factor > 0) std::ranges::reverse(bins);

  std::vector<Lump> lumps;
  for (const auto& [lower, width] : bins) {
    const double share = width > 0 ? std::clamp(to_raise / width / lower.weight, 0.0, 1.0) : 0;
    to_raise -= share * lower.weight * width;
    for (const auto& [z, of] : {std::pair(lower.z + width, share), {lower.z, 1 - share}}) {
      if (of > 0) lumps.push_back({z, of * lower.weight, of * lower.squared_weight});
    }
  }
  if (const double open = all.open.sum.value(); open > 0) {
    lumps.insert(is_lenient ? lumps.end() : lumps.begin(),
                 {is_lenient ? part.reach.low : part.reach.high, open, all.open.squares.value()});
  }
  return lumps;
}

// The squared weight of each unit of weight, as the bound for weights reads it: the larger of that
// over all rows, and that where the variance lies.
double heaviness(std::span<const Lump> lumps) {
  double weight = 0;
  double squares = 0;
  double sum = 0;
  for (const Lump& lump : lumps) {
    weight += lump.weight;
    squares += lump.squared_weight;
    sum += lump.weight * lump.z;
  }
  double spread = 0;
  double weighted_spread = 0;
  for (const Lump& lump : lumps) {
    const double square = std::pow(lump.z - sum / weight, 2);
    spread += lump.weight * square;
    weighted_spread += lump.squared_weight * square;
  }
  return std::fmax(squares / weight, weighted_spread / spread);
}

// The sum if the highest of one went with the highest of the other, which no true pairing exceeds.
std::vector<Lump> paired_in_order(std::vector<Lump> first, std::vector<Lump> second) {
  std::vector<Lump> sums;
  for (auto a = first.begin(), b = second.begin(); a != first.end() && b != second.end();) {
    const double weight = std::min(a->weight, b->weight);
    sums.push_back({a->z + b->z, weight, 0});
    a->weight -= weight;
    b->weight -= weight;
    if (a->weight == 0) ++a;
    if (b->weight == 0) ++b;
  }
  return sums;
}

class Means : public Estimator {
 public:
  Means(const Tally& tally, const Property& property, std::optional<std::size_t> update)
      : amount_(amount_in(property)),
        range_(amounts_in(tally).range()),
        counted_(amounts_in(tally).of(property.name)),
        update_(update) {}

  Figure figure(const Loading& given) const override {
    const auto [groups, before, after] = as_counted(given);
    const Span reach = reach_of(amount_, range_, before, after);
    Figure figure{.lowest = reach.low, .highest = reach.high};
    for (const Part& part : {part_of(before, 0), part_of(0, after)}) {
      if (part.factor == 0) continue;
      const auto [known, open, mean] = totals_of(*part.histograms, groups);
      figure.estimate +=
          known == 0 && open > 0 ? (part.reach.low + part.reach.high) / 2 : part.factor * mean;
      figure.has_unknowns |= open > 0;
      figure.is_guess |= open > known;
    }
    return figure;
  }

  double upper(std::span<const Loading> loadings, const Bound& bound, double error) const override {
    return bound.upper(terms_of(loadings, bound), error);
  }

  std::vector<Term> terms_of(std::span<const Loading> loadings, const Bound& bound) const {
    std::vector<Term> terms;
    for (const Loading& given : loadings) {
      Loading own = as_counted(given);
      // A search for a ratio asks for one shape at many sizes.
      const double size = std::max(std::abs(own.before), std::abs(own.after));
      if (size == 0) continue;
      own.before /= size;
      own.after /= size;
      const std::scoped_lock lock(mutex_);
      const auto [made, is_new] = terms_.try_emplace({own, bound.is_lenient()});
      if (is_new) made->second = term_of(own, bound.is_lenient());
      terms.push_back(made->second.scaled(size));
    }
    return terms;
  }

  Term detached(const Term& given) const {
    const Loading own = as_counted(given.loading());
    const Figure found = figure(own);
    if (!found.has_unknowns) return term_of(own, false);
    const Term lowered = term_of({own.groups, -own.before, -own.after}, false);
    const auto cases = [lowered, raised = term_of(own, false)](double sign, const Bound&, double) {
      return std::vector<Term::Case>{{sign > 0 ? raised : lowered}};
    };
    Term term;
    for (const auto& [z, cell] : given.entries()) term.add(z, cell);
    return term.with_cases(cases, found.is_guess);
  }

 private:
  Loading as_counted(const Loading& given) const {
    return update_ ? given : Loading{given.groups, given.before + given.after, 0};
  }

  // One of the two is 0, or else they are opposites.
  Part part_of(double before, double after) const {
    const Histograms& histograms = after == 0 ? at_or_none(counted_.values, 0)
                                   : before == 0
                                       ? at_or_none(counted_.values, update_.value_or(0) + 1)
                                       : at_or_none(counted_.changes, update_.value_or(0));
    return {&histograms, after == 0 ? before : after, reach_of(amount_, range_, before, after)};
  }

  // As much as can be is a multiple of the change, which was counted row by row.
  Term term_of(const Loading& loading, bool is_lenient) const {
    const auto& [groups, before, after] = loading;
    const double paired =
        before * after < 0 ? std::copysign(std::min(std::abs(before), std::abs(after)), after) : 0;
    std::vector<Lump> lumps;
    Span reach{0, 0};
    double heaviest = 0;
    for (const Part& part :
         {part_of(-paired, paired), part_of(before + paired, 0), part_of(0, after - paired)}) {
      if (part.factor == 0) continue;
      std::vector<Lump> own = lumps_of(part, groups, is_lenient);
      heaviest = std::fmax(heaviest, heaviness(own));
      lumps = lumps.empty() ? std::move(own) : paired_in_order(std::move(lumps), std::move(own));
      reach = {reach.low + part.reach.low, reach.high + part.reach.high};
    }
    std::map<double, double> values{{reach.low, 0}, {reach.high, 0}};
    for (const Lump& lump : lumps) values[std::clamp(lump.z, reach.low, reach.high)] += lump.weight;
    Term term;
    const Term plain = condensed(values);
    for (const auto& [z, cell] : plain.entries()) {
      term.add(z, cell.weight > 0
                      ? Cell{cell.weight / heaviest, cell.weight, cell.weight * heaviest}
                      : Cell());
    }
    return term;
  }

  Amount amount_;
  Span range_;
  const Amounts::OfAmount& counted_;
  std::optional<std::size_t> update_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<Loading, bool>, Term> terms_;
};

class Enlarged : public Estimator {
 public:
  Enlarged(std::shared_ptr<const Means> means, double times)
      : means_(std::move(means)), times_(times) {}

  Figure figure(const Loading& loading) const override { return means_->figure(loading); }
  double upper(std::span<const Loading> loadings, const Bound& bound, double error) const override {
    std::vector<Term> terms;
    for (const Term& own : means_->terms_of(loadings, bound)) {
      terms.emplace_back();
      for (const auto& [z, cell] : own.entries()) terms.back().add(z, cell.times(times_));
    }
    return bound.upper(terms, error);
  }

 private:
  std::shared_ptr<const Means> means_;
  double times_;
};

class Scaled : public Estimator {
 public:
  Scaled(std::shared_ptr<const Estimator> estimator, double unit)
      : estimator_(std::move(estimator)), unit_(unit) {}

  Figure figure(const Loading& loading) const override {
    Figure figure = estimator_->figure(loading);
    for (double* each : {&figure.estimate, &figure.lowest, &figure.highest}) *each /= unit_;
    return figure;
  }
  double upper(std::span<const Loading> loadings, const Bound& bound, double error) const override {
    return estimator_->upper(loadings, bound, error) / unit_;
  }
  std::shared_ptr<const Estimator> enlarged(double times) const {
    const auto more = with_more_rows(estimator_, times);
    return more ? std::make_shared<Scaled>(more, unit_) : nullptr;
  }

 private:
  std::shared_ptr<const Estimator> estimator_;
  double unit_;
};

}  // namespace

Property mean_of(std::string name, double (*amount)(double, double), bool reads_truth) {
  // Under these, the plain cells call a row open just if a number that it needs is missing.
  const auto of_output = [](Truth, bool decision) { return outcome_if(true, decision); };
  return {.name = std::move(name),
          .outcome = reads_truth ? wrongly_decided : +of_output,
          .estimator = [](const Tally& tally, const Property& property,
                          std::optional<std::size_t> update) -> std::shared_ptr<const Estimator> {
            return std::make_shared<Means>(tally, property, update);
          },
          .reads = Reads::amounts,
          .amount = amount};
}

Term detached(const Term& term) {
  const auto* means = dynamic_cast<const Means*>(term.estimator());
  return means != nullptr ? means->detached(term) : term;
}

Span reach_of(const Property& property, const Span& range, double before, double after) {
  return reach_of(amount_in(property), range, before, after);
}

double standard_deviation(const Tally& tally, const Property& property) {
  const Amounts::OfAmount& counted = amounts_in(tally).of(property.name);
  const Histograms& values = at_or_none(counted.values, 0);
  const std::vector<std::size_t> groups = every_group_of(values);
  const Totals all = totals_of(values, groups);
  if (!counted.squares.groups().empty()) {
    return std::sqrt(std::max(0.0, totals_of(counted.squares, groups).mean - all.mean * all.mean));
  }
  double spread = 0;
  for (const Lump& lump : lumps_of({&values, 1, {all.mean, all.mean}}, groups, false)) {
    spread += lump.weight * std::pow(lump.z - all.mean, 2);
  }
  return std::sqrt(spread / all.known);
}

double unit_of(const Tally& tally, const Property& property) {
  // Under this share of the numbers' size, rounding would show in their variance.
  constexpr double kLeastSpread = 1e-6;
  const double unit = standard_deviation(tally, property);
  const Span& seen = at_or_none(amounts_in(tally).of(property.name).values, 0).seen();
  require(unit > kLeastSpread * std::min(std::abs(seen.low), std::abs(seen.high)),
          "`scale` sd needs numbers that vary, and the audited model's hardly do under `metric` ",
          property.name, ". Give `epsilon` in their own units.");
  return unit;
}

double share_of_variance(const Tally& tally, const Property& property, double farthest) {
  const double unit = unit_of(tally, property);
  const Histograms& values = at_or_none(amounts_in(tally).of(property.name).values, 0);
  const std::vector<std::size_t> groups = every_group_of(values);
  const Totals all = totals_of(values, groups);
  std::vector<Lump> lumps = lumps_of({&values, 1, {all.mean, all.mean}}, groups, false);
  const auto square = [&](const Lump& lump) { return std::pow((lump.z - all.mean) / unit, 2); };
  std::ranges::sort(lumps, std::greater(), square);
  double share = 0;
  for (const Lump& lump : lumps) {
    const double taken = std::min(farthest, lump.weight / all.known);
    share += taken * square(lump);
    farthest -= taken;
  }
  return share;
}

std::shared_ptr<const Estimator> standardised(std::shared_ptr<const Estimator> estimator,
                                              const Tally& tally, const Property& property) {
  return std::make_shared<Scaled>(std::move(estimator), unit_of(tally, property));
}

std::shared_ptr<const Estimator> with_more_rows(const std::shared_ptr<const Estimator>& estimator,
                                                double times) {
  if (const auto* scaled = dynamic_cast<const Scaled*>(estimator.get()))
    return scaled->enlarged(times);
  const auto means = std::dynamic_pointer_cast<const Means>(estimator);
  return means ? std::make_shared<Enlarged>(means, times) : nullptr;
}

double rows_beyond_range(const Tally& tally, std::size_t update) {
  const Amounts& amounts = amounts_in(tally);
  return amounts.range_was_seen() ? static_cast<double>(amounts.rows_outside(update + 1)) : 0;
}

}  // namespace stillfair
