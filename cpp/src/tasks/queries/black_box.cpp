#include "tasks/queries/black_box.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/sources.hpp"
#include "stats/settled.hpp"
#include "tasks/prospect/families.hpp"
#include "tasks/queries/fingerprint.hpp"

namespace stillfair {
namespace {

class StandIn final : public ModelRunner {
 public:
  StandIn(const Decisions& listed, std::size_t place, std::shared_ptr<const Bits> decisions)
      : listed_(listed.runner ? listed.runner(listed) : nullptr),
        place_(place),
        decisions_(std::move(decisions)) {}

  void decide(const Batch& batch, std::span<Decided> decided, std::span<Seen> seen) override {
    const std::size_t first = std::exchange(rows_, rows_ + batch.rows);
    require(rows_ <= kMaxHeldRows, "With `queries` the rows are held in memory, so give at most ",
            with_commas(kMaxHeldRows), ": a random sample serves as well.");
    if (listed_) listed_->decide(batch, decided, seen);
    decided[place_] = {Bits(batch.rows), batch.empty_rows()};
    for (std::size_t row = 0; decisions_ && row < batch.rows; ++row) {
      decided[place_].positive.set(row, (*decisions_)[first + row]);
    }
  }
  std::vector<Bits> worst_cases(const Batch& /*batch*/, const Bits& /*truth*/) override {
    refuse("`radius` does not go with `queries`.");
  }

