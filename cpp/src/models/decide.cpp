#include "models/decide.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "models/reference.hpp"
#include "models/scoring/scorer.hpp"

namespace stillfair {
namespace {

// A way to score, and how much of it one Scorer takes on. Models in one Scorer share the work of
// reading rows and testing splits; too many would spill the cache and starve other threads.
struct Method {
  std::unique_ptr<Scorer> (*make)(std::vector<Job>);
  std::size_t capacity;
  std::vector<Job> jobs;
  std::size_t load = 0;
};

struct JobGroup {
  std::unique_ptr<Scorer> (*make)(std::vector<Job>);
  std::vector<Job> jobs;
};

std::vector<JobGroup> grouped(std::span<const Model> models, const Decider::Options& options) {
  Method linear{linear_scorer, 256};
  Method network{network_scorer, 8};
  Method sliced{sliced_scorer, 65'536};
  Method walking{walking_scorer, 1};
  Method plain{plain_scorer, 1};
  std::vector<JobGroup> groups;
  const auto close = [&](Method& method) {
    if (!method.jobs.empty()) groups.push_back({method.make, std::exchange(method.jobs, {})});
    method.load = 0;
  };
  for (std::size_t index = 0; index < models.size(); ++index) {
    const Model& model = models[index];
    require(model.features() == models[0].features(),
            "Models scored together must read the same features, but one reads ",
            models[0].features(), " and another ", model.features(), ".");
    Method* method = &plain;
    std::size_t load = 1;
    if (const Ensemble* ensemble = model.ensemble()) {
      method = slicing_pays(*ensemble, options.expected_rows) ? &sliced : &walking;
      for (const Tree& tree : ensemble->trees) load += tree.leaves();
    } else if (fits_single_precision(model)) {
      method = model.linear() != nullptr ? &linear : &network;
    }
    if (method->load + load > method->capacity) close(*method);
    method->jobs.push_back({index, model,
                            options.roundings.empty() ? Rounding{} : options.roundings[index],
                            ErrorBound(model)});
    method->load += load;
  }
  for (Method* method : {&walking, &plain, &sliced, &network, &linear}) close(*method);
  return groups;
}

}  // namespace

Decider::Decider(std::span<const Model> models, const Options& options)
    : models_(models.begin(), models.end()), threads_(options.threads) {
  require(options.roundings.empty() || options.roundings.size() == models.size(), "There are ",
          options.roundings.size(), " roundings for ", models.size(), " models.");
  std::vector<JobGroup> groups = grouped(models, options);
  scorers_.resize(groups.size());
  parallel_for(groups.size(), threads_, [&](std::size_t at, unsigned) {
    scorers_[at] = groups[at].make(std::move(groups[at].jobs));
  });
}

ModelDecisions Decider::decide(const FeatureRows& rows) const {
  if (!models_.empty()) require_features(models_.front(), rows);
  ScoredRows outcome(rows, models_.size(), threads_);
  const std::size_t spans = (rows.size() + kTaskRows - 1) / kTaskRows;
  const std::size_t tasks = spans * scorers_.size();
  std::vector<Scratch> scratch(worker_count(threads_, tasks));
  parallel_for(tasks, threads_, [&](std::size_t task, unsigned worker) {
    const std::size_t first = task % spans * kTaskRows;
    scorers_[task / spans]->run({first, std::min(rows.size(), first + kTaskRows)}, scratch[worker],
                                outcome);
  });
  return std::move(outcome).finish();
}

std::vector<Bits> decide(std::span<const Model> models, const FeatureRows& rows,
                         const DecideOptions& options) {
  const Decider decider(models, {.expected_rows = rows.size(), .threads = options.threads});
  return decider.decide(rows).positive;
}

}  // namespace stillfair
