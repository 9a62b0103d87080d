#include <stillfair/tasks.hpp>

#include "records/audited_model.hpp"
#include "records/differences.hpp"
#include "records/recorder.hpp"
#include "tasks/queries/asking.hpp"
#include "tasks/results/checked.hpp"
#include "tasks/tests.hpp"

namespace stillfair {
namespace {

// Counts the rows which every model decided: all that format 1 lists.
class WholeRows : public Observer {
 public:
  void see(const ReadRows& read) override {
    if (tables_.empty() || tables_.back().source != read.batch->source) {
      tables_.push_back(
          {read.batch->source, Tally(read.rows.updates.size(), !read.rows.weight.empty())});
    }
    Rows whole = read.rows;
    whole.undecided.clear();
    whole.dropped = read.incomplete;
    tables_.back().tally.add(whole);
    tables_.back().spelled = read.spelled;
  }

  Counts counts_like(Counts counts, const Inputs& inputs) const {
    counts.tally = Tally(counts.tally.updates(), counts.tally.weighted());
    counts.tally.ensure_groups(counts.groups.size());
    std::int64_t sample = 0;
    for (const Counted& table : tables_) {
      counts.tally.absorb(table.tally, inputs.by_sample
                                           ? std::vector{sample++}
                                           : counts.places_of(table.spelled, inputs.spec));
    }
    return counts;
  }

