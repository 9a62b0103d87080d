#include "stats/linearised.hpp"

#include <algorithm>
#include <cmath>

#include "stats/confusion.hpp"
#include "stats/means.hpp"

namespace stillfair {
namespace {

// What a row adds to the two totals of a quotient.
struct Addend {
  double above = 0;
  double below = 0;

  bool operator==(const Addend&) const = default;
};

using Addends = std::array<Addend, Clusters::kCells>;

template <typename Visit>
void each_cell_below(std::size_t limit, Visit visit) {
  for (std::size_t before = 0; before < limit; ++before) {
    for (std::size_t after = 0; after < limit; ++after) {
      for (std::size_t truth = 0; truth < limit; ++truth) visit(before, after, truth);
    }
  }
}

// A quotient under both models, with a loading's factors.
class Loaded {
 public:
  // Unless the two models have one total below, a factor must be 0.
  Loaded(const Quotient& quotient, double before_factor, double after_factor) {
    each_cell_below(kUnknown, [&](std::size_t before, std::size_t after, std::size_t truth) {
      const Addend own{before_factor * quotient.above[before][truth] +
                           after_factor * quotient.above[after][truth],
                       quotient.below[after_factor == 0 ? before : after][truth]};
      known_[Clusters::cell_of(before, after, truth)] = own;
      if (own.below > 0) values_.push_back(own.above / own.below);
    });
    std::ranges::sort(values_);
    values_.erase(std::unique(values_.begin(), values_.end()), values_.end());
  }

  double lowest() const { return values_.front(); }
  double highest() const { return values_.back(); }

  // A quotient is highest when each open row adds what lies furthest above it. So there is a case
  // for each place between two values where it could lie. `sign` is -1 for the lowest instead.
  std::vector<Addends> cases(std::span<const Patterns> groups, double sign) const {
    std::vector<Addends> all;
    for (std::size_t at = values_.size() > 1 ? 1 : 0; at < values_.size(); ++at) {
      const double pivot = (values_[at == 0 ? 0 : at - 1] + values_[at]) / 2;
      Addends filled = known_;
      each_cell_below(kUnknown + 1, [&](std::size_t before, std::size_t after, std::size_t truth) {
        const auto has_rows = [&](const Patterns& own) {
          return own[before][after][truth].rows > 0;
        };
        if (std::ranges::none_of(groups, has_rows)) return;
        filled[Clusters::cell_of(before, after, truth)] = best({before, after, truth}, pivot, sign);
      });
      if (all.empty() || all.back() != filled) all.push_back(filled);
    }
    return all;
  }

 private:
  Addend best(const std::array<std::size_t, 3>& open, double pivot, double sign) const {
    const auto pull = [&](const Addend& own) { return sign * (own.above - pivot * own.below); };
    const auto allows = [&](std::size_t at, std::size_t value) {
      return open[at] == kUnknown || open[at] == value;
    };
    std::optional<Addend> found;
    each_cell_below(kUnknown, [&](std::size_t before, std::size_t after, std::size_t truth) {
      if (!allows(0, before) || !allows(1, after) || !allows(2, truth)) return;
      const Addend& own = known_[Clusters::cell_of(before, after, truth)];
      if (!found || pull(own) > pull(*found)) found = own;
    });
    return found.value_or(Addend());
  }

