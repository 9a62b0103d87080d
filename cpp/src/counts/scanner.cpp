#include "counts/scanner.hpp"

#include <algorithm>
#include <cmath>

#include "base/packed.hpp"
#include "base/parallel.hpp"
#include "counts/classes.hpp"
#include "counts/group_reader.hpp"
#include "counts/probabilities.hpp"
#include "counts/reducer.hpp"
#include "counts/top.hpp"
#include "counts/truth_reader.hpp"
#include "data/names.hpp"
#include "data/numbers.hpp"

namespace stillfair {
namespace {

const Bits* pointer_to(const std::optional<Bits>& bits) { return bits ? &*bits : nullptr; }

// The rows that some model left undecided, and those that all did. Wholly empty ones are among
// both, but are not rows at all.
struct Gaps {
  std::optional<Bits> incomplete;
  std::optional<Bits> dropped;
};

Gaps gaps_in(const Batch& batch, std::span<const Decided> decided, std::span<const Code> group,
             const Spec& spec, Scanned& scanned) {
  const auto has_gap = [](auto& each) { return each.missing && each.missing->count() > 0; };
  if (std::ranges::none_of(decided, has_gap)) return {};
  const Bits nothing(batch.rows);
  const Bits real = ~batch.empty_rows().value_or(nothing);
  Bits by_some = nothing;
  Bits by_all = ~nothing;
  for (std::size_t at = 0; at < decided.size(); ++at) {
    const Bits& missing = decided[at].missing ? *decided[at].missing : nothing;
    by_some = by_some | missing;
    by_all = by_all & missing;
    Seen& seen = scanned.decisions[at];
    const std::size_t count = missing.count_common(real);
    if (count > 0 && seen.missing == 0) seen.first_missing = batch.where((missing & real).first());
    seen.missing += count;
  }
  const Numbers counts = spec.count ? batch.numbers(*spec.count).widened() : Numbers();
  const Bits affected = by_some & real;
  for (std::size_t word = 0; word < affected.words().size(); ++word) {
    for_each_bit(affected.words()[word], 64 * word, [&](std::size_t row) {
      // A dropped line need not have a count, and is then one row.
      const double count = spec.count ? counts.doubles()[row] : 1;
      (by_all[row] ? scanned.dropped : scanned.partly_decided) +=
          count >= 0 && count <= Tally::kMaxRows ? static_cast<std::uint64_t>(count) : 1;
    });
  }
  note_thinned(by_all & real, group, scanned);
  return {by_some, by_all | ~real};
}

Numbers amounts_in(const Batch& batch, const std::optional<ColumnName>& name, const Bits* dropped,
                   decltype(first_bad_count) first_bad, const char* rule) {
  if (!name) return {};
  Numbers amounts = batch.numbers(*name).widened();
  const std::size_t row = first_bad(amounts.doubles(), dropped);
  if (row == batch.rows) return amounts;
  const std::string text(trimmed(batch.text(*name, row)));
  refuse("Column ", quote(name->name), " has ", text.empty() ? "no value" : quote(text), " in ",
         batch.where(row), ". ", rule);
}

Scanned scan_here(Table& table, const Inputs& inputs, const Observers& observers) {
  const Spec& spec = inputs.spec;
  Scanned scanned = Scanned::none(inputs);
  DecisionReader decisions(inputs.decisions, inputs.threads);
  GroupReader groups(inputs);
  TruthReader truths(inputs);
  const Reading& reading = inputs.decisions.reading;
  const std::unique_ptr<Reducer> reducer = reducer_for(inputs);

  while (const std::shared_ptr<const Batch> batch = table.next()) {
    check_interrupt();
    std::vector<Decided> decided = decisions.read(*batch, scanned.decisions);
    const std::span<const Code> group = groups.read(*batch, scanned);
    const Gaps gaps = gaps_in(*batch, decided, group, spec, scanned);
    Decided truth = truths.read(*batch, scanned.truth);
    const bool has_labels = compare_labels(decided, spec.truth ? &truth : nullptr, reading.labels);
    if (spec.radius) decided = decisions.worst_cases(*batch, truth);

    Rows rows = rows_of(group, scanned.spelled.size(), decided, spec.truth ? &truth : nullptr,
                        gaps.incomplete || spec.radius);
    rows.dropped = pointer_to(gaps.dropped);
    for (const Decided& each : decided) {
      if (reading.numbers || spec.cutoffs || has_labels) rows.outputs.push_back(&each.scores);
    }
    if (reading.true_numbers || (has_labels && spec.truth)) rows.true_outputs = &truth.scores;
    const Numbers count = amounts_in(
        *batch, spec.count, rows.dropped, first_bad_count,
        "Each count must be a whole number, 0 or more. For sampling weights use `weight`.");
    const Numbers weight = amounts_in(*batch, spec.weight, rows.dropped, first_bad_weight,
                                      "Each weight must be 0, or a number from 1e-12 to 1e11.");
    rows.count = count.doubles();
    rows.weight = weight.doubles();

    reducer->add(*batch, rows, scanned.tally);
    for (Observer* observer : observers) {
      observer->see({batch, rows, scanned.spelled, pointer_to(gaps.incomplete), decided});
    }
  }
  reducer->finish(scanned.tally);
  for (Observer* observer : observers) observer->finish();
  scanned.tally.ensure_groups(scanned.spelled.size());
  scanned.notes = table.notes();
  return scanned;
}

}  // namespace

Wanted Inputs::wanted() const {
  std::vector<ColumnName> columns = group_columns(spec);
  std::ranges::copy(decisions.columns(), std::back_inserter(columns));
  for (const auto& name : {spec.truth, spec.count, spec.weight, spec.id}) {
    if (name) columns.push_back(*name);
  }
  if (spec.cluster) columns.push_back(*spec.cluster);
  std::ranges::copy(probability_columns(spec), std::back_inserter(columns));
  std::ranges::copy(other_groups, std::back_inserter(columns));
  std::ranges::copy(more_columns, std::back_inserter(columns));
  std::set<ColumnName> taken;
  std::erase_if(columns, [&](const ColumnName& name) { return !taken.insert(name).second; });
  // A number takes the room of 64 decisions.
  const std::size_t held = decisions.sources.size() *
                           (decisions.reading.numbers || spec.classes || spec.cutoffs ? 64 : 1);
  std::size_t joins_under = SIZE_MAX;
  for (const DecisionSource& source : decisions.sources) {
    joins_under = std::min(joins_under, source.joins_under);
  }
  return {columns, spec.missing.value_or(Texts()), batch_rows(held), threads, joins_under};
}

Rows rows_of(std::span<const Code> group, std::size_t groups, std::span<const Decided> decided,
             const Decided* truth, bool with_undecided) {
  Rows rows{group, groups, &decided[0].positive};
  for (const Decided& each : decided) {
    if (&each != decided.data()) rows.updates.push_back(&each.positive);
    if (with_undecided) rows.undecided.push_back(pointer_to(each.missing));
  }
  if (std::ranges::any_of(decided, [](const Decided& each) { return !each.near.empty(); })) {
    for (const Decided& each : decided) rows.near.emplace_back(each.near);
  }
  if (truth != nullptr) {
    rows.truth = &truth->positive;
    rows.truth_missing = pointer_to(truth->missing);
  }
  return rows;
}

Scanned Scanned::none(const Inputs& inputs) {
  const std::size_t models = inputs.decisions.sources.size();
  return {.tally = Tally(models - 1, inputs.spec.weight.has_value()),
          .decisions = std::vector<Seen>(models),
          .binned = std::vector<Seen>(inputs.spec.bins.size())};
}

void Scanned::absorb(const Scanned& later) {
  std::map<Spelled, std::int64_t> place;
  for (std::size_t at = 0; at < spelled.size(); ++at) place.try_emplace(spelled[at], at);
  std::vector<std::int64_t> places;
  for (const Spelled& group : later.spelled) {
    const auto [entry, is_new] = place.try_emplace(group, spelled.size());
    if (is_new) spelled.push_back(group);
    places.push_back(entry->second);
  }
  tally.absorb(later.tally, places);
  for (std::size_t at = 0; at < decisions.size(); ++at) decisions[at].absorb(later.decisions[at]);
  for (std::size_t at = 0; at < binned.size(); ++at) binned[at].absorb(later.binned[at]);
  truth.absorb(later.truth);
  dropped += later.dropped;
  partly_decided += later.partly_decided;
  thinned.insert(later.thinned.begin(), later.thinned.end());
  for (const std::string& each : later.notes) {
    if (std::ranges::count(notes, each) == 0) notes.push_back(each);
  }
}

Scanned scan(Table& table, const Inputs& inputs, const Observers& observers) {
  const std::vector<DecisionSource>& sources = inputs.decisions.sources;
  if (inputs.spec.top && std::isnan(sources.at(0).threshold.value_or(0))) {
    return scan_top(table, inputs, observers);
  }
  Texts recipes;
  for (const Observer* observer : observers) recipes.push_back(observer->recipe());
  const auto parts =
      std::ranges::count(recipes, "") > 0 ? std::nullopt : table.scan_parts(inputs, recipes);
  if (!parts) return scan_here(table, inputs, observers);
  Scanned all = Scanned::none(inputs);
  for (std::string_view part : *parts) {
    all.absorb(unpack<Scanned>(part));
    const auto states = unpack<Texts>(part);
    for (std::size_t at = 0; at < observers.size(); ++at) observers[at]->absorb(states.at(at));
  }
  return all;
}

}  // namespace stillfair
