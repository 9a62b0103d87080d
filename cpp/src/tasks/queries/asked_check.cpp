// A check of an update that is only surveyed.

#include <algorithm>
#include <cmath>

#include "records/booking.hpp"
#include "stats/plan.hpp"
#include "tasks/against.hpp"
#include "tasks/keeper.hpp"
#include "tasks/queries/asking.hpp"
#include "tasks/results/checked.hpp"

namespace stillfair {
namespace {

// Those of the sample's rows. Empty if the audited model gives only labels.
std::vector<double> audited_scores(Request request, const Batches& batches, const Sample& sample) {
  if (request.decision.value().column && !request.spec.threshold) return {};
  request.updates.clear();
  request.spec.threshold = request.spec.update_threshold = std::nullopt;
  request.spec.top = 0.5;
  std::vector<double> scores;
  try {
    Decisions ranked = decisions_of(request, {.queried = true, .judged = false});
    ranked.sources[0].threshold = 0;
    DecisionReader reader(ranked, request.threads);
    Seen seen;
    for (const auto& batch : batches) {
      const Numbers own = reader.read(*batch, {&seen, 1})[0].scores.widened();
      scores.insert(scores.end(), own.doubles().begin(), own.doubles().end());
    }
  } catch (const InputError&) {
    // The rows have been decided once, so only the lack of scores can be at fault.
    return {};
  }
  scores = taken(scores, sample.rows);
  const auto is_label = [](double score) { return score == 0 || score == 1; };
  const auto is_nan = [](double score) { return std::isnan(score); };
  if (std::ranges::all_of(scores, is_label) || std::ranges::any_of(scores, is_nan)) return {};
  return scores;
}

// For every row of the data: decisions that flip as many rows of each band as its sample suggests.
// They give the result its estimated counts, and no bound rests on them.
Bits likely_decisions(const Survey& survey, const Sample& sample) {
  Bits decisions = sample.whole->decisions[0];
  for (const Band& band : survey.bands) {
    const BandCounts counts = counts_in(band, survey.answers.positive, &sample.decision);
    std::array flips{std::round(counts.sampled[0][1] * counts.rows / counts.draws),
                     std::round(counts.sampled[1][0] * counts.rows / counts.draws)};
    for (const std::uint32_t row : band.rows) {
      const bool audited = sample.decision[row];
      if (flips[audited]-- > 0) decisions.set(sample.rows[row], !audited);
    }
  }
  return decisions;
}

// What the record or its ledger would refuse, once the queries were paid for.
void require_a_turn(const Request& request, const HeldRows& held, const DecisionSource& audited,
                    bool may_be_a_repeat) {
  const Record record = read_gating_record(request.against.value());
  proof_on(proof_of(record.models[0], audited), record.data, held.data, false, audited.name);
  if (may_be_a_repeat && !request.fresh) return;
  Booking(*request.against, record, "check", held.data, held.counts).allow_check(request.fresh);
}

// As check_counts() judged it when the record was made.
Result checked_as_recorded(const std::shared_ptr<Counts>& counts, const Spec& spec,
                           const Record* record, unsigned threads) {
  const Json against = record != nullptr ? record->result["against"] : Json();
  std::optional<Strata> strata;
  if (!against.is_null()) strata = recorded_strata(*counts, record->groups, policy_of(spec));
  Checked checked = check_counts(counts, spec, threads, std::move(strata));
  if (against["withheld"] == true) checked.withhold();
  return checked.result();
}

// The pool and the queries grow in step.
void add_queries_needed(Json& result, double queries) {
  Json updates = result["updates"];
  Json& update = updates.array().at(0);
  const Json rows = update["rows_needed"];
  update.add("queries_needed",
             rows.is_null()
                 ? Json()
                 : Json(whole(to_two_digits(rows.number() * queries / result["rows"].number()))));
  result.set("updates", std::move(updates));
}

}  // namespace

Result Asking::check() {
  require(!request_.against || options_.scope != "pool",
          "`scope` pool does not go with `against`: a record gates the population.");
  Request reading = request_;
  reading.updates = {{.name = paid_.box.source().name, .column = ""}};
  Tests tests(reading, {.verifying = recorded_ != nullptr});
  Inputs& inputs = tests.inputs[0];
  const Decisions listed = inputs.decisions;
  const auto updated = std::make_shared<Bits>();
  inputs.decisions = paid_.box.stand_in(listed, 1, updated);
  Keeper keeper(request_, inputs);
  std::optional<Against> against;
  if (request_.against)
    keeper.observers.push_back(against.emplace(*request_.against).admit(inputs));

  const Sample sample = read(listed);
  if (against) require_a_turn(request_, *sample.whole, listed.sources[0], !paid_.is_empty());
  const std::vector<double> scores = audited_scores(request_, batches_, sample);
  const Survey asked = survey_of(sample, sample.audited(), policy_of(inputs.spec), nullptr, scores);
  spent_.surrogate = scores.empty() ? "audited decisions" : "audited scores";

  *updated = likely_decisions(asked, sample);
  reading.data = again();
  const TestCounts counts = tests.count(reading, keeper.observers);
  counts[0]->notes = sample.whole->counts.notes;
  counts[0]->tally.summaries.edit<SurveyCounts>() = asked.counts(&sample.decision);
  if (against) against->rest_on(answers_sha256_);
  Result result = against
                      ? against->check(counts, tests, keeper.recorder.value(), request_.fresh)
                      : checked_as_recorded(counts[0], inputs.spec, recorded_, request_.threads);
  add_queries_needed(result.json, static_cast<double>(spent_.queries));
  return kept(std::move(result), keeper, *counts[0]);
}

}  // namespace stillfair
