#include "counts/classes.hpp"

#include <algorithm>
#include <cmath>

#include "base/packed.hpp"
#include "base/parallel.hpp"
#include "counts/kept_clusters.hpp"
#include "data/numbers.hpp"
#include "data/sha256.hpp"
#include "kernels/bit_kernels.hpp"

namespace stillfair {
namespace {

bool has_numbers(const Decided& decided) { return decided.scores.column().size > 0; }

Bits labelled_as(const Numbers& labels, double number) {
  const std::span<const double> all = labels.doubles();
  Bits bits(all.size());
  with_isa([&]<Isa I>() {
    kernels::pack_where<I, kernels::Test::equal>(all.data(), all.size(), number,
                                                 bits.words().data());
  });
  return bits;
}

Bits labelled_at_all(const Numbers& labels) { return scored_within(labels, {0, HUGE_VAL}); }

// A missing label differs from every one.
Bits labelled_otherwise(const Numbers& one, const Numbers& other) {
  const double* first = one.doubles().data();
  const double* second = other.doubles().data();
  const std::size_t size = one.doubles().size();
  Bits bits(size);
  constexpr std::size_t kPiece = 4096;
  std::array<double, kPiece> apart{};
  for (std::size_t start = 0; start < size; start += kPiece) {
    const std::size_t rows = std::min(kPiece, size - start);
    for (std::size_t at = 0; at < rows; ++at) apart[at] = first[start + at] - second[start + at];
    with_isa([&]<Isa I>() {
      kernels::pack_where<I, kernels::Test::equal>(apart.data(), rows, 0.0,
                                                   &bits.words()[start / 64]);
    });
  }
  return ~bits;
}

// Adds the rows with these bits in place of each model's decisions, and then of any truth.
void add_with_bits(Tally& tally, Rows rows, std::span<const Bits> bits, unsigned threads) {
  rows.decision = bits.data();
  for (std::size_t at = 0; at < rows.updates.size(); ++at) rows.updates[at] = &bits[at + 1];
  if (rows.truth != nullptr) rows.truth = &bits.back();
  tally.add(rows, threads);
}

void absorb_groups(Tally& to, const Tally& from, std::span<const std::int64_t> group_of) {
  to.absorb(from, group_of.first(from.groups()));
}

}  // namespace

double label_number(const std::string& key) {
  if (is_binary(key)) return key == "1" ? 1 : 0;
  constexpr std::size_t kExactDigits = 13;
  return 2 + static_cast<double>(std::stoull(sha256(key).substr(0, kExactDigits), nullptr, 16));
}

void number_labels(Decided& decided, double negative, double positive) {
  if (has_numbers(decided)) return;
  std::vector<double> numbers(decided.positive.size());
  const std::array both{negative, positive};
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    numbers[row] = decided.missing && (*decided.missing)[row] ? NAN : both[decided.positive[row]];
  }
  decided.scores = Numbers::of(std::move(numbers));
}

Bits plainly_labelled(const Numbers& labels) { return ~scored_within(labels, {2, HUGE_VAL}); }

bool compare_labels(std::span<Decided> decided, Decided* truth, LabelUse use) {
  const bool is_plain =
      std::ranges::none_of(decided, has_numbers) && !(truth && has_numbers(*truth));
  if (use == LabelUse::yes_or_no || (use == LabelUse::compared && is_plain)) return false;
  for (Decided& each : decided) number_labels(each);
  Decided& audited = decided[0];
  audited.positive = labelled_as(audited.scores, 1);
  const Bits undecided = ~labelled_at_all(audited.scores);
  // With no audited label to go by, 0 stands in for it.
  const auto by_audited = [&](const Numbers& labels) {
    const Bits apart = (labelled_otherwise(audited.scores, labels) & ~undecided) |
                       (~labelled_as(labels, 0) & undecided);
    return (audited.positive ^ apart) & labelled_at_all(labels);
  };
  if (truth != nullptr) {
    number_labels(*truth);
    truth->positive = by_audited(truth->scores);
  }
  for (Decided& update : decided.subspan(1)) {
    update.positive = by_audited(update.scores);
    if (truth == nullptr) continue;
    const Bits known = labelled_at_all(truth->scores) & labelled_at_all(update.scores);
    const Bits by_truth = truth->positive ^ labelled_otherwise(truth->scores, update.scores);
    update.positive = (by_truth & known) | (update.positive & ~known);
  }
  return true;
}

