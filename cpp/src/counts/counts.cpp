#include "counts/counts.hpp"

#include <algorithm>

#include "counts/classes.hpp"
#include "counts/clusters.hpp"
#include "counts/group_sample.hpp"
#include "counts/label_rules.hpp"
#include "counts/score_slots.hpp"
#include "counts/top.hpp"
#include "data/ids.hpp"
#include "data/names.hpp"
#include "data/packing.hpp"

namespace stillfair {
namespace {

const Texts kSamples{"source", "shifted"};

// Finds the people whom two samples have in common. A person's rows must meet, so it has no recipe.
class BothSamples : public Observer {
 public:
  explicit BothSamples(const Inputs& inputs)
      : id_(inputs.spec.id.value_or("")), values_(inputs.decisions.sources.size() + 1) {}

  Code sample = 0;

  void see(const ReadRows& read) override {
    const Column ids = read.batch->column(id_);
    std::vector<std::uint32_t> people(ids.size);
    index_.encode(ids, pack_blank(ids), people);
    has_amounts_ = !read.rows.count.empty() || !read.rows.weight.empty();
    for (std::size_t row = 0; row < people.size(); ++row) {
      if (read.rows.is_dropped(row)) continue;
      people_.push_back(people[row]);
      samples_.push_back(sample);
      for (std::size_t model = 0; model + 1 < values_.size(); ++model) {
        values_[model].push_back(read.rows.decision_in(model, row));
      }
      values_.back().push_back(read.rows.truth_in(row));
    }
  }

  void pair(Tally& tally) const {
    std::vector<Decided> all;
    all.reserve(values_.size());
    for (const std::vector<Code>& values : values_) {
      all.push_back({pack_codes(values, {{1}}), pack_codes(values, {{kUnknown}})});
    }
    Rows rows = rows_of(samples_, 2, std::span(all).first(all.size() - 1), &all.back(), true);
    // Only whether rows have amounts matters to the pairing.
    const std::vector<double> ones(has_amounts_ ? samples_.size() : 0, 1);
    rows.count = ones;
    tally.find_shared_people(rows, people_);
  }

