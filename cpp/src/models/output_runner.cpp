#include "models/output_runner.hpp"

#include <algorithm>
#include <utility>

#include "counts/classes.hpp"
#include "data/column_batch.hpp"
#include "models/model_group.hpp"
#include "models/model_seen.hpp"
#include "models/value_range.hpp"

namespace stillfair {
namespace {

bool nearly_equal(const Numbers& ours, const Numbers& theirs) {
  const Numbers a = ours.widened();
  const Numbers b = theirs.widened();
  double largest = 0;
  for (const double number : a.doubles()) largest = std::fmax(largest, std::abs(number));
  return b.doubles().empty() ||
         std::ranges::equal(a.doubles(), b.doubles(), [&](double x, double y) {
           return std::abs(x - y) <= 1e-6 * largest || (std::isnan(x) && std::isnan(y));
         });
}

}  // namespace

OutputRunner::OutputRunner(const ModelSource& source, const Batch& first)
    : source_(source),
      outputs_(source, first),
      labels_(source.name, source.terms->positive, "positive", source.terms->threads,
              source.terms->options.labels),
      is_uncompared_(source.live != nullptr) {}

Decided OutputRunner::read(const Batch& batch, Seen& seen, const OwnPredict& own_predict) {
  if (std::exchange(is_uncompared_, false)) compare(batch, own_predict);
  // A pipeline may widen the rows, so it takes a bounded number at a time.
  const std::size_t features = source_.model->output_model.value().scores[0].features();
  const std::size_t step = source_.is_pipeline() ? rows_to_encode(features) : batch.rows;
  Seen now = seen;
  std::vector<Decided> parts;
  const auto add = [&](const Batch& part) {
    const FeatureRows rows = accepted_features(part);
    if (source_.is_watched()) FeatureWatch(part, rows).read(source_, now.model);
    parts.push_back(decide(part, rows, now));
    if (!source_.gives_numbers()) parts.back().scores = {};
  };
  for (std::size_t start = 0; start < batch.rows; start += step) {
    step >= batch.rows ? add(batch) : add(*batch.part(start, step));
  }
  seen = std::move(now);
  return joined(std::move(parts));
}

FeatureRows OutputRunner::accepted_features(const Batch& batch) const {
  const OutputModel& model = source_.model->output_model.value();
  FeatureRows rows = source_.features(batch);
  const bool takes_all = std::isinf(model.largest) && model.takes_missing;
  if (!takes_all &&
      first_outside(rows, {model.largest, model.takes_missing}, source_.terms->threads)) {
    throw Untranslatable("some rows have values that the importer does not take");
  }
  return rows;
}

Decided OutputRunner::decide(const Batch& batch, const FeatureRows& rows, Seen& seen) {
  const std::optional<double>& threshold = source_.threshold;
  const auto read = [&](Column values) {
    ColumnBatch column(std::move(values), batch.file);
    column.first_row = batch.first_row;
    Decided decided = threshold ? read_scores(column, source_.name, *threshold, seen)
                                : labels_.read(column, seen);
    if (source_.compares_labels() && source_.positive.empty()) number_labels(decided);
    return decided;
  };
  if (source_.labels.empty() || source_.terms->ranked) return read(outputs_.scores(rows).column());
  if (threshold) return {decided_at(outputs_.scores(rows), *threshold).positive};

  const std::vector<std::int32_t> classes = outputs_.classes(rows);
  if (source_.positive.empty()) {
    Texts spellings;
    for (const auto& [key, spelling] : source_.labels) spellings.push_back(spelling);
    Column labels = Column::of(classes);
    labels.dictionary = std::make_shared<Column>(Column::of(spellings));
    return read(std::move(labels));
  }
  Bits positive(classes.size());
  for (std::size_t row = 0; row < classes.size(); ++row)
    positive.set(row, source_.positive[classes[row]]);
  return {std::move(positive)};
}

// At both ends of the batch, as its rows may be sorted.
void OutputRunner::compare(const Batch& batch, const OwnPredict& own_predict) {
  constexpr std::size_t kAtEachEnd = 128;
  for (const std::size_t start : {std::size_t{0}, batch.rows - std::min(batch.rows, kAtEachEnd)}) {
    const std::shared_ptr<const Batch> some = batch.part(start, kAtEachEnd);
    Seen apart;
    const Decided theirs = own_predict(*some, apart);
    const Decided ours = decide(*some, accepted_features(*some), apart);
    if (ours.positive != theirs.positive || !nearly_equal(ours.scores, theirs.scores)) {
      throw Untranslatable("its import disagreed with it on a sample of the rows");
    }
    if (batch.rows <= kAtEachEnd) return;
  }
}

}  // namespace stillfair
