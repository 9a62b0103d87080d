#include "tasks/monitor/state.hpp"

#include <algorithm>

#include "data/names.hpp"
#include "models/sources.hpp"
#include "records/stored_spec.hpp"

namespace stillfair {
namespace {

// Format 1 had the spec in parts, under `settings`, `sources` and `audited`.
Json migrated(Json content) {
  Json policy = Spec();
  Json sources = Json::Object();
  for (const char* part : {"settings", "sources"}) {
    for (const auto& [key, value] : content[part].object()) {
      const bool is_source = key == "decision" || key == "update";
      (is_source ? sources : policy).set(key == "metric" ? "metrics" : key, value);
    }
  }
  if (Json audited = content["audited"]; !audited.is_null()) {
    policy.set("bound", audited["bound"]);
    audited.erase("bound");
    content.set("audited", std::move(audited));
  }
  content.erase("settings");
  content.set("policy", std::move(policy));
  content.set("sources", std::move(sources));
  if (content["first_format"].is_null()) content.set("first_format", 1);
  return content;
}

void validate(const MonitorState& state) {
  require_valid(state.first_format >= 1 && state.first_format <= kStoredFormat, "first_format");
  require_one_of(state.kind, {"monitor_state"}, "kind");
  require_one_of(state.watches, {"update", "record"}, "watches");
  require_valid(state.watches_update() || state.audited, "audited");
  require_valid(state.labels.size() == 2, "labels");
  require_valid(state.groups.size() <= Tally::kMaxGroupsInAll, "groups");
  if (state.audited) require_sha256(state.audited->sha256, "audited.sha256");
  require_valid(state.largest_cluster.value_or(1) >= 1, "largest_cluster");
  for (const StoredBatch& batch : state.batches) {
    require_valid(batch.largest_cluster.value_or(1) >= 1, "largest_cluster");
  }
  if (!state.baseline) return;
  state.baseline->model.validate();
  for (const RecordedGroup& group : state.baseline->groups) group.validate();
  require_one_of(state.baseline->proof.value_or("file"), {"file", "parameters", "state"}, "proof");
}

Omitted<std::string> place_of(const DecisionSource& source) {
  if (source.file) return std::filesystem::absolute(*source.file).lexically_normal().string();
  if (source.column && !source.column->array) return source.column->name;
  return {};
}

}  // namespace

Baseline Baseline::of(const DecisionSource& source, const std::optional<Record>& record) {
  if (record) {
    const RecordedModel& audited = record->models[0];
    // Production logs a model's decisions in a column.
    const bool is_logged = !source.model && audited.is_model();
    return {audited, record->groups, is_logged ? Proof() : proof_of(audited, source)};
  }
  const std::string name = printable(source.name);
  RecordedModel model{name, form_of(source), name, model_hashes({&source, 1})[0],
                      std::string(64, '0')};
  const FittedHashes fitted = fitted_hashes(source);
  if (fitted.parameters) model.parameters_sha256 = *fitted.parameters;
  if (fitted.state) model.state_sha256 = *fitted.state;
  return {model};
}

void Baseline::admit(const DecisionSource& source, std::string_view last_update) {
  if (source.column && !last_update.empty() &&
      name_key(source.column->name) == name_key(last_update)) {
    refuse_another_model(model, source);
  }
  const Proof latest = source.model && model.is_model() ? proof_of(model, source) : Proof();
  if (proof) proof = latest;
}

Json BatchFile::json() const { return Json::Array{name, size, digest}; }

void BatchFile::read(const Json& json) {
  const Json::Array& items = json.array();
  require_valid(items.size() == 3, "files");
  *this = {items[0].text(), from_json<std::uint64_t>(items[1]), items[2].text()};
}

Json StoredLook::json() const {
  return Json::Array{alarm, change.estimate, change.low, change.high, by_ratio, by_floor};
}

void StoredLook::read(const Json& json) {
  const Json::Array& items = json.array();
  // Format 1 has only the first four.
  require_valid(items.size() >= 4 && items.size() <= 6, "look");
  const auto number = [&](int at) { return items[at].is_null() ? kUndefined : items[at].number(); };
  alarm = items[0].boolean();
  change = {number(1), number(2), number(3)};
  by_ratio = items.size() > 4 && items[4].boolean();
  by_floor = items.size() > 5 && items[5].boolean();
}

void StoredGroup::read(const Json& json) {
  values = from_json<Values>(json["group"]);
  within = from_json<Values>(json["within"]);
}

MonitorState MonitorState::started(const Spec& spec, bool has_update,
                                   const std::optional<Record>& record) {
  require(has_update || record,
          "Give `update`, to watch its change from `decision`, or `against`, an audit's record to "
          "watch `decision` against.");
  MonitorState state{.watches = has_update ? "update" : "record", .policy = spec};
  if (!record) return state;
  state.first_format = record->format;
  const Json& result = record->result_of(0);
  if (spec.cluster) state.largest_cluster = result["largest_cluster"].number();
  // The audit has shown that its positive values occur.
  for (const std::string& label : spec.positive) state.labels[0][label_key(label)] = label;
  for (const std::string& label : spec.truth_positive) state.labels[1][label_key(label)] = label;
  Audited& audited = state.audited.emplace(Audited{record->sha256});
  if (has_update) return state;
  const Tally tally = audited_tally(record->groups, false);
  for (std::size_t at = 0; at < record->groups.size(); ++at) {
    state.groups.push_back({record->groups[at].name()});
    audited.cells.push_back(short_cells(tally, at, at));
    if (!record->groups[at].compared) audited.left_out.push_back(at);
  }
  return state;
}

StateFile StateFile::at(const Path& path) {
  StateFile file;
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return file;
  const bool intact = read_content(path, "state", [&](const Json& content) {
    if (content["kind"] == Json(file.kind)) {
      file = from_json<StateFile>(content);
      file.is_policy = true;
    } else {
      const bool is_old = content.find("settings") != nullptr;
      file.tests.push_back(from_json<MonitorState>(is_old ? migrated(content) : content));
    }
    require_valid(!file.tests.empty(), "tests");
    for (const MonitorState& state : file.tests) validate(state);
  });
  require(intact, printable(path.string()),
          " has been changed since the monitor wrote it. Restore it, or start again with a new "
          "`state`.");
  for (MonitorState& state : file.tests) state.format = kStoredFormat;
  return file;
}

void StateFile::write(const Path& path) const {
  write_document(path, is_policy ? Json(*this) : Json(tests[0]), true, -1);
}

void MonitorState::fill(Request& request) const {
  const auto is_free = [&](std::string_view member) {
    if (member == "missing") return first_format == 1 && policy.missing.value_or(Texts()).empty();
    return member == "truth" || member == "count" || member == "id" || member == "features" ||
           member == "categorical" || member == "missing_truth";
  };
  const std::string remedy = say("start again with a new `state`");
  request.spec =
      filled_from(request.spec, policy, {"the monitor's state", remedy, first_format, is_free});
  if (!request.decision && sources.decision) request.decision = source_named(*sources.decision);
  if (request.updates.empty() && sources.update) request.updates = {source_named(*sources.update)};
}

void MonitorState::admit(const Inputs& inputs, const std::optional<Record>& record) {
  const std::vector<DecisionSource>& models = inputs.decisions.sources;
  require(watches_update() == (models.size() > 1),
          watches_update()
              ? "This state watches an update, so give `update`."
              : "This state watches `decision` against a record. For `update`, use a new `state`.");
  if (baseline) {
    const std::string last_update = sources.update.value_or("");
    baseline->admit(models[0], last_update == sources.decision.value_or("") ? "" : last_update);
  } else if (watches_update()) {
    baseline = Baseline::of(models[0], record);
  }
  sources = {place_of(models[0]), watches_update() ? place_of(models[1]) : std::nullopt};

  // The groups keep the names of their first columns.
  Spec latest = inputs.spec;
  std::tie(latest.group, latest.within, latest.bins) =
      std::tie(policy.group, policy.within, policy.bins);
  for (std::optional<ColumnName>* column : {&latest.truth, &latest.count, &latest.id}) {
    if (*column && (*column)->array) column->reset();
  }
  latest.drop_missing = false;
  policy = std::move(latest);
}

std::vector<ShortCells> MonitorState::place(const Counts& counts) {
  std::map<Group, std::size_t> numbers;
  for (std::size_t at = 0; at < groups.size(); ++at) numbers[groups[at].key()] = at;
  std::vector<ShortCells> cells;
  for (std::size_t at = 0; at < counts.groups.size(); ++at) {
    if (counts.tally.rows(at) == 0) continue;
    const auto [found, is_new] = numbers.try_emplace(counts.groups[at].key(), groups.size());
    if (is_new) groups.push_back({counts.groups[at]});
    cells.push_back(short_cells(counts.tally, at, found->second));
  }
  std::ranges::sort(cells);
  return cells;
}

}  // namespace stillfair
