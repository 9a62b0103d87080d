#pragma once

#include <algorithm>
#include <functional>

#include "base/digits.hpp"
#include "models/files/document.hpp"
#include "models/imported.hpp"
#include "models/thresholds.hpp"

// What the loaders share.

namespace stillfair {

std::shared_ptr<Imported> load_own_format(const Document& document);
std::shared_ptr<Imported> load_xgboost(const Document& document, const Provenance& provenance);
std::shared_ptr<Imported> load_lightgbm(std::string_view text, const Provenance& provenance);

using Words = std::vector<std::string_view>;
Words split(std::string_view text, std::string_view between);

bool is_ubjson(std::string_view bytes);
// Without a byte order mark or leading space.
std::string_view text_in(std::string_view bytes);

// From the columns of a TreeColumns.
Tree tree_of(std::initializer_list<std::span<const double>> columns, std::vector<CategorySet> sets,
             SplitTest comparison = SplitTest::at_most);

// Runs what sets its translation or its outputs, or else says why it has none.
void translate(Imported& imported, const std::function<void()>& make);

// The link of the regression objective of this name. Each list has a space around each name.
Link link_of(std::string_view objective, std::string_view plain, std::string_view exponential);
// The trees that belong to each output, as that output's model.
std::vector<Model> dealt(std::vector<Tree> trees, std::span<const double> output_of,
                         std::size_t outputs, std::size_t features, bool averaged = false);

// An option that we do not know could change a decision. `known` has a space around each name.
void require_known(const auto& options, auto name_of, std::string_view known) {
  for (const auto& each : options) {
    const std::string name(std::invoke(name_of, each));
    if (name.find(' ') < name.size() || known.find(' ' + name + ' ') > known.size()) {
      throw Untranslatable("the importer does not know its option " + quote(name));
    }
  }
}

// The classes of a booster that keeps no labels.
std::vector<Json> numbered_classes(std::size_t count);

template <typename Number = std::int64_t>
Number parsed(std::string_view word) {
  if (const auto number = number_from<Number>(word)) return *number;
  throw Malformed(say(quote(word), " is not the number that was expected"));
}

inline bool all_within(std::span<const double> values, double end) {
  return std::ranges::all_of(values, [=](double value) { return value >= 0 && value < end; });
}

// Whether they rise from 0 to the total.
inline bool divides(std::span<const double> edges, std::size_t total) {
  return !edges.empty() && edges.front() == 0 && edges.back() == double(total) &&
         std::ranges::is_sorted(edges);
}

}  // namespace stillfair
