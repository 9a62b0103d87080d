#pragma once

#include "counts/labels.hpp"
#include "tasks/queries/pool.hpp"

namespace stillfair {

// An output that JSON cannot hold, such as NaN, is a text of this byte and then its description.
constexpr char kForeign = '\xff';

// As Python's repr() writes it, or its ascii(). Stored hashes depend on every byte.
std::string python_form(const Json& value, bool only_ascii = false);

// Takes answers from a black box's outputs, and reads decisions from them by the rules for a
// column.
class AnswerReader {
 public:
  // `spec` gives the threshold and the positive and missing values.
  AnswerReader(std::string name, Spec spec, std::optional<std::string> decimal);

  // A reply is taken whole or not at all.
  Json::Array answers_in(Json::Array outputs, const RowList& rows);
  // Answers that cannot be read, or are read wrongly, must not use up the budget.
  void require_sense(const Json::Array& answers);
  bool can_read(const Json::Array& answers) const;

  // For a caller that reads them by rules of its own.
  void take_any_answer() { takes_any_ = true; }

  Bits decisions(const Json::Array& answers) { return read(answers, labels_, used_); }
  // Applies the rules that need every answer.
  Texts notes() const;

 private:
  Json unwrapped(Json output, bool all_are_records);
  LabelReader new_labels() const { return {name_, spec_.positive, "positive"}; }
  Seen seen_in(const Json::Array& answers) const;
  Bits read(const Json::Array& answers, LabelReader& labels, Seen& seen) const;

  std::string name_;
  Spec spec_;
  std::optional<std::string> decimal_;
  // The one field of the records that it answers with.
  std::optional<std::string> field_;
  LabelReader labels_ = new_labels();
  bool takes_any_ = false;
  Seen used_;
  // Of every answer that has been paid for, used or not.
  Seen paid_;
};

}  // namespace stillfair
