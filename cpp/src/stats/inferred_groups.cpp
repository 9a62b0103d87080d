#include "stats/inferred_groups.hpp"

#include <algorithm>
#include <cmath>

#include "base/roots.hpp"
#include "stats/bounds/bound.hpp"
#include "stats/unknowns.hpp"

namespace stillfair {
namespace {

using Vector = std::vector<double>;

// The rows of one cell that are in a loading's groups.
struct CellShare {
  const SampledCell* cell;
  // A bit for each of those groups. None where their rows are not estimated from a sample.
  std::size_t sampled;
  // Whether any number of the cell's rows could be theirs.
  bool is_open;
  Outcomes could_be;
  double people = 0;
  // What was cut from the estimate to keep it possible.
  double cut = 0;
  double known = 0;
  double z = 0;
};

// One loading, with its unknown values filled in one way.
struct FilledLoading {
  std::vector<CellShare> shares;
  Term term;
};

Vector values_under(Weights weights) {
  Vector values{0, weights.before, weights.after, weights.before + weights.after};
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

// What sampling the known groups adds to the error of a contrast.
struct KnownGroupsError {
  double offset = 0;
  double variance = 0;
  // The most that one more known person could add.
  double jump = 0;
  double known = 0;

  // `pull` is what one more row of each group in this cell would add to the contrast.
  void add(const SampledCell& cell, const Vector& pull, double trust) {
    const auto [least, most] = std::ranges::minmax(pull);
    const std::size_t names = pull.size();
    double mean = 0;
    double spread = cell.covariance.empty() ? std::pow((most - least) / 2, 2) : 0;
    for (std::size_t g = 0; g < names; ++g) {
      mean += pull[g] * cell.residual[g];
      for (std::size_t h = 0; h < names && pull[g] != 0 && !cell.covariance.empty(); ++h) {
        spread += pull[g] * pull[h] * cell.covariance[g * names + h];
      }
    }
    const double reach = (cell.rows - cell.known) * cell.rows / cell.known;
    variance += reach * std::max(spread, 0.0);
    // That person is in the group that adds most, and the probabilities say the opposite.
    jump = std::max(jump, std::sqrt(reach / cell.known) * (most - trust * least - mean));
    known += cell.known;
  }

  // Of all errors with this variance and no larger jump, the one with the longest upper tail.
  Term term() const {
    if (!(jump > 0)) return constant_term(0);
    const double top = known * jump;
    const double low = -variance / jump;
    const double at_top = known * low / (low - top);
    return Term().add(top, Cell::of(at_top)).add(low, Cell::of(known - at_top));
  }
};

class InferredRate : public Estimator {
 public:
  InferredRate(const SampledCells& cells, const Property& property, bool has_update)
      : cells_(cells) {
    for (std::size_t at = 0; at < outcomes_.size(); ++at) {
      const std::size_t before = at / 6;
      outcomes_[at] = outcomes_of(property, before, has_update ? at / 3 % 2 : before, at % 3);
    }
  }

  Figure figure(const Loading& loading) const override {
    const Weights weights{loading.before, loading.after};
    const Vector values = values_under(weights);
    Figure figure{.lowest = values.front(), .highest = values.back()};
    double sum = 0;
    double people = 0;
    double known = 0;
    double guessed = 0;
    bool may_have_rows = false;
    for (const CellShare& share : shares_of(loading)) {
      const std::optional<double> most = weights.highest(share.could_be, -kInfinity);
      if (!most) continue;
      may_have_rows |= share.people > 0 || share.cell->known < share.cell->rows;
      // With this pivot, a row that could be outside has no value.
      const bool is_sure = weights.times(-1).highest(share.could_be, kInfinity) == -*most;
      if (share.is_open || !is_sure) guessed += share.is_open ? share.cell->rows : share.people;
      figure.has_unknowns |= share.is_open || !is_sure;
      if (!is_sure) continue;
      sum += *most * share.people;
      people += share.people;
      known += share.known;
    }
    figure.is_guess = may_have_rows && (known == 0 || guessed > kMostGuessed * people);
    figure.estimate = people > 0      ? std::clamp(sum / people, figure.lowest, figure.highest)
                      : may_have_rows ? (figure.lowest + figure.highest) / 2
                                      : kUndefined;
    return figure;
  }

  // Which way of filling in is truly the highest is fixed, so the largest needs no correction.
  double upper(std::span<const Loading> loadings, const Bound& bound, double error) const override {
    const double sign = bound.is_lenient() ? -1 : 1;
    std::vector<std::vector<FilledLoading>> sums(1);
    for (const Loading& loading : loadings) {
      std::vector<std::vector<FilledLoading>> longer;
      for (const FilledLoading& own : cases_of(loading, sign)) {
        for (const std::vector<FilledLoading>& sum : sums) longer.emplace_back(sum).push_back(own);
      }
      sums = std::move(longer);
    }
    double largest = -kInfinity;
    for (const auto& sum : sums) largest = std::max(largest, sign * upper_of(sum, bound, error));
    return sign * largest;
  }

 private:
  std::vector<CellShare> shares_of(const Loading& loading) const {
    std::map<std::size_t, std::size_t> by_stratum;
    for (const std::size_t group : loading.groups) {
      const std::size_t stratum = group / cells_.names;
      if (stratum < cells_.by_stratum.size()) by_stratum[stratum] |= 1UL << group % cells_.names;
    }
    std::vector<CellShare> shares;
    for (const auto& [stratum, groups] : by_stratum) {
      const bool has_all = groups + 1 == 1UL << cells_.names;
      for (const SampledCell& cell : cells_.by_stratum[stratum]) {
        const bool is_open = !has_all && cell.known == 0;
        const bool is_sampled = !has_all && !is_open && cell.known < cell.rows;
        CellShare share{&cell, is_sampled ? groups : 0, is_open,
                        outcomes_[cell.before * 6 + cell.after * 3 + cell.truth]};
        for_each_bit(groups, 0, [&](std::size_t g) {
          share.people += cell.members(g);
          share.cut += cell.estimated[g] - cell.members(g);
          share.known += cell.known_in[g];
        });
        if (has_all) share.people = share.known = cell.rows;
        shares.push_back(share);
      }
    }
    return shares;
  }

  // As for rows with no truth, there is a case for each place where the mean could lie. An open
  // cell is in the loading's groups whole, or not at all.
  std::vector<FilledLoading> cases_of(const Loading& loading, double sign) const {
    const Weights weights = Weights{loading.before, loading.after}.times(sign);
    const Vector values = values_under(weights);
    const std::vector<CellShare> all = shares_of(loading);
    std::vector<FilledLoading> cases;
    for (std::size_t at = 1; at < values.size(); ++at) {
      const double pivot = (values[at - 1] + values[at]) / 2;
      FilledLoading filled;
      for (const double value : values) filled.term.add(sign * value, {});
      for (CellShare share : all) {
        const std::optional<double> z = weights.highest(share.could_be, pivot);
        if (!z || (share.is_open && *z < pivot)) continue;
        share.z = sign * *z;
        filled.term.add(share.z, Cell::of(share.is_open ? share.cell->rows : share.people));
        if (share.sampled != 0) filled.shares.push_back(share);
      }
      if (cases.empty() || cases.back().term != filled.term) cases.push_back(std::move(filled));
    }
    if (cases.empty()) cases.push_back({{}, constant_term(0)});
    return cases;
  }

  // A mean's error is exactly linear in the errors of its rows, about the true mean as a pivot.
  KnownGroupsError error_of(std::span<const FilledLoading> sum,
                            std::span<const double> pivots) const {
    KnownGroupsError error;
    std::vector<std::pair<const SampledCell*, Vector>> pulls;
    for (std::size_t at = 0; at < sum.size(); ++at) {
      const double people = sum[at].term.rows();
      for (const CellShare& share : people > 0 ? sum[at].shares : std::span<const CellShare>()) {
        auto own = std::ranges::find(pulls, share.cell, [](auto& each) { return each.first; });
        if (own == pulls.end()) own = pulls.emplace(own, share.cell, Vector(cells_.names));
        const double pull = (share.z - pivots[at]) / people;
        for_each_bit(share.sampled, 0, [&](std::size_t g) { own->second[g] = pull; });
        error.offset += share.cut * pull;
      }
    }
    for (const auto& [cell, pull] : pulls) error.add(*cell, pull, cells_.trust);
    return error;
  }

  // As in Fieller's interval for a ratio, the pivots are the means at the bound. Each loading takes
  // the part of the way there that its own noise suggests.
  double upper_of(std::span<const FilledLoading> sum, const Bound& bound, double error) const {
    std::vector<Term> terms;
    Vector means;
    Vector noise;
    double estimate = 0;
    double highest = 0;
    double all_noise = 0;
    for (const FilledLoading& own : sum) {
      const Term& term = terms.emplace_back(own.term);
      estimate += means.emplace_back(term.rows() > 0 ? term.mean() : term.highest());
      highest += term.highest();
      const KnownGroupsError alone = error_of({&own, 1}, {&means.back(), 1});
      all_noise += noise.emplace_back(alone.variance + alone.jump * alone.jump);
    }
    if (!(all_noise > 0)) return bound.upper(terms, error);
    terms.emplace_back();
    const auto bound_if = [&](double truth) {
      Vector pivots = means;
      for (std::size_t at = 0; at < sum.size(); ++at) {
        pivots[at] += (truth - estimate) * noise[at] / all_noise;
        pivots[at] = std::min(pivots[at], terms[at].highest());
      }
      const KnownGroupsError sampling = error_of(sum, pivots);
      terms.back() = sampling.term();
      return std::min(bound.upper(terms, error) + sampling.offset, highest);
    };
    // The truths that the sample allows need not be one stretch, so the search comes from above.
    const double least = std::max(bound_if(estimate), estimate);
    const double most = std::max(least, bound_if(std::max(least, bound_if(highest))));
    const auto excess = [&](double truth) { return bound_if(truth) - truth; };
    const Point near{least, excess(least)};
    const Point far{most, excess(most)};
    if (far.y >= 0) return most + far.y;
    return near.y <= 0 ? least : find_root(excess, near, far, 1e-9, 1e-9);
  }

  const SampledCells& cells_;
  // By [before][after][truth].
  std::array<Outcomes, 12> outcomes_{};
};

}  // namespace

std::shared_ptr<const Estimator> inferred_rate(const SampledCells& cells, const Property& property,
                                               bool has_update) {
  return std::make_shared<InferredRate>(cells, property, has_update);
}

double most_rows_of(const SampledCells& cells, std::size_t group, double error) {
  const std::size_t own = group % cells.names;
  Vector pull(cells.names);
  pull[own] = 1;
  double rows = 0;
  KnownGroupsError sampling;
  for (const SampledCell& cell : cells.by_stratum.at(group / cells.names)) {
    rows += cell.known > 0 ? cell.members(own) : cell.rows;
    if (cell.known > 0 && cell.known < cell.rows) sampling.add(cell, pull, cells.trust);
  }
  return sampling.jump > 0 ? rows + Bound().upper(sampling.term(), error) : rows;
}

}  // namespace stillfair
