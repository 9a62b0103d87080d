#include "data/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "base/error.hpp"
#include "data/dictionary.hpp"
#include "data/names.hpp"
#include "data/numbers.hpp"

namespace stillfair {
namespace {

constexpr double kLightGbmZero = 1e-35F;

template <typename Number>
FeatureColumn owned(std::vector<Number> values) {
  const auto owner = std::make_shared<const std::vector<Number>>(std::move(values));
  return {owner->data(), 1, owner};
}

template <typename Out, typename Change>
FeatureColumn changed(const FeatureColumn& column, std::size_t rows, const Change& change) {
  std::vector<Out> values(rows);
  std::visit(
      [&](const auto* first) {
        for (std::size_t row = 0; row < rows; ++row) {
          values[row] = Out(change(first[std::ptrdiff_t(row) * column.stride]));
        }
      },
      column.first);
  return owned(std::move(values));
}

// Number is the precision that the model reads.
template <typename Number>
FeatureColumn as_read(const Input& input, const FeatureColumn& stored, std::size_t rows) {
  const auto code = Number(input.missing_code.value_or(NAN));
  const auto fill = Number(input.fill.value_or(NAN));
  const double zero = input.zero_is_missing ? kLightGbmZero : -1;
  return changed<Number>(stored, rows, [=, truncated = input.truncated](auto held) {
    const auto value = Number(held);
    if (std::isnan(value) || value == code || std::abs(value) <= zero) return fill;
    return truncated ? std::trunc(value) : value;
  });
}

void add_number(const Input& input, const Batch& batch, std::vector<FeatureColumn>& features) {
  const FeatureColumn stored = stored_numbers(batch, input.column);
  if (input.single || input.missing_code) {
    features.push_back(as_read<float>(input, stored, batch.rows));
  } else {
    features.push_back(input.is_plain() ? stored : as_read<double>(input, stored, batch.rows));
  }
  if (input.indicator) {
    features.push_back(
        changed<std::uint8_t>(stored, batch.rows, [](auto value) { return std::isnan(value); }));
  }
}

void add_category(const Input& input, const Batch& batch, std::vector<FeatureColumn>& features) {
  const std::vector<std::int32_t> codes = label_codes(input, batch);
  if (!input.one_hot) {
    features.push_back(changed<float>({codes.data()}, batch.rows,
                                      [](auto code) { return code < 0 ? NAN : float(code); }));
    return;
  }
  const auto flags = std::make_shared<std::vector<std::uint8_t>>(input.width() * batch.rows);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    if (codes[row] >= 0) (*flags)[codes[row] * batch.rows + row] = 1;
  }
  for (std::size_t at = 0; at < input.width(); ++at) {
    features.push_back({flags->data() + at * batch.rows, 1, flags});
  }
}

Json value_at(const Column& column, std::size_t row) {
  if (!column.has_value(row)) return {};
  return std::visit(
      [&]<typename Values>(const Values& values) -> Json {
        const auto& value = values[column.offset + row];
        if constexpr (std::is_floating_point_v<ElementOf<Values>>) {
          return std::isinf(value) ? Json(value < 0 ? "-inf" : "inf") : Json(double(value));
        } else {
          return value;
        }
      },
      column.values);
}

DistinctValues entries_of(const Column& column) {
  const std::size_t entries = column.dictionary->size;
  DistinctValues distinct{{}, std::vector<std::int32_t>(column.size)};
  for (std::size_t at = 0; at < entries; ++at) {
    distinct.values.push_back(value_at(*column.dictionary, at));
  }
  bool has_missing = false;
  std::visit(
      [&]<typename Values>(const Values& values) {
        if constexpr (std::is_integral_v<ElementOf<Values>>) {
          for (std::size_t row = 0; row < column.size; ++row) {
            const std::size_t entry =
                column.has_value(row) ? entry_of(values[column.offset + row]) : entries;
            has_missing |= entry >= entries;
            distinct.indexes[row] = std::int32_t(std::min(entry, entries));
          }
        }
      },
      column.values);
  if (has_missing) distinct.values.emplace_back();
  return distinct;
}

// In the order met. `place_of(row)` holds 1 more than the index of the row's value, or 0 at first.
template <typename PlaceOf>
DistinctValues numbered(const Column& column, const PlaceOf& place_of) {
  DistinctValues distinct{{}, std::vector<std::int32_t>(column.size)};
  std::int32_t place_of_missing = 0;
  for (std::size_t row = 0; row < column.size; ++row) {
    std::int32_t& place = column.has_value(row) ? place_of(row) : place_of_missing;
    if (place == 0) {
      distinct.values.push_back(value_at(column, row));
      place = std::int32_t(distinct.values.size());
    }
    distinct.indexes[row] = place - 1;
  }
  return distinct;
}

std::string key_of(const Json& value) { return value_key(text_of(value)); }

// As in Python, 1, 1.0 and true are one label, and "1" is another.
// Whole numbers stay whole, since a long double has only 53 bits on Apple's processors.
using ExactKey = std::variant<__int128_t, double, std::string>;

ExactKey exact_key(const Json& value) {
  if (value.kind() == Json::Kind::boolean) return __int128_t{value.boolean()};
  if (value.kind() == Json::Kind::whole) return value.whole();
  if (value.kind() != Json::Kind::real) return text_of(value);
  const double number = value.number();
  if (number != std::floor(number) || std::abs(number) >= 0x1p127) return number;
  return static_cast<__int128_t>(number);
}

template <typename Key>
std::int32_t found_or(const std::map<Key, std::int32_t>& codes,
                      const std::type_identity_t<Key>& key, std::int32_t otherwise) {
  const auto found = codes.find(key);
  return found == codes.end() ? otherwise : found->second;
}

std::vector<std::int32_t> find_library_labels(const std::vector<Json>& labels,
                                              std::span<const Json> values, bool exactly) {
  std::map<ExactKey, std::int32_t> exact;
  for (std::size_t at = 0; at < labels.size(); ++at) {
    if (!labels[at].is_null()) exact[exact_key(labels[at])] = std::int32_t(at);
  }
  std::map<std::string, std::int32_t> loose;
  for (const auto& [_, at] : exact) {
    if (exactly) break;
    const auto [entry, is_new] = loose.emplace(key_of(labels[at]), at);
    if (!is_new) entry->second = kUnseenLabel;
  }
  const auto find = [&](const Json& value) {
    if (value.is_null()) return kMissingLabel;
    if (exactly) return found_or(exact, exact_key(value), kUnseenLabel);
    const std::string key = key_of(value);
    if (key.empty()) return kMissingLabel;
    const std::int32_t near =
        found_or(loose, key, !labels.empty() && spells_missing(key) ? kMissingLabel : kUnseenLabel);
    return found_or(exact, exact_key(value), found_or(exact, tidy(text_of(value)), near));
  };
  std::vector<std::int32_t> found(values.size());
  std::ranges::transform(values, found.begin(), find);
  return found;
}

}  // namespace

