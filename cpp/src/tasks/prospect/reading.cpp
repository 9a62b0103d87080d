#include <algorithm>
#include <cmath>

#include "counts/row_hash.hpp"
#include "data/ids.hpp"
#include "data/names.hpp"
#include "data/packing.hpp"
#include "models/model_group.hpp"
#include "models/sources.hpp"
#include "stats/settled.hpp"
#include "tasks/prospect/sample.hpp"

namespace stillfair {
namespace {

// A flag for each row of the data, gathered batch by batch.
class Flags {
 public:
  void add(std::size_t first_row, const Bits* bits) {
    if (bits == nullptr) return;
    parts_.emplace_back(first_row - rows_);
    parts_.push_back(*bits);
    rows_ = first_row + bits->size();
  }

  Bits joined(std::size_t rows) && {
    parts_.emplace_back(rows - rows_);
    return stillfair::joined(std::exchange(parts_, {}));
  }

 private:
  std::vector<Bits> parts_;
  std::size_t rows_ = 0;
};

// Keeps each batch, and refuses as soon as it can tell that there are too many rows: a file may say
// how many it has.
struct Holder final : Observer {
  explicit Holder(std::size_t models) : decisions(models), undecided(models) {}

  void see(const ReadRows& read) override {
    const Rows& rows = read.rows;
    const std::size_t first = group.size();
    if (rows.count.empty()) people += static_cast<double>(read.batch->rows);
    for (const double times : rows.count) people += std::fmax(times, 0);
    if (people > kMaxHeldRows || read.batch->file->rows.value_or(0) > kMaxHeldRows) {
      refuse("There are more than ", with_commas(kMaxHeldRows),
             " rows. They are held in memory, so give no more than that: a random sample serves "
             "as well.");
    }
    batches.push_back(read.batch);
    if (&read.batch->table() == &batches[0]->table()) source_rows += read.batch->rows;
    if (read.spelled.size() > spelled.size()) spelled = read.spelled;
    group.insert(group.end(), rows.group.begin(), rows.group.end());
    count.insert(count.end(), rows.count.begin(), rows.count.end());
    weight.insert(weight.end(), rows.weight.begin(), rows.weight.end());
    const auto append = [](std::vector<double>& to, const Numbers& more) {
      std::visit([&](auto all) { to.insert(to.end(), all.begin(), all.end()); }, more.values);
    };
    outputs.resize(rows.outputs.size());
    for (std::size_t model = 0; model < outputs.size(); ++model)
      append(outputs[model], *rows.outputs[model]);
    if (rows.true_outputs != nullptr) append(true_outputs, *rows.true_outputs);
    truth.add(first, rows.truth);
    truth_missing.add(first, rows.truth_missing);
    dropped.add(first, rows.dropped);
    for (std::size_t model = 0; model < decisions.size(); ++model) {
      decisions[model].add(first, model == 0 ? rows.decision : rows.updates[model - 1]);
      if (!rows.undecided.empty()) undecided[model].add(first, rows.undecided[model]);
    }
  }

