#pragma once

#include <stillfair/request.hpp>

#include "data/batch.hpp"

namespace stillfair {

// What a task asks of its rows.
struct Wanted {
  std::vector<ColumnName> columns;
  Texts missing;
  // The most rows in a batch.
  std::size_t rows = 1 << 20;
  unsigned threads = 0;
  // Files of fewer rows may share a batch.
  std::size_t joins_under = 0;
};

// Fewer rows for more models, so that a batch's decisions take bounded memory.
std::size_t batch_rows(std::size_t models);

struct Inputs;

class Table {
 public:
  virtual ~Table() = default;

  // Null after the last.
  virtual std::shared_ptr<const Batch> next() = 0;
  // Goes back to the first batch, of rows that can be read again.
  virtual void restart() {}
  // What the reading did, once it has ended.
  virtual Texts notes() const { return {}; }
  // Where the rows lie on other machines, runs scan_part() on each part, and returns the results.
  virtual std::optional<Texts> scan_parts(const Inputs&, const Texts& /*recipes*/) { return {}; }
};

}  // namespace stillfair
