#pragma once

#include <algorithm>

#include "models/live_model.hpp"
#include "models/sources.hpp"
#include "models/training_rows.hpp"

namespace stillfair {

// What all the models of a call are told.
struct ModelTerms {
  Texts features;
  Texts categorical;
  Texts positive;
  std::uint64_t seed = 0;
  // Whether `missing` none says that every number is a real one.
  bool has_no_codes = false;
  std::optional<double> radius;
  unsigned threads = 0;
  ModelOptions options;
  // Whether they give their scores, for `top` or a measure of numbers.
  bool ranked = false;

  static std::shared_ptr<const ModelTerms> of(const Request& request, const ModelOptions& options);
  STILLFAIR_FIELDS(features, categorical, positive, seed, has_no_codes, radius, threads, options,
                   ranked)
};

// A model's file as it was read, or else a host's object.
struct GivenModel {
  Path path;
  std::shared_ptr<const Imported> file;
  std::shared_ptr<const void> object;
  std::shared_ptr<HostModels> host;

  static GivenModel of(const Source& source, std::shared_ptr<HostModels> host);
};

// One model among a call's decisions: its origin, what it reads and what counts as positive.
class ModelSource {
 public:
  // `threshold_for` may depend on what kind of model it turns out to be.
  ModelSource(std::string source_name, GivenModel given_model,
              std::shared_ptr<const ModelTerms> call_terms,
              const std::function<std::optional<double>(const ModelSource&)>& threshold_for);

  std::string name;
  GivenModel given;
  std::shared_ptr<const ModelTerms> terms;
  // Null if the library runs it alone.
  std::shared_ptr<LiveModel> live;
  // The live model, or else the file.
  std::shared_ptr<const Imported> model;
  std::optional<double> threshold;
  // The table's columns that it reads. Empty until given, if it does not name them.
  std::shared_ptr<const Texts> columns;
  bool takes_likely_names = false;
  // Whether each of its classes is positive, and the classes by their keys.
  std::vector<bool> positive;
  std::vector<std::pair<std::string, std::string>> labels;
  // A refusal, where only names on its scores could give `positive` a use.
  std::string if_scores_are_unnamed;
  // With any threshold applied, or else why it has none.
  std::optional<Translation> translation;
  std::string untranslatable;
  // The test for its training rows, if it kept counts that allow one.
  std::optional<TrainingRows> training_rows;

  void require_columns() const;
  bool has_labels() const {
    return model->format != ModelFormat::stillfair && (!live || live->has_labels);
  }
  bool compares_labels() const { return terms->options.labels != LabelUse::yes_or_no; }
  // Whether the call reads its scores, or its labels' numbers.
  bool gives_numbers() const { return terms->ranked || compares_labels(); }
  // Whether it has classes other than yes and no, and the call keeps them apart.
  bool names_its_labels() const;
  bool is_pipeline() const { return live && live->is_pipeline; }
  bool drops(std::size_t column) const {
    return live && std::ranges::binary_search(live->dropped, column);
  }
  bool is_from_prospect() const { return !has_labels() || (live && live->from_prospect); }
  // Whether the positive decisions are those that the translation calls negative.
  bool inverted() const { return positive.size() == 2 && positive[0] && !positive[1]; }
  // Whether it may have had a code for missing values, and the user has not said.
  bool is_forgetful() const;
  // Whether its rows may show it to be unfit, once all are read.
  bool is_watched() const { return training_rows || is_forgetful(); }
  std::span<const KnownLabels> categories() const;
  // The positions that the caller named as categorical.
  std::set<std::size_t> categorical() const;

  // How the translation reads its columns, unless it is a pipeline. Empty for plain numbers.
  std::vector<Input> inputs(const Batch& batch) const;
  // The translation's features. `lenient` is for LiveModel::transformed().
  FeatureRows features(const Batch& batch, bool lenient = false) const;
  // What a booster decides on a row of features, in its library's own arithmetic.
  bool booster_decides(std::span<const double> row) const;

 private:
  void choose_columns();
  void sort_classes();
  void translate();
  void count_leaves();
};

std::vector<Input> plain_inputs(const Texts& columns);

// Which of these labels are positive. A threshold on a 0/1 model needs no label, so unless it goes
// `by_label`, `positive` may be meant for another source.
std::vector<bool> positive_among(const Texts& labels, const Texts& positive, bool by_label);

}  // namespace stillfair
