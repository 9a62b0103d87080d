#include "tasks/explain/drivers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "base/random.hpp"
#include "models/features_read.hpp"
#include "tasks/explain/search.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kMostShuffledRows = 100'000;
constexpr std::uint64_t kShuffleStream = 0x5bff1e;
constexpr double kNearlyTheGroup = 0.9;

// For each group, the share of its rows in each bin. Empty for one with too few rows.
std::vector<std::vector<double>> shares_of(std::span<const std::uint8_t> bins, std::size_t width,
                                           const Sample& sample) {
  std::vector shares(sample.whole->counts.groups.size(), std::vector<double>(width));
  for (std::size_t at = 0; at < bins.size(); ++at) {
    ++shares[sample.whole->group[sample.rows[at]]][bins[at]];
  }
  for (std::vector<double>& own : shares) {
    const double rows = std::reduce(own.begin(), own.end());
    if (rows < 2 * kLeastSegmentRows) own.clear();
    for (double& share : own) share /= rows;
  }
  return shares;
}

}  // namespace

Drivers drivers_of(Question question, const Sample& sample, const Batches& batches,
                   const Inputs& inputs, Shuffler& shuffler) {
  Decisions models = inputs.decisions;
  if (!models.sources.back().model) return {};
  // The cut-offs of `top` stay where all the rows put them.
  const std::vector<Cutoff>& cutoffs = sample.whole->counts.cutoffs;
  for (std::size_t at = 0; at < cutoffs.size(); ++at) {
    models.sources[at].threshold = cutoffs[at].cutoff;
  }
  Drivers found{question.of_change ? "change" : "decision"};
  if (!models.sources.front().model) {
    // A column cannot answer the shuffle, so the audited model's share would pass for a change.
    models.sources.erase(models.sources.begin());
    question.of_change = false;
    found.of = "update";
  }
  const std::vector<ColumnName> columns = models.columns();
  Texts names;
  for (const ColumnName& column : columns) names.push_back(column.name);
  shuffler.hold(batches, names, batches[0]->types_around(columns), inputs.spec.categorical);

  Random random(inputs.spec.seed, kShuffleStream);
  Positions places(sample.rows.size());
  std::iota(places.begin(), places.end(), 0);
  random.shuffle(std::span(places));
  places.resize(std::min(places.size(), kMostShuffledRows));
  std::ranges::sort(places);
  const Sample some = sample.at(places);
  Positions donors = some.rows;
  random.shuffle(std::span(donors));

  DecidedSample decided(some);
  DecisionReader reader(models, inputs.threads);
  std::vector<Seen> seen(models.sources.size());
  const auto tally_with = [&](const Texts& moved) {
    check_interrupt();
    decided.updates.clear();
    decided.outputs.clear();
    decided.rows.undecided.clear();
    for (Decided& model : reader.read(*shuffler.shuffled(some.rows, moved, donors), seen)) {
      decided.outputs.push_back(std::move(model.scores));
      const bool is_first = decided.rows.undecided.empty();
      (is_first ? decided.rows.decision : decided.updates.emplace_back()) =
          std::move(model.positive);
      decided.rows.undecided.push_back(model.missing.value_or(Bits(places.size())));
    }
    return decided.tally();
  };
  const Tally unshuffled = tally_with({});
  found.rows = places.size();
  found.figure = question.estimate(unshuffled);
  found.fewest_rows = question.fewest_rows(unshuffled);

  const Texts features = features_read(models.sources);
  const Progress progress("Shuffling features", features.size());
  for (const std::string& feature : features) {
    Texts spellings = names;
    std::erase_if(spellings, [&](auto& name) { return feature_key(name) != feature_key(feature); });
    const double left = question.estimate(tally_with(spellings));
    const double effect = found.figure < 0 ? left - found.figure : found.figure - left;
    if (!std::isnan(effect)) found.each.push_back({feature, effect, left});
    progress.advance(1);
  }
  std::ranges::stable_sort(found.each, {}, [](auto& each) { return -std::abs(each.effect); });
  return found;
}

std::vector<Proxy> proxies_among(std::span<const Binned> features,
                                 std::span<const Question> questions, const Sample& searched,
                                 const Sample& confirming) {
  std::vector<Proxy> proxies;
  if (searched.whole->counts.groups.size() < 2) return proxies;
  for (const Binned& binned : features) {
    const std::size_t width = binned.sizes.size();
    const auto learned = shares_of(binned.bin, width, searched);
    const auto seen = shares_of(binned.bins_at(confirming.rows), width, confirming);
    Proxy best{binned.feature->name};
    for (const Question& question : questions) {
      if (!question.group) continue;
      const std::size_t own = *question.group, other = question.reference;
      const auto is_few = [&](auto group) { return learned[group].empty() || seen[group].empty(); };
      if (is_few(own) || is_few(other)) continue;
      double accuracy = 0;
      for (std::size_t bin = 0; bin < width; ++bin) {
        accuracy += seen[learned[own][bin] > learned[other][bin] ? own : other][bin] / 2;
      }
      if (accuracy > best.accuracy) best = {best.feature, &question, std::min(accuracy, 1.0)};
    }
    if (best.accuracy >= kNearlyTheGroup) proxies.push_back(std::move(best));
  }
  std::ranges::stable_sort(proxies, std::greater(), &Proxy::accuracy);
  return proxies;
}

}  // namespace stillfair