  double people = 0;
  Batches batches;
  // Those that are not of the shifted sample.
  std::size_t source_rows = 0;
  std::vector<Spelled> spelled;
  std::vector<Code> group;
  std::vector<double> count, weight, true_outputs;
  std::vector<std::vector<double>> outputs;
  Flags truth, truth_missing, dropped;
  std::vector<Flags> decisions, undecided;
};

// Each row's place in the counts' groups. A group that is not there has only dropped rows.
std::vector<Code> groups_of(Holder& held, const HeldRows& whole) {
  std::vector<Code> group = std::move(held.group);
  if (whole.has_shifted) {
    for (std::size_t row = 0; row < group.size(); ++row) group[row] = row >= held.source_rows;
    return group;
  }
  const std::vector<std::int64_t> places = whole.counts.places_of(held.spelled, whole.spec);
  for (Code& code : group) code = static_cast<Code>(std::max<std::int64_t>(places[code], 0));
  return group;
}

std::vector<std::uint32_t> numbered_ids(const Batches& batches, const ColumnName& column,
                                        LeadingZeros zeros = LeadingZeros::count) {
  IdIndex index(zeros);
  std::vector<std::uint32_t> numbers;
  for (const auto& batch : batches) {
    const Column ids = batch->column(column);
    numbers.resize(numbers.size() + batch->rows);
    index.encode(ids, pack_blank(ids), std::span(numbers).last(batch->rows));
  }
  return numbers;
}

// By id. Without one, samples of one length may be the same people in the same order.
std::vector<std::uint32_t> copies_of(const Holder& held, const Spec& spec, std::size_t rows) {
  if (spec.id) return numbered_ids(held.batches, *spec.id);
  if (spec.count || 2 * held.source_rows != rows) return {};
  std::vector<std::uint32_t> copies(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    copies[row] = static_cast<std::uint32_t>(row % held.source_rows);
  }
  return copies;
}

// A person's truth may stand in only one of their rows.
void share_truth(HeldRows& whole, const Sample& all, const Bits& dropped) {
  const Bits known = ~whole.truth_missing & ~dropped;
  whole.truth = taken(people_with(whole.truth & known, all.person, all.people), all.person);
  whole.truth_missing = ~taken(people_with(known, all.person, all.people), all.person);
}

bool is_among(const Texts& names, const std::string& name) {
  return std::ranges::count(names, name_key(name), name_key) > 0;
}

Texts notes_on_what_is_read(const Texts& features, const Inputs& inputs) {
  Texts groups, read_groups, notes;
  for (const ColumnName& column : inputs.spec.group) groups.push_back(column.name);
  for (const std::string& feature : features) {
    if (is_among(groups, feature)) read_groups.push_back(feature);
  }
  if (!read_groups.empty()) {
    notes.push_back(
        note("The models read ", listed(read_groups), ", so they can decide by group."));
  }
  // A column that stands for a black box is read only as it is asked about.
  const DecisionSource& source = inputs.decisions.sources[0];
  const ColumnName* audited = source.model || !source.columns ? nullptr : source.columns->data();
  if (audited != nullptr && is_among(features, audited->name)) {
    notes.push_back(note("The models read ", quote(audited->name),
                         ", so they can copy the audited decisions."));
  }
  return notes;
}

Positions repeated_rows(const Bits& dropped, const std::vector<double>& count) {
  Positions rows;
  rows.reserve(dropped.size());
  for (std::uint32_t row = 0; row < dropped.size(); ++row) {
    if (dropped[row]) continue;
    rows.insert(rows.end(), count.empty() ? 1 : static_cast<std::size_t>(count[row]), row);
  }
  return rows;
}

}  // namespace

Sample read_sample(const Request& request, Inputs inputs, const Texts& features, Batches* batches,
                   const std::function<void(HeldRows&)>& amend) {
  const Spec& spec = inputs.spec;
  if (spec.truth && is_among(features, spec.truth->name)) {
    refuse("`features` names ", quote(spec.truth->name),
           ", the truth, which a model cannot know when it decides. Leave it out.");
  }
  inputs.more_columns.assign(features.begin(), features.end());
  Holder held(inputs.decisions.sources.size());
  RowHash hash(inputs);
  const auto whole = std::make_shared<HeldRows>();
  whole->spec = spec;
  Observers observers{&held};
  if (request.hashed || request.against) observers.push_back(&hash);
  whole->counts = count_rows(request.data, request.shifted, inputs, observers);
  if (request.against)
    whole->data = {{}, {}, hash.rows(), hash.sample(), hash.people(), hash.clusters()};
  Counts& counts = whole->counts;
  if (!features.empty()) whole->features = read_features(held.batches, features, spec.categorical);
  counts.notes += feature_notes(whole->features);
  counts.notes += notes_on_what_is_read(features, inputs);
  whole->strata = led_by(strata_of(counts, policy_of(spec), spec.min_share.value_or(0)),
                         counts.tally, counts.groups, spec);

  const std::size_t rows = held.group.size();
  for (std::size_t model = 0; model < held.decisions.size(); ++model) {
    whole->decisions.push_back(std::move(held.decisions[model]).joined(rows));
    if (counts.partly_decided == 0) continue;
    whole->undecided.push_back(std::move(held.undecided[model]).joined(rows));
  }
  whole->has_shifted = inputs.by_sample;
  whole->group = groups_of(held, *whole);
  whole->truth = std::move(held.truth).joined(rows);
  whole->truth_missing = std::move(held.truth_missing).joined(rows);
  whole->weight = std::move(held.weight);
  if (spec.cluster) {
    whole->cluster = numbered_ids(held.batches, *spec.cluster, LeadingZeros::are_ignored);
  }
  whole->outputs = std::move(held.outputs);
  whole->true_outputs = std::move(held.true_outputs);
  if (whole->has_shifted) whole->copy_of = copies_of(held, spec, rows);
  whole->zero_is_positive = label_keys(inputs.decisions.positive) == std::set<std::string>{"0"};
  if (request.hashed) {
    whole->hashes = named_hashes(hash.rows(), counts.names, model_hashes(inputs.decisions.sources));
  }

  const Bits dropped = std::move(held.dropped).joined(rows);
  Sample all{whole, repeated_rows(Bits(rows), {}), whole->decisions[0]};
  if (inputs.perturbed && spec.id) {
    all.person = numbered_ids(held.batches, *spec.id);
    all.people = std::ranges::max(all.person) + std::size_t{1};
    share_truth(*whole, all, dropped);
  }
  if (amend) amend(*whole);
  if (batches != nullptr) *batches = std::move(held.batches);
  return all.at(repeated_rows(dropped, held.count));
}

}  // namespace stillfair
