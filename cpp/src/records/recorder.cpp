#include "records/recorder.hpp"

#include <set>

#include "records/audited_model.hpp"

namespace stillfair {
namespace {

constexpr std::int64_t kDefaultChecks = 10;

std::optional<std::string> place_of(const DecisionSource& source, const Path& folder) {
  if (source.column) return source.column->name;
  if (!source.file) return {};
  return printable(absolute(*source.file).lexically_normal().lexically_relative(folder).native());
}

}  // namespace

Recorder::Recorder(const Request& request, const Inputs& inputs)
    : row_hash(inputs), request_(request), inputs_(inputs) {
  const std::int64_t checks = inputs.spec.checks.value_or(kDefaultChecks);
  require(checks >= 1 && checks <= kMaxChecks, "`checks` is ", checks,
          ". Give a whole number from 1 to ", with_commas(kMaxChecks), '.');
  model_hashes_ = model_hashes(inputs.decisions.sources);
  // Before it decides any row, which may fill a cache.
  if (request.save) fitted_ = fitted_hashes(inputs.decisions.sources[0]);
}

Json Recorder::hashes() const {
  return named_hashes(row_hash.rows(), inputs_.decisions.names(), model_hashes_);
}

RecordedData Recorder::data() const {
  return {request_.origin.data_path, request_.origin.reading, row_hash.rows(),
          row_hash.sample(),         row_hash.people(),       row_hash.clusters()};
}

std::vector<RecordedModel> Recorder::models(const Counts& counts) const {
  const Path folder = real_path(request_.save.value_or("record")).parent_path();
  std::vector<RecordedModel> models;
  for (const DecisionSource& source : inputs_.decisions.sources) {
    const std::size_t at = models.size();
    models.push_back({printable(counts.names[at]), form_of(source), place_of(source, folder),
                      model_hashes_[at], row_hash.decisions(at, cell_rows(counts.tally, at))});
  }
  if (fitted_.parameters) models[0].parameters_sha256 = *fitted_.parameters;
  if (fitted_.state) models[0].state_sha256 = *fitted_.state;
  return models;
}

Record Recorder::record(Json result, const Counts& counts, std::vector<RecordedTest> tests) const {
  RecordedTest first = tests.empty() ? recorded_test(inputs_.spec, result, counts) : tests[0];
  Record record{.kind = result["kind"].text().ends_with("check") ? "check_record" : "audit_record",
                .created = created_,
                .versions = Json::Object{{"stillfair", STILLFAIR_VERSION}},
                .command = request_.origin.command,
                .policy = std::move(first.policy),
                .data = data(),
                .models = models(counts),
                .groups = std::move(first.groups)};
  for (const auto& [name, version] : request_.origin.versions.object()) {
    record.versions.set(name, version);
  }
  if (!tests.empty()) record.tests = std::move(tests);
  record.about = from_json<decltype(record.about)>(result["about"]);
  record.result = std::move(result);
  return record;
}

RecordedTest recorded_test(Spec spec, const Json& result, const Counts& counts) {
  // The result has the share of delta that it ran at, and the reference as the rows spell it.
  spec.delta = result["delta"].number();
  spec.reference = from_json<std::optional<Values>>(result["reference"]);
  spec.missing = spec.missing.value_or(Texts());
  if (const Json* range = result.find("range")) {
    spec.range = from_json<std::vector<double>>(*range);
    if (result["range_was_seen"].boolean()) spec.range_was_seen = true;
  }
  if (result["kind"] != "check" && result["queries"].is_null())
    spec.checks = spec.checks.value_or(kDefaultChecks);

  RecordedGroups groups = recorded_groups(counts.tally, counts.groups);
  std::set<std::string> left_out;
  for (const Json& group : result["left_out"].array()) left_out.insert(group.dump());
  for (RecordedGroup& group : groups) {
    group.compared = !left_out.contains(group.name().json().dump());
  }
  return {std::move(spec), std::move(groups)};
}

}  // namespace stillfair
