#include "tasks/queries/asking.hpp"

#include <algorithm>
#include <random>

#include "base/parallel.hpp"
#include "records/outputs.hpp"
#include "records/storage.hpp"
#include "tasks/abilities.hpp"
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
Request fit_for_queries(Request request) {
  refuse_if(request.against.has_value(), "against",
            "A record confirms its model by counted decisions, and these are estimated");
  refuse_if(request.fresh, "fresh", "It needs `against`");
  require(request.tests.empty(), "A `policy` with tests does not go with `queries`, which are ",
          "dealt among one set of groups. Run each test by itself.");
  require_able("queries", request);
  Spec& spec = request.spec;
  if (spec.truth && spec.metrics.empty()) {
    spec.shown_metrics = shown_by_default();
    std::erase_if(spec.shown_metrics,
                  [](const std::string& name) { return !properties_named(name)[0].is_paired(); });
  }
  spec = settled(std::move(spec));
  refuse_if(request.save.has_value(), "save",
            "A record holds counted decisions, and these are estimated. Keep the `json`, the "
            "`report` and the journal instead");
  refuse_if(spec.checks.has_value(), "checks", "It needs `save`");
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
  request.hashed = false;
  return request;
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
  for (const Feature& feature : sample.whole->features) {
    if (feature.is_coded) categorical.push_back(columns.size());
    columns.push_back(feature.is_coded ? column_of(feature.codes) : column_of(feature.numbers));
  }
  return {.features = {rows.size(), std::move(columns)},
          .categorical = std::move(categorical),
          .group = rows.group,
          .groups = rows.groups,
          .truth = rows.truth ? &*rows.truth : nullptr,
          .truth_missing = rows.truth_missing ? &*rows.truth_missing : nullptr};
}

std::string surrogate_named(std::optional<Family> family) {
  if (!family) return "constant";
  return family == Family::boosted ? "boosted trees" : family == Family::mlp ? "mlp" : "linear";
}

// The next audit of the same address must not find these answers, as its model may be new.
Path finished_name(const Path& path) {
  std::string stamp = now();
  std::erase_if(stamp, [](char letter) { return letter == ':' || letter == '-'; });
  return say(path.stem().string(), '-', stamp, '-', hex(std::random_device()(), 4), ".journal");
}

}  // namespace

Asking::Asking(Request request, QueryOptions options, std::shared_ptr<QueryHost> host)
    : request_(fit_for_queries(std::move(request))),
      options_(std::move(options)),
      box_(request_, std::move(host)) {
  require(options_.batch_size > 0, "`batch_size` is 0. Give 1 or more.");
}

