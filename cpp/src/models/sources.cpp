#include "models/sources.hpp"

#include <algorithm>
#include <cmath>

#include "base/packed.hpp"
#include "counts/labels.hpp"
#include "counts/score_slots.hpp"
#include "models/runner.hpp"
#include "stats/reading.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kMaxUpdates = 100'000;

// An update that `inherits` its threshold has the audited model's.
void add_source(Decisions& decisions, const Source& source, const Request& request,
                const std::shared_ptr<const ModelTerms>& terms, std::optional<double> threshold,
                bool inherits) {
  const std::string given = source.column ? source.column->name : source.file.value_or("").string();
  const std::string& name = source.name.empty() ? given : source.name;
  if (source.column) {
    decisions.sources.push_back(DecisionSource::of(*source.column, threshold));
    decisions.sources.back().name = name;
    return;
  }
  require(source.file || source.object, "A source needs a column, a file or an object.");
  // What prospect made was confirmed at its own cut, which another kind's threshold must not move.
  const auto threshold_for = [&](const ModelSource& model) {
    if (!inherits || !model.is_from_prospect()) return threshold;
    const ModelSource* audited = decisions.sources[0].model.get();
    return audited != nullptr && audited->is_from_prospect() ? threshold : std::nullopt;
  };
  add_model(decisions,
            std::make_shared<ModelSource>(name, GivenModel::of(source, request.host_models), terms,
                                          threshold_for));
  if (!decisions.reading.numbers || !decisions.reading.decisions) return;
  DecisionSource& added = decisions.sources.back();
  added.threshold = threshold_for(*added.model);
  require(added.threshold.has_value(), "The model ", quote(name),
          " has a cut-off of its own. Beside a metric of numbers, give `update_threshold`.");
}

void require_fitting_top(const Spec& spec) {
  const double top = spec.top.value_or(0);
  require(top > 0 && top < 1, "`top` is ", general(top),
          ". It is a share between 0 and 1; write 30% as 0.3.");
  require(!spec.threshold && !spec.update_threshold,
          "`top` finds each model's cut-off. Leave out `threshold` and `update_threshold`.");
}

struct SentSource {
  std::string name;
  std::optional<double> threshold;
  std::optional<ColumnName> column;
  std::vector<ScoreRange> near;
  std::optional<std::string> path;
  ModelFormat format = ModelFormat::unknown;
  std::string bytes;
  STILLFAIR_FIELDS(name, threshold, column, near, path, format, bytes)
};

std::shared_ptr<const Imported> file_of(SentSource& source) {
  if (source.format <= ModelFormat::lightgbm) return load_model(std::move(source.bytes), {});
  const auto file = std::make_shared<Imported>();
  file->format = source.format;
  file->bytes = std::move(source.bytes);
  return file;
}

}  // namespace

void require_use_of_positive(const Decisions& decisions, const ModelTerms& terms) {
  const auto has_no_classes = [](const DecisionSource& each) {
    return each.threshold && (!each.model || (each.has_labels && each.model->labels.empty()));
  };
  if (terms.positive.empty() || label_keys(terms.positive) == std::set<std::string>{"1"} ||
      terms.options.verifying || !std::ranges::all_of(decisions.sources, has_no_classes)) {
    return;
  }
  for (const DecisionSource& source : decisions.sources) {
    if (!source.model) continue;
    ModelSource& model = *source.model;
    model.if_scores_are_unnamed =
        note("The model ", quote(source.name), " gives scores that name no class, so `positive` ",
             listed(terms.positive),
             " cannot choose among them. Leave it out, and give a function that returns the score "
             "of the positive decision.");
    const std::optional<OutputModel>& own = model.model->output_model;
    if (!model.live || (own && own->scores.size() == 1)) refuse(model.if_scores_are_unnamed);
  }
}

