#include "records/record.hpp"

#include <algorithm>

#include "records/stored_spec.hpp"
#include "records/tests.hpp"
#include "stats/settled.hpp"

namespace stillfair {
namespace {

void validate_policy(const Spec& policy) {
  require_valid(!policy.metrics.empty() && !policy.shown_metrics.empty(), "metrics");
  require_valid(policy.rule && policy.bound && policy.min_share, "policy");
  // An audit of a mean may have none.
  require_valid(policy.epsilon || !settled({.metrics = policy.metrics}).epsilon, "policy");
  require_valid(policy.delta > 0 && policy.delta <= 0.5, "delta");
  require_valid(!policy.checks || (policy.checks >= 1 && policy.checks <= kMaxChecks), "checks");
  require_valid(std::in_range<std::int64_t>(policy.seed), "seed");
  require_one_of(policy.missing_truth.value_or("unknown"), {"unknown", "random"}, "missing_truth");
}

void validate_test(const Spec& policy, const RecordedGroups& groups) {
  validate_policy(policy);
  require_valid(!groups.empty() && groups.size() <= Tally::kMaxGroupsInAll, "groups");
  for (const RecordedGroup& group : groups) group.validate();
}

void validate_data(const RecordedData& data) {
  require_sha256(data.rows_sha256, "rows_sha256");
  require_sha256(data.sample_sha256, "sample_sha256");
  require_sha256(data.people_sha256, "people_sha256");
  for (const auto& [name, value] : data.reading.object()) {
    require_one_of(name, {"columns", "delimiter", "encoding", "decimal", "sheet"}, "reading");
    if (value.kind() != Json::Kind::text) from_json<Texts>(value);
  }
}

// Whether a check may give this member of the spec a value of its own.
bool is_free(std::string_view member, const Spec& policy, const Record& record) {
  if (member == "missing" || member == "missing_truth") return record.format == 1;
  // It changes a verdict only where groups are judged against it.
  if (member == "reference") {
    return record.format == 1 || (!policy.reference && !policy_of(policy).judges_by_reference());
  }
  // A check may add what the audit had no use for.
  if (member == "truth" || member == "truth_positive") return !policy.truth;
  if (member == "count") return !policy.count;
  if (member == "max_weight") return !policy.max_weight;
  if (member == "max_cluster") return !policy.max_cluster;
  // Features reach only the models that do not name their own, and an audited model with none
  // recorded does.
  if (member == "features") return !record.models[0].is_model() || policy.features.empty();
  if (member == "categorical") return !record.models[0].is_model();
  return member == "update_threshold";
}

Spec filled_test(Spec given, Spec fixed, const Record& record) {
  require(!given.checks || given.checks == fixed.checks, "`checks` contradicts the record, which ",
          "plans ", record.checks(), ". Leave it out, or audit again to set a new policy.");
  given.checks.reset();
  fixed.update_threshold.reset();
  return filled_from(std::move(given), fixed,
                     {"the record", "audit again to set a new policy", record.format,
                      [&](std::string_view member) { return is_free(member, fixed, record); }});
}

}  // namespace

void RecordedModel::validate() const {
  require_one_of(form, {"column", "array", "file", "object"}, "form");
  require_sha256(model_sha256, "model_sha256");
  require_sha256(decisions_sha256, "decisions_sha256");
  require_sha256(parameters_sha256, "parameters_sha256");
  require_sha256(state_sha256, "state_sha256");
}

std::vector<RecordedTest> Record::each_test() const {
  return tests ? *tests : std::vector<RecordedTest>{{policy, groups}};
}

const Json& Record::result_of(std::size_t test) const {
  return tests ? result["tests"].array().at(test) : result;
}

void Record::validate() const {
  require_one_of(kind, {"audit_record", "check_record"}, "kind");
  for (const Json::Member& version : versions.object()) {
    require_valid(version.value.kind() == Json::Kind::text, "versions");
  }
  validate_test(policy, groups);
  if (tests) {
    require_valid(!tests->empty() && result["tests"].kind() == Json::Kind::array &&
                      result["tests"].array().size() == tests->size(),
                  "tests");
    for (const RecordedTest& test : *tests) validate_test(test.policy, test.groups);
  }
  validate_data(data);
  require_valid(!models.empty(), "models");
  for (const RecordedModel& model : models) model.validate();
  require_valid(result.kind() == Json::Kind::object, "result");
}

Record read_audit_record(const Path& path) {
  auto [record, intact] = read_document<Record>(path, "record");
  const std::string name = printable(path.native());
  require(intact, name, " has been changed since it was written. Restore it; stillfair verify ",
          "names what differs.");
  require(
      record.kind != "audit_record" || record.result["queries"].is_null(), name,
      " records an audit by ",
      "`queries`, whose rates are estimates. Updates are held to counted ones: audit the model ",
      "on every row of a sample, without `queries`.");
  require(record.kind == "audit_record" && record.policy.checks, name, " records a check. Give ",
          "the audit's record: small steps from one update to the next add up.");
  return std::move(record);
}

Record read_gating_record(const Path& path) {
  Record record = read_audit_record(path);
  require(!record.policy.above_median,
          "The record's cut-off is its own sample's median, which no update shares. Audit with "
          "`threshold` to check updates against it.");
  return record;
}

Source recorded_source(const RecordedModel& model, const Path& path, std::string_view option_name) {
  if (!model.source) {
    refuse("The record's model ", quote(model.name),
           " was a Python object, an MLflow model or an endpoint. Pass it as ", option_name, '.');
  }
  if (model.form != "file") return {.column = *model.source};
  const Path file = real_path(path).parent_path() / *model.source;
  if (std::error_code error; !is_regular_file(file, error)) {
    refuse("The record's model file is not at ", printable(file.native()), ". Give it with ",
           option(option_name), '.');
  }
  // Under its recorded name, as the path would put this machine's folders on a page.
  return {.name = model.name, .file = file};
}

void fill_from_record(Request& request, const Record& record) {
  const std::vector<RecordedTest> fixed = record.each_test();
  std::vector<Spec> specs = specs_of(request);
  if (request.tests.empty()) specs.assign(fixed.size(), request.spec);
  require(specs.size() == fixed.size(), "The policy has ", counted(specs.size(), "test"),
          ", and the record ", fixed.size(),
          ". Leave out `policy`, or audit again to set a new one.");
  for (std::size_t at = 0; at < specs.size(); ++at) {
    specs[at] =
        in_test(at, specs.size(), [&] { return filled_test(specs[at], fixed[at].policy, record); });
  }
  if (!request.decision) {
    request.decision = recorded_source(record.models[0], request.against.value_or(""), "decision");
  }
  // Outcomes arrive late, so new rows need them only if a gated metric does.
  if (!request.spec.truth && !any_needs_truth(specs)) {
    for (Spec& spec : specs) {
      spec.truth.reset();
      spec.truth_positive.clear();
    }
  }
  set_specs(request, std::move(specs), record.tests || !request.tests.empty());
  // Free text changes no verdict, so a check may word its own, such as its period.
  if (!record.about) return;
  const Json own = std::exchange(request.about, *record.about);
  for (const auto& [heading, text] : own.object()) request.about.set(heading, text);
}

}  // namespace stillfair
