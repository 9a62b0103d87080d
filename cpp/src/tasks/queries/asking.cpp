#include "tasks/queries/asking.hpp"

#include <algorithm>
#include <cmath>

#include "base/digits.hpp"
#include "data/held_table.hpp"
#include "data/sha256.hpp"
#include "records/outputs.hpp"
#include "tasks/abilities.hpp"
#include "tasks/keeper.hpp"
#include "tasks/queries/prospect.hpp"
#include "tasks/results/audited.hpp"

namespace stillfair {
namespace {

// With no truth, a family is fitted to answers, and this share of the queries buys them.
constexpr double kTrainingQueries = 0.4;

void refuse_if(bool is_given, std::string_view name, const char* reason) {
  require(!is_given, option(name), " does not go with `queries`. ", reason, ".");
}

// With its spec settled. An audit with a truth shows each rate that a survey can estimate.
Request fit_for_queries(Request request, bool is_check) {
  refuse_if(request.against && !is_check, "against",
            "A record confirms its model by counted decisions, and these are estimated");
  refuse_if(request.fresh && !request.against, "fresh", "It needs `against`");
  require(!is_check || request.updates.size() == 1,
          "With `queries`, give one `update`: the model to ask.");
  if (request.against) fill_from_record(request, read_gating_record(*request.against));
  require(request.tests.empty(), "A `policy` with tests does not go with `queries`, which are ",
          "dealt among one set of groups. Run each test by itself.");
  require_able("queries", request);
  Spec& spec = request.spec;
  if (is_check) {
    spec.shown_metrics.clear();
  } else if (spec.truth && spec.metrics.empty()) {
    spec.shown_metrics = shown_by_default();
    std::erase_if(spec.shown_metrics,
                  [](const std::string& name) { return !properties_named(name)[0].is_paired(); });
  }
  spec = settled(std::move(spec));
  refuse_if(spec.checks.has_value(), "checks", "A record of estimates gates no update");
  refuse_if(spec.count.has_value(), "count",
            "A query buys one row's decision. Give a row for each person");
  refuse_if(spec.weight.has_value(), "weight", "The queries are drawn from equally weighted rows");
  refuse_if(request.shifted != nullptr, "shifted", "Audit each sample by itself");
  refuse_if(spec.radius.has_value(), "radius", "Robust risk needs the model's own weights");
  refuse_if(spec.drop_missing, "drop_missing", "A missing answer is an error");
  refuse_if(spec.layout.has_value(), "layout", "That layout reports counted decisions");
  refuse_if(spec.small_groups == "margin", "small_groups",
            "A margin comes from counted decisions, and these are estimated");
  refuse_if(spec.above_median, "above_median", "The median needs every row's score");
  refuse_if(spec.top.has_value(), "top", "Its cut-off needs every row's score. Give `threshold`");
  refuse_if(!spec.unknown.empty(), "unknown", "It belongs to `layout`");
  for (const Property& metric : policy_of(spec).properties) {
    require(!metric.by_worst_case, "`metric` ", metric.name,
            " needs every decision. Leave out `queries`.");
  }
  request.hashed = request.hashed && is_check;
  return request;
}

// Empty unless every label is a number or is missing.
std::vector<double> numbers_spelled(const Texts& labels) {
  std::vector<double> numbers;
  for (const std::string& label : labels) {
    double& number = numbers.emplace_back(kUndefined);
    if (label.empty()) continue;
    number = number_from<double>(label).value_or(kUndefined);
    if (!(std::abs(number) < 1e100)) return {};
  }
  return numbers;
}

// It refers to `rows`.
Pool pool_of(const Sample& sample, const AuditedRows& rows) {
  const bool is_all = sample.rows.size() == sample.whole->group.size();
  const auto column_of = [&]<typename Number>(const std::vector<Number>& all) -> FeatureColumn {
    if (is_all) return {all.data()};
    const auto some = std::make_shared<const std::vector<Number>>(taken(all, sample.rows));
    return {some->data(), 1, some};
  };
  std::vector<FeatureColumn> columns;
  std::vector<std::size_t> categorical;
  std::vector<std::vector<double>> spelled;
  for (const Feature& feature : sample.whole->features) {
    if (feature.is_coded) categorical.push_back(columns.size());
    spelled.push_back(numbers_spelled(feature.labels));
    columns.push_back(feature.is_coded ? column_of(feature.codes) : column_of(feature.numbers));
  }
  return {.features = {rows.size(), std::move(columns)},
          .categorical = std::move(categorical),
          .group = rows.group,
          .groups = rows.groups,
          .truth = rows.truth ? &*rows.truth : nullptr,
          .truth_missing = rows.truth_missing ? &*rows.truth_missing : nullptr,
          .spelled = std::move(spelled)};
}

std::string sha256_of(const Answers& answers) {
  Sha256 hash;
  for (const std::uint32_t row : answers.rows)
    hash.add(say(row, answers.positive[row] ? '+' : '-'));
  return hash.text();
}

}  // namespace

Asking::Asking(Request request, bool is_check, QueryOptions options,
               std::shared_ptr<QueryHost> host)
    : request_(fit_for_queries(std::move(request), is_check)),
      place_(is_check ? 1 : 0),
      options_(std::move(options)),
      paid_(BlackBox(request_, place_, std::move(host)), request_, options_) {}

Result Asking::audit() {
  refuse_if(request_.spec.min_ratio.has_value(), "min_ratio",
            "A verdict needs counted decisions. Read the interval of the lowest ratio instead");
  refuse_if(request_.spec.scale == "ratio", "scale",
            "It measures a change against a record. The audit shows each ratio anyway");
  const Decisions listed = listed_in(request_);
  const auto unknown = std::make_shared<Bits>();
  const Inputs hashed =
      inputs_of(request_.spec, paid_.box.stand_in(listed, 0, unknown), false, request_.threads);
  const Keeper keeper(request_, hashed);
  const Sample sample = read(listed);
  const HeldRows& whole = *sample.whole;
  const References references = references_of(whole.counts.groups, whole.spec);
  Spec shown = whole.spec;
  shown.metrics = shown.shown_metrics;
  const Policy policy = policy_of(shown);
  AuditedRows rows = sample.audited();
  const Survey asked = survey_of(sample, rows, policy);
  const std::vector<PropertyAudit> audits =
      stillfair::audit(asked, whole.strata, policy, {references, request_.threads});
  Audited audited = audited_as(audits, whole.counts, whole.spec, whole.strata, references);
  if (keeper.recorder) {
    *unknown = Bits(whole.group.size());
    count_rows(again(), nullptr, hashed, keeper.observers);
    // The record's cells have a decision only for the rows that were asked about.
    rows.decision = asked.answers.positive;
    rows.undecided = {~asked.answers.asked};
    audited.counts.tally = rows.tally({});
  }
  return kept(std::move(audited.result), keeper, audited.counts);
}

Prospected Asking::prospect(FamilyOptions options) {
  refuse_if(options.prefer.has_value(), "prefer",
            "Confirming a choice takes rows of its own. Check your choice on new rows");
  refuse_if(options.save_model.has_value(), "save_model", "It needs `prefer`");
  request_.spec.shown_metrics = request_.spec.metrics;
  const FamilyPlan plan(request_, std::move(options));
  const double near = plan.options.rashomon_epsilon.value_or(0);
  require(near >= 0 && near < 1, "`rashomon_epsilon` is ", shortest(near),
          ". Give a number from 0 to under 1.");

  Prospected run{.sample = read(listed_in(request_), plan.features)};
  const bool buys_labels = plan.drawn && !request_.spec.truth;
  std::optional<double> share = plan.options.train_share;
  if (buys_labels && !share) {
    const auto rows = static_cast<double>(run.sample.size());
    share = kTrainingQueries * std::min(static_cast<double>(options_.queries) / rows, 1.0);
  }
  run.parts = plan.split(run.sample, share);
  const Bits trains = rows_in(run.parts, Part::training);
  Sample training = run.sample.only(trains);
  const Sample held_out = run.sample.only(~trains);
  const AuditedRows judging = held_out.audited();
  require(!buys_labels || training.size() + judging.groups <= options_.queries,
          "The training rows would take ", with_commas(training.size()), " of the ",
          with_commas(options_.queries),
          " queries, and leave less than one for each group. Raise `queries`, or lower "
          "`train_share`.");

  const Policy policy = policy_of(request_.spec);
  const Survey asked = survey_of(held_out, judging, policy, buys_labels ? &training : nullptr);
  run.family = plan.family(training, held_out);
  judge_family(run, plan, judging, [&](const NextDecisions& next, const ProspectOptions& how) {
    return stillfair::prospect(asked, judging, policy, next, how);
  });
  add_spending(run.result);
  if (!request_.about.object().empty()) run.result.json.set("about", request_.about);
  return run;
}

Sample Asking::read(const Decisions& listed, const Texts& more) {
  require_safe_outputs(request_, listed.sources, {});
  Texts names = paid_.box.features();
  std::ranges::copy_if(more, std::back_inserter(names), [&](const std::string& name) {
    return !std::ranges::count(paid_.box.features(), name);
  });
  Sample sample = read_sample(
      request_,
      inputs_of(request_.spec, paid_.box.stand_in(listed, place_), false, request_.threads), names,
      &batches_);
  paid_.box.hold(sample.whole, batches_);
  paid_.open(request_.save.has_value());
  return sample;
}

Data Asking::again() const {
  return [this](const Wanted&) { return std::make_unique<HeldTable>(batches_); };
}

Survey Asking::survey_of(const Sample& sample, const AuditedRows& rows, const Policy& policy,
                         Sample* training, std::span<const double> scores) {
  const Scope scope = scope_named(options_.scope);
  const std::size_t labels = training != nullptr ? training->size() : 0;
  const Progress progress("Asking the model", std::min(options_.queries, sample.size() + labels));
  const auto ask = [&](const RowList& positions) {
    paid_.buy(positions, progress);
    return paid_.box.reader().decisions(paid_.answers(positions));
  };
  Pool pool = pool_of(sample, rows);
  if (place_ > 0) pool.audited = &rows.decision, pool.scores = scores;
  Survey asked = survey(pool, rows.strata, policy,
                        [&](const RowList& places) { return ask(taken(sample.rows, places)); },
                        {options_.queries - labels, scope, request_.spec.seed, request_.threads});
  if (training != nullptr) training->decision = ask(training->rows);

  spent_ = {asked.answers.rows.size() + labels,
            paid_.reused(),
            options_.scope,
            std::string(asked.family.value_or("constant")),
            asked.fitting_queries,
            labels};
  notes_ = paid_.box.reader().notes();
  answers_sha256_ = sha256_of(asked.answers);
  return asked;
}

Result Asking::kept(Result result, const Keeper& keeper, const Counts& counts) {
  add_spending(result);
  if (request_.save || recorded_ != nullptr) {
    BlackBox& box = paid_.box;
    const Path folder = real_path(request_.save.value_or("record")).parent_path();
    const Path file = request_.save ? real_path(paid_.final_path()).lexically_relative(folder) : "";
    result.json.add("journal",
                    SavedJournal{printable(file.native()), box.source().name, paid_.sha256(),
                                 box.gives_decisions(), options_.queries, box.features(),
                                 box.features_sha256(), answers_sha256_});
  }
  if (recorded_ != nullptr) found_ = keeper.recorder.value().record(result.json, counts);
  return keeper.keep(std::move(result), counts);
}

void Asking::add_spending(Result& result) const {
  add_notes(result, notes_);
  add_notes(result, paid_.notes());
  add_members(result.json,
              Json::Object{{"queries", spent_.queries},
                           {"queries_reused", spent_.reused},
                           {"scope", spent_.scope},
                           {"surrogate", Json::Object{{"family", spent_.surrogate},
                                                      {"queries", spent_.fitting_queries}}}});
  result.details.add("spent", spent_);
}

}  // namespace stillfair
