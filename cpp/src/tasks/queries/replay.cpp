// Verifying a record of queries from its journal, with no model at hand.

#include "base/from_json.hpp"
#include "tasks/queries/asking.hpp"

namespace stillfair {
namespace {

class NoHost final : public QueryHost {
 public:
  void hold(const Batches& /*pool*/, const Texts& /*features*/,
            const std::vector<ColumnType>& /*types*/, const Texts& /*declared*/) override {}
  std::shared_ptr<const Batch> picked(const RowList& /*rows*/,
                                      const std::vector<ColumnName>& /*columns*/) override {
    return nullptr;
  }
  Json posted(const RowList& /*rows*/, const Texts& /*features*/) override { return {}; }
};

SavedJournal journal_of(const Record& record) {
  try {
    return from_json<SavedJournal>(record.result["journal"]);
  } catch (const InputError& error) {
    refuse("The record's account of its journal is damaged: ", error.message(), ".");
  }
}

}  // namespace

Record Asking::replay(const Record& record, const Path& journal) {
  const SavedJournal saved = journal_of(record);
  recorded_ = &record;
  request_.hashed = true;
  paid_.replay(journal, saved.model, saved.sha256);
  place_ == 0 ? audit() : check();
  // These say how the answers were got, which does not follow from the rows.
  Json found = found_.result["journal"];
  found.set("file", saved.file);
  found_.result.set("journal", std::move(found));
  found_.result.set("queries_reused", record.result["queries_reused"]);
  return std::move(found_);
}

Record replayed(const Record& record, const Path& path, Request request) {
  const SavedJournal saved = journal_of(record);
  const bool is_check = record.kind == "check_record";
  require(record.models.size() == (is_check ? 2 : 1), "The record's list of models is damaged.");
  const bool names_journal = request.updates.size() == 1 && request.updates[0].file;
  require((names_journal || request.updates.empty()) && (is_check || !request.decision),
          "The record is of queries, and its journal stands for the model. Leave out ",
          option(is_check || !request.decision ? "update" : "decision"), ".");
  const Path journal =
      names_journal ? *request.updates[0].file : real_path(path).parent_path() / saved.file;
  if (std::error_code error; !is_regular_file(journal, error)) {
    refuse("The record's journal is not at ", printable(journal.native()),
           ". Give it with `journal`.");
  }
  request.updates.assign(is_check ? 1 : 0, {.name = saved.model});
  if (!is_check) request.decision = {.name = saved.model};
  if (!request.decision) request.decision = recorded_source(record.models[0], path, "decision");
  if (is_check) request.decision->name = record.models[0].name;

  const auto host = std::make_shared<NoHost>();
  host->address = "";
  host->replayed_features = saved.features;
  host->gives_decisions = saved.holds_decisions;
  if (const Json* decimal = request.origin.reading.find("decimal")) host->decimal = decimal->text();
  const QueryOptions options{saved.budget, record.result["scope"].text()};
  return Asking(std::move(request), is_check, options, host).replay(record, journal);
}

}  // namespace stillfair
