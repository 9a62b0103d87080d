#include "counts/row_hash.hpp"

#include <algorithm>

#include "base/packed.hpp"
#include "counts/classes.hpp"
#include "counts/probabilities.hpp"
#include "data/names.hpp"
#include "data/numbers.hpp"
#include "data/sha256.hpp"

namespace stillfair {
namespace {

// The sets of rows that are summed. Each update's flips follow.
enum Set : std::uint8_t { kAll, kTrue, kNoTruth, kIncomplete, kFlips };

// A key, after its length in letters.
std::string field(const std::string& key) {
  std::size_t letters = 0;
  for (std::string_view rest = key; !rest.empty(); ++letters) take_letter(rest);
  return say(letters, ':', key);
}

// As numbers if it can be, since only the table knows its decimal mark.
Column values_of(const Batch& batch, const ColumnName& name) {
  try {
    return batch.known_numbers(name).column();
  } catch (const InputError&) {
    return batch.known(name);
  }
}

void add(std::span<DigestSum> sums, std::span<const DigestSum> more) {
  for (std::size_t at = 0; at < 4 * sums.size(); ++at) sums[at / 4][at % 4] += more[at / 4][at % 4];
}

std::string hash_of(std::span<const DigestSum> sums, std::span<const std::uint64_t> more = {}) {
  std::string bytes;
  const auto write = [&](std::uint64_t word) {
    for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(word >> shift);
  };
  for (const DigestSum& sum : sums) std::ranges::for_each(sum, write);
  std::ranges::for_each(more, write);
  return sha256(bytes);
}

}  // namespace

RowHash::RowHash(const Inputs& inputs)
    : id_(inputs.spec.id),
      cluster_(inputs.spec.cluster),
      tells_people_apart_(id_ || !inputs.decisions.sources[0].column),
      threads_(inputs.threads),
      sums_(2 * (kFlips + inputs.decisions.sources.size() - 1)),
      are_labels_(inputs.decisions.reading.labels != LabelUse::yes_or_no) {
  if (inputs.decisions.reading.numbers || inputs.spec.cutoffs || are_labels_) {
    of_numbers_.resize(2 * (inputs.decisions.sources.size() + 1));
  }
  const DecisionSource& audited = inputs.decisions.sources[0];
  // The median is not known while the rows are read, so no threshold marks them as scores.
  const bool has_labels = audited.column && !audited.threshold && !inputs.spec.above_median;
  if (has_labels && !inputs.decisions.positive.empty()) labels_ = audited.column;
  if (!has_labels && audited.columns) read_ = *audited.columns;
  const auto is_known = [&](const ColumnName& name) {
    return std::ranges::count(known_groups_, name) > 0;
  };
  if (inputs.spec.group_probability) known_groups_ = inputs.spec.group;
  for (const ColumnName& name : inputs.other_known_groups) {
    if (!is_known(name)) known_groups_.push_back(name);
  }
  std::ranges::copy(probability_columns(inputs.spec), std::back_inserter(read_));
  std::ranges::copy_if(inputs.other_groups, std::back_inserter(read_),
                       [&](const ColumnName& name) { return !is_known(name); });
  const std::vector<ColumnName> columns = group_columns(inputs.spec);
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (is_known(columns[at])) {
      known_places_.push_back(at);
    } else if (bin_edges(inputs.spec, columns[at]) != nullptr) {
      binned_.push_back(columns[at]);
    }
  }
  if (id_ && audited.column && (!has_labels || labels_)) by_id_.resize(2);
  if (cluster_ || !known_groups_.empty()) full_sums_.resize(sums_.size());
}

