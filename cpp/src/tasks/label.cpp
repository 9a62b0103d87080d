#include "tasks/label.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.hpp"
#include "records/audited_model.hpp"
#include "records/ledger.hpp"
#include "records/outputs.hpp"
#include "stats/labelling.hpp"
#include "tasks/abilities.hpp"
#include "tasks/results/parts.hpp"
#include "tasks/tests.hpp"

namespace stillfair {
namespace {

// Keeps each row's kind: its group as spelled, its two decisions and its truth.
struct RowKinds : Observer {
  static constexpr std::uint32_t kDropped = ~0U;
  static constexpr std::uint32_t kPerGroup = 27;

  void see(const ReadRows& read) override {
    const Rows& rows = read.rows;
    for (std::size_t row = 0; row < rows.group.size(); ++row) {
      const unsigned before = rows.decision_in(0, row);
      const unsigned after = rows.decision_in(rows.updates.size(), row);
      of_row.push_back(rows.is_dropped(row) ? kDropped
                                            : rows.group[row] * kPerGroup + before * 9 + after * 3 +
                                                  rows.truth_in(row));
    }
    spelled = read.spelled;
  }

  std::vector<std::uint32_t> of_row;
  std::vector<Spelled> spelled;
};

// The tests that labels can help, with the first one's inputs.
struct LabelPurpose {
  bool for_groups = false;
  std::vector<Spec> specs;
  Inputs inputs;
  // Labels that were drawn by one test's groups are no random sample within another's.
  bool by_decisions_alone = false;
};

// The request as the check or audit that will have the labels.
void suppose_labels(Request& request, bool for_groups) {
  std::vector<Spec> specs = specs_of(request);
  for (Spec& spec : specs) {
    if (for_groups) {
      require(!request.against || !spec.group_probability || spec.missing_group,
              "The record has no known groups, so no check against it can use any. Label for a new "
              "audit, with `group` and `missing_group` random.");
      if (spec.group_probability && !spec.missing_group) spec.missing_group = "random";
      if (spec.group_probability && spec.group.empty()) spec.group = {""};
    } else {
      require(spec.missing_truth.value_or("random") == "random",
              "These labels are a sample, to be judged with `missing_truth` random. ",
              request.against
                  ? say("The record fixes it otherwise, so no check against it could use them. ",
                        "Repeat its audit with `missing_truth` random and `force`, which keeps ",
                        "its ledger.")
                  : say("Give that, or leave it out."));
      spec.missing_truth = "random";
      if (!spec.truth) spec.truth = "";
      if (spec.metrics.empty() && request.tests.empty()) spec.metrics = {"equalized_odds"};
    }
  }
  set_specs(request, std::move(specs), !request.tests.empty());
}

LabelPurpose purpose_of(const Tests& tests, bool for_groups) {
  LabelPurpose purpose{for_groups};
  const auto grouping = [&](const Spec& spec) {
    return std::pair(for_groups ? spec.within : group_columns(spec), spec.bins);
  };
  for (const Inputs& test : tests.inputs) {
    if (for_groups ? !test.spec.group_probability : !any_needs_truth({&test.spec, 1})) continue;
    if (purpose.specs.empty()) purpose.inputs = test;
    purpose.specs.push_back(test.spec);
    purpose.by_decisions_alone |= grouping(test.spec) != grouping(purpose.specs[0]);
  }
  require(!purpose.specs.empty(),
          "No `metric` here needs outcomes, so there is nothing to label. Name one that does, such "
          "as equalized_odds.");
  purpose.inputs.other_groups.clear();
  purpose.inputs.other_known_groups.clear();
  return purpose;
}

// Stops it reading the labels' column if there is none yet.
Texts leave_out_absent(LabelPurpose& purpose, const HasColumn& has_column) {
  Inputs without = purpose.inputs;
  Spec& spec = without.spec;
  const ColumnName column = purpose.for_groups ? spec.group.at(0) : spec.truth.value();
  purpose.for_groups ? spec.group.clear() : spec.truth.reset();
  const bool is_named = !column.name.empty();
  if (is_named && (column.array || has_column(column, without.wanted()))) return {};
  purpose.inputs = std::move(without);
  if (!is_named) return {};
  return {note("There is no column ", quote(column.name), " yet, so no row has a label.")};
}

// The cells that labels are drawn within.
struct LabelFrame {
  std::vector<Group> owners;
  std::vector<LabelCell> cells;
  std::vector<std::size_t> truths;
  // For each kind of row that has no label yet, its cell.
  std::vector<std::optional<std::size_t>> cell_of;
};

LabelFrame frame_of(const RowKinds& kinds, const LabelPurpose& purpose) {
  std::vector<double> rows(kinds.spelled.size() * RowKinds::kPerGroup);
  std::vector<double> by_spelling(kinds.spelled.size());
  for (const std::uint32_t kind : kinds.of_row) {
    if (kind != RowKinds::kDropped) ++rows[kind], ++by_spelling[kind / RowKinds::kPerGroup];
  }
  const NamedGroups named = name_groups(purpose.inputs.spec, kinds.spelled, by_spelling);
  using Key = std::tuple<Group, std::size_t, std::size_t, std::size_t>;
  const auto group_of = [&](std::size_t kind) -> const Group& {
    return named.groups[named.place[kind / RowKinds::kPerGroup]];
  };
  std::map<Key, std::vector<std::size_t>> alike;
  for (std::size_t kind = 0; kind < rows.size(); ++kind) {
    if (rows[kind] == 0) continue;
    Group owner = purpose.by_decisions_alone ? Group() : group_of(kind);
    if (purpose.for_groups) owner.values.clear();
    alike[{owner, kind / 9 % 3, kind / 3 % 3, purpose.for_groups ? kind % 3 : kUnknown}].push_back(
        kind);
  }
  LabelFrame frame;
  frame.cell_of.resize(rows.size());
  for (const auto& [key, own] : alike) {
    const auto& [owner, before, after, truth] = key;
    if (frame.owners.empty() || frame.owners.back() != owner) frame.owners.push_back(owner);
    LabelCell cell{frame.owners.size() - 1, before, after};
    for (const std::size_t kind : own) {
      const Values& known = group_of(kind).values;
      cell.rows += rows[kind];
      if (purpose.for_groups ? !known.empty() && known[0] : kind % 3 != kUnknown) {
        cell.labelled += rows[kind];
      } else {
        frame.cell_of[kind] = frame.cells.size();
      }
    }
    frame.cells.push_back(cell);
    frame.truths.push_back(truth);
  }
  return frame;
}

// Spends nothing on a group that no test compares.
void leave_out_uncompared(LabelFrame& frame, const Counts& counts, const LabelPurpose& purpose) {
  if (purpose.for_groups || purpose.by_decisions_alone) return;
  std::set<Group> compared;
  for (const Spec& spec : purpose.specs) {
    const Policy policy = policy_of(spec);
    if (!std::ranges::all_of(policy.properties, &Property::between_groups)) return;
    for (const auto& stratum : strata_of(counts, policy, spec.min_share.value_or(0))) {
      for (const std::size_t group : stratum) compared.insert(counts.groups[group].key());
    }
  }
  for (LabelCell& cell : frame.cells) {
    if (!compared.contains(frame.owners[cell.owner].key())) cell.pull = 0;
  }
}

std::vector<std::uint64_t> whole_labels(std::span<const LabelCell> cells, std::uint64_t labels) {
  std::vector<std::uint64_t> chosen;
  double due = 0;
  std::uint64_t given = 0;
  for (const double more : allocated(cells, static_cast<double>(labels))) {
    due += more;
    given += chosen.emplace_back(whole(std::round(due)) - given);
  }
  require(given <= labels, "`labels` is ", labels, ", which would leave a cell with no label, and ",
          "its rows unknown. Give at least ", with_commas(given), '.');
  return chosen;
}

// A simple random sample of each cell's rows that have no label, in one pass.
std::vector<std::uint64_t> rows_to_label(const RowKinds& kinds, const LabelFrame& frame,
                                         std::vector<std::uint64_t> wanted, std::uint64_t seed) {
  std::vector<std::uint64_t> left;
  left.reserve(frame.cells.size());
  std::uint64_t labelled = 0;
  for (const LabelCell& cell : frame.cells) {
    left.push_back(whole(cell.rows - cell.labelled));
    labelled += whole(cell.labelled);
  }
  std::vector<std::uint64_t> rows;
  // With an earlier round's stream, it would choose the neighbours of that round's rows.
  Random random(seed, labelled);
  for (std::size_t row = 0; row < kinds.of_row.size(); ++row) {
    const std::uint32_t kind = kinds.of_row[row];
    const auto cell = kind == RowKinds::kDropped ? std::nullopt : frame.cell_of[kind];
    if (!cell || random.below(left[*cell]--) >= wanted[*cell]) continue;
    --wanted[*cell];
    rows.push_back(row);
  }
  return rows;
}

Json::Array label_cells_json(const LabelFrame& frame, const std::vector<std::uint64_t>& chosen) {
  const auto flag = [](std::size_t value) { return value == kUnknown ? Json() : Json(value == 1); };
  Json::Array cells;
  for (const LabelCell& cell : frame.cells) {
    const std::size_t at = cells.size();
    add_members(cells.emplace_back(frame.owners[cell.owner]),
                Json::Object{{"before", flag(cell.before)},
                             {"after", flag(cell.after)},
                             {"truth", flag(frame.truths[at])},
                             {"rows", whole(cell.rows)},
                             {"labelled", whole(cell.labelled)},
                             {"chosen", chosen[at]}});
  }
  return cells;
}

}  // namespace

Result label(Request request, std::uint64_t labels, const HasColumn& has_column) {
  std::optional<Record> record;
  if (request.against)
    fill_from_record(request, record.emplace(read_gating_record(*request.against)));
  require(request.updates.size() <= 1,
          "Labels that are chosen for one `update` are no random sample for another. Give one.");
  require(!record || !request.updates.empty(), "Give `update`, the model to check `against` it.");
  const bool for_groups = std::ranges::any_of(
      specs_of(request), [](const Spec& spec) { return spec.group_probability.has_value(); });
  suppose_labels(request, for_groups);
  require(!request.spec.count, "`count` does not go with label, which chooses single rows.");
  require_able("label", request);
  LabelPurpose purpose = purpose_of(Tests(request), for_groups);
  const std::vector<DecisionSource>& models = purpose.inputs.decisions.sources;
  if (record) proof_of(record->models[0], models[0]);
  require_safe_outputs(request, models);

  Texts notes = leave_out_absent(purpose, has_column);
  RowKinds kinds;
  const Scanned scanned = scan(*request.data(purpose.inputs.wanted()), purpose.inputs, {&kinds});
  // In a column that is still empty, no positive value can have occurred.
  if (scanned.truth.labels.empty()) purpose.inputs.spec.truth.reset();
  const Counts counts = counts_of(scanned, purpose.inputs);
  const bool has_update = !request.updates.empty();
  LabelFrame frame = frame_of(kinds, purpose);
  for (const Spec& spec : purpose.specs)
    weigh(frame.cells, policy_of(spec), has_update, for_groups);
  leave_out_uncompared(frame, counts, purpose);
  const std::vector<std::uint64_t> chosen = whole_labels(frame.cells, labels);
  const std::vector<std::uint64_t> rows = rows_to_label(kinds, frame, chosen, request.spec.seed);
  require(!rows.empty(), "Every row that bears on the result has its ",
          for_groups ? "group" : "outcome", " already, so there is nothing to label.");
  if (rows.size() < labels) {
    notes.push_back(note("Only ", counted(rows.size(), "row"), " still lacked a useful label."));
  }

  Result result = result_of_kind("label");
  add_members(result.json, Json::Object{{"labels_are", for_groups ? "groups" : "outcomes"},
                                        {"decision", counts.names.front()},
                                        {"update", has_update ? Json(counts.names[1]) : Json()},
                                        {"rows_read", whole(counts.tally.rows())},
                                        {"cells", label_cells_json(frame, chosen)},
                                        {"rows", rows}});
  result.details.add("has_record", record.has_value());
  add_notes(result, notes += counts.notes);
  return result;
}

}  // namespace stillfair
