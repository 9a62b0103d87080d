#include "models/output_scorer.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "models/reference.hpp"
#include "models/scoring/scorer.hpp"

namespace stillfair {
namespace {

std::unique_ptr<Summer> summer_for(const OutputModel& model, std::size_t rows) {
  std::vector<Job> jobs;
  jobs.reserve(model.scores.size());
  for (const Model& each : model.scores) jobs.push_back({jobs.size(), each, {}, ErrorBound(each)});
  if (model.scores[0].ensemble() == nullptr) return dense_summer(std::move(jobs));
  const auto pays = [&](const Model& each) { return slicing_pays(*each.ensemble(), rows); };
  const auto make = std::ranges::all_of(model.scores, pays) ? sliced_summer : walking_summer;
  return make(std::move(jobs), model.is_single());
}

template <typename Number>
void link_row(Link link, double* scores, std::size_t classes) {
  const auto at = [&](std::size_t k) { return static_cast<Number>(scores[k * kTaskRows]); };
  if (link != Link::softmax) {
    // Beyond this a float's exponential overflows.
    constexpr Number kFarthest = sizeof(Number) == 4 ? Number(88.7F) : Number(INFINITY);
    for (std::size_t k = 0; k < classes; ++k) {
      scores[k * kTaskRows] =
          link == Link::exp ? std::exp(at(k)) : 1 / (std::exp(std::min(-at(k), kFarthest)) + 1);
    }
    return;
  }
  Number highest = at(0);
  for (std::size_t k = 1; k < classes; ++k) highest = std::max(highest, at(k));
  double sum = 0;
  for (std::size_t k = 0; k < classes; ++k)
    sum += scores[k * kTaskRows] = std::exp(at(k) - highest);
  for (std::size_t k = 0; k < classes; ++k) scores[k * kTaskRows] = at(k) / Number(sum);
}

}  // namespace

OutputScorer::OutputScorer(OutputModel model, std::size_t expected_rows, unsigned threads)
    : model_(std::move(model)), threads_(threads), summer_(summer_for(model_, expected_rows)) {}

void OutputScorer::for_each_task(
    const FeatureRows& rows,
    const std::function<void(std::size_t, std::size_t, double*)>& visit) const {
  require_features(model_.scores[0], rows);
  const ScoredRows read(rows, 0, 1);
  const std::size_t tasks = (rows.size() + kTaskRows - 1) / kTaskRows;
  std::vector<std::pair<Scratch, std::vector<double>>> rooms(worker_count(threads_, tasks));
  parallel_for(tasks, threads_, [&](std::size_t task, unsigned worker) {
    auto& [scratch, sums] = rooms[worker];
    sums.resize(model_.scores.size() * kTaskRows);
    const RowRange range{task * kTaskRows, std::min(rows.size(), (task + 1) * kTaskRows)};
    const auto for_each_ensemble = [&](auto change) {
      for (std::size_t k = 0; k < model_.scores.size(); ++k) {
        const Ensemble* ensemble = model_.scores[k].ensemble();
        if (ensemble != nullptr) change(k, *ensemble, std::span(&sums[k * kTaskRows], kTaskRows));
      }
    };
    for_each_ensemble([&](std::size_t k, const Ensemble& ensemble, std::span<double> own) {
      std::ranges::fill(own, model_.is_single()  ? model_.single_starts[k]
                             : ensemble.averaged ? 0
                                                 : ensemble.base);
    });
    summer_->run(range, scratch, read, sums.data());
    for_each_ensemble([&](std::size_t, const Ensemble& ensemble, std::span<double> own) {
      for (double& sum : ensemble.averaged ? own : own.first(0)) sum = ensemble.score_from(sum);
    });
    visit(range.first, range.end - range.first, sums.data());
  });
}

void OutputScorer::apply_link(double* scores, std::size_t rows) const {
  const auto link = model_.is_single() ? link_row<float> : link_row<double>;
  for (std::size_t row = 0; row < rows && model_.link != Link::identity; ++row) {
    link(model_.link, scores + row, model_.scores.size());
  }
}

std::vector<double> OutputScorer::numbers(const FeatureRows& rows,
                                          const std::vector<bool>& chosen) const {
  std::vector<double> all(rows.size());
  for_each_task(rows, [&](std::size_t first, std::size_t size, double* scores) {
    apply_link(scores, size);
    for (std::size_t k = 0; k < model_.scores.size(); ++k) {
      if (model_.scores.size() > 1 && !chosen.at(k)) continue;
      for (std::size_t row = 0; row < size; ++row) all[first + row] += scores[k * kTaskRows + row];
    }
  });
  return all;
}

std::vector<std::int32_t> OutputScorer::classes(const FeatureRows& rows) const {
  std::vector<std::int32_t> all(rows.size());
  // The first highest, and how far it leads.
  const auto leader = [&](const double* scores) {
    std::int32_t best = 0;
    double highest = scores[0];
    double second = -INFINITY;
    for (std::size_t k = 1; k < model_.scores.size(); ++k) {
      const double score = scores[k * kTaskRows];
      best += (score > highest) * (static_cast<std::int32_t>(k) - best);
      second = std::max(second, std::min(score, highest));
      highest = std::max(highest, score);
    }
    return std::pair(best, highest - second);
  };
  for_each_task(rows, [&](std::size_t first, std::size_t size, double* scores) {
    for (std::size_t row = 0; row < size; ++row) {
      const auto [best, lead] = leader(scores + row);
      all[first + row] = best;
      // The link's rounding can make a tie of a narrow lead, or of two that are all but sure.
      if (lead > 1e-5 && model_.link != Link::logistic) continue;
      apply_link(scores + row, 1);
      all[first + row] = leader(scores + row).first;
    }
  });
  return all;
}

}  // namespace stillfair
