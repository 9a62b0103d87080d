#include "data/batch.hpp"

#include <algorithm>
#include <cmath>

#include "data/missing.hpp"
#include "data/names.hpp"
#include "data/table.hpp"

namespace stillfair {

Numbers Numbers::widened() const {
  const auto* floats = std::get_if<std::span<const float>>(&values);
  return floats == nullptr ? *this : of(std::vector<double>(floats->begin(), floats->end()));
}

Column Numbers::column() const {
  Column column = std::visit([](auto numbers) { return Column::of(numbers); }, values);
  column.owner = owner;
  return column;
}

TableState::TableState(const Texts& missing, const std::optional<std::string>& decimal,
                       unsigned workers)
    : trusts_numbers(std::ranges::count(missing, "none") > 0), threads(workers), marks(decimal) {
  for (const std::string& value : missing) {
    if (value != "none") missing_values.push_back(tidy(value));
  }
}

std::size_t batch_rows(std::size_t models) {
  constexpr std::size_t kDecisions = 1 << 28;
  const std::size_t blocks = kDecisions / std::max<std::size_t>(models, 1) / Bits::kBlockRows;
  return std::min(Wanted().rows, std::max<std::size_t>(blocks, 1) * Bits::kBlockRows);
}

std::string Batch::where(std::size_t row) const {
  return "row " + with_commas(first_row + row + 1) +
         (file->label.empty() ? "" : " of " + file->label);
}

std::optional<Bits> Batch::listed_missing(const Column& column) const {
  if (file->missing_values.empty()) return {};
  Bits listed = pack_listed(column, file->missing_values);
  return listed.count() > 0 ? std::optional(std::move(listed)) : std::nullopt;
}

Column Batch::known(const ColumnName& name) const {
  Column values = column(name);
  const std::optional<Bits> listed = listed_missing(values);
  if (!listed) return values;
  const auto held = std::make_shared<std::pair<Bits, std::shared_ptr<const void>>>(
      Bits(values.offset + values.size), values.owner);
  for (std::size_t row = 0; row < values.size; ++row) {
    held->first.set(values.offset + row, values.has_value(row) && !(*listed)[row]);
  }
  values.validity = reinterpret_cast<const std::uint8_t*>(held->first.words().data());
  values.owner = held;
  return values;
}

Numbers Batch::numbers(const ColumnName& name) const {
  return file->marks.read(*this, name, column(name));
}

Numbers Batch::known_numbers(const ColumnName& name) const {
  Numbers read = file->marks.read(*this, name, known(name));
  // Only now is it known whether 8,888 is 8888.
  const std::optional<Bits> listed = listed_missing(read.column());
  const auto without_listed = [&](auto all) {
    std::vector kept(all.begin(), all.end());
    for (std::size_t row = 0; row < rows; ++row) kept[row] = (*listed)[row] ? NAN : kept[row];
    return Numbers::of(std::move(kept));
  };
  return listed ? std::visit(without_listed, read.values) : read;
}

std::string Batch::text(const ColumnName& name, std::size_t row) const {
  return as_utf8(text_at(column(name), row));
}

void Batch::add_type(const ColumnName& name, Typing& typing) const {
  const Column values = known(name);
  const Storage stored = storage(name);
  const bool holds_text = std::visit([]<typename Held>(const Held&) { return kHoldsText<Held>; },
                                     (values.dictionary ? *values.dictionary : values).values);
  typing.add(values, holds_text && !(values.dictionary ? *values.dictionary : values).holds_bytes &&
                         (stored == Storage::typed || stored == Storage::untyped_text));
}

std::vector<ColumnType> Batch::types_around(std::span<const ColumnName> names) const {
  std::map<ColumnName, ColumnType>& settled = table().types;
  std::map<ColumnName, Typing> typings;
  for (const ColumnName& name : names) {
    if (!settled.contains(name) && storage(name) != Storage::typed) typings[name];
  }
  if (!typings.empty()) {
    every_batch([&](const Batch& batch) {
      for (auto& [name, typing] : typings) batch.add_type(name, typing);
    });
  }
  for (const auto& [name, typing] : typings) settled[name] = typing.type();
  std::vector<ColumnType> types;
  for (const ColumnName& name : names) {
    Typing own;
    if (!settled.contains(name)) add_type(name, own);
    types.push_back(settled.contains(name) ? settled[name] : own.type());
  }
  return types;
}

}  // namespace stillfair
