#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "counts/amount.hpp"
#include "counts/cell.hpp"

namespace stillfair {

class Estimator;
class Tally;

// How a row counts towards a rate: not at all, in its denominator only, or in its numerator too.
enum class Outcome { outside, negative, positive };

inline Outcome outcome_if(bool in_denominator, bool in_numerator) {
  if (!in_denominator) return Outcome::outside;
  return in_numerator ? Outcome::positive : Outcome::negative;
}

inline Outcome wrongly_decided(Truth truth, bool decision) {
  return outcome_if(truth != Truth::unknown, decision != (truth == Truth::positive));
}

// An audited property: a rate, defined by how each row counts. Audits, checks and their bounds
// follow from that, so a new one is one file in measures/.
struct Property {
  std::string name;
  // A row with no truth is bounded over both truths. Only training asks how it counts as it is.
  Outcome (*outcome)(Truth truth, bool decision);
  // Whether the property is the rate's gap between groups, or its level over all rows.
  bool between_groups = true;
  // Whether its groups are the source sample and the shifted one.
  bool by_sample = false;
  // Whether it counts each person once, with a model's worst decision for them.
  bool by_worst_case = false;
  // What reports call the rate, if that is not the property's name.
  std::string rate_title;
  // Other names. One that several properties share stands for them all.
  std::vector<std::string> aliases;
  // Its place, from 1, among those that an audit with a truth shows unasked.
  std::optional<int> shown_by_default;

  // For a measure that is no rate. `outcome` then says only which rows it rests on.
  std::shared_ptr<const Estimator> (*estimator)(const Tally& tally, const Property& property,
                                                std::optional<std::size_t> update) = nullptr;
  Reads reads = Reads::decisions;
  // A row's number, if the measure is its mean.
  double (*amount)(double output, double truth) = nullptr;
  // Set where `outcome` does not show it.
  bool reads_truth = false;
  // The place of its class or cut-off among a tally's parts.
  std::optional<std::size_t> part;
  // Whether `amount` takes a place in a list, from 1.
  bool of_ranks = false;
  // Whether its terms are in standard deviations of the audited model's amounts in all rows.
  bool in_sd = false;

  bool is_rate() const { return estimator == nullptr; }
  Property in_own_units() const {
    Property own = *this;
    own.in_sd = false;
    return own;
  }
  bool needs_truth() const;
  // Whether every model has the same rows under its rate, so that two can be compared row by row.
  bool is_paired() const;
};

// Those that are shown by default come first.
const std::vector<Property>& builtin_properties();
std::vector<std::string> shown_by_default();
// Every name that properties_named() takes.
std::vector<std::string> metric_names();

// The built-in property of this name, or those that an alias such as equalized_odds stands for.
std::vector<Property> properties_named(std::string_view name);

}  // namespace stillfair
