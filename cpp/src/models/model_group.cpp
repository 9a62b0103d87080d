#include "models/model_group.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "models/model_seen.hpp"
#include "models/reference.hpp"
#include "models/value_range.hpp"

namespace stillfair {
namespace {

// Each import is compared with its model on this many rows of the first batch.
constexpr std::size_t kSampleRows = 256;
// Importing a linear model copies two arrays, and one call of its predict takes longer than scoring
// it on 100,000 rows. So where there are many, only a few of each class are compared.
constexpr std::size_t kManyLinear = 100;
constexpr std::size_t kFewLinear = 4;

// Adds rows from the first to the last, evenly spaced, to the sorted `picked`.
void add_sample(std::vector<std::size_t>& picked, std::size_t rows) {
  const std::size_t sorted = picked.size();
  const std::size_t size = std::min(kSampleRows, rows);
  for (std::size_t at = 0; at < size; ++at) {
    const std::size_t row =
        at + 1 == size ? rows - 1 : std::size_t(double(rows - 1) / double(size - 1) * double(at));
    if (!std::ranges::binary_search(std::span(picked).first(sorted), row)) picked.push_back(row);
  }
}

std::string place_of(std::span<const Input> inputs, std::size_t feature) {
  for (const Input& input : inputs) {
    if (feature < input.width()) return "Column " + quote(input.column);
    feature -= input.width();
  }
  return say("Feature ", feature + 1, " of the pipeline's last step");
}

}  // namespace

ModelGroup::ModelGroup(const Decisions& decisions, std::span<const std::size_t> places,
                       std::vector<Input> inputs, const Batch& first)
    : inputs_(std::move(inputs)) {
  std::vector<Model> models;
  std::vector<Rounding> roundings;
  for (const std::size_t place : places) {
    const ModelSource& source = *decisions.sources[place].model;
    const Translation& translation = source.translation.value();
    members_.push_back({place, &source, &translation});
    if (source.terms->ranked) members_.back().outputs.emplace(source, first);
    models.push_back(translation.model);
    roundings.push_back(translation.rounding);
  }
  decider_.emplace(models, Decider::Options{expected_rows(first), roundings,
                                            members_[0].source->terms->threads});
  choose_compared();
}

void ModelGroup::choose_compared() {
  std::map<std::string, std::size_t> linear;
  for (Member& member : members_) {
    const LiveModel* live = member.source->live.get();
    if (live == nullptr) continue;
    const bool is_one_of_many = members_.size() > kManyLinear && !live->linear_class.empty() &&
                                ++linear[live->linear_class] > kFewLinear;
    member.is_uncompared = !is_one_of_many && member.translation->rounding.unit != 0;
  }
}

void ModelGroup::decide(const Batch& batch, std::span<Decided> decided, std::span<Seen> seen) {
  const auto has_given_up = [&](const Member& member) {
    return !seen[member.place].model.own_predict.empty();
  };
  if (std::ranges::all_of(members_, has_given_up)) return;
  const bool reads_in_place = !inputs_.empty() && std::ranges::all_of(inputs_, &Input::is_plain);
  const std::size_t features = members_[0].translation->model.features();
  const std::size_t step = reads_in_place ? batch.rows : rows_to_encode(features);
  std::vector<std::vector<Decided>> parts(members_.size());
  try {
    for (std::size_t start = 0; start < batch.rows; start += step) {
      std::vector<Decided> part = step >= batch.rows ? decide_part(batch, seen)
                                                     : decide_part(*batch.part(start, step), seen);
      for (std::size_t at = 0; at < part.size(); ++at) parts[at].push_back(std::move(part[at]));
    }
  } catch (const Untranslatable& reason) {
    for (const Member& member : members_) seen[member.place].model.own_predict = reason.what();
    return;
  }
  for (std::size_t at = 0; at < members_.size(); ++at) {
    decided[members_[at].place] = joined(std::move(parts[at]));
  }
}

std::vector<Decided> ModelGroup::decide_part(const Batch& batch, std::span<Seen> seen) {
  const FeatureRows rows = inputs_.empty() ? members_[0].source->features(batch)
                                           : FeatureRows(batch.rows, encode(inputs_, batch));
  // Scores are cut later, so only a comparison with the library needs these decisions.
  const bool only_scores =
      members_[0].outputs && std::ranges::none_of(members_, &Member::is_uncompared);
  require_accepted(batch, rows, !only_scores);
  ModelDecisions decided{std::vector(members_.size(), Bits(only_scores ? batch.rows : 0))};
  decided.close.resize(members_.size());
  try {
    if (!only_scores) decided = decider_.value().decide(rows);
  } catch (const InputError&) {
    // Linear models and networks find such values themselves, but cannot name them.
    require_accepted(batch, rows, false);
    throw;
  }
  FeatureWatch watch(batch, rows);
  bool compares_all = false;
  std::vector<Decided> all(members_.size());
  for (std::size_t at = 0; at < members_.size(); ++at) {
    Member& member = members_[at];
    ModelSeen& held = seen[member.place].model;
    if (member.translation->model.ensemble() != nullptr) watch.read(*member.source, held);
    if (member.source->inverted()) decided.positive[at] = ~decided.positive[at];
    member.is_uncompared |= compares_all && member.translation->rounding.unit != 0;
    if (!settle(member, batch, rows, std::move(decided.close[at]), decided.positive[at])) {
      held.own_predict = "its import disagreed with it on a sample of the rows";
      // The few that are compared no longer speak for the rest.
      compares_all = true;
    }
    member.is_uncompared = false;
    all[at].positive = std::move(decided.positive[at]);
    if (member.outputs) all[at].scores = member.outputs->scores(rows);
  }
  return all;
}

void ModelGroup::require_accepted(const Batch& batch, const FeatureRows& rows,
                                  bool only_trees) const {
  // Each range is looked for once, and blamed on the last model that has it.
  std::vector<const Member*> distinct;
  for (const Member& member : members_) {
    const Translation& own = *member.translation;
    if (only_trees && own.model.ensemble() == nullptr) continue;
    if (std::isinf(own.largest) && own.takes_missing) continue;
    const auto alike = std::ranges::find_if(distinct, [&](const Member* other) {
      return other->translation->largest == own.largest &&
             other->translation->takes_missing == own.takes_missing;
    });
    (alike == distinct.end() ? distinct.emplace_back() : *alike) = &member;
  }
  for (const Member* member : distinct) {
    const ValueRange range{member->translation->largest, member->translation->takes_missing};
    const auto cell = first_outside(rows, range, member->source->terms->threads);
    if (!cell) continue;
    const double value = rows.at(cell->row, cell->feature);
    refuse(place_of(inputs_, cell->feature), " has ",
           std::isnan(value) ? "no value" : "the value " + general(value), " in ",
           batch.where(cell->row), ", which the model ", quote(member->source->name),
           " does not accept. Correct it, or give the model a step that does.");
  }
}

// Lets the library decide the close rows, and says whether it agrees on a sample of others.
bool ModelGroup::settle(const Member& member, const Batch& batch, const FeatureRows& rows,
                        std::vector<std::size_t> picked, Bits& positive) {
  if (picked.empty() && !member.is_uncompared) return true;
  const ModelSource& source = *member.source;
  std::vector<double> values(rows.features());
  if (!source.live) {
    for (const std::size_t row : picked) {
      rows.read_row(row, values);
      positive.set(row, source.booster_decides(values));
    }
    return true;
  }
  const std::size_t close = picked.size();
  if (member.is_uncompared) add_sample(picked, batch.rows);
  const auto [answers, margins] = source.live->answers(source, batch, picked, member.is_uncompared);
  require(answers.size() == picked.size(), "A model gave a wrong number of decisions.");
  for (std::size_t at = 0; at < picked.size(); ++at) {
    if (at >= close && positive[picked[at]] != answers[at]) return false;
    positive.set(picked[at], answers[at]);
  }
  if (!margins.empty() && margins.size() != picked.size()) return false;
  for (std::size_t at = 0; at < margins.size(); ++at) {
    rows.read_row(picked[at], values);
    const double error = std::abs(score(member.translation->model, values) - margins[at]);
    if (!std::isfinite(error) || error > 1e-3 + 1e-4 * std::abs(margins[at])) return false;
  }
  return true;
}

std::size_t rows_to_encode(std::size_t features) {
  constexpr std::size_t kEncodedValues = 1 << 25;
  return std::max(Bits::kBlockRows, kEncodedValues / features);
}

Bits joined(std::span<const Bits> parts) {
  std::size_t size = 0;
  for (const Bits& part : parts) size += part.size();
  Bits all(size);
  const std::span<std::uint64_t> words = all.words();
  std::size_t start = 0;
  for (const Bits& part : parts) {
    for (std::size_t at = 0; at * 64 < part.size(); ++at) {
      const std::uint64_t word = part.words()[at];
      const std::size_t into = start / 64 + at;
      words[into] |= word << start % 64;
      if (start % 64 != 0 && into + 1 < words.size()) words[into + 1] |= word >> (64 - start % 64);
    }
    start += part.size();
  }
  return all;
}

Decided joined(std::vector<Decided> parts) {
  if (parts.size() == 1) return std::move(parts[0]);
  std::vector<Bits> positive;
  std::vector<Bits> missing;
  std::vector<double> scores;
  for (Decided& part : parts) {
    missing.push_back(std::move(part.missing).value_or(Bits(part.positive.size())));
    positive.push_back(std::move(part.positive));
    std::visit([&](auto own) { scores.insert(scores.end(), own.begin(), own.end()); },
               part.scores.values);
  }
  Decided all{joined(positive), joined(missing), Numbers::of(std::move(scores))};
  if (all.missing->count() == 0) all.missing.reset();
  return all;
}

}  // namespace stillfair
