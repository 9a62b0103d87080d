#include "tasks/results/inferred.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "counts/group_sample.hpp"
#include "stats/labelling.hpp"

namespace stillfair {
namespace {

using Vector = std::vector<double>;

// How closely an audit is taken to want its gap.
constexpr double kAuditMargin = 0.05;

// Of the normal equations. A group whose probabilities follow from the others' leaves none known.
Vector solved(Vector matrix, Vector right) {
  const std::size_t size = right.size();
  const Vector original = matrix;
  for (std::size_t g = 0; g < size; ++g) {
    const double pivot = matrix[g * size + g];
    if (original[g * size + g] == 0) continue;
    if (pivot < 1e-9 * original[g * size + g]) return Vector(size, kUndefined);
    for (std::size_t h = 0; h < size; ++h) {
      if (h == g) continue;
      const double factor = matrix[h * size + g] / pivot;
      for (std::size_t at = 0; at < size; ++at)
        matrix[h * size + at] -= factor * matrix[g * size + at];
      right[h] -= factor * right[g];
    }
  }
  for (std::size_t g = 0; g < size; ++g) {
    right[g] = std::clamp(right[g] / matrix[g * size + g], 0.0, 1.0);
  }
  return right;
}

// Each group's rate in one stratum: weighted by the probabilities, then regressed on them.
std::array<Vector, 2> estimates_in(std::span<const SampledCell> cells, std::size_t names,
                                   const Property& rate, bool is_update) {
  Vector products(names * names);
  Vector positives(names);
  Vector rows(names);
  for (const SampledCell& cell : cells) {
    const std::size_t decision = is_update ? cell.after : cell.before;
    const Outcomes could_be = outcomes_of(rate, decision, decision, cell.truth);
    if (!std::has_single_bit(could_be))
      return {Vector(names, kUndefined), Vector(names, kUndefined)};
    if (could_be == kSurelyOutside) continue;
    std::ranges::transform(products, cell.products, products.begin(), std::plus());
    std::ranges::transform(rows, cell.weighted, rows.begin(), std::plus());
    if (rate.outcome(static_cast<Truth>(cell.truth), decision == 1) != Outcome::positive) continue;
    std::ranges::transform(positives, cell.weighted, positives.begin(), std::plus());
  }
  std::ranges::transform(positives, rows, rows.begin(), std::divides());
  return {rows, solved(products, positives)};
}

// The one that is named, or else the largest.
std::size_t leader_from(std::size_t first, std::size_t names, const Tally& tally,
                        const References& references) {
  std::size_t largest = first;
  for (std::size_t g = first; g < first + names; ++g) {
    if (tally.rows(g) > tally.rows(largest)) largest = g;
  }
  return references.empty() ? largest : references[first].value_or(largest);
}

Json estimates_json(const Counts& counts, const SampledCells& cells, const Property& rate,
                    std::size_t model, const References& references) {
  Json::Array groups;
  for (const std::vector<SampledCell>& stratum : cells.by_stratum) {
    const auto [weighted, regression] = estimates_in(stratum, cells.names, rate, model > 0);
    const std::size_t leader = leader_from(groups.size(), cells.names, counts.tally, references);
    for (std::size_t g = 0; g < cells.names; ++g) {
      const auto beside_leader = [&](const Vector& rates) {
        const double other = rates[leader % cells.names];
        return Json::Object{
            {"rate", rates[g]}, {"difference", rates[g] - other}, {"ratio", rates[g] / other}};
      };
      Json group = counts.groups[groups.size()];
      add_members(group, Json::Object{{"reference", counts.groups[leader].values},
                                      {"weighted", beside_leader(weighted)},
                                      {"regression", beside_leader(regression)}});
      groups.push_back(std::move(group));
    }
  }
  return Json::Object{{"model", counts.names[model]}, {"metric", rate.name}, {"groups", groups}};
}

// The two largest groups of the stratum that has the largest.
Json collect_json(const Counts& counts, std::size_t names, const Policy& policy,
                  const Property& rate) {
  const Tally& tally = counts.tally;
  std::vector<std::size_t> order(tally.groups());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](auto g) { return tally.rows(g); });
  const std::size_t first = order[0];
  const std::size_t second = *std::ranges::find_if(
      order, [&](auto g) { return g != first && g / names == first / names; });
  const double margin = tally.updates() > 0 ? policy.epsilon : kAuditMargin;
  return Json::Object{
      {"people", whole(groups_to_collect(tally, policy, rate, {first, second}, margin))},
      {"metric", rate.name},
      {"groups", Json::Array{counts.groups[first], counts.groups[second]}},
      {"margin", margin}};
}

}  // namespace

void add_inferred_groups(Json& result, const Counts& counts, const Policy& policy,
                         const References& references) {
  const auto* sample = counts.tally.summaries.find<GroupSample>();
  if (sample == nullptr) return;
  const SampledCells& first = sample->by_update[0];
  double open = 0;
  for (const SampledCells& cells : sample->by_update) {
    double own = 0;
    for (const auto& stratum : cells.by_stratum) {
      for (const SampledCell& cell : stratum) own += cell.known == 0 ? cell.rows : 0;
    }
    open = std::max(open, own);
  }
  Json::Array estimates;
  Json collect;
  for (const Property& rate : policy.properties) {
    if (!rate.between_groups || first.known() > 0) continue;
    for (std::size_t model = 0; model < counts.names.size(); ++model) {
      const SampledCells& cells = sample->by_update[model - (model > 0)];
      estimates.push_back(estimates_json(counts, cells, rate, model, references));
    }
    if (collect.is_null()) collect = collect_json(counts, first.names, policy, rate);
  }
  result.add("group_probability", Json::Object{{"known", whole(first.known())},
                                               {"open_rows", whole(open)},
                                               {"estimates", std::move(estimates)},
                                               {"collect", std::move(collect)}});
}

}  // namespace stillfair
