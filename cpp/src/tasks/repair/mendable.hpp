#pragma once

#include "models/model_source.hpp"
#include "models/training/boosted_trees.hpp"
#include "tasks/prospect/features.hpp"

namespace stillfair {

// Some rows as the starting model sees them.
struct StartRows {
  // What `features` is a view of.
  std::shared_ptr<const void> storage;
  FeatureRows features;
  // A feature that the model does not depend on stays unread.
  std::vector<FeatureUse> uses;
  // Its log-odds past its cut, so that it decides positive above 0.
  std::vector<double> margins;
};

struct MendedModel {
  // Read back from `file`, if there is one, so that what is confirmed is what is saved.
  std::shared_ptr<ModelSource> model;
  std::string file;
  Texts notes;
};

// The model that a repair starts from. Each kind refuses, as it is made, what it cannot serve.
class Mendable {
 public:
  virtual ~Mendable() = default;

  virtual std::string library() const = 0;
  // Refuses a model that may decide by one of these.
  void require_blind_to(std::span<const ColumnName> groups) const;
  // `batches` hold all the rows of the data.
  StartRows scored(const Positions& rows, const Batches& batches);
  // With these margins added, under the same cut-off.
  MendedModel with(std::vector<AddedTree> trees);

 protected:
  explicit Mendable(std::shared_ptr<const ModelSource> source) : source_(std::move(source)) {}

  struct Read {
    // By row, then by column.
    std::vector<double> values;
    std::vector<double> margins;
  };
  virtual Read read(const Batch& batch, std::span<const std::size_t> rows) = 0;
  // As far as the rows that were read can tell.
  virtual std::vector<FeatureUse> uses() const = 0;
  virtual bool surely_ignores(std::size_t column) const = 0;
  // The trees add to the log-odds of the second class.
  virtual MendedModel with_second(std::span<const AddedTree> trees) = 0;

  // Reading the same columns as the starting model. `positive` names its positive classes.
  std::shared_ptr<ModelSource> opened(GivenModel given, Texts positive) const;

  std::shared_ptr<const ModelSource> source_;
};

[[noreturn]] void refuse_to_mend(const std::string& name, std::string_view reason);

}  // namespace stillfair