Decisions decisions_of(const Request& request, const ModelOptions& options) {
  if (!request.decision) refuse("Give `decision`: the column, array or model that was audited.");
  const Spec& spec = request.spec;
  if (spec.top) require_fitting_top(spec);
  const auto terms = ModelTerms::of(request, options);
  Reading reading = reading_of(spec);
  reading.labels = options.labels;
  Decisions decisions{.positive = spec.positive, .are_ranked = terms->ranked, .reading = reading};
  add_source(decisions, *request.decision, request, terms, spec.threshold, false);
  require(request.updates.size() <= kMaxUpdates, with_commas(request.updates.size()),
          " updates are more than the limit of ", with_commas(kMaxUpdates),
          ". Check them in several calls, each with its share of `delta`.");
  const bool inherits = !spec.update_threshold;
  for (const Source& update : request.updates) {
    add_source(decisions, update, request, terms, inherits ? spec.threshold : spec.update_threshold,
               inherits);
  }
  for (DecisionSource& source : decisions.sources) {
    if (spec.top) source.threshold = NAN;
    if (spec.cutoffs) source.threshold = middle_cutoff(*spec.cutoffs);
    if (!reading.decisions) source.threshold = kNoThreshold;
  }
  const bool has_model =
      std::ranges::any_of(decisions.sources, [](auto& each) { return !each.column; });
  require(spec.positive.empty() || reading.decisions || has_model,
          "`positive` names a label, and this `metric` reads numbers. Leave it out.");
  // For a model, `positive` says whose probability meets the threshold.
  require(spec.positive.empty() || !(spec.threshold || spec.top || spec.cutoffs) || has_model,
          "Give `positive` for labels or ",
          option(spec.top       ? "top"
                 : spec.cutoffs ? "cutoffs"
                                : "threshold"),
          " for scores, not both.");
  require_use_of_positive(decisions, *terms);
  add_runner(decisions, terms);
  return decisions;
}

SentDecisions sent(const Decisions& decisions) {
  const auto* maker = decisions.runner.target<RunnerMaker>();
  SentDecisions all{
      packed(decisions.positive, decisions.reading,
             maker != nullptr ? *maker->terms : ModelTerms{.ranked = decisions.are_ranked})};
  for (const DecisionSource& source : decisions.sources) {
    SentSource one{source.name, source.threshold, source.column, source.near};
    if (source.model) {
      const GivenModel& given = source.model->given;
      all.host = given.host;
      if (given.file) {
        one.path = given.path.string();
        one.format = given.file->format;
        one.bytes = given.file->bytes;
      } else {
        all.objects.push_back(given.object);
      }
    }
    pack(one, all.packed);
  }
  return all;
}

Decisions received(const SentDecisions& sent) {
  std::string_view bytes = sent.packed;
  Decisions decisions{.positive = unpack<Texts>(bytes), .reading = unpack<Reading>(bytes)};
  const auto terms = std::make_shared<const ModelTerms>(unpack<ModelTerms>(bytes));
  decisions.are_ranked = terms->ranked;
  for (std::size_t objects = 0; !bytes.empty();) {
    auto source = unpack<SentSource>(bytes);
    if (source.column) {
      decisions.sources.push_back(DecisionSource::of(*source.column, source.threshold));
      decisions.sources.back().name = source.name;
      decisions.sources.back().near = source.near;
      continue;
    }
    GivenModel given = source.path ? GivenModel{*source.path, file_of(source)}
                                   : GivenModel{.object = sent.objects.at(objects++)};
    given.host = sent.host;
    add_model(decisions,
              std::make_shared<ModelSource>(source.name, std::move(given), terms,
                                            [&](const ModelSource&) { return source.threshold; }));
    decisions.sources.back().threshold = source.threshold;
    decisions.sources.back().near = source.near;
  }
  require_use_of_positive(decisions, *terms);
  add_runner(decisions, terms);
  return decisions;
}

bool has_free_outputs(const DecisionSource& source) {
  return source.model && source.model->live && source.has_labels && source.model->labels.empty();
}

Json free_outputs(const DecisionSource& source, const Batch& batch) {
  require(has_free_outputs(source), "The model ", quote(source.name), " gives decisions.");
  return source.model->live->outputs(*source.model, batch);
}

void screen(const DecisionSource& source, const Batches& batches) {
  if (!source.model || !source.model->is_watched()) return;
  Decisions alone{{source}};
  add_runner(alone, source.model->terms);
  const std::unique_ptr<ModelRunner> runner = alone.runner(alone);
  Decided decided;
  Seen seen;
  for (const auto& batch : batches) runner->decide(*batch, {&decided, 1}, {&seen, 1});
  alone.model_notes(alone, {&seen, 1});
}

}  // namespace stillfair
