#include "tasks/keeper.hpp"

#include <algorithm>

#include "records/ledger.hpp"
#include "records/outputs.hpp"
#include "tasks/results/parts.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kMostNamedCells = 200;

Texts notes_on(const Record& record, const std::string& name, const Texts& models) {
  const Spec& policy = record.policy;
  Texts notes{say("Wrote the record ", name, '.')};
  if (policy.checks) {
    const std::string gated =
        record.tests ? counted(record.tests->size(), "test")
                     : say(joined_with_and(policy.metrics), " under ", policy.rule.value_or(""),
                           " at epsilon ", general(policy.epsilon.value_or(0)));
    notes[0] += policy.epsilon ? say(" It gates ", gated, ", and plans ",
                                     counted(record.checks(), "check"), " on kept rows.")
                               : note(" With no `epsilon`, it can gate no check.");
  }
  Texts small;
  for (const RecordedTest& test : record.each_test()) {
    small += small_cells(test.groups, std::span(models).subspan(1));
  }
  const std::size_t cells = small.size();
  if (cells > kMostNamedCells) {
    small.resize(kMostNamedCells);
    small.push_back("and " + with_commas(cells - kMostNamedCells) + " more");
  }
  if (cells > 0) {
    notes.push_back(say(name, " has ", counted(cells, "cell"), " of under ", kFewPeople,
                        " people, who could be recognised from it: ", joined(small, "; "), '.'));
  }
  return notes;
}

}  // namespace

Inputs inputs_for(const Request& request, const ModelOptions& options) {
  require(request.tests.empty(),
          "This takes one test, and not a policy's. Give the options of one of them.");
  Spec spec = settled(request.spec);
  return inputs_of(std::move(spec), decisions_of(request, options), request.shifted != nullptr,
                   request.threads);
}

Keeper::Keeper(const Request& request, const Inputs& inputs) : request_(request) {
  require(request.about.kind() == Json::Kind::object &&
              std::ranges::all_of(request.about.object(),
                                  [](auto& each) { return each.value.kind() == Json::Kind::text; }),
          "A request's about must be an object of texts.");
  std::vector<Path> ledger;
  if (request.against) ledger.push_back(Ledger::path_for(*request.against));
  require_safe_outputs(request, inputs.decisions.sources, std::move(ledger));
  require(request.save || !inputs.spec.checks,
          "`checks` plans the checks against a record. Write one with `save`.");
  if (request.against || request.save || request.hashed) {
    observers.push_back(&recorder.emplace(request, inputs).row_hash);
  }
}

Result Keeper::keep(Result result, const Counts& counts, std::vector<RecordedTest> tests) const {
  if (!request_.about.object().empty()) result.json.set("about", request_.about);
  result.details.set("own_notes", result.notes.size());
  Json hashes = recorder ? recorder->hashes() : Json::Object();
  if (const Json* against = result.json.find("against")) {
    hashes.set("record " + (*against)["record"].text(), (*against)["record_sha256"]);
  }
  if (recorder && request_.save) {
    const Path& path = *request_.save;
    const Record record = recorder->record(result.json, counts, std::move(tests));
    hashes.set("record " + path.native(), write_document(path, record, request_.force));
    add_notes(result, notes_on(record, printable(path.native()), counts.names));
  }
  result.details.set("hashes", std::move(hashes));
  return result;
}

}  // namespace stillfair