  Addends known_{};
  std::vector<double> values_;
};

// A constant, and the worth of a row in each cell.
struct CellWorth {
  double constant = 0;
  std::vector<double> by_cell = std::vector(Clusters::kCells, kUndefined);
  Span reach{0, 0};
};

CellWorth with_quotient(CellWorth sum, const Loaded& quotient, const Addends& addends,
                        std::span<const Patterns> groups, bool about_middle) {
  Addend total;
  for (const Patterns& own : groups) {
    each_cell_below(kUnknown + 1, [&](std::size_t before, std::size_t after, std::size_t truth) {
      const auto& [above, below] = addends[Clusters::cell_of(before, after, truth)];
      total.above += own[before][after][truth].weight * above;
      total.below += own[before][after][truth].weight * below;
    });
  }
  // With no rows it could be anything.
  if (!(total.below > 0)) return {sum.constant + quotient.highest(), std::move(sum.by_cell)};
  const double centre =
      about_middle ? (quotient.lowest() + quotient.highest()) / 2 : total.above / total.below;
  sum.constant += centre;
  for (std::size_t cell = 0; cell < addends.size(); ++cell) {
    if (addends[cell].below == 0) continue;
    double& worth = sum.by_cell[cell];
    worth = (std::isnan(worth) ? 0 : worth) +
            (addends[cell].above - centre * addends[cell].below) / total.below;
  }
  return sum;
}

std::vector<CellWorth> quotient_cases(const Property& property, std::span<const Patterns> groups,
                                      const Loading& loading, const Bound& bound) {
  // Each quotient takes the unknown values that suit it, which can only raise their sum.
  std::vector<CellWorth> sums(1);
  const auto add = [&](const Loaded& quotient) {
    std::vector<CellWorth> longer;
    for (const Addends& addends : quotient.cases(groups, bound.is_lenient() ? -1 : 1)) {
      for (const CellWorth& sum : sums) {
        longer.push_back(
            with_quotient(sum, quotient, addends, groups, bound.method() == Method::betting));
      }
    }
    sums = std::move(longer);
  };
  for (const Quotient& quotient : quotients_of(property)) {
    if (quotient.below[0] == quotient.below[1]) {
      add({quotient, loading.before, loading.after});
      continue;
    }
    if (loading.before != 0) add({quotient, loading.before, 0});
    if (loading.after != 0) add({quotient, 0, loading.after});
  }
  for (CellWorth& sum : sums) {
    for (const double worth : sum.by_cell) {
      if (!std::isnan(worth)) sum.reach.cover({worth, worth});
    }
  }
  return sums;
}

// The known amounts enter by their sums, and each unknown one at its furthest.
CellWorth mean_worth(const Tally& tally, const Property& property,
                     std::optional<std::size_t> update, std::span<const Patterns> groups,
                     const Loading& loading, const Bound& bound) {
  const std::array factors = update ? std::array{loading.before, loading.after}
                                    : std::array{loading.before + loading.after, 0.0};
  const Span range = tally.summaries.find<Amounts>()->range();
  CellWorth own;
  Addend total;
  std::array<double, 2> known{};
  each_cell_below(kUnknown + 1, [&](std::size_t before, std::size_t after, std::size_t truth) {
    const bool lacks_truth = property.needs_truth() && truth == kUnknown;
    const std::array open{lacks_truth || before == kUnknown, lacks_truth || after == kUnknown};
    const Span rest = reach_of(property, range, open[0] ? factors[0] : 0, open[1] ? factors[1] : 0);
    const double filled = bound.is_lenient() ? rest.low : rest.high;
    own.by_cell[Clusters::cell_of(before, after, truth)] = filled;
    for (const Patterns& group : groups) {
      const double weight = group[before][after][truth].weight;
      total = {total.above + weight * filled, total.below + weight};
      for (const std::size_t model : {0, 1}) known[model] += open[model] ? 0 : weight;
    }
  });

  const auto of_rows = property.estimator(tally, property, update);
  const Texts& names = tally.summaries.find<Clusters>()->amounts;
  const auto amount =
      static_cast<std::size_t>(std::ranges::find(names, property.name) - names.begin());
  own.by_cell.resize(Clusters::sum_cell_of(amount + 1, false), kUndefined);
  for (const std::size_t model : {0, 1}) {
    if (factors[model] == 0 || known[model] == 0) continue;
    const Loading alone{loading.groups, model == 0 ? 1.0 : 0.0, model == 0 ? 0.0 : 1.0};
    total.above += factors[model] * known[model] * of_rows->figure(alone).estimate;
    own.by_cell[Clusters::sum_cell_of(amount, model == 1)] = factors[model] / total.below;
  }
  const Span reach = reach_of(property, range, factors[0], factors[1]);
  own.constant =
      bound.method() == Method::betting ? (reach.low + reach.high) / 2 : total.above / total.below;
  const auto worth_of = [&](double value) { return (value - own.constant) / total.below; };
  for (double& value : std::span(own.by_cell).first(Clusters::kCells)) value = worth_of(value);
  own.reach.cover({worth_of(reach.low), worth_of(reach.high)});
  return own;
}

}  // namespace

void Linearised::add(const Linearised& other) {
  constant += other.constant;
  std::ranges::copy(other.groups, std::back_inserter(groups));
  std::ranges::copy(other.most_below, std::back_inserter(most_below));
  std::ranges::copy(other.most_above, std::back_inserter(most_above));
}

std::vector<Linearised> linearised(const Tally& tally, const Property& property,
                                   std::optional<std::size_t> update, const Loading& loading,
                                   const Bound& bound) {
  std::vector<Patterns> groups;
  groups.reserve(loading.groups.size());
  for (const std::size_t group : loading.groups) groups.push_back(tally.patterns(group, update));

  std::vector<Linearised> cases;
  for (CellWorth& own :
       property.amount != nullptr
           ? std::vector{mean_worth(tally, property, update, groups, loading, bound)}
           : quotient_cases(property, groups, loading, bound)) {
    // The clusters were gathered under some update, whose decisions must then not count.
    each_cell_below(update ? 0 : kUnknown + 1, [&](auto before, auto after, auto truth) {
      own.by_cell[Clusters::cell_of(before, after, truth)] =
          own.by_cell[Clusters::cell_of(before, before, truth)];
    });
    Linearised& all = cases.emplace_back(Linearised{own.constant});
    for (const std::size_t group : loading.groups) {
      all.add({0, {{group, own.by_cell}}, {-own.reach.low}, {own.reach.high}});
    }
  }
  return cases;
}

}  // namespace stillfair
