#include "stats/property.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/error.hpp"
#include "base/text.hpp"
#include "every_measure.hpp"

namespace stillfair {

bool Property::needs_truth() const {
  return reads_truth || outcome(Truth::negative, false) != outcome(Truth::positive, false) ||
         outcome(Truth::negative, true) != outcome(Truth::positive, true);
}

bool Property::is_paired() const {
  return std::ranges::all_of(std::array{Truth::negative, Truth::positive}, [&](Truth truth) {
    return (outcome(truth, false) == Outcome::outside) ==
           (outcome(truth, true) == Outcome::outside);
  });
}

const std::vector<Property>& builtin_properties() {
  static const std::vector<Property> properties = [] {
    std::vector<Property> all = every_measure();
    std::ranges::stable_sort(all, {}, [](const Property& each) {
      return std::tuple(each.shown_by_default.value_or(100), each.by_worst_case, each.by_sample);
    });
    return all;
  }();
  return properties;
}

Texts shown_by_default() {
  Texts names;
  for (const Property& property : builtin_properties()) {
    if (property.shown_by_default) names.push_back(property.name);
  }
  return names;
}

Texts metric_names() {
  Texts names;
  for (const Property& property : builtin_properties()) names.push_back(property.name);
  for (const Property& property : builtin_properties()) {
    for (const std::string& alias : property.aliases) {
      if (std::ranges::count(names, alias) == 0) names.push_back(alias);
    }
  }
  return names;
}

std::vector<Property> properties_named(std::string_view name) {
  // As in scikit-learn's f1_score, and Fairlearn's equalized_odds_difference and
  // accuracy_score_difference.
  const auto is_meant = [&](const std::string& known) {
    return name == known || name == known + "_score" || name == known + "_difference" ||
           name == known + "_score_difference";
  };
  std::vector<Property> found;
  for (const Property& each : builtin_properties()) {
    if (is_meant(each.name) || std::ranges::any_of(each.aliases, is_meant)) found.push_back(each);
  }
  if (!found.empty()) return found;
  const Texts known = metric_names();
  // Taking it for its rate would gate on a difference, where a ratio was meant.
  for (const std::string& rate : known) {
    if (name == rate + "_ratio" || (name == "disparate_impact" && rate == "selection_rate")) {
      refuse("`metric` is ", quote(name), ". Give ", rate,
             ": an audit shows its ratio too. To judge that ratio's change, add `scale` ratio, and "
             "for a floor under it, `min_ratio`.");
    }
  }
  refuse("`metric` is ", quote(name), ". Use one of ",
         joined({known.begin(), known.end() - 1}, ", "), " or ", known.back(), ".");
}

}  // namespace stillfair
