#pragma once

#include "counts/histograms.hpp"
#include "counts/reducer.hpp"

// The numbers whose means are measured.

namespace stillfair {

inline double output_itself(double output, double /*truth*/) { return output; }

// Empty if it has none.
Span range_in(const Spec& spec);

// The amount in each row under one model, from numbers that are limited to the spec's `range`.
// It is NaN where it is unknown, and in a row that is dropped or has a count of 0.
Numbers amounts_of(const Amount& amount, const Spec& spec, const Rows& rows, std::size_t model);

// The values that before * (an amount) + after * (the same under an update) can take in a row,
// if the outputs and the truth lie in `range`.
Span reach_of(const Amount& amount, Span range, double before, double after);

// Each group's amounts under each model, and how each update changes them row by row.
class Amounts : public Summary {
 public:
  static constexpr std::string_view kKind = "amounts";

  struct OfAmount {
    // The audited model's, then each update's.
    std::vector<Histograms> values;
    // For each update, its value minus the audited model's.
    std::vector<Histograms> changes;
    // Under `scale` sd, the audited model's values squared.
    Histograms squares;

    STILLFAIR_FIELDS(values, changes, squares)
  };

 private:
  std::map<std::string, OfAmount> by_name_;
  // The spec's, if it has one.
  Span given_;
  bool given_was_seen_ = false;
  // Of the numbers that a range applies to, before it does.
  Span seen_;
  // The rows with a number outside the given range: the audited model's or the truth, and then
  // those or each update's.
  std::vector<std::uint64_t> outside_;

 public:
  void add(const Rows& rows, const Inputs& inputs);
  void absorb(const Summary& other, std::span<const std::int64_t> group_of) override;
  void pack_into(std::string& out) const override;
  void unpack_from(std::string_view& bytes) override;

  // As a monitor stores a batch's, in fewer bins. The spec must have a range.
  Json stored() const;
  void restore(const Json& stored, const Spec& spec);

  // Empty if no row was added.
  const OfAmount& of(const std::string& name) const;
  // The spec's, or else 0 to 1 if the numbers fit, or else their own. Empty if all are ranks.
  Span range() const;
  // Whether nobody chose it.
  bool range_was_seen() const { return given_.is_empty() || given_was_seen_; }
  // Model 0 is the audited one.
  std::uint64_t rows_outside(std::size_t model) const {
    return model < outside_.size() ? outside_[model] : 0;
  }

 private:
  void add_range(const Rows& rows, const Spec& spec);
};

// It adds the inputs' amounts to the tally, besides all that `reducer` does.
std::unique_ptr<Reducer> with_amounts(std::unique_ptr<Reducer> reducer, const Inputs& inputs);

}  // namespace stillfair
