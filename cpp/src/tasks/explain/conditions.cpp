#include "tasks/explain/conditions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/random.hpp"
#include "counts/groups.hpp"
#include "data/names.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kMostRanges = 64;
constexpr std::size_t kSampledNumbers = 2048;
// A rarer category is too small to judge, and its name might be a person's.
constexpr std::size_t kLeastNamedRows = 20;

// The number with the fewest digits that is above `low` and at most `high`.
double roundest(double low, double high) {
  if (low < 0 && high >= 0) return 0;
  const int top = static_cast<int>(std::floor(std::log10(std::max(-low, high))));
  for (int power = top; power > std::max(top - 15, -22); --power) {
    const double scale = std::pow(10.0, std::abs(power));
    for (const double step : {5.0, 1.0}) {
      const double units = (std::floor((power < 0 ? low * scale : low / scale) / step) + 1) * step;
      const double round = power < 0 ? units / scale : units * scale;
      if (round > low && round <= high) return round;
    }
  }
  return high;
}

std::vector<double> edges_of(const Feature& feature, const Positions& rows) {
  std::vector<double> some;
  Random random(0);
  for (std::size_t at = 0; at < std::min(rows.size(), kSampledNumbers); ++at) {
    const std::size_t place = rows.size() > kSampledNumbers ? random.below(rows.size()) : at;
    if (const double number = feature.numbers[rows[place]]; !std::isnan(number)) {
      some.push_back(number);
    }
  }
  std::ranges::sort(some);
  std::vector<double> edges;
  const auto quantile = [&](std::size_t at) { return some[at * (some.size() - 1) / kMostRanges]; };
  for (std::size_t at = 1; at < kMostRanges && !some.empty(); ++at) {
    if (quantile(at) > quantile(at - 1)) edges.push_back(roundest(quantile(at - 1), quantile(at)));
  }
  return edges;
}

std::vector<std::int32_t> common_codes(const Feature& feature, const Positions& rows) {
  std::vector<std::size_t> uses(feature.labels.size());
  for (const std::uint32_t row : rows) ++uses[feature.codes[row]];
  std::vector<std::int32_t> codes;
  for (std::int32_t code = 0; code < std::ssize(uses); ++code) {
    if (uses[code] >= kLeastNamedRows) codes.push_back(code);
  }
  std::ranges::sort(codes, [&](std::int32_t a, std::int32_t b) {
    return std::tie(uses[b], feature.labels[a]) < std::tie(uses[a], feature.labels[b]);
  });
  codes.resize(std::min(codes.size(), kBins - 2));
  return codes;
}

std::string number_text(double number) {
  std::string text = shortest(number);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

std::string words_for(const Condition& asked) {
  if (asked.missing) return *asked.missing ? "is missing" : "is not missing";
  if (asked.equals) return "is " + number_text(*asked.equals);
  if (asked.at_least) {
    return number_text(*asked.at_least) +
           (asked.below ? " to under " + number_text(*asked.below) : " and over");
  }
  if (asked.below) return "under " + number_text(*asked.below);
  Texts names;
  for (const auto& label : asked.values ? *asked.values : asked.other_than.value()) {
    names.push_back(label.value_or("missing"));
  }
  return (asked.values ? "is " : "is not ") + joined(names, " or ");
}

}  // namespace

Bits Condition::holds(const Feature& read) const {
  if (!is_on_categories()) {
    Bits rows(read.numbers.size());
    const double least = at_least.value_or(-INFINITY), end = below.value_or(INFINITY);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const double number = read.numbers[row];
      rows.set(row, missing  ? std::isnan(number) == *missing
                    : equals ? number == *equals
                             : number >= least && number < end);
    }
    return rows;
  }
  std::set<std::string> keys;
  for (const auto& label : values ? *values : other_than.value()) {
    keys.insert(value_key(label.value_or("")));
  }
  std::vector<std::uint8_t> is_in;
  is_in.reserve(read.labels.size());
  for (const std::string& label : read.labels) {
    is_in.push_back(keys.contains(value_key(label)) == values.has_value());
  }
  Bits rows(read.codes.size());
  for (std::size_t row = 0; row < rows.size(); ++row) rows.set(row, is_in[read.codes[row]] != 0);
  return rows;
}