std::size_t Input::width() const {
  if (labels) return one_hot ? labels->size() : 1;
  return indicator ? 2 : 1;
}

bool Input::is_plain() const {
  return !(labels || fill || missing_code || zero_is_missing || truncated || single);
}

void Input::require_sound() const {
  if (fill && !std::isfinite(*fill)) {
    refuse("The fill for ", quote(column), " is ", shortest(*fill), ". Give a number.");
  }
  if (!labels || of_library) return;
  std::set<std::string> keys;
  for (const Json& label : *labels) {
    if (label.is_null() || label.kind() == Json::Kind::text) keys.insert(key_of(label));
  }
  if (keys.size() != std::max<std::size_t>(labels->size(), 1)) {
    refuse(quote(column), " needs categories that are distinct texts.");
  }
}

std::vector<FeatureColumn> encode(std::span<const Input> inputs, const Batch& batch) {
  std::vector<FeatureColumn> features;
  for (const Input& input : inputs)
    (input.labels ? add_category : add_number)(input, batch, features);
  return features;
}

FeatureColumn stored_numbers(const Batch& batch, const ColumnName& column) {
  if (std::optional<FeatureColumn> lying = batch.in_place(column)) return std::move(*lying);
  const Column known = batch.known(column);
  return std::visit(
      [&]<typename Values>(const Values& values) -> FeatureColumn {
        if constexpr (std::is_integral_v<ElementOf<Values>> &&
                      requires { FeatureColumn{values}; }) {
          if (!known.dictionary && known.validity == nullptr) {
            return {values + known.offset, 1, known.owner};
          }
        }
        const Numbers numbers = batch.known_numbers(column);
        return std::visit([&](auto span) { return FeatureColumn{span.data(), 1, numbers.owner}; },
                          numbers.values);
      },
      known.values);
}

DistinctValues distinct_values(const Batch& batch, const ColumnName& column) {
  const Column known = batch.known(column);
  if (known.dictionary) return entries_of(known);
  try {
    Dictionary dictionary;
    std::vector<Code> codes(known.size);
    dictionary.encode(known, codes, batch.file->threads);
    std::vector<std::int32_t> places(dictionary.values().size());
    return numbered(known, [&](std::size_t row) -> auto& { return places[codes[row]]; });
  } catch (const TooManyValues&) {
    std::unordered_map<std::string, std::int32_t> places;
    return numbered(known, [&](std::size_t row) -> auto& { return places[text_at(known, row)]; });
  }
}

std::string text_of(const Json& value) {
  if (value.kind() == Json::Kind::text) return value.text();
  if (value.kind() == Json::Kind::boolean) return value.boolean() ? "True" : "False";
  return value.is_null() ? "" : value.dump();
}

std::vector<std::int32_t> find_labels(const Input& input, std::span<const Json> values,
                                      const Batch& batch) {
  const std::vector<Json>& labels = input.labels.value();
  if (input.of_library) return find_library_labels(labels, values, batch.is_callers_frame());
  std::map<std::string, std::int32_t> codes{{"", kMissingLabel}};
  for (std::size_t at = 0; at < labels.size(); ++at) codes[key_of(labels[at])] = std::int32_t(at);
  std::vector<std::int32_t> found(values.size());
  std::ranges::transform(values, found.begin(), [&](const Json& value) {
    return found_or(codes, key_of(value), kUnseenLabel);
  });
  return found;
}

std::vector<std::int32_t> label_codes(const Input& input, const Batch& batch) {
  auto [values, codes] = distinct_values(batch, input.column);
  const std::vector<std::int32_t> found = find_labels(input, values, batch);
  for (std::size_t row = 0; row < codes.size(); ++row) {
    if (input.refuses_unseen && found[codes[row]] == kUnseenLabel) {
      Texts known;
      for (const Json& label : input.labels.value()) {
        if (!label.is_null()) known.push_back(text_of(label));
      }
      refuse("Column ", quote(input.column), " has ", quote(text_of(values[codes[row]])), " in ",
             batch.where(row), ", a category that the model has not seen. It knows ", listed(known),
             ".");
    }
    codes[row] = found[codes[row]];
  }
  return std::move(codes);
}

}  // namespace stillfair
