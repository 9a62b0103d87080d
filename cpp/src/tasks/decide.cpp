#include "tasks/decide.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "counts/label_rules.hpp"
#include "models/runner.hpp"

namespace stillfair {
namespace {

Decisions models_of(const Request& request, const std::function<Texts(const Texts&)>& header,
                    bool by_position) {
  const auto terms = ModelTerms::of(request, {.judged = false});
  std::vector<std::shared_ptr<ModelSource>> models;
  Texts named;
  std::set<std::string_view> taken;
  for (const Source& source : request.updates) {
    const auto model = std::make_shared<ModelSource>(
        source.name, GivenModel::of(source, request.host_models), terms,
        [&](const ModelSource&) { return request.spec.threshold; });
    if (models.empty() || *models.back()->columns != *model->columns) {
      std::ranges::copy_if(*model->columns, std::back_inserter(named),
                           [&](const std::string& name) { return taken.insert(name).second; });
    }
    models.push_back(model);
  }
  const Texts every_column = header(named);
  const auto unnamed =
      std::make_shared<const Texts>(terms->features.empty() ? every_column : terms->features);
  Decisions decisions;
  for (const auto& model : models) {
    if (model->columns->empty() || (by_position && model->has_labels())) model->columns = unnamed;
    add_model(decisions, model);
  }
  require_use_of_positive(decisions, *terms);
  add_runner(decisions, terms);
  return decisions;
}

}  // namespace

void DecidedRows::unpack(bool* flags, unsigned threads) const {
  constexpr std::size_t kBytesPerTask = 1 << 22;
  for (const std::vector<Bits>& models : batches) {
    if (models.empty()) return;
    const std::size_t size = models[0].size();
    const std::size_t per_task = kBytesPerTask / (size + 1) + 1;
    parallel_for((models.size() + per_task - 1) / per_task, threads,
                 [&](std::size_t task, unsigned) {
                   const std::size_t end = std::min(models.size(), (task + 1) * per_task);
                   for (std::size_t at = task * per_task; at < end; ++at)
                     models[at].unpack({flags + at * rows, size});
                 });
    flags += size;
  }
}

DecidedRows decide_rows(const Request& request, const std::function<Texts(const Texts&)>& header,
                        bool by_position) {
  const Spec& spec = request.spec;
  const Decisions decisions = models_of(request, header, by_position);
  const std::vector<DecisionSource>& sources = decisions.sources;
  const auto runner = sources.empty() ? nullptr : decisions.runner(decisions);
  const std::unique_ptr<Table> table =
      request.data({decisions.columns(), spec.missing.value_or(Texts()), batch_rows(sources.size()),
                    request.threads});
  DecidedRows all;
  std::vector<Seen> seen(sources.size());
  while (const auto batch = table->next()) {
    std::vector<Decided> decided(sources.size());
    if (runner) runner->decide(*batch, decided, seen);
    std::vector<Bits>& positive = all.batches.emplace_back();
    for (std::size_t at = 0; at < sources.size(); ++at) {
      if (const std::optional<Bits>& missing = decided[at].missing) {
        refuse("The model ", quote(sources[at].name), " gave no decision for ",
               batch->where(missing->first()), ".");
      }
      positive.push_back(std::move(decided[at].positive));
    }
    all.rows += batch->rows;
  }
  for (std::size_t at = 0; at < sources.size() && !spec.threshold && all.rows > 0; ++at) {
    if (sources[at].has_labels) label_notes(sources[at].name, seen[at], spec.positive, "positive");
  }
  if (runner) all.notes = decisions.model_notes(decisions, seen);
  return all;
}

}  // namespace stillfair