Result Asking::audit() {
  refuse_if(request_.spec.min_ratio.has_value(), "min_ratio",
            "A verdict needs counted decisions. Read the interval of the lowest ratio instead");
  refuse_if(request_.spec.scale == "ratio", "scale",
            "It measures a change against a record. The audit shows each ratio anyway");
  const Sample sample = read({});
  const HeldRows& whole = *sample.whole;
  const References references = references_of(whole.counts.groups, whole.spec);
  Spec shown = whole.spec;
  shown.metrics = shown.shown_metrics;
  const Policy policy = policy_of(shown);
  const std::vector<PropertyAudit> audits =
      stillfair::audit(survey_of(sample, sample.audited(), policy), whole.strata, policy,
                       {references, request_.threads});
  Result result = audited_as(audits, whole.counts, whole.spec, whole.strata, references).result;
  add_spending(result);
  return result;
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

  Prospected run{.sample = read(plan.features)};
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

Sample Asking::read(const Texts& features) {
  std::vector<Path> model_file;
  if (const std::optional<Path>& file = box_.source().file) model_file.push_back(*file);
  const Decisions listed = listed_in(request_);
  if (options_.journal) {
    Outputs outputs = request_.outputs;
    outputs.emplace(outputs.begin(), "journal", *options_.journal);
    std::vector<Path> inputs = request_.data_files;
    inputs.insert(inputs.end(), model_file.begin(), model_file.end());
    require_writable(outputs, inputs);
  }
  require_safe_outputs(request_, listed.sources, model_file);
  return box_.read_pool(listed, features);
}

void Asking::open_journal() {
  std::optional<Path> path = options_.journal;
  const std::string sha256 = path || box_.is_served() ? box_.sha256() : "";
  if (!path && box_.is_served()) path = "stillfair-" + sha256.substr(0, 12) + ".journal";
  Journal& journal = journal_.emplace(path, box_.source().name, sha256);
  AnswerReader& reader = box_.reader();
  journal.drop_last_reply_unless([&](const Json::Array& some) { return reader.can_read(some); });
  if (!journal.rows().empty()) reader.require_sense(journal.answers(journal.rows()));
}

Survey Asking::survey_of(const Sample& sample, const AuditedRows& rows, const Policy& policy,
                         Sample* training) {
  const Scope scope = scope_named(options_.scope);
  open_journal();
  const Journal& journal = journal_.value();
  const std::size_t labels = training != nullptr ? training->size() : 0;
  const std::size_t held = journal.rows().size();
  const Progress progress("Asking the model", std::min(options_.queries, sample.size() + labels));
  const Ask of_sample = [&](const RowList& places) {
    return ask(taken(sample.rows, places), progress);
  };
  Survey asked = survey(pool_of(sample, rows), rows.strata, policy, of_sample,
                        {options_.queries - labels, scope, request_.spec.seed, request_.threads});
  if (training != nullptr) training->decision = ask(training->rows, progress);

  const std::size_t queries = asked.answers.rows.size() + labels;
  const std::size_t reused = queries - (journal.rows().size() - held);
  spent_ = {queries, reused, options_.scope, surrogate_named(asked.family), asked.fitting_queries,
            labels};
  notes_ = box_.reader().notes();
  const Path path = journal.path().value_or("");
  if (reused > 0) {
    notes_.push_back(note(counted(reused, "answer"), " came from the journal ",
                          printable(path.string()), ", begun ", printable(journal.created()),
                          ". If the model has changed since, start another journal."));
  }
  if (!path.empty() && !options_.journal && !journal.rows().empty()) {
    finished_ = finished_name(path);
    notes_.push_back(note("The answers are in ", finished_->string(),
                          ". To use them again, give it as `journal`."));
  }
  return asked;
}

Bits Asking::ask(const RowList& rows, const Progress& progress) {
  Journal& journal = journal_.value();
  RowList unpaid = rows;
  progress.advance(std::erase_if(unpaid, [&](std::uint32_t row) { return journal.has(row); }));
  for (std::span left(unpaid); !left.empty();) {
    check_interrupt();
    const std::span next = left.first(std::min(left.size(), options_.batch_size));
    const RowList part(next.begin(), next.end());
    const Json::Array answers = box_.answers(part);
    journal.add(part, answers);
    box_.reader().require_sense(answers);
    progress.advance(part.size());
    left = left.subspan(part.size());
  }
  return box_.reader().decisions(journal.answers(rows));
}

void Asking::add_spending(Result& result) const {
  add_notes(result, notes_);
  add_members(result.json,
              Json::Object{{"queries", spent_.queries},
                           {"queries_reused", spent_.reused},
                           {"scope", spent_.scope},
                           {"surrogate", Json::Object{{"family", spent_.surrogate},
                                                      {"queries", spent_.fitting_queries}}}});
  result.details.add("spent", spent_);
}

std::string Asking::kept() const {
  if (!journal_ || !journal_->path() || journal_->rows().empty()) return "";
  return say("The ", counted(journal_->rows().size(), "answer"), " so far are kept in ",
             printable(journal_->path()->string()), ", and the same command goes on from them.");
}

void Asking::close(bool is_delivered) {
  std::error_code failure;
  if (is_delivered && journal_ && finished_) {
    std::filesystem::rename(journal_->path().value(), *finished_, failure);
  }
  const std::string still_kept = kept();
  journal_.reset();
  require(!failure, "The journal cannot be renamed: ", failure.message(), ". ", still_kept);
}

}  // namespace stillfair
