#include "tasks/explain/explain.hpp"

#include <algorithm>

#include "base/progress.hpp"
#include "data/held_table.hpp"
#include "models/features_read.hpp"
#include "records/booking.hpp"
#include "records/outputs.hpp"
#include "stats/over_clusters.hpp"
#include "tasks/abilities.hpp"
#include "tasks/explain/study.hpp"
#include "tasks/results/parts.hpp"
#include "tasks/tests.hpp"

namespace stillfair {
namespace {

constexpr double kSearchedShare = 0.5;

Texts notes_on_unused(const Request& request) {
  const Spec& spec = request.spec;
  Texts given;
  if (spec.rule) given.push_back(option("rule"));
  if (spec.epsilon) given.push_back(option("epsilon"));
  if (spec.scale) given.push_back(option("scale"));
  if (spec.min_ratio) given.push_back(option("min_ratio"));
  if (spec.small_groups) given.push_back(option("small_groups"));
  if (request.fresh) given.push_back(option("fresh"));
  if (given.empty()) return {};
  return {note("explain gives no verdict, and its figures are plain differences, so it has no ",
               "use for ", joined_with_and(given), '.')};
}

// With no groups the rows are read as for risk. Returns the metrics that were asked for then.
std::vector<Property> pooled_metrics(Request& request) {
  Spec& spec = request.spec;
  for (const Property& metric : policy_of(spec).properties) {
    require(!metric.by_sample && !metric.by_worst_case, "explain takes each row as one person in ",
            "one sample, and `metric` ", metric.name, " does not. Explain error_rate instead.");
    require(metric.amount == nullptr || !spec.cluster,
            "explain takes the rows of a mean to be independent, and so no `cluster`.");
  }
  if (!request.tests.empty() || !spec.group.empty() || !spec.bins.empty()) return {};
  require(spec.truth.has_value(),
          "Give `group` to explain a gap, or `truth` to find where the model errs.");
  require(
      spec.within.empty() && !spec.reference && spec.min_share.value_or(0) == 0 && !spec.min_ratio,
      "`within`, `reference`, `min_share` and `min_ratio` are about groups. Give `group` too.");
  if (spec.metrics.empty()) spec.metrics = {"error_rate"};
  std::vector<Property> asked = policy_of(spec).properties;
  // A mean still needs its numbers to be read.
  spec.shown_metrics = std::ranges::any_of(asked, &Property::amount) ? spec.metrics : Texts();
  spec.metrics = {"risk"};
  return asked;
}

Texts features_for(const Inputs& inputs) {
  const Texts& named = inputs.spec.features;
  Texts features = named.empty() ? features_read(inputs.decisions.sources) : named;
  require(!features.empty(), "Give `features`: the columns in which to describe segments.");
  return features;
}

std::vector<Question> questions_for(const Sample& sample, const std::vector<Property>& pooled) {
  const HeldRows& held = *sample.whole;
  Policy policy = policy_of(held.spec);
  require_comparable(held.counts.tally, held.strata, policy);
  if (!pooled.empty()) policy.properties = pooled;
  return questions_of(policy, held.strata, pooled.empty(), held.decisions.size() > 1);
}

std::vector<Binned> binned_on(const Sample& sample) {
  std::vector<Binned> binned;
  for (const Feature& feature : sample.whole->features) binned.emplace_back(feature, sample.rows);
  return binned;
}

void carry_out(Study& study, std::size_t tests, unsigned threads) {
  const HeldRows& held = *study.sample.whole;
  Policy policy = policy_of(held.spec);
  // A segment's own rows may miss the largest.
  if (!policy.max_cluster) policy.max_cluster = largest_cluster(held.counts.tally);
  const Bound bound = policy.bound_for(held.counts.tally);
  const double delta = policy.delta / static_cast<double>(tests);

  const Bits searches = rows_in(study.sample.split(kSearchedShare, held.spec.seed), Part::training);
  const Sample searched = study.sample.only(searches), confirming = study.sample.only(~searches);
  const std::vector<Binned> features = binned_on(searched);
  study.confirming_rows = confirming.size();
  if (!held.outputs.empty()) {
    const DecidedSample numbers(searched);
    for (Question& question : study.questions) fit_levels(question, numbers);
  }
  study.found = proposed(study.questions, searched, features, threads);
  confirm(study.found.segments, confirming, bound, delta);
  study.proxies = proxies_among(features, study.questions, searched, confirming);

  for (const Question& question : study.questions) {
    const double error = delta / static_cast<double>(study.questions.size());
    const Interval figure = question.interval(bound, error, held.counts.tally);
    // To lead with a tiny group would tell a page's reader that its decisions are extreme.
    const bool is_tiny = std::ranges::count(study.found.too_small, &question) > 0;
    const double sureness = is_tiny ? -kInfinity : std::max(figure.low, -figure.high);
    if (study.leading != nullptr && !(sureness > study.sureness)) continue;
    study.leading = &question;
    study.overall = figure;
    study.sureness = std::max(study.sureness, sureness);
  }
}

}  // namespace

Result explain(Request request, Shuffler& shuffler) {
  require(request.against || !request.force,
          "`force` lets explain search a record's own rows. Give `against` too.");
  require(request.updates.size() < 2, "explain takes one `update` at a time.");
  Texts notes = notes_on_unused(request);
  std::optional<Record> record;
  std::vector<Path> ledger;
  if (request.against) {
    fill_from_record(request, record.emplace(read_audit_record(*request.against)));
    require(!record->policy.above_median, "The record's cut-off is its own sample's median. Give ",
            "`threshold` in place of `against`.");
    ledger.push_back(Ledger::path_for(*request.against));
  }
  require_able("explain", request);
  const std::vector<Property> pooled = pooled_metrics(request);
  const Tests tests(request);
  const Decisions& decisions = tests.inputs[0].decisions;
  require_safe_outputs(request, decisions.sources, ledger);
  const Texts features = features_for(tests.inputs[0]);

  Batches batches;
  const Request again{.data = [&](const Wanted&) { return std::make_unique<HeldTable>(batches); }};
  std::vector<Study> studies = tests.each([&](std::size_t at) {
    Study study{at == 0 ? read_sample(request, tests.inputs[0], features, &batches)
                        : read_sample(again, tests.inputs[at], features)};
    study.questions = questions_for(study.sample, pooled);
    return study;
  });
  std::optional<Booking> booking;
  if (record) {
    const HeldRows& held = *studies[0].sample.whole;
    booking.emplace(*request.against, *record, "explain", held.data, held.counts);
    booking->allow_search(request.force);
  }

  for (Study& study : studies) {
    const Progress progress("Searching for segments");
    carry_out(study, studies.size(), request.threads);
  }
  const auto leading = std::ranges::max_element(studies, {}, &Study::sureness);
  const Drivers drivers = drivers_of(*leading->leading, leading->sample, batches,
                                     tests.inputs[leading - studies.begin()], shuffler);
  Result result = described(studies, *leading, drivers, decisions);
  if (!request.about.object().empty()) result.json.set("about", request.about);
  if (booking) {
    booking->write();
    notes.push_back(say("Entered these rows in the ledger ", printable(ledger[0].native()),
                        " as searched. They can judge no later update."));
  }
  add_notes(result, notes);
  result.details.set("own_notes", result.notes.size());
  return result;
}

Json strongest_segment(Request request, double least_share, bool prefers_large) {
  const std::vector<Property> pooled = pooled_metrics(request);
  const Inputs inputs = Tests(request).inputs[0];
  const Sample sample = read_sample(request, inputs, features_for(inputs));
  Question question = questions_for(sample, pooled).at(0);
  const DecidedSample decided(sample);
  fit_levels(question, decided);
  const std::vector<Binned> features = binned_on(sample);
  const std::vector<std::uint8_t> kinds = kinds_of(question, decided);
  const SegmentScore score(question, kinds, {least_share, prefers_large});
  const SegmentCandidate best = best_of(strongest(features, kinds, score, request.threads));
  if (best.choices.empty()) return {};
  return Json::Object{{"conditions", conditions_of(best, features, sample.rows)},
                      {"score", best.score}};
}

}  // namespace stillfair