 private:
  std::unique_ptr<ModelRunner> listed_;
  std::size_t place_;
  std::shared_ptr<const Bits> decisions_;
  // Those so far. A batch's own first row counts from the start of its file.
  std::size_t rows_ = 0;
};

Decisions asked_in(Request request, std::size_t place, bool is_served) {
  const Spec& spec = request.spec;
  if (is_served) {
    const Source& served = place == 0 ? request.decision.value() : request.updates.at(0);
    const bool has_its_own = place > 0 && spec.update_threshold;
    return {
        {{.name = served.name, .threshold = has_its_own ? spec.update_threshold : spec.threshold}}};
  }
  request.updates.resize(place);
  Decisions asked = decisions_of(request, {.queried = true});
  asked.sources = {asked.sources[place]};
  return asked;
}

// Beside an update's threshold, `positive` may be meant for the audited model.
Spec reading_of(Spec spec, std::size_t place, const DecisionSource& source, bool gives_decisions) {
  spec.threshold = gives_decisions ? std::nullopt : source.threshold;
  if (gives_decisions || (place > 0 && spec.update_threshold)) spec.positive.clear();
  return spec;
}

Json output_at(const Column& column, std::size_t row) {
  if (!column.has_value(row)) return {};
  return std::visit(
      [&]<typename Values>(const Values& values) -> Json {
        const auto& value = values[column.offset + row];
        if constexpr (std::is_floating_point_v<ElementOf<Values>>) {
          return std::isfinite(value) ? Json(double{value}) : Json(kForeign + general(value));
        } else if constexpr (std::is_integral_v<ElementOf<Values>>) {
          if (!column.dictionary) return value;
          const std::size_t entry = entry_of(value);
          return entry < column.dictionary->size ? output_at(*column.dictionary, entry) : Json();
        } else {
          return value;
        }
      },
      column.values);
}

}  // namespace

Decisions listed_in(const Request& request) {
  if (request.updates.empty()) return {{DecisionSource()}};
  Request others = request;
  others.decision = Source{.column = ""};
  return decisions_of(others, {.queried = true});
}

BlackBox::BlackBox(const Request& request, std::size_t place, std::shared_ptr<QueryHost> host)
    : positive_(request.spec.positive),
      threads_(request.threads),
      host_(std::move(host)),
      asked_(asked_in(request, place, host_->address.has_value())),
      form_(host_->address               ? Form::served
            : source().column            ? Form::recorded
            : has_free_outputs(source()) ? Form::called
                                         : Form::fitted),
      reader_(source().name, reading_of(request.spec, place, source(), gives_decisions()),
              host_->decimal),
      features_(host_->replayed_features) {
  if (source().model) {
    for (const ColumnName& column : *source().columns) features_.push_back(column.name);
  }
  features_ = distinct_names(features_.empty() ? request.spec.features : features_);
  require(!features_.empty(), "Give `features`: the columns that ", quote(source().name),
          " reads.");
}

Decisions BlackBox::stand_in(const Decisions& listed, std::size_t place,
                             std::shared_ptr<const Bits> decisions) const {
  Decisions read = listed;
  DecisionSource& own = read.sources[place] = {
      .name = source().name, .has_labels = false, .joins_under = source().joins_under};
  if (decisions) {
    own.columns = std::make_shared<std::vector<ColumnName>>(features_.begin(), features_.end());
  } else {
    own.columns = source().columns;
    own.model = source().model;
  }
  const auto others = std::make_shared<const Decisions>(listed);
  read.runner = [others, place, decisions = std::move(decisions)](const Decisions&) {
    return std::make_unique<StandIn>(*others, place, decisions);
  };
  if (listed.model_notes) {
    read.model_notes = [others](const Decisions&, auto seen) {
      return others->model_notes(*others, seen);
    };
  }
  return read;
}

void BlackBox::hold(std::shared_ptr<const HeldRows> pool, Batches batches) {
  pool_ = std::move(pool);
  batches_ = std::move(batches);
}

// From all the rows, so that a feature has one type in every request.
const std::vector<ColumnType>& BlackBox::types() {
  for (const Feature& feature : std::span(pool_->features).subspan(types_.size())) {
    Typing typing;
    for (const auto& batch : batches_) batch->add_type(feature.name, typing);
    types_.push_back(typing.type());
  }
  return types_;
}

QueryHost& BlackBox::host() {
  if (std::exchange(host_holds_, true)) return *host_;
  Texts names, declared;
  for (const Feature& feature : pool_->features) {
    names.push_back(feature.name);
    if (feature.declared) declared.push_back(feature.name);
  }
  host_->hold(batches_, names, types(), declared);
  return *host_;
}

std::string BlackBox::sha256() {
  const std::string identity = form_ == Form::fitted ? say('(', python_form(source().threshold),
                                                           ", ", python_form(positive_), ')')
                                                     : host_->address.value_or("");
  const bool is_typed = form_ == Form::served || (form_ == Form::called && !host_->has_own_frame);
  return fingerprint(identity, batches_, pool_->features, types(), is_typed ? features_.size() : 0);
}

std::string BlackBox::features_sha256() {
  return fingerprint("", batches_, pool_->features, types(), 0);
}

Json::Array BlackBox::answers(const RowList& rows) {
  return reader_.answers_in(std::move(outputs(rows).array()), rows);
}

Json BlackBox::outputs(const RowList& rows) {
  if (form_ == Form::served) return host().posted(rows, features_);
  if (form_ == Form::recorded) return recorded(rows);
  if (form_ == Form::called) return free_outputs(source(), *host().picked(rows, *source().columns));
  if (!model_) {
    screen(source(), batches_);
    model_.emplace(asked_, threads_);
  }
  const Bits positive =
      model_->read(*host().picked(rows, *source().columns), {&seen_, 1})[0].positive;
  Json::Array decisions(positive.size());
  for (std::size_t row = 0; row < decisions.size(); ++row) decisions[row] = int{positive[row]};
  return decisions;
}

// A rehearsal: only the rows that are asked about are looked at.
Json::Array BlackBox::recorded(const RowList& rows) {
  const ColumnName& name = source().column.value();
  for (const auto& batch : std::span(batches_).subspan(column_.size())) {
    column_.push_back(source().threshold ? batch->known_numbers(name).column()
                                         : batch->known(name));
  }
  std::vector<std::size_t> starts{0};
  for (const auto& batch : batches_) starts.push_back(starts.back() + batch->rows);
  Json::Array outputs;
  outputs.reserve(rows.size());
  for (const std::size_t row : rows) {
    const auto start = std::ranges::upper_bound(starts, row) - 1;
    outputs.push_back(output_at(column_[start - starts.begin()], row - *start));
  }
  return outputs;
}

}  // namespace stillfair
