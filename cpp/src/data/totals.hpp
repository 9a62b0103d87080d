#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>

#include "data/column.hpp"

namespace stillfair {

// "Total", "North total", "Average" and the like.
bool is_label_of_totals(std::string_view text);

// The first line of totals among consecutive rows of a table. A label such as "Total" in any column
// is not enough: its rows must also hold the others' sums, or lack what the others have.
std::optional<std::size_t> find_totals(std::span<const Column> asked,
                                       std::span<const Column> others);

// Whether the last row holds nothing but the sums of the rows above it, and so needs no label.
bool ends_in_sums(std::span<const Column> asked);

// Refuses either, the second only at a table's end. `where` names a row.
void require_no_totals(std::span<const Column> asked, std::span<const Column> others, bool is_end,
                       const std::function<std::string(std::size_t)>& where);

}  // namespace stillfair
