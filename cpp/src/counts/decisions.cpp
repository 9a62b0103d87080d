#include "counts/decisions.hpp"

#include <algorithm>
#include <cmath>

#include "counts/label_rules.hpp"
#include "counts/truth_reader.hpp"
#include "data/numbers.hpp"

namespace stillfair {
namespace {

void require_same_labels(const std::string& name, const Seen& seen, const Seen& audited) {
  const bool audited_is_binary =
      std::ranges::all_of(audited.labels, [](auto& label) { return is_binary(label.first); });
  Texts strange;
  for (const auto& [key, text] : seen.labels) {
    if (!audited.labels.contains(key) && !(audited_is_binary && is_binary(key))) {
      strange.push_back(text);
    }
  }
  if (strange.empty()) return;
  std::ranges::sort(strange);
  refuse("The update ", quote(name),
         " has labels that the audited decisions do not use: ", listed(strange), ". Those are ",
         listed(audited.spellings()),
         ". Give both the same labels, or `update_threshold` if the update holds scores or 0/1.");
}

}  // namespace

Source source_named(const std::string& text) {
  const std::string_view ending =
      std::string_view(text).substr(std::min(text.rfind('.'), text.size()));
  constexpr std::string_view kEndings[] = {".json", ".ubj",    ".onnx",  ".skops",
                                           ".pkl",  ".pickle", ".joblib"};
  std::error_code unreadable;
  if (std::ranges::any_of(kEndings, [&](auto each) { return is_word(ending, each); }) ||
      (text.find_first_of("./\\") != std::string::npos &&
       std::filesystem::is_regular_file(text, unreadable))) {
    return {.file = text};
  }
  return {.column = text};
}

DecisionSource DecisionSource::of(ColumnName column, std::optional<double> threshold) {
  const auto columns = std::make_shared<std::vector<ColumnName>>(1, column);
  return {columns->front().name, std::move(column), threshold, columns};
}

Texts Decisions::names() const {
  Texts all(sources.size());
  std::ranges::transform(sources, all.begin(), &DecisionSource::name);
  return all;
}

std::vector<ColumnName> Decisions::columns() const {
  std::vector<ColumnName> all;
  std::set<ColumnName> taken;
  const void* last = nullptr;
  for (const DecisionSource& source : sources) {
    if (!source.columns || std::exchange(last, source.columns.get()) == source.columns.get())
      continue;
    std::ranges::copy_if(*source.columns, std::back_inserter(all),
                         [&](const ColumnName& name) { return taken.insert(name).second; });
  }
  return all;
}

Texts Decisions::notes(std::span<const Seen> seen, std::span<const double> cutoffs) const {
  Texts all;
  const Seen* audited = nullptr;
  for (std::size_t at = 0; at < sources.size(); ++at) {
    const DecisionSource& source = sources[at];
    if (source.threshold == kNoThreshold) {
      require_no_codes(source.name, seen[at]);
    } else if (source.threshold) {
      all += score_notes(source.name, seen[at], cutoffs.empty() ? *source.threshold : cutoffs[at],
                         at > 0 ? "update_threshold" : "threshold");
    } else if (source.has_labels && audited == nullptr) {
      audited = &seen[at];
      all += label_notes(source.name, seen[at], positive, "positive");
    } else if (source.has_labels && !positive.empty()) {
      require_same_labels(source.name, seen[at], *audited);
    }
  }
  return model_notes ? all += model_notes(*this, seen) : all;
}

DecisionReader::DecisionReader(const Decisions& decisions, unsigned threads)
    : decisions_(decisions),
      labels_(decisions.sources.size()),
      runner_(decisions.runner ? decisions.runner(decisions) : nullptr) {
  for (std::size_t at = 0; at < labels_.size(); ++at) {
    const DecisionSource& source = decisions.sources[at];
    require(!std::isnan(source.threshold.value_or(0)),
            "This command decides each row by itself, and cannot take `top`. Give `threshold`.");
    if (source.column && !source.threshold) {
      labels_[at].emplace(*source.column, decisions.positive, "positive", threads,
                          decisions.reading.labels);
    }
  }
}

std::vector<Decided> DecisionReader::read(const Batch& batch, std::span<Seen> seen) {
  const std::vector<DecisionSource>& sources = decisions_.sources;
  std::vector<Decided> decided(sources.size());
  bool reads_a_column = false;
  for (std::size_t at = 0; at < sources.size(); ++at) {
    const DecisionSource& source = sources[at];
    if (batch.first_row == 0 && source.file && source.file->lexically_normal() == source.name &&
        !source.name.starts_with("./") && batch.storage(source.name) != Storage::beside_table) {
      refuse(quote(source.name), " is both a file and a column. Write ./", printable(source.name),
             " for the file, or move the file to use the column.");
    }
    if (!source.column) continue;
    reads_a_column = true;
    decided[at] = labels_[at] ? labels_[at]->read(batch, seen[at])
                              : read_scores(batch, *source.column, *source.threshold, seen[at]);
    // Thousands of updates' scores would fill the memory.
    if (at > 0 && !decisions_.are_ranked && !labels_[at]) decided[at].scores = {};
  }
  if (runner_) runner_->decide(batch, decided, seen);
  for (std::size_t at = 0; at < sources.size() && decisions_.are_ranked; ++at) {
    Decided& own = decided[at];
    if (!sources[at].column) own = decided_at(own.scores, sources[at].threshold.value_or(0));
    if (decisions_.reading.numbers) require_finite(own, sources[at].name, batch);
    for (const ScoreRange range : sources[at].near)
      own.near.push_back(scored_within(own.scores, range));
  }
  // A model decides even a wholly empty row, which is not a row, so no column would show it.
  if (const auto empty = reads_a_column || decided.empty() ? std::nullopt : batch.empty_rows()) {
    decided[0].missing = *empty | decided[0].missing.value_or(*empty);
  }
  return decided;
}

std::vector<Decided> DecisionReader::worst_cases(const Batch& batch, const Decided& truth) {
  std::vector<Decided> decided;
  for (Bits& worst : runner_->worst_cases(batch, truth.positive))
    decided.push_back({std::move(worst)});
  if (!truth.missing) return decided;
  const std::vector<Bits> otherwise = runner_->worst_cases(batch, truth.positive ^ *truth.missing);
  for (std::size_t at = 0; at < decided.size(); ++at) {
    decided[at].missing = decided[at].positive ^ otherwise[at];
  }
  return decided;
}

}  // namespace stillfair
