#pragma once

#include "data/table.hpp"

namespace stillfair {

// Whether the rows have a column, given the others that will be read.
using HasColumn = std::function<bool(const ColumnName& column, const Wanted& others)>;

// Chooses `labels` rows to get outcomes for or, under `group_probability`, groups. The request is
// that of the check or the audit that will use them. The labels' column need not exist yet.
Result label(Request request, std::uint64_t labels, const HasColumn& has_column);

}  // namespace stillfair