void RowHash::see(const ReadRows& read) {
  const Batch& batch = *read.batch;
  const Rows& rows = read.rows;
  while (group_keys_.size() < read.spelled.size()) {
    std::string key;
    const Spelled& texts = read.spelled[group_keys_.size()];
    for (std::size_t at = 0; at < texts.size(); ++at) {
      if (std::ranges::count(known_places_, at) == 0) key += field(value_key(texts[at]));
    }
    group_keys_.push_back(key);
  }
  const std::optional<Bits> empty = read.incomplete != nullptr ? batch.empty_rows() : std::nullopt;
  const std::optional<Column> ids = id_ ? std::optional(batch.column(*id_)) : std::nullopt;
  const auto clusters = cluster_ ? std::optional(batch.column(*cluster_)) : std::nullopt;
  RowsToHash person{.coded = {{rows.group, group_keys_}},
                    .id = ids ? &*ids : nullptr,
                    .count = rows.count,
                    .decision = rows.decision,
                    .skipped = empty ? &*empty : nullptr};
  for (const ColumnName& name : binned_) person.values.push_back(values_of(batch, name));
  RowsToHash all = person;
  for (const ColumnName& name : read_) all.values.push_back(values_of(batch, name));
  if (!rows.weight.empty()) {
    person.values.push_back(all.values.emplace_back(Column::of(rows.weight)));
  }

  std::vector<Code> codes(labels_ ? batch.rows : 0);
  if (labels_) {
    Dictionary labels;
    labels.encode(batch.known(*labels_), codes, threads_);
    all.coded.push_back({codes});
    for (const std::string& text : labels.values()) {
      const std::string key = label_key(as_utf8(text));
      all.coded.back().keys.push_back(field(spells_missing(key) ? "" : key));
    }
  }
  if (!rows.outputs.empty()) {
    RowsToHash whose = by_id_.empty() ? all : person;
    whose.cluster = clusters ? &*clusters : nullptr;
    add_numbers(rows, std::move(whose));
  }
  const Bits nothing(batch.rows);
  for (const Bits* set : {rows.truth, rows.truth_missing, read.incomplete}) {
    all.subsets.push_back(set != nullptr ? set : &nothing);
  }
  std::vector<Bits> flips;
  flips.reserve(rows.updates.size());
  for (const Bits* update : rows.updates) {
    all.subsets.push_back(&flips.emplace_back(*update ^ *rows.decision));
  }
  add(sums_, sum_row_digests(all, threads_));
  if (!by_id_.empty()) add(by_id_, sum_row_digests(person, threads_));
  if (full_sums_.empty()) return;
  for (const ColumnName& name : known_groups_) all.values.push_back(values_of(batch, name));
  if (clusters) {
    sketch_.add(*clusters, rows.dropped);
    all.cluster = &*clusters;
  }
  add(full_sums_, sum_row_digests(all, threads_));
}

void RowHash::add_numbers(const Rows& rows, RowsToHash person) {
  if (are_labels_) person.values.push_back(rows.outputs[0]->column());
  person.values.emplace_back();
  const Bits* const empty = person.skipped;
  for (std::size_t at = 0; at <= rows.outputs.size(); ++at) {
    const Numbers* numbers = at < rows.outputs.size() ? rows.outputs[at] : rows.true_outputs;
    if (numbers == nullptr) continue;
    person.values.back() = numbers->column();
    // The other sums tell all of a row of yes and no, and stored hashes have no more of it.
    Bits plain;
    if (are_labels_) {
      plain = plainly_labelled(*numbers) & plainly_labelled(*rows.outputs[0]);
      if (at > 0 && rows.true_outputs != nullptr) {
        plain = plain & plainly_labelled(*rows.true_outputs);
      }
      if (empty != nullptr) plain = plain | *empty;
      person.skipped = &plain;
    }
    add(std::span(of_numbers_).subspan(2 * at, 2), sum_row_digests(person, threads_));
  }
}

std::vector<DigestSum> RowHash::with_numbers(std::span<const DigestSum> sums,
                                             std::size_t place) const {
  std::vector all(sums.begin(), sums.end());
  if (of_numbers_.empty()) return all;
  const std::array own{of_numbers_[2 * place], of_numbers_[2 * place + 1]};
  if (own != decltype(own){}) all.insert(all.end(), own.begin(), own.end());
  return all;
}

std::string RowHash::state() const {
  return packed(sums_, by_id_, of_numbers_, full_sums_, sketch_);
}

void RowHash::absorb(std::string_view state) {
  add(sums_, unpack<std::vector<DigestSum>>(state));
  add(by_id_, unpack<std::vector<DigestSum>>(state));
  add(of_numbers_, unpack<std::vector<DigestSum>>(state));
  add(full_sums_, unpack<std::vector<DigestSum>>(state));
  sketch_.absorb(unpack<IdSketch>(state));
}

std::span<const DigestSum> RowHash::sample_sums() const {
  return std::span(by_id_.empty() ? sums_ : by_id_).first(2);
}

std::string RowHash::rows() const {
  return hash_of(with_numbers(full_sums().first(2UL * kFlips), of_numbers_.size() / 2 - 1));
}

std::string RowHash::sample() const { return hash_of(with_numbers(sample_sums(), 0)); }

std::optional<std::string> RowHash::people() const {
  std::vector both(1, sample_sums()[0]);
  add(both, sample_sums().last(1));
  return tells_people_apart_ ? std::optional(hash_of(both)) : std::nullopt;
}

Omitted<std::string> RowHash::clusters() const {
  if (!cluster_) return {};
  return sketch_.text();
}

std::string RowHash::decisions(std::size_t model, std::span<const std::uint64_t> cell_rows) const {
  std::vector<DigestSum> sums;
  for (const std::size_t set : {std::size_t{kAll}, std::size_t{kIncomplete}, kFlips + model - 1}) {
    if (model == 0 && sums.size() == 4) break;
    std::ranges::copy(full_sums().subspan(2 * set, 2), std::back_inserter(sums));
  }
  return hash_of(with_numbers(sums, model), cell_rows);
}

}  // namespace stillfair
