#include "models/model_seen.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace stillfair {
namespace {

template <typename Number>
std::vector<Number> values_of(const FeatureRows& rows, std::size_t feature) {
  std::vector<Number> values(rows.size());
  rows.read_column(feature, 0, std::span(values));
  return values;
}

void require_no_lost_codes(const ModelSource& source, const ModelSeen& seen) {
  for (const auto& [feature, code] : seen.deciding_codes) {
    if (std::ranges::count(seen.spreads.at(feature).far_out(), code) == 0) continue;
    refuse("Column ", quote(source.columns->at(feature)), " repeats ", general(code, 15),
           ", far from its other numbers, and the model ", quote(source.name),
           " decides some rows otherwise if that means missing. XGBoost does not save missing=. If "
           "the model was trained with it, give `missing`=",
           general(code, 15), "; if it took that as a number, give `missing` none.");
  }
}

void require_new_rows(const ModelSource& source, const ModelSeen& seen) {
  if (seen.leaf_counts.empty() || !source.training_rows) return;
  require(!source.training_rows->found(seen.leaf_counts, seen.rows), "The model ",
          quote(source.name),
          " had many or all of these rows for training: they fill a tree's leaves as its training "
          "rows did. A model decides those differently from new people, so give only rows that "
          "were held out.");
}

}  // namespace

std::size_t InputsHash::operator()(const std::vector<Input>& inputs) const {
  std::size_t hash = 0;
  const auto add = [&]<typename Part>(const Part& part) {
    hash = 31 * hash + std::hash<Part>()(part);
  };
  for (const Input& input : inputs) {
    add(input.column);
    add(input.fill);
    if (!input.labels) continue;
    for (const Json& label : *input.labels) add(text_of(label));
  }
  return hash;
}

void UnseenWatch::add(const Input& input, std::span<const std::size_t> sources) {
  if (!input.labels) return;
  const auto [place, is_new] = places_.try_emplace({input}, waiting_.size());
  if (is_new) waiting_.push_back({place->first.data(), {}});
  std::vector<std::size_t>& waiting = waiting_[place->second].second;
  waiting.insert(waiting.end(), sources.begin(), sources.end());
}

void UnseenWatch::read(const Batch& batch, std::span<Seen> seen) {
  for (auto& [input, sources] : waiting_) {
    if (sources.empty()) continue;
    const DistinctValues distinct = distinct_values(batch, input->column);
    const std::vector<std::int32_t> found = find_labels(*input, distinct.values, batch);
    if (std::ranges::count(found, kUnseenLabel) == 0) continue;
    const auto first =
        std::ranges::find(distinct.indexes, kUnseenLabel, [&](auto at) { return found[at]; });
    if (first == distinct.indexes.end()) continue;
    for (const std::size_t source : std::exchange(sources, {})) {
      auto& unseen = seen[source].model.unseen;
      auto known = std::ranges::find(unseen, input->column, [](auto& each) { return each.first; });
      if (known == unseen.end()) known = unseen.emplace(known, input->column, "");
      known->second = text_of(distinct.values[*first]);
    }
  }
}

void FeatureWatch::read(const ModelSource& source, ModelSeen& seen) {
  if (source.training_rows) {
    seen.absorb({.leaf_counts = source.training_rows->count(
                     rows_, {seen.rows, batch_.table().rows.value_or(0)},
                     {batch_.first_row, batch_.file->rows.value_or(0)}, source.terms->threads),
                 .rows = batch_.rows});
  }
  if (!source.is_forgetful()) return;
  for (std::size_t feature = 0; feature < rows_.features(); ++feature) {
    if (source.model->labelled.contains(feature)) continue;
    seen.spreads[feature].absorb(spread_of(feature));
    const std::vector<double> codes = seen.spreads[feature].far_out();
    for (const double code : codes) {
      if (!seen.deciding_codes.contains({feature, code}) && decides(source, feature, code, codes)) {
        seen.deciding_codes.emplace(feature, code);
      }
    }
  }
}

const Spread& FeatureWatch::spread_of(std::size_t feature) {
  const auto [entry, is_new] = spreads_.try_emplace(feature);
  if (is_new && std::holds_alternative<const float*>(rows_.column(feature).first)) {
    entry->second.add<float>(values_of<float>(rows_, feature));
  } else if (is_new) {
    entry->second.add<double>(values_of<double>(rows_, feature));
  }
  return entry->second;
}

bool FeatureWatch::decides(const ModelSource& source, std::size_t feature, double code,
                           std::span<const double> codes) const {
  std::vector<double> others = values_of<double>(rows_, feature);
  std::vector<std::size_t> picked;
  for (std::size_t row = 0; row < others.size(); ++row) {
    if (others[row] == code) picked.push_back(row);
  }
  std::erase_if(others, [&](double value) {
    return !std::isfinite(value) || std::ranges::find(codes, value) != codes.end();
  });
  if (picked.empty() || source.model->learnt_as_number(feature, code, std::move(others))) {
    return false;
  }
  if (source.live) return source.live->depends_on_code(source, batch_, picked, code);
  std::vector<double> values(rows_.features());
  return std::ranges::any_of(picked, [&](std::size_t row) {
    rows_.read_row(row, values);
    const bool as_number = source.booster_decides(values);
    std::ranges::replace_if(values, [&](double value) { return float(value) == float(code); }, NAN);
    return source.booster_decides(values) != as_number;
  });
}

Texts model_notes(const Decisions& decisions, std::span<const Seen> seen) {
  Texts notes;
  std::map<std::string, Texts> names;
  for (std::size_t at = 0; at < decisions.sources.size(); ++at) {
    const ModelSource* source = decisions.sources[at].model.get();
    if (source == nullptr) continue;
    const ModelSeen& held = seen[at].model;
    require_no_lost_codes(*source, held);
    require_new_rows(*source, held);
    Texts own = source->model->notes;
    if (!held.own_predict.empty()) {
      own.push_back("ran through its own predict, since " + held.own_predict);
    }
    for (const auto& [column, label] : held.unseen) {
      own.push_back(
          say("has no category for some values of ", quote(column), ", such as ", quote(label)));
    }
    for (const std::string& text : own) {
      if (!names.contains(text)) notes.push_back(text);
      names[text].push_back(source->name);
    }
  }
  for (std::string& text : notes) {
    text = note(names[text].size() > 1 ? "Each of " : "The model ", listed(names[text]), " ", text,
                ".");
  }
  return notes;
}

}  // namespace stillfair
