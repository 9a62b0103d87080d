#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stillfair/spec.hpp>
#include <variant>

#include "base/text.hpp"
#include "data/bits.hpp"
#include "data/column.hpp"
#include "data/decimal_marks.hpp"
#include "data/typing.hpp"

namespace stillfair {

// A column as doubles, or as floats if it is stored so, with NaN where it is missing.
struct Numbers {
  std::variant<std::span<const double>, std::span<const float>> values;
  std::shared_ptr<const void> owner;

  template <typename Number>
  static Numbers of(std::vector<Number> numbers) {
    const auto owned = std::make_shared<const std::vector<Number>>(std::move(numbers));
    return {std::span(*owned), owned};
  }
  Numbers widened() const;
  // Of widened numbers.
  std::span<const double> doubles() const { return std::get<0>(values); }
  Column column() const;
};

// What the batches of one file or frame share.
struct TableState {
  TableState(const Texts& missing, const std::optional<std::string>& decimal, unsigned workers);

  Texts missing_values;
  // Whether `missing` none says that every number is a real one.
  bool trusts_numbers;
  unsigned threads;
  DecimalMarks marks;

  std::string label;
  // Files of one dialect tend to share their decimal mark.
  std::string dialect;
  bool splits_at_commas = false;
  std::optional<std::size_t> rows;
  bool can_be_read_again = false;
  // The columns that a model has read, once all their rows have been looked at.
  std::map<ColumnName, ColumnType> types;
};

// How a source holds a column. Files with no types give text, made from what they stored.
enum class Storage : std::uint8_t { beside_table, typed, untyped, untyped_numbers, untyped_text };

// Whether the rows are a caller's matrix of numbers. Wide integers have more than 16 bits.
enum class Matrix : std::uint8_t { none, numbers, wide_integers };

// Consecutive rows of a table. Columns go by the names that were asked for.
class Batch {
 public:
  std::size_t first_row = 0;
  std::size_t rows = 0;
  std::shared_ptr<TableState> file;
  // Of all that was opened, such as the folder that `file` is in. Null for rows made on the way.
  std::shared_ptr<TableState> source;

  virtual ~Batch() = default;

  // All the rows that these are among.
  TableState& table() const { return *(source ? source : file); }

  // As it is written, which suits an id.
  virtual Column column(const ColumnName& name) const = 0;
  virtual Storage storage(const ColumnName& name) const = 0;
  // "row 7", or "line 8 of a.csv"
  virtual std::string where(std::size_t row) const;
  // The wholly empty rows, which are not rows. Some files leave them out as they are read.
  virtual std::optional<Bits> empty_rows() const = 0;
  // Visits the same columns of all the rows, or just these if the rest cannot be had.
  virtual void every_batch(const std::function<void(const Batch&)>& visit) const { visit(*this); }
  // Up to `size` of the rows, from `start`.
  virtual std::shared_ptr<const Batch> part(std::size_t start, std::size_t size) const = 0;
  // Whether they are a caller's own frame or array, which that caller's model can take as it is.
  virtual bool is_callers_frame() const { return false; }
  // Libraries read a matrix and a pandas category in ways of their own.
  virtual Matrix matrix() const { return Matrix::none; }
  virtual bool is_pandas_category(const ColumnName& /*name*/) const { return false; }
  // A column of the caller's matrix that was not asked for, since models can read it where it lies.
  virtual std::optional<FeatureColumn> in_place(const ColumnName& /*name*/) const { return {}; }

  // The column without the values of `missing`.
  Column known(const ColumnName& name) const;
  // The rows that hold a value of `missing`, if any does.
  std::optional<Bits> listed_missing(const Column& column) const;
  // Whichever decimal mark its text uses. A count or a weight may hold a value of `missing`.
  Numbers numbers(const ColumnName& name) const;
  Numbers known_numbers(const ColumnName& name) const;
  std::string text(const ColumnName& name, std::size_t row) const;
  // The type that a model gets it in, from all the rows: the last may be the first to be no number.
  std::vector<ColumnType> types_around(std::span<const ColumnName> names) const;
  // Adds these rows to what is known of the column's type.
  void add_type(const ColumnName& name, Typing& typing) const;
};

using Batches = std::vector<std::shared_ptr<const Batch>>;

}  // namespace stillfair