Bits members_of(const std::vector<Condition>& conditions, const Batches& batches) {
  std::size_t rows = 0;
  for (const auto& batch : batches) rows += batch->rows;
  Bits members = ~Bits(rows);
  for (const Condition& each : conditions) {
    members = members & each.holds(each.is_on_categories() ? read_coded(batches, each.feature)
                                                           : read_numbers(batches, each.feature));
  }
  return members;
}

Binned::Binned(const Feature& read, const Positions& rows) : feature(&read) {
  if (read.is_coded) {
    codes = common_codes(read, rows);
  } else {
    edges = edges_of(read, rows);
  }
  sizes.resize(read.is_coded ? codes.size() + 1 : edges.size() + 2);
  bin = bins_at(rows);
  // Neighbours often share a bin, and one counter would make each wait for the last.
  constexpr std::size_t kLanes = 4;
  std::array<std::uint32_t, kBins * kLanes> counts{};
  for (std::size_t at = 0; at < bin.size(); ++at) ++counts[bin[at] * kLanes + at % kLanes];
  for (std::size_t at = 0; at < sizes.size() * kLanes; ++at) sizes[at / kLanes] += counts[at];
}

std::vector<std::uint8_t> Binned::bins_at(const Positions& rows) const {
  const auto rest = static_cast<std::uint8_t>(last());
  std::vector<std::uint8_t> bins(rows.size());
  if (feature->is_coded) {
    std::vector<std::uint8_t> bin_of(feature->labels.size(), rest);
    for (std::uint8_t at = 0; at < rest; ++at) bin_of[codes[at]] = at;
    std::ranges::transform(rows, bins.begin(),
                           [&](auto row) { return bin_of[feature->codes[row]]; });
    return bins;
  }
  std::array<double, kMostRanges> padded{};
  std::fill(std::ranges::copy(edges, padded.begin()).out, padded.end(), INFINITY);
  // A search of a fixed length has no branch to mispredict.
  const auto search = [&]<std::size_t Places>() {
    std::ranges::transform(rows, bins.begin(), [=, numbers = feature->numbers.data()](auto row) {
      const double number = numbers[row];
      std::size_t at = 0;
      for (std::size_t step = Places / 2; step > 0; step /= 2) {
        at += step * static_cast<std::size_t>(number >= padded[at + step - 1]);
      }
      return std::isnan(number) ? rest : static_cast<std::uint8_t>(at);
    });
  };
  if (edges.size() < 8) {
    search.operator()<8>();
  } else {
    search.operator()<kMostRanges>();
  }
  return bins;
}

bool Binned::is_negated(const BinSet& bins) const {
  if (sizes[last()] > 0) return bins[last()];
  return 2 * (bins & bins_between(0, last())).count() > last() + 1;
}

Condition Binned::condition(const BinSet& bins, const Positions& rows) const {
  Condition made{.feature = feature->name};
  if (feature->is_coded) {
    const bool negated = is_negated(bins);
    Condition::Labels& labels = (negated ? made.other_than : made.values).emplace();
    for (std::size_t at = 0; at < last(); ++at) {
      const std::string& label = feature->labels[codes[at]];
      if (bins[at] != negated)
        labels.push_back(label.empty() ? std::nullopt : std::optional(label));
    }
    std::ranges::sort(labels, {}, [](auto& label) { return ValueOrder::of(label.value_or("")); });
  } else if (bins[last()] || bins.count() == last()) {
    made.missing = bins[last()];
  } else {
    std::size_t first = 0;
    while (!bins[first]) ++first;
    if (first > 0) made.at_least = edges[first - 1];
    if (first + bins.count() < last()) made.below = edges[first + bins.count() - 1];
    double least = INFINITY, most = -INFINITY;
    for (std::size_t at = 0; at < rows.size() && least >= most; ++at) {
      if (!bins[bin[at]]) continue;
      least = std::min(least, feature->numbers[rows[at]]);
      most = std::max(most, feature->numbers[rows[at]]);
    }
    if (least == most) made = {.feature = feature->name, .equals = least};
  }
  made.text = made.feature + " " + words_for(made);
  return made;
}

BinSet bins_between(std::size_t first, std::size_t end) {
  return ~BinSet() >> (kBins - (end - first)) << first;
}

}  // namespace stillfair
