#include "records/differences.hpp"

#include <algorithm>
#include <cmath>

#include "data/names.hpp"
#include "stats/settled.hpp"

namespace stillfair {
namespace {

// Weights may have been stored in single precision, and maths libraries differ in the last digits.
constexpr double kTolerance = 1e-6;
// The parts of a result that do not follow from the rows, and its advice, which may improve.
constexpr std::array<std::string_view, 10> kNotRecomputed{
    "about",   "notes",       "against", "group_columns", "within_columns",
    "columns", "rows_needed", "advice",  "labels_needed", "collect"};

bool are_alike(const Json& recorded, const Json& found) {
  if (recorded.kind() != found.kind()) return false;
  if (recorded.kind() == Json::Kind::text) {
    return value_key(recorded.text()) == value_key(found.text()) ||
           printable(recorded.text()) == printable(found.text());
  }
  if (recorded.kind() != Json::Kind::real) return false;
  const double larger = std::max(std::abs(recorded.number()), std::abs(found.number()));
  return std::abs(recorded.number() - found.number()) <= std::max(kTolerance * larger, 1e-9);
}

// Its start, on one line.
std::string excerpt(const Json& value) {
  constexpr std::size_t kLetters = 80;
  if (value.kind() == Json::Kind::text) return std::string(first_letters(value.text(), kLetters));
  std::string line;
  for (const char letter : value.dump(0)) {
    if (letter != '\n' || line.back() == ',') line += letter == '\n' ? ' ' : letter;
  }
  return line.substr(0, kLetters);
}

void compare(const std::string& path, const Json& recorded, const Json& found, Differences& out) {
  if (recorded == found) return;
  const auto both_are = [&](Json::Kind kind) {
    return recorded.kind() == kind && found.kind() == kind;
  };
  if (both_are(Json::Kind::object)) {
    // A later version may add to a result, but must agree with all that was recorded.
    for (const auto& [key, value] : recorded.object()) {
      if (std::ranges::count(kNotRecomputed, key) > 0) continue;
      compare(say(path, path.ends_with(':') ? ' ' : '.', key), value, found[key], out);
    }
  } else if (!both_are(Json::Kind::array)) {
    if (!are_alike(recorded, found)) out.push_back({path, excerpt(recorded), excerpt(found)});
  } else if (recorded.array().size() != found.array().size()) {
    compare(path + ": entries", recorded.array().size(), found.array().size(), out);
  } else {
    for (std::size_t at = 0; at < found.array().size(); ++at) {
      compare(say(path, '[', at, ']'), recorded.array()[at], found.array()[at], out);
    }
  }
}

void compare_cells(const RecordedGroups& recorded, const RecordedGroups& found,
                   const std::string& prefix, Differences& out) {
  // A group or one of its cells, as recorded and as found. Each is null where it is absent.
  struct Line {
    std::string label;
    std::array<Json, 2> sides;
  };
  std::vector<Line> lines;
  // By the group's key, and a cell's truth and decision.
  std::map<std::pair<Group, std::vector<std::optional<int>>>, std::size_t> place;
  const auto line_of = [&](decltype(place)::key_type key, const std::string& label) -> Line& {
    const auto [at, is_new] = place.try_emplace(std::move(key), lines.size());
    return is_new ? lines.emplace_back(Line{prefix + label}) : lines[at->second];
  };
  for (const std::size_t side : {0, 1}) {
    for (const RecordedGroup& group : side == 0 ? recorded : found) {
      const Group key = group.name().key();
      line_of({key, {}}, group.name().name()).sides[side].set("compared", group.compared);
      for (const RecordedCell& cell : group.cells) {
        line_of({key, {cell.truth, cell.decision}}, group.name_of(cell)).sides[side] = cell;
      }
    }
  }
  const auto rows = [](const Json& cell) {
    return cell["rows"].is_null() ? Json(0) : cell["rows"];
  };
  for (const auto& [label, sides] : lines) {
    if (sides[0].is_null() || sides[1].is_null()) {
      compare(label + ": rows", rows(sides[0]), rows(sides[1]), out);
    } else {
      compare(label + ':', sides[0], sides[1], out);
    }
  }
}

}  // namespace

void compare_rows(const Record& recorded, const Record& found, Differences& differences) {
  compare("hash of the rows", recorded.data.rows_sha256, found.data.rows_sha256, differences);
  for (std::size_t at = 0; at < recorded.models.size(); ++at) {
    const RecordedModel& ours = recorded.models[at];
    const RecordedModel& theirs = found.models.at(at);
    const std::string name = quote(ours.name);
    compare("hash of the model " + name, ours.model_sha256, theirs.model_sha256, differences);
    compare("hash of the decisions of " + name, ours.decisions_sha256, theirs.decisions_sha256,
            differences);
  }
  compare_cells(recorded.groups, found.groups, "", differences);
  if (!recorded.tests || !found.tests) return;
  for (std::size_t at = 1; at < recorded.tests->size(); ++at) {
    compare_cells((*recorded.tests)[at].groups, found.tests->at(at).groups,
                  say("test ", at + 1, ", "), differences);
  }
}

void compare_results(const Record& recorded, const Record& found, Differences& differences) {
  compare("result", recorded.result, found.result, differences);
}

Texts corrections_since(const Record& record, const Counts& counts) {
  if (record.format > 1) return {};
  Texts corrections;
  const Policy shown = policy_of({.metrics = record.policy.shown_metrics});
  if (counts.rows_without_truth > 0 &&
      std::ranges::any_of(shown.properties, &Property::needs_truth)) {
    corrections.push_back(say("The record left out ", counted(counts.rows_without_truth, "row"),
                              " with no truth. Bounds now hold whatever their truth is."));
  }
  if (counts.partly_decided > 0) {
    corrections.push_back(
        say("The record left out ", counted(counts.partly_decided, "row"),
            " that only some models decided. Bounds now hold whatever the others ",
            "would have decided."));
  }
  if (counts.dropped > 0 && record.policy.count) {
    corrections.emplace_back(
        "The record counted each dropped line as one row, whatever its count.");
  }
  if (counts.tally.shared_people()) {
    corrections.emplace_back(
        "The record took the two samples as independent. Rows with one id are now paired.");
  }
  return corrections;
}

}  // namespace stillfair
