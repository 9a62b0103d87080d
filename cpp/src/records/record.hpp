#pragma once

#include <stillfair/request.hpp>

#include "records/cells.hpp"
#include "records/storage.hpp"

// What a record holds. docs/schemas/record.schema.json describes each field.

namespace stillfair {

inline constexpr std::int64_t kMaxChecks = 10'000;

// Where one model's decisions came from.
struct RecordedModel {
  std::string name;
  // column, array, file or object
  std::string form;
  // A column, or a path from the record's folder.
  std::optional<std::string> source;
  // Of its file or its parameters.
  std::optional<std::string> model_sha256;
  std::string decisions_sha256;
  Omitted<std::string> parameters_sha256;
  Omitted<std::string> state_sha256;

  bool is_model() const { return form == "file" || form == "object"; }
  void validate() const;
  STILLFAIR_FIELDS(name, form, source, model_sha256, decisions_sha256, parameters_sha256,
                   state_sha256)
};

struct RecordedData {
  std::optional<std::string> path;
  Json reading;
  // As RowHash gives them.
  std::string rows_sha256;
  std::string sample_sha256;
  std::optional<std::string> people_sha256;
  Omitted<std::string> cluster_sketch;

  STILLFAIR_FIELDS(path, reading, rows_sha256, sample_sha256, people_sha256, cluster_sketch)
};

// One of a policy's tests. Its groups are its own: their intersections with another test's would
// tell more about people.
struct RecordedTest {
  Spec policy;
  RecordedGroups groups;

  STILLFAIR_FIELDS(policy, groups)
};

struct Record {
  int format = kStoredFormat;
  // audit_record or check_record
  std::string kind;
  std::string created;
  Json versions;
  std::string command;
  // Settled. Format 1 leaves `missing` and `missing_truth` to each check.
  Spec policy;
  RecordedData data;
  // The audited model, then each update.
  std::vector<RecordedModel> models;
  RecordedGroups groups;
  // Where there are some, `policy` and `groups` are the first's.
  Omitted<std::vector<RecordedTest>> tests;
  Omitted<std::vector<std::pair<std::string, std::string>>> about;
  Json result;
  std::string sha256;

  // The checks that an audit plans, and the error that they share.
  std::int64_t checks() const { return policy.checks.value_or(0); }
  double delta() const { return policy.delta.value_or(0); }
  // Those of its policy, or else its only one.
  std::vector<RecordedTest> each_test() const;
  const Json& result_of(std::size_t test) const;
  void validate() const;
  STILLFAIR_FIELDS(format, kind, created, versions, command, policy, data, models, groups, tests,
                   about, result, sha256)
};

// The record of an audit, unchanged since it was written.
Record read_audit_record(const Path& path);
// The same, if updates can be checked against it.
Record read_gating_record(const Path& path);

// The column or file to read for `option_name`, where the caller names none. `path` is the
// record's.
Source recorded_source(const RecordedModel& model, const Path& path, std::string_view option_name);

// Fills in the request's spec, tests, free text and audited model from the record at its `against`.
// Refuses what contradicts the record.
void fill_from_record(Request& request, const Record& record);

}  // namespace stillfair
