#include "tasks/monitor/step.hpp"

#include <algorithm>

#include "counts/clusters.hpp"
#include "data/id_sketch.hpp"
#include "models/sources.hpp"
#include "records/outputs.hpp"
#include "tasks/abilities.hpp"
#include "tasks/monitor/batch.hpp"
#include "tasks/monitor/means.hpp"
#include "tasks/results/policy_result.hpp"
#include "tasks/results/small_groups.hpp"
#include "tasks/tests.hpp"

namespace stillfair {
namespace {

// Of a request that has no state yet.
void start_from(const Record& record, Request& request) {
  require(!record.policy.weight && !record.policy.above_median,
          "The monitor takes no record that has `weight` or `above_median`.");
  // The monitor assumes nothing of missing truth, which is safe whatever the audit did.
  const std::optional<std::string> missing_truth = request.spec.missing_truth;
  fill_from_record(request, record);
  request.spec.missing_truth = missing_truth;
}

// Of the state's groups, the first `known` are from before this batch.
void note_changed_groups(const MonitorState& state, std::ptrdiff_t known, NewBatch& batch) {
  if (batch.entry.cells.empty() || known == 0) return;
  std::vector<bool> is_present(state.groups.size());
  for (const ShortCells& own : batch.entry.cells) is_present[own[0]] = true;
  std::vector<Group> absent;
  for (std::size_t at = 0; at < state.groups.size(); ++at) {
    if (!is_present[at]) absent.push_back(state.groups[at]);
  }
  const std::vector<Group> fresh(state.groups.begin() + known, state.groups.end());
  if (!absent.empty())
    batch.notes.push_back("No rows in this batch: " + names_of(absent, 12) + '.');
  if (!fresh.empty()) batch.notes.push_back("New in this batch: " + names_of(fresh, 12) + '.');
}

// It is no refusal, since each batch may number its own clusters from the start. The oldest sketch
// then makes room for the new one.
void note_shared_clusters(std::vector<StoredBatch>& earlier, NewBatch& batch) {
  constexpr std::size_t kSketches = 12;
  if (!batch.entry.cluster_sketch) return;
  for (std::size_t number = earlier.size(); number > 0; --number) {
    const Omitted<std::string>& theirs = earlier[number - 1].cluster_sketch;
    if (!theirs || !surely_overlap(*batch.entry.cluster_sketch, *theirs)) continue;
    batch.notes.push_back(
        say("This batch shares values of its clusters with batch ", with_commas(number),
            ". Unless they are other clusters, only numbered alike, the bounds are too narrow from "
            "here on, and an alarm may be false. Keep each cluster's rows in one batch."));
    break;
  }
  if (earlier.size() >= kSketches) earlier[earlier.size() - kSketches].cluster_sketch.reset();
}

// Adds the batch to one test's state, unless that has it already.
Result with_batch(MonitorState& state, NewBatch batch, std::size_t test) {
  const std::ptrdiff_t known = std::ssize(state.groups);
  StoredBatch& entry = batch.entry;
  if (!batch.counts.empty()) {
    entry.cells = state.place(batch.counts[test]);
    batch.notes += batch.counts[test].notes;
    if (const auto* clusters = batch.counts[test].tally.summaries.find<Clusters>()) {
      entry.largest_cluster = clusters->sizes.most_rows;
      batch.notes.push_back(
          say("This batch has ", counted(clusters->sizes.clusters, "cluster"), " of up to ",
              counted(whole(*entry.largest_cluster), "row"), ", so it counts as ",
              with_commas(whole(batch.counts[test].tally.rows() / *entry.largest_cluster)),
              " independent rows. No cluster may be in another batch too."));
    }
    batch.notes += store_amounts(batch.counts[test], state, entry);
  }
  const auto twin = std::ranges::find(state.batches, entry.id, &StoredBatch::id);
  const bool is_new = twin == state.batches.end();
  if (is_new) {
    note_changed_groups(state, known, batch);
    note_shared_clusters(state.batches, batch);
    state.labels = std::move(batch.labels);
    entry.added = now();
    state.batches.push_back(std::move(entry));
  } else {
    require(twin->cells == entry.cells &&
                twin->amounts.value_or(Json()) == entry.amounts.value_or(Json()),
            "The batch ", quote(entry.id),
            " was counted before, with other rows or decisions. A counted batch cannot be changed: "
            "give new rows a new `batch_id`.");
    batch.notes = {note(quote(entry.id), " is batch ",
                        with_commas(twin - state.batches.begin() + 1),
                        " again, and counts once. If these are new rows, give ",
                        entry.files ? "another file name and " : "", "a new `batch_id`.")};
  }
  Result result = look_again(state, is_new);
  add_notes(result, batch.notes);
  return result;
}

// Fills in each of the request's tests from its state.
void continue_from(const StateFile& file, const std::string& name, Request& request) {
  require(request.tests.empty() || request.tests.size() == file.tests.size(), name, " watches ",
          counted(file.tests.size(), "test"), ", and `policy` has ", request.tests.size(),
          ". Leave it out, or start again with a new `state`.");
  std::vector<Spec> specs = specs_of(request);
  specs.resize(file.tests.size(), request.spec);
  for (std::size_t at = 0; at < specs.size(); ++at) {
    request.spec = specs[at];
    in_test(at, specs.size(), [&] { file.tests[at].fill(request); });
    specs[at] = request.spec;
  }
  set_specs(request, std::move(specs), file.is_policy);
}

Result policy_monitored(std::vector<Result> tests) {
  Json first_alarm;
  for (const Result& test : tests) {
    const Json& own = test.json["first_alarm"];
    if (!own.is_null() && (first_alarm.is_null() || own.number() < first_alarm.number())) {
      first_alarm = own;
    }
  }
  Result result = result_of_kind("policy_monitor");
  result.json.add("alarm", !first_alarm.is_null());
  result.json.add("first_alarm", first_alarm);
  for (const char* key : {"batches", "rows", "counted"}) result.json.add(key, tests[0].json[key]);
  add_tests(result, std::move(tests));
  return result;
}

}  // namespace

Result monitor(Request request, const MonitorOptions& options) {
  const Path& path = options.state;
  const std::string name = printable(path.string());
  std::vector<Path> read = request.data_files;
  if (request.against) read.push_back(*request.against);
  require_writable({{"state", path}}, read);
  std::optional<Record> record;
  if (request.against) record = read_audit_record(*request.against);

  const FileLock lock(path);
  StateFile file = StateFile::at(path);
  const bool is_first = file.tests.empty();
  if (!is_first) {
    const auto& audited = file.tests[0].audited;
    require(!record || (audited && audited->sha256 == record->sha256), name,
            " was not started against this record. Leave out `against`, or start again with a new "
            "`state`.");
    continue_from(file, name, request);
  } else if (record) {
    start_from(*record, request);
  }
  require(
      !request.spec.top,
      "The monitor does not take `top`: each batch would have cut-offs of its own, and its "
      "bounds need fixed ones. Give the cut-offs in use as `threshold` and `update_threshold`.");
  require_able("monitor", request);
  const bool assumes_range = fix_range(request);
  const Tests tests(request, {.batch_id = options.batch_id.value_or("")});
  const std::vector<Inputs>& inputs = tests.inputs;
  const std::vector<DecisionSource>& sources = inputs[0].decisions.sources;
  require(sources.size() <= 2, "The monitor watches one `update`. Give each a `state` of its own.");

  file.is_policy = tests.is_policy;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    std::optional<Record> own = record;
    if (own) own->groups = record->each_test().at(at).groups;
    if (is_first)
      file.tests.push_back(MonitorState::started(inputs[at].spec, sources.size() > 1, own));
    file.tests[at].admit(inputs[at], own);
    require_watchable(inputs[at]);
  }
  Omitted<Json>& about = file.tests[0].about;
  if (!request.about.object().empty()) about.emplace(request.about);
  require_safe_outputs(request, sources, {path});

  const NewBatch batch = read_batch(request, options, inputs, file.tests[0]);
  if (assumes_range) require_within_range(batch.counts);
  std::vector<Result> results =
      tests.each([&](std::size_t at) { return with_batch(file.tests[at], batch, at); });
  Result result = file.is_policy ? policy_monitored(std::move(results)) : std::move(results[0]);
  if (about) result.json.add("about", *about);
  if (result.json["counted"].boolean()) file.write(path);
  if (is_first) {
    add_notes(result, {say("Started the state ", name, ". Give it with every later batch.")});
  }
  return result;
}

}  // namespace stillfair
