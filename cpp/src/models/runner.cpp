#include "models/runner.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "counts/classes.hpp"
#include "models/model_ball.hpp"
#include "models/model_group.hpp"
#include "models/model_seen.hpp"
#include "models/output_runner.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kWatchedRows = 1 << 16;

// Runs a model that has no translation, or one that will not do.
class OwnPredict {
 public:
  explicit OwnPredict(const ModelSource& source)
      : source_(source),
        predict_(source.live ? source.live->own_predict(source) : nullptr),
        labels_(source.name, source.terms->positive, "positive", source.terms->threads,
                source.terms->options.labels) {}

  Decided read(const Batch& batch, Seen& seen) {
    Decided decided = predict_ ? from_host(batch, seen) : by_probability(batch, seen.model);
    if (!source_.translation && source_.is_watched()) watch(batch, seen.model);
    if (!source_.gives_numbers()) decided.scores = {};
    return decided;
  }

  Decided from_host(const Batch& batch, Seen& seen) {
    std::vector<Decided> parts;
    for (LiveModel::Outputs& outputs : predict_(batch)) {
      Decided& part = parts.emplace_back();
      if (const auto* column = std::get_if<1>(&outputs)) {
        part = source_.threshold ? read_scores(**column, source_.name, *source_.threshold, seen)
                                 : labels_.read(**column, seen);
      } else {
        part.positive = std::move(std::get<Bits>(outputs));
      }
      if (source_.compares_labels() && source_.positive.empty()) number_labels(part);
    }
    Decided all = joined(std::move(parts));
    require(all.positive.size() == batch.rows, "A model gave a wrong number of decisions.");
    return all;
  }

 private:
  // A booster's trees may be known, though not a cut in its scores.
  Decided by_probability(const Batch& batch, const ModelSeen& seen) const {
    const std::optional<double>& threshold = source_.threshold;
    const bool has_two_sides = std::ranges::count(source_.positive, true) == 1;
    if (source_.translation || !source_.model->translation || (threshold && !has_two_sides)) {
      refuse_without_library(seen.own_predict);
    }
    require(!threshold || (*threshold >= 0 && *threshold <= 1), "The threshold is ",
            general(threshold.value_or(0)), ", but the model ", quote(source_.name),
            " gives probabilities. Use one from 0 to 1.");
    try {
      const FeatureRows rows = source_.features(batch);
      std::vector<double> values(rows.features());
      Bits positive(batch.rows);
      std::vector<double> scores;
      for (std::size_t row = 0; row < batch.rows; ++row) {
        rows.read_row(row, values);
        positive.set(row, source_.booster_decides(values));
        if (!source_.terms->ranked) continue;
        const double second = source_.model->probability(values);
        scores.push_back(source_.inverted() ? 1 - second : second);
      }
      return {std::move(positive), {}, Numbers::of(std::move(scores))};
    } catch (const Untranslatable& reason) {
      refuse_without_library(reason.what());
    }
  }

  [[noreturn]] void refuse_without_library(const std::string& reason) const {
    refuse("The model ", quote(source_.name), " needs its own library, since ", reason,
           ". Run it from Python, with that library installed.");
  }

  // It has decided these rows, so they are sound even if only it can read them.
  void watch(const Batch& batch, ModelSeen& seen) const {
    for (std::size_t start = 0; start < batch.rows; start += kWatchedRows) {
      const std::shared_ptr<const Batch> part = batch.part(start, kWatchedRows);
      try {
        FeatureWatch(*part, source_.features(*part, true)).read(source_, seen);
      } catch (const InputError&) {
        return;
      } catch (const Untranslatable&) {
        return;
      }
    }
  }

  const ModelSource& source_;
  LiveModel::OwnPredict predict_;
  LabelReader labels_;
};

class Runner : public ModelRunner {
 public:
  Runner(const Decisions& decisions, const ModelTerms& terms) : decisions_(decisions) {
    if (!terms.radius) return;
    for (const DecisionSource& source : decisions.sources) balls_.emplace_back(source);
  }

  void decide(const Batch& batch, std::span<Decided> decided, std::span<Seen> seen) override {
    if (batch.rows > 0) {
      if (!std::exchange(is_grouped_, true)) form_groups(batch, seen);
      unseen_.read(batch, seen);
      for (ModelGroup& group : groups_) group.decide(batch, decided, seen);
    }
    for (std::size_t at = 0; at < decided.size(); ++at) {
      const ModelSource* source = decisions_.sources[at].model.get();
      if (source == nullptr) continue;
      if (seen[at].labels.empty()) seen[at].labels = {source->labels.begin(), source->labels.end()};
      if (batch.rows == 0) continue;
      const auto own = [&]() -> OwnPredict& { return own_.try_emplace(at, *source).first->second; };
      if (const auto found = by_outputs_.find(at); found != by_outputs_.end()) {
        try {
          decided[at] = found->second.read(batch, seen[at], [&](const Batch& some, Seen& apart) {
            return own().from_host(some, apart);
          });
        } catch (const Untranslatable& reason) {
          seen[at].model.own_predict = reason.what();
          by_outputs_.erase(found);
        }
      }
      if (!seen[at].model.own_predict.empty()) decided[at] = own().read(batch, seen[at]);
      if (source->names_its_labels() && source->labels.size() == 2) {
        number_labels(decided[at], label_number(source->labels[0].first),
                      label_number(source->labels[1].first));
      }
    }
  }

