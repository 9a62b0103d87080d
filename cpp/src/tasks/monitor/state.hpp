#pragma once

#include <map>

#include "counts/counts.hpp"
#include "records/audited_model.hpp"
#include "stats/bounds/bound.hpp"

// The monitor's state: its spec, and each batch's cell counts with the look that followed.

namespace stillfair {

// The model that an update is compared with, which is the same in every batch.
struct Baseline {
  RecordedModel model;
  // The record's. Empty without one, where the first batch's decision is the model.
  RecordedGroups groups;
  // None once any batch has gone unconfirmed.
  Proof proof;

  // From the first batch's decision.
  static Baseline of(const DecisionSource& source, const std::optional<Record>& record);
  // A column may be renamed, but the last batch's update may not take the model's place.
  void admit(const DecisionSource& source, std::string_view last_update);
  STILLFAIR_FIELDS(model, groups, proof)
};

// Stored as a list of its members, as is StoredLook.
struct BatchFile {
  std::string name;
  std::uint64_t size = 0;
  std::string digest;

  Json json() const;
  void read(const Json& json);
};

struct StoredLook {
  bool alarm = false;
  Interval change;
  bool by_ratio = false;
  bool by_floor = false;

  Json json() const;
  void read(const Json& json);
};

struct StoredBatch {
  std::string id;
  std::string added;
  std::vector<ShortCells> cells;
  StoredLook look;
  Omitted<std::vector<BatchFile>> files;
  // A hash of its rows in order, if they were enough to tell it from any other batch.
  Omitted<std::string> content;
  // The rows of its largest cluster.
  Omitted<double> largest_cluster;
  // The text of a sketch of its clusters, while it is among the latest.
  Omitted<std::string> cluster_sketch;
  // For a mean: the histograms of its numbers.
  Omitted<Json> amounts;

  STILLFAIR_FIELDS(id, added, cells, look, files, content, largest_cluster, cluster_sketch, amounts)
};

struct StoredGroup : Group {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): a state always has "within".
  Json json() const { return Json::Object{{"group", values}, {"within", within}}; }
  void read(const Json& json);
};

// From each label's key to a spelling of it.
using Labels = decltype(Seen::labels);

struct MonitorState {
  // The latest batch's columns or model files. Arrays and objects are given again each time.
  struct Sources {
    Omitted<std::string> decision;
    Omitted<std::string> update;
    STILLFAIR_FIELDS(decision, update)
  };
  // The record that it was started against. Its groups are the state's first.
  struct Audited {
    std::string sha256;
    // Empty if the monitor watches an update.
    std::vector<ShortCells> cells;
    std::vector<std::size_t> left_out;
    STILLFAIR_FIELDS(sha256, cells, left_out)
  };

  int format = kStoredFormat;
  std::string kind = "monitor_state";
  // update or record
  std::string watches;
  // Settled.
  Spec policy;
  Sources sources;
  std::optional<Audited> audited;
  // Those that the decisions have had, then the truth's.
  std::vector<Labels> labels{{}, {}};
  std::vector<StoredGroup> groups;
  std::vector<StoredBatch> batches;
  Omitted<Baseline> baseline;
  // The format that it was started in, which says what that call meant by its options.
  int first_format = kStoredFormat;
  // The rows of the record's largest cluster.
  Omitted<double> largest_cluster;
  // The policy's free text.
  Omitted<Json> about;
  std::string sha256;

  // Before its first batch.
  static MonitorState started(const Spec& spec, bool has_update,
                              const std::optional<Record>& record);

  bool watches_update() const { return watches == "update"; }
  // Fills in what the request leaves out. Options chosen after seeing the batches would void the
  // guarantee, so it refuses those.
  void fill(Request& request) const;
  // Keeps what the next batch may leave out, and refuses another model than the first batch's.
  void admit(const Inputs& inputs, const std::optional<Record>& record);
  // A batch's cells under the state's numbers for its groups. It adds the groups that are new.
  std::vector<ShortCells> place(const Counts& counts);

  STILLFAIR_FIELDS(format, kind, watches, policy, sources, audited, labels, groups, batches,
                   baseline, first_format, largest_cluster, about, sha256)
};

// A state's file. Without a policy's tests it holds just the one state.
struct StateFile {
  int format = kStoredFormat;
  std::string kind = "policy_monitor_state";
  // All have the same batches.
  std::vector<MonitorState> tests;
  std::string sha256;
  bool is_policy = false;

  // With no tests if there is no such file yet.
  static StateFile at(const Path& path);
  void write(const Path& path) const;
  STILLFAIR_FIELDS(format, kind, tests, sha256)
};

// The result, afresh from the state's counts. A last batch that was just `counted` gets its look.
Result look_again(MonitorState& state, bool counted);

}  // namespace stillfair
