#pragma once

#include <cmath>
#include <memory>
#include <set>
#include <stdexcept>

#include "base/files.hpp"
#include "data/encoder.hpp"
#include "models/output_model.hpp"
#include "models/rounding.hpp"

// Model files, and boosters as they save themselves.

namespace stillfair {

// The model must run through its own predict. what() says why.
struct Untranslatable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A model in the neutral form.
struct Translation {
  Model model;
  Rounding rounding;
  // The feature values that its library accepts.
  double largest = INFINITY;
  bool takes_missing = true;
  // Whether the model's scale is that of the library's probabilities or scores.
  bool takes_threshold = true;
};

// The columns that one model reads, in its order.
struct Features {
  const Batch& batch;
  const Texts& columns;
  // The positions that the caller named as categorical.
  std::set<std::size_t> categorical;

  // Those that hold pandas categories.
  std::set<std::size_t> native_categorical() const;
};

// Only a host can open the last four. An unknown file may be a compressed pickle.
enum class ModelFormat : std::uint8_t {
  stillfair,
  xgboost,
  lightgbm,
  onnx,
  skops,
  pickle,
  unknown
};

// What a loader returns. Of a file that only a host can open, it has just the format and the bytes.
struct Imported {
  ModelFormat format = ModelFormat::unknown;
  // As they were read, for the file's hash and for its library.
  std::string bytes;
  // Empty if it does not name its features.
  Texts names;
  std::size_t width = 0;
  // Empty for a regressor, and for our own format, whose positive decision is the positive one.
  std::vector<Json> classes;
  // Each follows "The model 'a' ".
  Texts notes;
  // Or else why it has none.
  std::optional<Translation> translation;
  std::string untranslatable;
  // Of a regressor or a model of several classes, which has no translation, and of any other whose
  // library finds its scores otherwise than the translation does.
  std::optional<OutputModel> output_model;
  // Whether it may have had a code for missing values, which XGBoost does not save. The features
  // that were trained as a frame's categories had none.
  bool forgot_missing = false;
  std::set<std::size_t> labelled;
  // How to run it in its library: the rounds to use or 0 for all, the value that is missing, and
  // the factor from the library's raw scores to the translation's.
  std::size_t rounds = 0;
  double missing = NAN;
  double margin_factor = 1;

  virtual ~Imported() = default;

  // How the translation reads these columns. May throw Untranslatable.
  virtual std::vector<Input> inputs(const Features&) const { return {}; }
  // The numbers and labels to give its library. Empty if that must get the caller's own rows.
  virtual std::vector<Input> library_inputs(const Features&) const { return {}; }
  // A booster's probability of its second class for a row of the translation's features, in its
  // library's own arithmetic. Without a threshold, the library picks that class above 0.5.
  virtual double probability(std::span<const double>) const { return NAN; }
  // Some of its trees, whose leaves hold their numbers of training rows.
  virtual std::optional<Model> leaf_counts() const { return {}; }
  // Whether training had no missing values, and a split sets the low `code` apart from the other
  // finite values of the feature.
  virtual bool learnt_as_number(std::size_t /*feature*/, double /*code*/,
                                // NOLINTNEXTLINE(performance-unnecessary-value-param): to sort
                                std::vector<double> /*others*/) const {
    return false;
  }
  // The parts that were checked, if the library must not be given the rest.
  virtual std::string for_library() const { return bytes; }
};

// The content says which kind a file is, never its name. A damaged one is refused, and so is
// anything that its library would take on trust and crash on.
std::shared_ptr<const Imported> read_model(const Path& path);

// What a live booster's scikit-learn wrapper knows, and its saved bytes do not.
struct Wrapper {
  bool has_two_classes = false;
  double missing = NAN;
  bool stops_predicting_early = false;
};

// Where a model's bytes are from. Those of a live one are trusted.
struct Provenance {
  bool is_file = true;
  std::optional<Wrapper> wrapper;
};

// Of bytes in one of the first three formats. Its errors are clauses.
std::shared_ptr<const Imported> load_model(std::string bytes, const Provenance& provenance);

// Our own model file, as docs/model-format.md describes it, and its "model" member alone.
std::string model_file_text(const Model& model, std::span<const Input> inputs);
Json form_json(const Model& model);
// What read_model() gives for that text, but with no bytes. Refuses inputs that do not fit.
std::shared_ptr<const Imported> own_model(Model model, std::vector<Input> inputs);

}  // namespace stillfair
