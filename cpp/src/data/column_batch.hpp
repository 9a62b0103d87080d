#pragma once

#include <algorithm>

#include "data/batch.hpp"

namespace stillfair {

// One column that was made on the way, under any name.
class ColumnBatch final : public Batch {
 public:
  ColumnBatch(Column values, std::shared_ptr<TableState> state) : column_(std::move(values)) {
    rows = column_.size;
    file = std::move(state);
  }

  Column column(const ColumnName& /*name*/) const override { return column_; }
  Storage storage(const ColumnName& /*name*/) const override { return Storage::typed; }
  std::optional<Bits> empty_rows() const override { return {}; }
  std::shared_ptr<const Batch> part(std::size_t start, std::size_t size) const override {
    const auto some = std::make_shared<ColumnBatch>(*this);
    some->first_row += start;
    some->rows = std::min(size, rows - start);
    some->column_ = column_.slice(start, some->rows);
    return some;
  }

 private:
  Column column_;
};

}  // namespace stillfair
