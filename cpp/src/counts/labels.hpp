#pragma once

#include <map>
#include <set>

#include "counts/amount.hpp"
#include "data/batch.hpp"
#include "data/dictionary.hpp"
#include "data/missing.hpp"

// A column of labels or scores as positive and missing bits.

namespace stillfair {

struct Decided {
  Bits positive;
  // Empty if no row is missing.
  std::optional<Bits> missing;
  // Those that met a threshold, if they were read. A model gives them only for `top`. Of labels
  // that are more than yes and no, each one's label_number().
  Numbers scores;
  // The rows in each of the source's `near`.
  std::vector<Bits> near;
};

// Both ends are in it.
struct ScoreRange {
  double lowest = 1;
  double highest = 0;
};

// What the rows showed of a model.
struct ModelSeen {
  // Why it ran through its own predict, if it did.
  std::string own_predict;
  // From a column to a label in it that the model has no category for, in the order met.
  std::vector<std::pair<std::string, std::string>> unseen;
  // The counts that TrainingRows takes, and the number of rows that were read.
  std::vector<std::uint64_t> leaf_counts;
  std::uint64_t rows = 0;
  // By feature: its numbers, and the codes that decide some row otherwise if they are missing.
  std::map<std::size_t, Spread> spreads;
  std::set<std::pair<std::size_t, double>> deciding_codes;

  void absorb(const ModelSeen& later);
  STILLFAIR_FIELDS(own_predict, unseen, leaf_counts, rows, spreads, deciding_codes)
};

// What a column or a model held. Some rules can be applied only once every row has been read.
struct Seen {
  // From each label's key to a spelling of it.
  std::map<std::string, std::string> labels;
  Spread numbers;
  // Whether `missing` none says to take the numbers as they are.
  bool trusted = false;
  bool only_binary_scores = true;
  std::uint64_t missing = 0;
  std::string first_missing;
  ModelSeen model;

  void add_numbers(const Batch& batch, const Numbers& values);
  void absorb(const Seen& later);
  // The labels' spellings, sorted.
  Texts spellings() const;
  STILLFAIR_FIELDS(labels, numbers, trusted, only_binary_scores, missing, first_missing, model)
};

std::set<std::string> label_keys(const Texts& labels);
inline bool is_binary(std::string_view key) { return key == "0" || key == "1"; }

// Labels in `positive` are positive. With none given, only 0/1, true/false and yes/no do.
class LabelReader {
 public:
  // `option` is positive or truth_positive.
  LabelReader(ColumnName column, const Texts& positive, std::string option, unsigned threads = 0,
              LabelUse use = LabelUse::yes_or_no);

  Decided read(const Batch& batch, Seen& seen);

 private:
  bool learn(Code code, Seen& seen);
  std::string remedy(bool may_be_scores, bool may_be_classes) const;

  ColumnName column_;
  std::set<std::string> positive_;
  bool is_named_;
  std::string option_;
  unsigned threads_;
  LabelUse use_;
  Dictionary values_;
  // By code, unless the labels are only yes or no.
  std::vector<double> numbers_;
  std::vector<Code> positive_codes_;
  std::vector<Code> missing_codes_;
};

// A score of `threshold` or more is positive.
Decided decided_at(Numbers scores, double threshold);
Decided read_scores(const Batch& batch, const ColumnName& column, double threshold, Seen& seen);

Bits scored_within(const Numbers& scores, ScoreRange range);

}  // namespace stillfair
