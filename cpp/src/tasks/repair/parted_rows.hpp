#pragma once

#include "tasks/prospect/sample.hpp"
#include "tasks/repair/search.hpp"

namespace stillfair {

// A repair's rows, dealt into those that are searched and those that confirm.
class PartedRows {
 public:
  // A sample for each test, and all the batches. The arguments must outlive it.
  PartedRows(std::span<const Sample> samples, const Batches& batches, const Inputs& inputs,
             double train_share);

  // The rows of each part.
  Json sizes() const;
  // Nothing in it depends on a confirming row's features, decisions or truth.
  SearchedRows searched(Mendable& start) const;
  // For each test: the audited model and this one, on the confirming rows.
  std::vector<std::shared_ptr<Counts>> confirming(const std::shared_ptr<ModelSource>& model) const;
  // The starting model's, on the confirming rows.
  double start_accuracy() const;

 private:
  Sample part(std::size_t test, Part which) const;
  Counts counted(std::size_t test, const DecisionSource& source, const Decided& decided) const;

  std::span<const Sample> samples_;
  const Batches& batches_;
  const Inputs& inputs_;
  std::vector<Part> parts_;
  // Under `top`, by position in the data.
  std::vector<double> audited_scores_;
};

}  // namespace stillfair