 private:
  struct Counted {
    std::shared_ptr<TableState> source;
    Tally tally;
    std::vector<Spelled> spelled;
  };
  std::vector<Counted> tables_;
};

Spec spec_for(const Record& record, Spec spec, const Spec& given) {
  // No number was then refused for looking like a code.
  if (record.format == 1) spec.missing = Texts{"none"};
  for (const auto columns : {&Spec::group, &Spec::within}) {
    if (!(given.*columns).empty()) spec.*columns = given.*columns;
  }
  for (const auto column : {&Spec::truth, &Spec::count, &Spec::weight, &Spec::id}) {
    if (given.*column) spec.*column = given.*column;
  }
  if (given.group_probability) spec.group_probability = given.group_probability;
  if (given.cluster) spec.cluster = given.cluster;
  return spec;
}

std::vector<Spec> specs_for(const Record& record, const Request& request) {
  const std::vector<RecordedTest> tests = record.each_test();
  std::vector<Spec> specs = specs_of(request);
  if (request.tests.empty()) specs.assign(tests.size(), request.spec);
  require(specs.size() == tests.size(), "The record has ", counted(tests.size(), "test"),
          ". Give as many.");
  require(tests.size() == 1 || !request.tests.empty() || group_columns(request.spec).empty(),
          "The record has several tests. Give each its `group` and `within` in a `policy`.");
  for (std::size_t at = 0; at < specs.size(); ++at) {
    specs[at] = spec_for(record, tests[at].policy, specs[at]);
  }
  return specs;
}

// Updates that have the record's names may come in any order.
std::vector<Source> updates_for(const Record& record, const Path& path, std::vector<Source> given) {
  std::map<std::string_view, const Source*> named;
  for (const Source& update : given) named[update.name] = &update;
  if (!given.empty() && given.size() + 1 != record.models.size()) return given;
  std::vector<Source> updates;
  for (const RecordedModel& model : std::span(record.models).subspan(1)) {
    if (given.empty()) {
      updates.push_back(recorded_source(model, path, "update"));
    } else if (const auto found = named.extract(model.name)) {
      updates.push_back(*found.mapped());
    } else {
      return given;
    }
  }
  return updates;
}

struct Recomputed {
  Record record;
  Counts counts;
};

Recomputed check_again(const Record& record, const Request& request, const Tests& tests,
                       Recorder& recorder) {
  WholeRows whole;
  Observers observers{&recorder.row_hash};
  const bool lists_whole_rows = record.format == 1 && tests.inputs[0].spec.drop_missing;
  if (lists_whole_rows) observers.push_back(&whole);
  const TestCounts counts = tests.count(request, observers);
  const std::vector<RecordedTest> recorded = record.each_test();
  const auto judged = [&](std::size_t at) {
    const Spec& spec = tests.inputs[at].spec;
    std::ranges::transform(record.models, counts[at]->names.begin(), &RecordedModel::name);
    const Json& result = record.result_of(at);
    const Json& against = result["against"];
    std::optional<Strata> strata;
    if (!against.is_null()) {
      strata = recorded_strata(*counts[at], recorded[at].groups, policy_of(spec));
    }
    Checked checked = check_counts(counts[at], spec, request.threads, std::move(strata), nullptr,
                                   against.is_null() ? nullptr : &result);
    // That rests on the audit's record, which is not at hand.
    if (against["withheld"] == true) checked.withhold();
    return checked.result();
  };
  const Json json = tests.result(tests.each(judged)).json;
  const Counts& first = *counts[0];
  if (lists_whole_rows && first.partly_decided > 0) {
    return {recorder.record(json, whole.counts_like(first, tests.inputs[0])), first};
  }
  return {recorder.record(json, first, tests.recorded(json, counts)), first};
}

Recomputed recompute(const Record& record, const Path& path, Request request) {
  set_specs(request, specs_for(record, request), record.tests.has_value());
  if (is_by_queries(record)) return {replayed(record, path, std::move(request))};
  if (!request.decision) request.decision = recorded_source(record.models[0], path, "decision");
  request.updates = updates_for(record, path, std::move(request.updates));
  const Tests tests(request, {.verifying = true, .labels = LabelUse::classes});
  require(tests.inputs[0].decisions.sources.size() == record.models.size(), "The record has ",
          counted(record.models.size() - 1, "update"), ". Give as many.");
  Recorder recorder(request, tests.inputs[0]);
  if (record.kind != "audit_record") return check_again(record, request, tests, recorder);
  auto [results, counts] = tests.audit(request, {&recorder.row_hash});
  std::vector<Cutoff> cutoffs = counts[0]->cutoffs;
  for (Cutoff& cutoff : cutoffs) cutoff.name = record.models[0].name;
  for (Result& result : results) {
    result.json.set("decision", record.models[0].name);
    result.json.set("cutoffs", cutoffs);
  }
  const Json json = tests.result(std::move(results)).json;
  return {recorder.record(json, *counts[0], tests.recorded(json, counts)), *counts[0]};
}

Recomputed recompute_as_read(const Record& record, const Path& path, Request request,
                             const Reread& reread) {
  if (!reread) return recompute(record, path, std::move(request));
  // How to read a file holds for that file alone.
  const auto file_of = [](const std::optional<std::string>& place) {
    return (Path(place.value_or("")) / "").parent_path().filename();
  };
  const bool is_same_file = file_of(record.data.path) == file_of(request.origin.data_path);
  Json reading = is_same_file ? record.data.reading : Json::Object();
  try {
    return recompute(record, path, reading.object().empty() ? std::move(request) : reread(reading));
  } catch (const std::exception& error) {
    // Only a doubt about the decimal mark, which may reach here as a host's own error.
    const bool is_doubt = std::string_view(error.what()).find(" point or ") != std::string::npos;
    if (record.format > 1 || !is_doubt) throw;
  }
  // As the record's maker read such numbers.
  reading.set("decimal", "point");
  return recompute(record, path, reread(reading));
}

}  // namespace

Result verify(const Path& record, Request request, const Reread& reread) {
  const auto [recorded, intact] = read_document<Record>(record, "record");
  const auto [found, counts] = recompute_as_read(recorded, record, std::move(request), reread);
  Differences differences;
  if (!intact) differences.push_back({"the record's own hash", recorded.sha256, "edited"});
  compare_rows(recorded, found, differences);
  const bool rows_confirmed = differences.empty();
  compare_results(recorded, found, differences);

  Result result = result_of_kind("verify");
  add_members(result.json,
              Json::Object{{"verified", differences.empty()},
                           {"record", printable(record.native())},
                           {"rows", found.result["rows"]},
                           {"differences", differences},
                           {"rows_confirmed", rows_confirmed},
                           {"corrections",
                            differences.empty() ? Texts() : corrections_since(recorded, counts)}});
  add_notes(result, from_json<Texts>(found.result["notes"]));
  return result;
}

}  // namespace stillfair
