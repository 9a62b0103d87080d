#pragma once

#include "base/progress.hpp"
#include "records/journal.hpp"
#include "tasks/queries/black_box.hpp"

namespace stillfair {

// Each is the option of its name.
struct QueryOptions {
  std::size_t queries = 0;
  std::string scope = "population";
  std::optional<Path> journal;
  std::size_t batch_size = 250;

  STILLFAIR_FIELDS(queries, scope, journal, batch_size)
};

// A black box whose answers are each paid for once. It holds the journal until it is closed, so
// that a failure or a kill after the last query loses no answer either.
class Journaled {
 public:
  // It refuses a journal that would replace one of the request's files.
  Journaled(BlackBox black_box, const Request& request, QueryOptions options);

  BlackBox box;

  // Once the box holds its rows, unless it replays. A record needs a file, as an endpoint does.
  void open(bool for_a_record = false);
  // Instead, to ask nothing and change nothing. A row that the journal lacks is then answered as
  // its first one was, and the notes say so.
  void replay(const Path& path, const std::string& model, const std::string& sha256);
  bool is_empty() const { return journal_.value().rows().empty(); }
  // The hash in its header, and where it will be once it is closed.
  const std::string& sha256() const { return sha256_; }
  Path final_path() const { return finished_.value_or(journal_.value().path().value_or("")); }

  // No row may be bought twice.
  void buy(const RowList& rows, const Progress& progress);
  Json::Array answers(const RowList& rows) const { return journal_.value().answers(rows); }
  // Those so far that cost nothing.
  std::size_t reused() const { return reused_; }
  Texts notes() const;

  // What to add to the message of a failure, if any answers are on disk.
  std::string kept() const;
  // Call it once the result has reached the user, or has failed to.
  void close(bool is_delivered);

 private:
  QueryOptions options_;
  std::optional<Journal> journal_;
  std::string sha256_;
  // What a journal that was not named is called once its result is complete.
  std::optional<Path> finished_;
  bool replays_ = false;
  std::size_t reused_ = 0;
  std::size_t lacking_ = 0;
};

}  // namespace stillfair
