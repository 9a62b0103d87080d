#pragma once

#include "records/record.hpp"
#include "tasks/prospect/task.hpp"
#include "tasks/queries/journaled.hpp"
#include "tasks/queries/queries.hpp"

namespace stillfair {

class Keeper;

// The member "journal" of a result that is saved: all that it takes to go through the queries
// again.
struct SavedJournal {
  // From the record's folder.
  std::string file;
  // As in its header.
  std::string model;
  std::string sha256;
  // Whether its answers are a fitted model's decisions, to which no threshold applies.
  bool holds_decisions = false;
  std::size_t budget = 0;
  Texts features;
  // Of every row's features, and of the rows asked about with their decisions, each in order.
  std::string features_sha256;
  std::string answers_sha256;

  STILLFAIR_FIELDS(file, model, sha256, holds_decisions, budget, features, features_sha256,
                   answers_sha256)
};

// One audit, check or prospect from a limited number of queries. It refuses all that it can before
// the first is paid for.
class Asking {
 public:
  // The black box is a check's update, and otherwise the decision.
  Asking(Request request, bool is_check, QueryOptions options, std::shared_ptr<QueryHost> host);
  Asking(const Asking&) = delete;
  Asking& operator=(const Asking&) = delete;

  // Call one of these, once.
  Result audit();
  Result check();
  Prospected prospect(FamilyOptions options);
  // The record that these rows and the answers in `journal` give, for verify.
  Record replay(const Record& record, const Path& journal);

  Journaled& journal() { return paid_; }

 private:
  struct Spent {
    std::size_t queries = 0;
    // Those that were answered from a journal, at no cost.
    std::size_t reused = 0;
    std::string scope;
    // The surrogate's family, and the queries that went to fitting it.
    std::string surrogate;
    std::size_t fitting_queries = 0;
    // Those that gave a family its training labels.
    std::size_t training_queries = 0;

    STILLFAIR_FIELDS(queries, reused, scope, surrogate, fitting_queries, training_queries)
  };

  // Holds all the rows. `listed` has a place for the black box, and `more` are further features.
  Sample read(const Decisions& listed, const Texts& more = {});
  // The held rows, for another scan.
  Data again() const;
  // The `training` rows are outside the sample, and each gets its answer as its decision.
  Survey survey_of(const Sample& sample, const AuditedRows& rows, const Policy& policy,
                   Sample* training = nullptr, std::span<const double> scores = {});
  void add_spending(Result& result) const;
  Result kept(Result result, const Keeper& keeper, const Counts& counts);

  Request request_;
  // Of the black box among the decision and the updates.
  std::size_t place_;
  QueryOptions options_;
  Journaled paid_;
  Batches batches_;
  Spent spent_;
  Texts notes_;
  std::string answers_sha256_;
  // In a replay.
  const Record* recorded_ = nullptr;
  Record found_;
};

inline bool is_by_queries(const Record& record) { return !record.result["queries"].is_null(); }

// The record that a saved audit or check by queries gives again. The request has its spec, and may
// give the journal as the file of its one update.
Record replayed(const Record& record, const Path& path, Request request);

}  // namespace stillfair
