#pragma once

#include "counts/row_sums.hpp"
#include "counts/scanner.hpp"
#include "data/id_sketch.hpp"

namespace stillfair {

// A hash of the rows that ignores their order, their file format and how values are spelled.
//
// A row's digest covers its group and all that the audited model read, with its weight and id.
// Decisions, truth and updates only choose the sums that it joins, so the same rows are recognised
// under another update, or once their outcomes are known.
class RowHash : public Observer {
 public:
  explicit RowHash(const Inputs& inputs);

  void see(const ReadRows& read) override;
  std::string recipe() const override { return "row hash"; }
  std::string state() const override;
  void absorb(std::string_view state) override;

  std::string rows() const;
  // Equal for the same rows, whatever their truth and updates.
  std::string sample() const;
  // Equal for the same rows, whatever their decisions too, if ids or features tell them apart.
  std::optional<std::string> people() const;
  // The text of a sketch of the clusters, if the rows have any.
  Omitted<std::string> clusters() const;
  // Of the audited model (0) or an update, given its cells' rows.
  std::string decisions(std::size_t model, std::span<const std::uint64_t> cell_rows) const;

 private:
  std::span<const DigestSum> sample_sums() const;
  void add_numbers(const Rows& rows, RowsToHash person);
  // These sums and then, if numbers are read, those of a model's. The truth's follow the models'.
  std::vector<DigestSum> with_numbers(std::span<const DigestSum> sums, std::size_t place) const;
  std::span<const DigestSum> full_sums() const { return full_sums_.empty() ? sums_ : full_sums_; }

  std::optional<ColumnName> labels_;
  // Under `group_probability`, groups become known later, as truths do.
  std::vector<ColumnName> known_groups_;
  // Where those columns stand in a group's spelling.
  std::vector<std::size_t> known_places_;
  std::vector<ColumnName> binned_;
  std::vector<ColumnName> read_;
  std::optional<ColumnName> id_;
  std::optional<ColumnName> cluster_;
  bool tells_people_apart_;
  unsigned threads_;
  // Two for each set of rows, by the audited decision.
  std::vector<DigestSum> sums_;
  // An id stays the same person under another model's scores or labels.
  std::vector<DigestSum> by_id_;
  // For a measure of numbers: two for each model's, and two for the true ones.
  std::vector<DigestSum> of_numbers_;
  // As `sums_`, with each row's cluster or known group. Rows stay the same sample when those
  // change.
  std::vector<DigestSum> full_sums_;
  bool are_labels_;
  IdSketch sketch_;
  Texts group_keys_;
};

}  // namespace stillfair