bool takes_every_class(const Spec& spec) {
  return spec.classes && spec.classes->size() == 1 && is_word(spec.classes->front(), "all");
}

void ClassCounts::take_shape(std::size_t updates, bool weighted) {
  if (relabelled.groups() == 0) relabelled = unseen = Tally(updates, weighted);
}

void ClassCounts::admit(double number, std::size_t groups) {
  by_number.try_emplace(number, unseen);
  require(by_number.size() <= kMaxClasses, "There are more than ", kMaxClasses,
          " classes. List some with `classes`, or give `metric` accuracy without it. If these are "
          "scores, give `threshold`.");
  const std::size_t cells = by_number.size() * groups * std::max<std::size_t>(unseen.updates(), 1);
  require(cells <= Tally::kMaxWeightedGroupsTimesUpdates,
          "Classes times groups times updates is over the limit of a million. List fewer "
          "`classes`, or check the updates in several calls, each with its share of `delta`.");
}

void ClassCounts::add(const Rows& rows, const Spec& spec, unsigned threads) {
  take_shape(rows.updates.size(), spec.weight.has_value());
  std::vector<const Numbers*> columns = rows.outputs;
  if (rows.truth != nullptr) columns.push_back(rows.true_outputs);
  const std::vector<Bits> nothing(columns.size(), Bits(rows.group.size()));
  std::vector<Bits> bits = nothing;
  for (std::size_t at = 0; at < rows.updates.size(); ++at) {
    bits[at + 1] = labelled_otherwise(*columns[0], *columns[at + 1]) &
                   ~(*rows.decision ^ *rows.updates[at]) & labelled_at_all(*columns[at + 1]);
  }
  add_with_bits(relabelled, rows, bits, threads);
  if (!spec.classes) return;

  // The rows whose class has yet to be counted.
  std::vector<Bits> left;
  left.reserve(columns.size());
  for (const Numbers* column : columns) {
    left.push_back(labelled_at_all(*column) & ~(rows.dropped ? *rows.dropped : nothing[0]));
  }
  const auto count = [&](double number) {
    check_interrupt();
    admit(number, rows.groups);
    for (std::size_t at = 0; at < columns.size(); ++at) {
      bits[at] = labelled_as(*columns[at], number);
      left[at] = left[at] & ~bits[at];
    }
    add_with_bits(by_number.at(number), rows, bits, threads);
  };
  if (!takes_every_class(spec)) {
    for (const std::string& key : label_keys(*spec.classes)) count(label_number(key));
    return;
  }
  for (const auto& known : by_number) count(known.first);
  for (std::size_t at = 0; at < columns.size(); ++at) {
    for (auto row = left[at].first(); row < rows.group.size(); row = left[at].first()) {
      count(columns[at]->doubles()[row]);
    }
  }
  add_with_bits(unseen, rows, nothing, threads);
}

void ClassCounts::gather(KeptClusters& clusters, unsigned threads) {
  const auto gather_class = [&](Tally& tally, double number) {
    const auto decide = [number](const Numbers& labels) {
      return Decided{labelled_as(labels, number), ~labelled_at_all(labels)};
    };
    if (tally.groups() > 0) clusters.gather(tally, decide, threads);
  };
  for (auto& [number, tally] : by_number) gather_class(tally, number);
  gather_class(unseen, -1);
}

void ClassCounts::absorb(const Summary& other, std::span<const std::int64_t> group_of) {
  const auto& more = static_cast<const ClassCounts&>(other);
  take_shape(more.unseen.updates(), more.unseen.weighted());
  for (const auto& theirs : more.by_number) admit(theirs.first, 1);
  for (auto& [number, tally] : by_number) {
    const auto theirs = more.by_number.find(number);
    absorb_groups(tally, theirs != more.by_number.end() ? theirs->second : more.unseen, group_of);
  }
  absorb_groups(unseen, more.unseen, group_of);
  absorb_groups(relabelled, more.relabelled, group_of);
}

void ClassCounts::pack_into(std::string& out) const {
  out += packed(relabelled, unseen, by_number);
}

void ClassCounts::unpack_from(std::string_view& bytes) {
  relabelled = unpack<Tally>(bytes);
  unseen = unpack<Tally>(bytes);
  by_number = unpack<std::map<double, Tally>>(bytes);
}

}  // namespace stillfair
