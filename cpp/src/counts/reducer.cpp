#include "counts/reducer.hpp"

#include "counts/amounts.hpp"
#include "counts/cluster_reducer.hpp"
#include "counts/parts.hpp"
#include "counts/probabilities.hpp"
#include "counts/score_counts.hpp"
#include "counts/worst_cases.hpp"
#include "data/ids.hpp"
#include "data/packing.hpp"

namespace stillfair {
namespace {

// Numbers each row's person by its id.
struct People {
  ColumnName column;
  unsigned threads;
  IdIndex index;
  std::vector<std::uint32_t> of_row;

  // Returns the first row whose person has had one before.
  std::optional<std::size_t> read(const Batch& batch, const Rows& rows) {
    const Column ids = batch.column(column);
    const Bits blank = pack_blank(ids);
    const std::size_t unnamed = (rows.dropped != nullptr ? blank & ~*rows.dropped : blank).first();
    if (unnamed < batch.rows) {
      refuse("Column ", quote(column.name), " has no id in ", batch.where(unnamed), ".");
    }
    of_row.resize(batch.rows);
    return index.encode(ids, blank, of_row, threads);
  }
};

class EachRow : public Reducer {
 public:
  explicit EachRow(const Inputs& inputs) : threads_(inputs.threads), reads_(inputs.reads) {
    if (inputs.spec.id) people_ = {*inputs.spec.id, threads_};
  }

  void add(const Batch& batch, const Rows& rows, Tally& tally) override {
    if (const auto row = people_ ? people_->read(batch, rows) : std::nullopt) {
      refuse("The id ", quote(batch.text(people_->column, *row)), " in column ",
             quote(people_->column.name), " is repeated in ", batch.where(*row),
             ". Rows about one person are not independent: give that column as `cluster` in place "
             "of `id`, or keep one row for each.");
    }
    tally.add(rows, threads_);
    if (reads_ == Reads::scores) tally.summaries.edit<ScoreCounts>().add(rows, threads_);
  }

 private:
  unsigned threads_;
  Reads reads_;
  std::optional<People> people_;
};

class WorstOfEachPerson : public Reducer {
 public:
  explicit WorstOfEachPerson(const Inputs& inputs)
      : people_{*inputs.spec.id, inputs.threads}, cases_(inputs.decisions.sources.size()) {}

  void add(const Batch& batch, const Rows& rows, Tally&) override {
    people_.read(batch, rows);
    if (const auto row = cases_.add(rows, people_.of_row)) {
      refuse("The truth in ", batch.where(*row),
             " differs from that of an earlier row with its id. ",
             "Perturbations of one row keep its true outcome.");
    }
  }

  void finish(Tally& tally) override {
    const Bits truth = cases_.truth();
    if (truth.size() == 0) return;
    const Decided truths{truth, cases_.truth_missing()};
    std::vector<Decided> worst;
    for (std::size_t model = 0; model <= tally.updates(); ++model) {
      worst.push_back({cases_.decisions(model), cases_.undecided(model)});
    }
    const std::vector<Code> one_group(truth.size());
    const Bits unseen = cases_.unseen();
    Rows rows = rows_of(one_group, 1, worst, &truths, true);
    rows.dropped = &unseen;
    tally.add(rows);
  }

 private:
  People people_;
  WorstCases cases_;
};

}  // namespace

std::unique_ptr<Reducer> reducer_for(const Inputs& inputs) {
  if (inputs.perturbed) return std::make_unique<WorstOfEachPerson>(inputs);
  std::unique_ptr<Reducer> plain = with_amounts(std::make_unique<EachRow>(inputs), inputs);
  if (inputs.spec.group_probability) return with_probabilities(inputs.spec, std::move(plain));
  const auto clusters = inputs.spec.cluster ? cluster_numbers(inputs) : nullptr;
  if (clusters) plain = by_cluster(std::move(plain), inputs, clusters);
  return with_parts(std::move(plain), inputs, clusters);
}

}  // namespace stillfair
