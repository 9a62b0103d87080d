#include "tasks/repair/parted_rows.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "models/model_group.hpp"
#include "models/runner.hpp"
#include "stats/settled.hpp"
#include "tasks/repair/top_share.hpp"

namespace stillfair {
namespace {

// Within this of the cut, rounding or a rule for ties may decide a row either way.
constexpr double kNearCut = 1e-4;

// On every row of the data, as in a check. Under `top` only its scores mean anything.
Decided decided_by(DecisionSource source, const Inputs& inputs, const Batches& batches) {
  if (inputs.spec.top) source.threshold = 0;
  Decisions alone{.sources = {source},
                  .positive = inputs.decisions.positive,
                  .are_ranked = inputs.decisions.are_ranked};
  if (source.model) add_runner(alone, source.model->terms);
  DecisionReader reader(alone, inputs.threads);
  Seen seen;
  std::vector<Bits> positive;
  std::vector<double> scores;
  for (const auto& batch : batches) {
    if (batch->rows == 0) continue;
    Decided own = std::move(reader.read(*batch, {&seen, 1})[0]);
    positive.push_back(std::move(own.positive));
    std::visit([&](auto all) { scores.insert(scores.end(), all.begin(), all.end()); },
               own.scores.values);
  }
  return {.positive = joined(positive), .scores = Numbers::of(std::move(scores))};
}

std::vector<double> scores_on(const Positions& rows, std::span<const double> all) {
  std::vector<double> scores(rows.size());
  std::ranges::transform(rows, scores.begin(), [&](std::size_t row) { return all[row]; });
  return scores;
}

Inputs beside_audited(Inputs inputs, const DecisionSource& source) {
  inputs.decisions.sources.resize(1);
  inputs.decisions.sources.push_back(source);
  return inputs;
}

// A model that has a cut-off of its own would lose it under the added trees.
void match_decisions(std::span<double> margins, const Bits& decisions, const std::string& name) {
  for (std::size_t row = 0; row < margins.size(); ++row) {
    if (std::abs(margins[row]) < kNearCut) margins[row] = decisions[row] ? kNearCut : -kNearCut;
    if ((margins[row] > 0) == decisions[row]) continue;
    refuse_to_mend(name,
                   "its decisions do not follow its scores at the usual cut-off. Give its cut-off "
                   "as `update_threshold`, or as `threshold` if it is the audited model");
  }
}

}  // namespace

PartedRows::PartedRows(std::span<const Sample> samples, const Batches& batches,
                       const Inputs& inputs, double train_share)
    : samples_(samples),
      batches_(batches),
      inputs_(inputs),
      parts_(samples[0].split(train_share, inputs.spec.seed)) {
  for (std::size_t at = 0; at < kPartNames.size(); ++at) {
    require(std::ranges::count(parts_, static_cast<Part>(at)) > 0, "None of the ",
            stillfair::counted(parts_.size(), "row"), " is left for ", kPartNames[at],
            ". Give more rows, or another `train_share`.");
  }
  if (!inputs.spec.top) return;
  const Numbers scores = decided_by(inputs.decisions.sources[0], inputs, batches).scores;
  audited_scores_.assign(scores.doubles().begin(), scores.doubles().end());
}

Json PartedRows::sizes() const {
  Json sizes;
  for (std::size_t at = 0; at < kPartNames.size(); ++at) {
    sizes.add(kPartNames[at], std::ranges::count(parts_, static_cast<Part>(at)));
  }
  return sizes;
}

Sample PartedRows::part(std::size_t test, Part which) const {
  return samples_[test].only(rows_in(parts_, which));
}

SearchedRows PartedRows::searched(Mendable& start) const {
  const std::optional<double> top = inputs_.spec.top;
  const Positions training = part(0, Part::training).rows, choosing = part(0, Part::choosing).rows;
  Positions both = training;
  both.insert(both.end(), choosing.begin(), choosing.end());
  SearchedRows rows{
      start.scored(both, batches_), {}, top, {}, part(0, Part::confirming).rows.size()};
  const std::vector<double> audited =
      top ? taken(audited_scores_, choosing) : std::vector<double>();
  rows.top_tally = [audited, pair = beside_audited(inputs_, inputs_.decisions.sources.back())](
                       const AuditedRows& some, std::vector<double> scores) {
    Counts counts{.names = pair.decisions.names()};
    count_top(counts, some, {audited, std::move(scores)}, pair);
    return std::move(counts.tally);
  };
  if (!top) {
    match_decisions(rows.scored.margins, taken(samples_[0].whole->decisions.back(), both),
                    inputs_.decisions.sources.back().name);
  }
  for (std::size_t at = 0; at < samples_.size(); ++at) {
    SearchedTest test{policy_of(samples_[at].whole->spec), part(at, Part::training).audited(),
                      part(at, Part::choosing).audited()};
    if (top) {
      const double cut = top_cut(audited, test.choosing.weight, *top);
      const auto selected = [&](const Positions& some) {
        return decided_at(Numbers::of(scores_on(some, audited_scores_)), cut).positive;
      };
      test.training.decision = selected(training);
      test.choosing.decision = selected(choosing);
    }
    rows.tests.push_back(std::move(test));
  }
  return rows;
}

Counts PartedRows::counted(std::size_t test, const DecisionSource& source,
                           const Decided& decided) const {
  const Sample sample = part(test, Part::confirming);
  const AuditedRows rows = sample.audited();
  Counts counts = sample.whole->counts;
  counts.names = {counts.names[0], source.name};
  counts.rows_without_truth = rows.truth_missing.value().count();
  counts.partly_decided = rows.undecided.empty() ? 0 : rows.undecided[0].count();
  if (inputs_.spec.top) {
    count_top(
        counts, rows,
        {scores_on(sample.rows, audited_scores_), scores_on(sample.rows, decided.scores.doubles())},
        beside_audited(inputs_, source));
  } else {
    const Bits decisions = taken(decided.positive, sample.rows);
    counts.tally = rows.tally({&decisions, 1}, nullptr, inputs_.threads);
  }
  return counts;
}

std::vector<std::shared_ptr<Counts>> PartedRows::confirming(
    const std::shared_ptr<ModelSource>& model) const {
  Decisions own;
  add_model(own, model);
  const Decided decided = decided_by(own.sources[0], inputs_, batches_);
  std::vector<std::shared_ptr<Counts>> counts;
  counts.reserve(samples_.size());
  for (std::size_t test = 0; test < samples_.size(); ++test) {
    counts.push_back(std::make_shared<Counts>(counted(test, own.sources[0], decided)));
  }
  return counts;
}

double PartedRows::start_accuracy() const {
  const DecisionSource& start = inputs_.decisions.sources.back();
  const Decided decided = inputs_.spec.top ? decided_by(start, inputs_, batches_)
                                           : Decided{samples_[0].whole->decisions.back()};
  return with_accuracy({{}}, counted(0, start, decided).tally)[0].accuracy;
}

}  // namespace stillfair
