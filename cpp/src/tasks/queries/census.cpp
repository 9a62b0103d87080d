#include "tasks/queries/census.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "data/names.hpp"
#include "records/ledger.hpp"
#include "records/tests.hpp"
#include "stats/settled.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kMostRows = 10'000'000;

// Has read another table to its end.
class ReadAhead final : public Table {
 public:
  ReadAhead(std::unique_ptr<Table> table, std::function<Texts()> more_notes)
      : table_(std::move(table)), more_notes_(std::move(more_notes)) {
    std::size_t rows = 0;
    while (const auto batch = table_->next()) {
      check_interrupt();
      rows += batch->rows;
      require(rows <= kMostRows && batch->file->rows.value_or(0) <= kMostRows,
              "A model that is asked about every row takes at most ", with_commas(kMostRows),
              ". Give a random sample of them, or `queries`.");
      batches.push_back(batch);
    }
  }

  Batches batches;

  std::shared_ptr<const Batch> next() override {
    return read_ < batches.size() ? batches[read_++] : nullptr;
  }
  void restart() override { read_ = 0; }
  Texts notes() const override {
    Texts all = table_->notes();
    return all += more_notes_();
  }

 private:
  // It may be another black box's, whose notes are known only once that has been asked.
  std::unique_ptr<Table> table_;
  std::function<Texts()> more_notes_;
  std::size_t read_ = 0;
};

// With a spec that says how the answers will be read. Any threshold stands for reading numbers.
Request as_read(Request request) {
  require(
      request.shifted == nullptr,
      "`shifted` does not go with an endpoint or a `journal`, which is for one set of rows. Save "
      "each sample's decisions with decide, and give them as a column.");
  if (request.against) fill_from_record(request, read_gating_record(*request.against));
  const std::vector<Spec> specs = specs_of(request);
  request.spec = specs[0];
  request.tests.clear();
  Spec& spec = request.spec;
  const bool reads_numbers = std::ranges::any_of(specs, [](const Spec& each) {
    return each.top || each.cutoffs || each.above_median ||
           std::ranges::any_of(
               policy_of({.metrics = each.metrics}).properties,
               [](const Property& metric) { return metric.reads != Reads::decisions; });
  });
  if (reads_numbers) {
    spec = {.threshold = 0,
            .drop_missing = spec.drop_missing,
            .features = spec.features,
            .categorical = spec.categorical,
            .seed = spec.seed,
            .missing = spec.missing};
  }
  return request;
}

}  // namespace

Census::Census(const Request& request, QueryOptions options, std::shared_ptr<QueryHost> host)
    : request_(as_read(request)),
      paid_(BlackBox(request_, request_.updates.size(), std::move(host)), request_,
            std::move(options)) {
  require(paid_.box.answers_freely(), "Without `queries`, `journal` and `batch_size` are for an ",
          "endpoint or a function, and ", quote(paid_.box.source().name), " is neither.");
  // They may be classes, or values that the scan is to drop.
  const Spec& spec = request_.spec;
  if (spec.classes || spec.drop_missing ||
      (spec.truth && !paid_.box.source().threshold && spec.positive.empty())) {
    paid_.box.reader().take_any_answer();
  }
}

void Census::watch(Request& request) {
  request.data = [this, data = std::move(request.data)](const Wanted& wanted) {
    auto table = std::make_unique<ReadAhead>(data(wanted), [this] { return paid_.notes(); });
    rows_ = 0;
    for (const auto& batch : table->batches) {
      rows_before_[batch->file.get()] = rows_ - batch->first_row;
      rows_ += batch->rows;
    }
    require(rows_ > 0, "There are no rows.");
    Texts categorical = request_.spec.categorical;
    std::erase_if(categorical, [&](const std::string& name) {
      return std::ranges::count(features(), name_key(name), name_key) == 0;
    });
    const auto held = std::make_shared<HeldRows>();
    held->features = read_features(table->batches, features(), categorical);
    paid_.box.hold(held, table->batches);
    paid_.open();
    // With no answers yet, it is taken for no repeat of an earlier check.
    if (request_.against && !request_.fresh && paid_.is_empty()) {
      LedgerEntry next{.command = "check"};
      Ledger::at(Ledger::path_for(*request_.against))
          .allow_kept(read_gating_record(*request_.against), next);
    }
    return table;
  };
}

Json Census::answers(const Batch& batch) {
  const Bits empty = batch.empty_rows().value_or(Bits(batch.rows));
  const std::size_t first = rows_before_.at(batch.file.get()) + batch.first_row;
  RowList rows;
  for (std::size_t at = 0; at < batch.rows; ++at) {
    if (!empty[at]) rows.push_back(static_cast<std::uint32_t>(first + at));
  }
  if (first >= answered_) {
    if (!progress_) progress_.emplace("Asking the model", rows_);
    paid_.buy(rows, *progress_);
    answered_ = first + batch.rows;
    if (answered_ == rows_) progress_.reset();
  }
  Json::Array given = paid_.answers(rows);
  Json::Array all(batch.rows);
  for (std::size_t at = 0; at < rows.size(); ++at) all[rows[at] - first] = std::move(given[at]);
  return all;
}

}  // namespace stillfair
