#include "tasks/prospect/features.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "base/error.hpp"
#include "data/column_batch.hpp"
#include "data/encoder.hpp"
#include "data/names.hpp"
#include "data/numbers.hpp"

namespace stillfair {
namespace {

constexpr double kLargestFeature = 1e100;

Feature read_by_type(const Batches& batches, const std::string& name) {
  Typing stored;
  for (const auto& batch : batches) batch->add_type(name, stored);
  if (stored.type() != ColumnType::text) return read_numbers(batches, name);
  // Amounts that are stored as text would be useless as categories.
  Typing by_values;
  for (const auto& batch : batches) by_values.add(batch->known(name), false);
  const ColumnType held = by_values.type();
  if (held != ColumnType::real && held != ColumnType::mistyped) {
    Feature coded = read_coded(batches, name);
    if (held != ColumnType::whole || coded.labels.size() <= kMaxCategories) return coded;
  }
  return read_numbers(batches, name);
}

// The values of `missing`, and each way in which this column writes them.
Texts written_as_missing(const Batches& batches, const std::string& name) {
  const Texts& given = batches[0]->file->missing_values;
  if (given.empty()) return {};
  std::set<std::string> found(given.begin(), given.end());
  for (const auto& batch : batches) {
    const Column column = batch->column(name);
    const std::optional<Bits> rows = batch->listed_missing(column);
    const auto* const singles = std::get_if<const float*>(&column.values);
    for (std::size_t row = 0; rows && row < column.size; ++row) {
      if (!(*rows)[row] || !column.has_value(row)) continue;
      found.insert(singles != nullptr ? shortest((*singles)[column.offset + row])
                                      : batch->text(name, row));
    }
  }
  return {found.begin(), found.end()};
}

bool is_empty(const Feature& feature) {
  return std::ranges::all_of(feature.labels, &std::string::empty) &&
         std::ranges::all_of(feature.numbers, [](double number) { return std::isnan(number); });
}

// In an order that does not depend on how the table stores them.
std::vector<Json> common_labels(const Feature& feature, const Positions& rows) {
  std::vector<std::int64_t> uses(feature.labels.size());
  for (const std::uint32_t row : rows) ++uses[feature.codes[row]];
  std::vector<std::tuple<std::int64_t, std::string, std::size_t>> order;
  for (std::size_t code = 0; code < uses.size(); ++code) {
    if (uses[code] > 0) order.emplace_back(-uses[code], value_key(feature.labels[code]), code);
  }
  std::ranges::sort(order);
  std::vector<Json> labels(std::min(order.size(), kMaxCategories));
  for (std::size_t at = 0; at < labels.size(); ++at) {
    const std::string& label = feature.labels[std::get<2>(order[at])];
    if (!label.empty()) labels[at] = label;
  }
  return labels;
}

double median_of(std::vector<double>& numbers) {
  const auto upper = numbers.begin() + std::ssize(numbers) / 2;
  std::ranges::nth_element(numbers, upper);
  return numbers.size() % 2 == 1 ? *upper
                                 : (*std::max_element(numbers.begin(), upper) + *upper) / 2;
}

// Some rows of one feature, as a table would hand them to a model.
ColumnBatch batch_of(const Feature& feature, const Positions& rows) {
  const auto state = std::make_shared<TableState>(Texts(), std::nullopt, 0);
  if (!feature.is_coded) return {Numbers::of(taken(feature.numbers, rows)).column(), state};
  const auto codes = std::make_shared<std::vector<std::int32_t>>(taken(feature.codes, rows));
  Column column = Column::of(*codes);
  column.owner = codes;
  column.dictionary = std::make_shared<Column>(Column::of(feature.labels));
  return {std::move(column), state};
}

}  // namespace

Bits taken(const Bits& bits, const Positions& rows) {
  Bits some(rows.size());
  const std::span words = some.words();
  for (std::size_t at = 0; at < rows.size(); ++at) {
    words[at / 64] |= std::uint64_t{bits[rows[at]]} << at % 64;
  }
  return some;
}

Feature read_numbers(const Batches& batches, const std::string& name) {
  Feature feature{.name = name};
  std::vector<double>& numbers = feature.numbers;
  std::size_t rows = 0;
  for (const auto& batch : batches) rows += batch->rows;
  numbers.reserve(rows);
  try {
    for (const auto& batch : batches) {
      const Numbers part = batch->known_numbers(name);
      std::visit([&](auto values) { numbers.insert(numbers.end(), values.begin(), values.end()); },
                 part.values);
    }
  } catch (const InputError& error) {
    refuse(error.message(), " If it holds categories, name it in `categorical`.");
  }
  std::size_t position = 0;
  for (const auto& batch : batches) {
    for (std::size_t row = 0; row < batch->rows; ++row) {
      if (const double number = numbers[position++]; std::abs(number) > kLargestFeature) {
        refuse("Column ", quote(name), " has ", shortest(number), " in ", batch->where(row),
               ". A feature must be missing, or at most 1e100 in size.");
      }
    }
  }
  return feature;
}

Feature read_coded(const Batches& batches, const std::string& name, Texts known) {
  Feature feature{.name = name, .is_coded = true, .labels = std::move(known)};
  std::unordered_map<std::string, std::int32_t> code_of;
  for (std::size_t code = 0; code < feature.labels.size(); ++code) {
    code_of.try_emplace(value_key(feature.labels[code]), code);
  }
  std::set<std::string> spellings;
  for (const auto& batch : batches) {
    const auto [values, indexes] = distinct_values(*batch, name);
    std::vector<std::int32_t> codes;
    for (const Json& value : values) {
      const std::string text = text_of(value);
      const auto [found, is_new] = code_of.try_emplace(value_key(text), feature.labels.size());
      if (is_new) feature.labels.push_back(spelling(text));
      codes.push_back(found->second);
      const std::string& label = feature.labels[found->second];
      if (text != label || spells_missing(text)) spellings.insert(text);
      feature.raw.are_numbers = feature.raw.are_numbers && (label.empty() || number_in(label));
    }
    for (const std::int32_t index : indexes) feature.codes.push_back(codes[index]);
  }
  feature.raw.spellings.assign(spellings.begin(), spellings.end());
  return feature;
}

std::vector<Feature> read_features(const Batches& batches, const Texts& names,
                                   const Texts& categorical) {
  std::set<std::string> known, coded;
  for (const std::string& name : names) known.insert(name_key(name));
  Texts strays;
  for (const std::string& name : categorical) {
    coded.insert(name_key(name));
    if (!known.contains(name_key(name))) strays.push_back(name);
  }
  require(strays.empty(), "`categorical` names ", listed(strays), ". Give it in `features` too.");
  std::vector<Feature> features;
  for (const std::string& name : names) {
    // A frame's categories may be numbers. A file's reader may store any text as a dictionary.
    const bool declared = coded.contains(name_key(name)) ||
                          (batches[0]->is_callers_frame() && batches[0]->column(name).dictionary);
    features.push_back(declared ? read_coded(batches, name) : read_by_type(batches, name));
    features.back().declared = declared;
    features.back().raw.missing = written_as_missing(batches, name);
  }
  return features;
}

std::vector<RawValues> raw_values(const std::vector<Feature>& features) {
  std::vector<RawValues> all(features.size());
  std::ranges::transform(features, all.begin(), &Feature::raw);
  return all;
}

Texts feature_notes(const std::vector<Feature>& features) {
  Texts notes;
  for (const Feature& feature : features) {
    if (!is_empty(feature)) continue;
    notes.push_back(note("The feature ", quote(feature.name), " has no values."));
  }
  for (const Feature& feature : features) {
    if (feature.labels.size() <= kMaxCategories) continue;
    notes.push_back(
        note("The feature ", quote(feature.name), " has ", with_commas(feature.labels.size()),
             " categories, and models tell apart only the ", with_commas(kMaxCategories),
             " most common. Give dates and amounts as numbers."));
  }
  return notes;
}

Input learned_input(const Feature& feature, const Positions& rows, bool for_trees) {
  Input input{.column = feature.name};
  if (feature.is_coded) {
    input.labels = common_labels(feature, rows);
    input.one_hot = !for_trees;
  } else if (!for_trees) {
    std::vector<double> present = taken(feature.numbers, rows);
    input.indicator = std::erase_if(present, [](double number) { return std::isnan(number); }) > 0;
    input.fill = present.empty() ? 0 : median_of(present);
  }
  input.require_sound();
  return input;
}

std::vector<FeatureColumn> encoded(const std::vector<Feature>& features,
                                   std::span<const Input> inputs, const Positions& rows) {
  std::vector<FeatureColumn> columns;
  for (std::size_t at = 0; at < features.size(); ++at) {
    std::ranges::move(encode(inputs.subspan(at, 1), batch_of(features[at], rows)),
                      std::back_inserter(columns));
  }
  return columns;
}

}  // namespace stillfair
