#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "data/column.hpp"

namespace stillfair {

// A view of the rows that models read. NaN is a missing value.
class FeatureRows {
 public:
  FeatureRows(std::size_t rows, std::vector<FeatureColumn> columns);

  template <typename Number>
  static FeatureRows row_major(const Number* values, std::size_t rows, std::size_t features) {
    return strided(values, rows, features, features, 1);
  }
  template <typename Number>
  static FeatureRows strided(const Number* values, std::size_t rows, std::size_t features,
                             std::ptrdiff_t row_stride, std::ptrdiff_t feature_stride) {
    std::vector<FeatureColumn> columns;
    columns.reserve(features);
    for (std::size_t feature = 0; feature < features; ++feature) {
      columns.push_back({values + std::ptrdiff_t(feature) * feature_stride, row_stride});
    }
    return {rows, std::move(columns)};
  }

  std::size_t size() const { return rows_; }
  std::size_t features() const { return columns_.size(); }
  const FeatureColumn& column(std::size_t feature) const { return columns_[feature]; }

  double at(std::size_t row, std::size_t feature) const {
    const FeatureColumn& values = columns_[feature];
    return std::visit(
        [&](const auto* first) { return double(first[std::ptrdiff_t(row) * values.stride]); },
        values.first);
  }
  void read_row(std::size_t row, std::span<double> out) const;
  // Number is float or double.
  template <typename Number>
  void read_column(std::size_t feature, std::size_t first_row, std::span<Number> out) const;
  // Writes feature f of row first_row + i to out[f * out_stride + i].
  void read_columns(std::size_t first_row, std::size_t rows, float* out,
                    std::size_t out_stride) const;
  FeatureRows slice(std::size_t first_row, std::size_t rows) const;

 private:
  std::size_t rows_;
  std::vector<FeatureColumn> columns_;
};

}  // namespace stillfair