 private:
  ColumnName id_;
  IdIndex index_;
  std::vector<std::uint32_t> people_;
  std::vector<Code> samples_;
  // Each model's decisions, then the truths: 0, 1 or kUnknown.
  std::vector<std::vector<Code>> values_;
  bool has_amounts_ = false;
};

Texts missing_decision_notes(const Scanned& scanned, const Inputs& inputs) {
  const char* output = inputs.decisions.reading.numbers ? "number" : "decision";
  for (std::size_t at = 0; at < scanned.decisions.size(); ++at) {
    const Seen& seen = scanned.decisions[at];
    if (seen.missing == 0 || inputs.spec.drop_missing) continue;
    refuse(quote(inputs.decisions.sources[at].name), " has no ", output, " in ",
           counted(seen.missing, "row"), ", first in ", seen.first_missing,
           ". Fill them in, or go on without them with `drop_missing`.");
  }
  Texts notes;
  if (scanned.dropped > 0) {
    notes.push_back(note("Dropped ", counted(scanned.dropped, "row"), " with no ", output, "."));
  }
  if (scanned.partly_decided > 0) {
    notes.push_back(note("Only some of the models decided ", counted(scanned.partly_decided, "row"),
                         ". The bounds hold whatever the others would have decided."));
  }
  return notes;
}

Texts names_of(const std::vector<ColumnName>& columns) {
  Texts names(columns.size());
  std::ranges::transform(columns, names.begin(), &ColumnName::name);
  return names;
}

// Files joined end to end repeat their header, which would read as a group of one row.
void require_one_header(const Scanned& scanned, const Inputs& inputs) {
  const Texts header = names_of(group_columns(inputs.spec));
  const std::optional<ColumnName>& column = inputs.decisions.sources[0].column;
  if (header.empty() || !column || !scanned.decisions[0].labels.contains(name_key(column->name))) {
    return;
  }
  for (const Spelled& group : scanned.spelled) {
    require(!std::ranges::equal(group, header, {}, name_key, name_key), "The header, with ",
            quote(column->name), ", stands again among the rows. Remove it.");
  }
}

// The tally under the groups' names. A group whose rows were all dropped stays, with no rate,
// rather than vanish from the gap.
Counts named_counts(const Scanned& scanned, const Inputs& inputs) {
  std::vector<std::size_t> kept;
  std::vector<Spelled> spelled;
  std::vector<double> rows;
  for (std::size_t at = 0; at < scanned.spelled.size(); ++at) {
    if (scanned.tally.rows(at) == 0 && !scanned.thinned.contains(scanned.spelled[at])) continue;
    kept.push_back(at);
    spelled.push_back(scanned.spelled[at]);
    rows.push_back(scanned.tally.rows(at));
  }
  NamedGroups named = inputs.by_sample ? NamedGroups{{{{kSamples[0]}}, {{kSamples[1]}}}, kept}
                                       : name_groups(inputs.spec, spelled, rows);
  std::vector<std::int64_t> place(scanned.spelled.size(), -1);
  for (std::size_t at = 0; at < kept.size(); ++at) place[kept[at]] = named.place[at];
  return {.tally = scanned.tally.regrouped(place, named.groups.size()),
          .groups = std::move(named.groups),
          .group_columns = inputs.by_sample ? Texts{"sample"} : names_of(inputs.spec.group),
          .within_columns = names_of(inputs.spec.within),
          .names = inputs.decisions.names(),
          .dropped = scanned.dropped,
          .partly_decided = scanned.partly_decided,
          .notes = std::move(named.notes)};
}

}  // namespace

std::vector<Values> Counts::within() const {
  std::vector<Values> strata;
  std::set<Values> taken;
  for (const Group& group : groups) {
    if (taken.insert(group.within).second) strata.push_back(group.within);
  }
  return strata;
}

std::vector<std::int64_t> Counts::places_of(const std::vector<Spelled>& spelled,
                                            const Spec& spec) const {
  std::map<Group, std::int64_t> place;
  for (std::size_t at = 0; at < groups.size(); ++at) place[groups[at].key()] = at;
  const NamedGroups named = name_groups(spec, spelled, std::vector<double>(spelled.size(), 1));
  std::vector<std::int64_t> places;
  for (const std::size_t at : named.place) {
    const auto found = place.find(named.groups[at].key());
    places.push_back(found == place.end() ? -1 : found->second);
  }
  return places;
}

Counts counts_of(const Scanned& scanned, const Inputs& inputs) {
  const Spec& spec = inputs.spec;
  Texts notes = scanned.notes;
  notes += missing_decision_notes(scanned, inputs);
  require(scanned.tally.rows() > 0, "There are no rows",
          scanned.dropped > 0 ? " with decisions." : ".");
  require_one_header(scanned, inputs);
  if (const auto* clusters = scanned.tally.summaries.find<Clusters>()) {
    require(clusters->sizes.clusters > 1, "Column ", quote(spec.cluster.value_or("").name),
            " puts all the rows in one cluster, and a bound needs many that are independent. "
            "Check `cluster`.");
  }
  if (spec.cutoffs) require_scores_in_range(scanned, inputs);
  notes += inputs.decisions.notes(scanned.decisions, scanned.cutoffs);
  for (std::size_t at = 0; at < spec.bins.size(); ++at) {
    require_no_codes(spec.bins[at].first, scanned.binned[at]);
  }
  if (spec.truth) {
    require_no_codes(spec.truth->name, scanned.truth);
    notes += label_notes(spec.truth->name, scanned.truth, spec.truth_positive, "truth_positive");
    notes += lumping_notes(scanned, inputs);
  }

  Counts counts = named_counts(scanned, inputs);
  counts.notes = notes += counts.notes;
  if (spec.cutoffs) add_cutoff_parts(counts);
  if (spec.top) add_cutoffs(counts, scanned.cutoffs, *spec.top);
  for (std::size_t at = 0; at < counts.groups.size(); ++at) {
    for (const auto& value : counts.tally.rows(at) == 1 ? counts.groups[at].values : Values()) {
      const std::string key = name_key(value.value_or(""));
      require(key != "total" && key != "totals" && key != "grand total", "The one row of ",
              quote(counts.groups[at].name()), " looks like a total. Remove it.");
    }
    const Patterns patterns = counts.tally.patterns(at);
    for (std::size_t decision = 0; spec.truth && decision <= kUnknown; ++decision) {
      counts.rows_without_truth +=
          static_cast<std::uint64_t>(patterns[decision][decision][kUnknown].rows);
    }
  }
  if (spec.group_probability) return shared_among_groups(std::move(counts), spec);
  if (inputs.decisions.reading.labels != LabelUse::yes_or_no) add_classes(counts, scanned, inputs);
  return counts;
}

Counts count_rows(const Data& data, const Data& shifted, const Inputs& inputs,
                  const Observers& observers) {
  require(data != nullptr, "There is no data. Give the request a table.");
  const Wanted wanted = inputs.wanted();
  if (!inputs.by_sample) return counts_of(scan(*data(wanted), inputs, observers), inputs);

  BothSamples people(inputs);
  Observers all = observers;
  if (inputs.spec.id) all.push_back(&people);
  Scanned both = Scanned::none(inputs);
  for (const auto& table : {data(wanted), shifted(wanted)}) {
    Scanned sample = scan(*table, inputs, all);
    require(sample.tally.rows() > 0, "The ", kSamples[people.sample],
            " sample has no rows with decisions.");
    sample.spelled = {{kSamples[people.sample++]}};
    both.absorb(sample);
  }
  Counts counts = counts_of(both, inputs);
  if (inputs.spec.id) people.pair(counts.tally);
  return counts;
}

}  // namespace stillfair