  std::vector<Bits> worst_cases(const Batch& batch, const Bits& truth) override {
    std::vector<Bits> worst;
    worst.reserve(balls_.size());
    for (ModelBall& ball : balls_) worst.push_back(ball.worst_case(batch, truth));
    return worst;
  }

 private:
  struct Gathered {
    std::vector<Input> inputs;
    std::vector<std::size_t> places;
  };

  void form_groups(const Batch& batch, std::span<Seen> seen) {
    std::vector<Gathered> gathered;
    PlaceOfInputs by_inputs;
    // Thousands of models may read one list of columns as plain numbers.
    std::map<const Texts*, std::size_t> by_columns;
    const auto place_of = [&](std::vector<Input> inputs) {
      const auto [known, is_new] = by_inputs.try_emplace(inputs, gathered.size());
      if (is_new) gathered.push_back({std::move(inputs)});
      return known->second;
    };
    const auto group_of = [&](const ModelSource& source) {
      if (!source.translation) throw Untranslatable(source.untranslatable);
      if (source.is_pipeline()) return gathered.emplace_back(), gathered.size() - 1;
      if (auto inputs = source.inputs(batch); !inputs.empty()) return place_of(std::move(inputs));
      const auto [known, is_new] = by_columns.try_emplace(source.columns.get());
      if (is_new) known->second = place_of(plain_inputs(*source.columns));
      return known->second;
    };
    for (std::size_t at = 0; at < seen.size(); ++at) {
      const ModelSource* source = decisions_.sources[at].model.get();
      if (source == nullptr) continue;
      for (const KnownLabels& known : source->categories()) {
        if (known.position >= source->columns->size()) continue;
        unseen_.add(known.input(*source->columns), {&at, 1});
      }
      if (ModelOutputs::can_run(*source)) {
        by_outputs_.try_emplace(at, *source, batch);
        continue;
      }
      try {
        const std::size_t group = group_of(*source);
        gathered[group].places.push_back(at);
      } catch (const Untranslatable& reason) {
        seen[at].model.own_predict = reason.what();
      }
    }
    for (auto& [inputs, places] : gathered) {
      for (const Input& input : inputs) unseen_.add(input, places);
      groups_.emplace_back(decisions_, places, std::move(inputs), batch);
    }
  }

  const Decisions& decisions_;
  bool is_grouped_ = false;
  std::vector<ModelGroup> groups_;
  UnseenWatch unseen_;
  std::map<std::size_t, OutputRunner> by_outputs_;
  std::map<std::size_t, OwnPredict> own_;
  std::vector<ModelBall> balls_;
};

}  // namespace

std::unique_ptr<ModelRunner> RunnerMaker::operator()(const Decisions& decisions) const {
  return std::make_unique<Runner>(decisions, *terms);
}

void add_model(Decisions& decisions, std::shared_ptr<ModelSource> model) {
  model->require_columns();
  DecisionSource source{.name = model->name, .threshold = model->threshold};
  const DecisionSource* last = decisions.sources.empty() ? nullptr : &decisions.sources.back();
  if (last != nullptr && last->model &&
      (last->model->columns == model->columns || *last->model->columns == *model->columns)) {
    model->columns = last->model->columns;
    source.columns = last->columns;
  } else {
    source.columns =
        std::make_shared<std::vector<ColumnName>>(model->columns->begin(), model->columns->end());
  }
  if (model->given.file) source.file = model->given.path;
  source.has_labels = model->has_labels();
  // Any file could be the one that it was fitted to. Its own code may draw anew for each file, or
  // let one row's result depend on the others.
  if (model->training_rows) source.joins_under = model->training_rows->fewest_comparable();
  if (!model->translation || model->is_pipeline()) source.joins_under = 0;
  source.model = std::move(model);
  decisions.sources.push_back(std::move(source));
}

void add_runner(Decisions& decisions, std::shared_ptr<const ModelTerms> terms) {
  const auto is_column = [](const DecisionSource& source) { return !source.model; };
  if (!terms->radius && std::ranges::all_of(decisions.sources, is_column)) return;
  decisions.runner = RunnerMaker{std::move(terms)};
  decisions.model_notes = model_notes;
}

}  // namespace stillfair
