#pragma once

#include <map>

#include "tasks/queries/journaled.hpp"

namespace stillfair {

// A black box that is asked about every row. A host wraps it as a model like any other, so every
// task takes it through the usual scan.
class Census {
 public:
  // The black box is the request's update if it has one, and otherwise its decision.
  Census(const Request& request, QueryOptions options, std::shared_ptr<QueryHost> host);
  Census(const Census&) = delete;
  Census& operator=(const Census&) = delete;

  // The columns that the model must ask the scan for.
  const Texts& features() const { return paid_.box.features(); }
  // Makes the request read all its rows before it gives any, since a journal is for one set of
  // them. This must outlive it.
  void watch(Request& request);
  // For these rows of the scan. A wholly empty one has none.
  Json answers(const Batch& batch);

  Journaled& journal() { return paid_; }

 private:
  Request request_;
  Journaled paid_;
  std::optional<Progress> progress_;
  std::size_t rows_ = 0;
  // A batch counts its rows from the start of its file, and a journal from that of the data.
  std::map<const TableState*, std::size_t> rows_before_;
  // A task may scan the rows twice.
  std::size_t answered_ = 0;
};

}  // namespace stillfair
