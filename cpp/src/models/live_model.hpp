#pragma once

#include "models/imported.hpp"

namespace stillfair {

class ModelSource;

// The labels that a model knows for the feature at a position, and how its host prints them.
struct KnownLabels {
  std::size_t position = 0;
  std::vector<Json> labels;
  Texts spellings;

  Input input(const Texts& columns) const {
    return {.column = columns.at(position), .labels = labels, .of_library = true};
  }
  STILLFAIR_FIELDS(position, labels, spellings)
};

// A model that a host holds, described as a loader describes a file. It serves one source.
class LiveModel : public Imported {
 public:
  // Names that it carries, which may or may not be those of the columns that it reads.
  Texts likely_names;
  std::vector<KnownLabels> categories;
  // The rising positions of columns that it must be given, and surely does not read.
  std::vector<std::size_t> dropped;
  // What follows "cannot be used", if it is damaged.
  std::string flaw;
  // Whether its two probabilities are a softmax of minus and plus its score.
  bool is_softmax = false;
  bool from_prospect = false;
  // Or else its second class is the positive decision, as in an ONNX file of ours.
  bool has_labels = true;
  // The translation of a pipeline is its last step's, and so are its inputs.
  bool is_pipeline = false;
  // The class of a bare linear model. Those of one class are imported alike.
  std::string linear_class;
  // Of the files that the host read it from, such as an MLflow model's folder.
  std::optional<std::string> files_sha256;

  // Decisions, or if it lists no classes, outputs in a column of the source's name.
  using Outputs = std::variant<Bits, std::shared_ptr<const Batch>>;
  // Runs its own predict on one batch after another, and gives the outputs of each in parts.
  using OwnPredict = std::function<std::vector<Outputs>(const Batch&)>;
  virtual OwnPredict own_predict(const ModelSource& source) = 0;
  // As they are: an array with an item for each row.
  virtual Json outputs(const ModelSource& source, const Batch& batch) = 0;

  struct Answers {
    Bits positive;
    // What the translation's scores should be, if that was asked and the library can say cheaply.
    std::vector<double> margins;
  };
  virtual Answers answers(const ModelSource& source, const Batch& batch,
                          std::span<const std::size_t> rows, bool with_margins) = 0;
  // Whether it decides some of these rows otherwise if `code` means missing.
  virtual bool depends_on_code(const ModelSource& source, const Batch& batch,
                               std::span<const std::size_t> rows, double code) = 0;

  struct Transformed {
    std::shared_ptr<const Batch> batch;
    Texts columns;
  };
  // The rows that reach a pipeline's last step. Throws Untranslatable if they cannot be had, and
  // if it is `lenient`, for a refusal too.
  virtual Transformed transformed(const ModelSource& source, const Batch& batch, bool lenient) = 0;
  // The batch's first row with 0 in the `moved` columns, and then with `step` in each in turn.
  virtual std::shared_ptr<const Batch> probe(const ModelSource& source, const Batch& batch,
                                             const Texts& moved, double step) = 0;
  // The first step of a pipeline under which a linear model does not stay linear, if there is one.
  virtual std::string nonlinear_step() const = 0;

  // The host's own object for it, with what the source asks of it.
  virtual std::shared_ptr<const void> as_asked(const ModelSource& source) = 0;

  // Marks the training rows that leaf_counts() were fitted to. Empty if they had them all.
  virtual std::vector<std::uint8_t> drawn_rows() const = 0;
  // Of all that it holds, and of these keys of its columns.
  virtual std::optional<std::string> state_hash(const Texts& column_keys) const = 0;
};

}  // namespace stillfair
