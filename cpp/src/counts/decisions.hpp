#pragma once

#include <filesystem>
#include <stillfair/request.hpp>

#include "counts/amount.hpp"
#include "counts/labels.hpp"

namespace stillfair {

// A column, or a model's file. A name with no dot or slash is a column, whatever files lie about.
Source source_named(const std::string& text);

// A model of a call. It is defined among the models, and the scanner only carries it.
class ModelSource;

// One model's decisions: a column that holds them, or the model itself.
struct DecisionSource {
  std::string name;
  std::optional<ColumnName> column;
  // NaN while `top` has yet to find it.
  std::optional<double> threshold;
  // The table's columns that it reads. Many models may share one list.
  std::shared_ptr<const std::vector<ColumnName>> columns;
  std::optional<std::filesystem::path> file;
  // Whether it answers in the user's labels, as our own model files do not.
  bool has_labels = true;
  std::shared_ptr<ModelSource> model;
  // Under `top`, the scores for each part of a Near.
  std::vector<ScoreRange> near;
  // It must be given a file of this many rows or more by itself.
  std::size_t joins_under = SIZE_MAX;

  static DecisionSource of(ColumnName column, std::optional<double> threshold = {});
};

// Runs all the models of a call on one batch after another. Each span has a place for every
// source, and it fills those of the sources that have no column.
class ModelRunner {
 public:
  virtual ~ModelRunner() = default;

  virtual void decide(const Batch& batch, std::span<Decided> decided, std::span<Seen> seen) = 0;
  // For `radius`: each source's worst decision for a row of this truth.
  virtual std::vector<Bits> worst_cases(const Batch& batch, const Bits& truth) = 0;
};

// The audited model, then each update.
struct Decisions {
  std::vector<DecisionSource> sources;
  Texts positive;
  // Both are empty if there is no model and no `radius`.
  std::function<std::unique_ptr<ModelRunner>(const Decisions&)> runner;
  std::function<Texts(const Decisions&, std::span<const Seen>)> model_notes;

  // Whether every source gives its scores, and the reader applies the thresholds.
  bool are_ranked = false;
  Reading reading;

  Texts names() const;
  std::vector<ColumnName> columns() const;
  // Applies the rules that need every row, given what each source held and any cut-offs found.
  Texts notes(std::span<const Seen> seen, std::span<const double> cutoffs = {}) const;
};

class DecisionReader {
 public:
  // `decisions` must outlive it.
  DecisionReader(const Decisions& decisions, unsigned threads);

  // `seen` has a place for every source.
  std::vector<Decided> read(const Batch& batch, std::span<Seen> seen);
  // With no truth, a row that can be decided both ways has no one worst decision.
  std::vector<Decided> worst_cases(const Batch& batch, const Decided& truth);

 private:
  const Decisions& decisions_;
  std::vector<std::optional<LabelReader>> labels_;
  std::unique_ptr<ModelRunner> runner_;
};

}  // namespace stillfair
