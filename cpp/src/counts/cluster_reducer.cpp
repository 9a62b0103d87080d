#include "counts/cluster_reducer.hpp"

#include "counts/amounts.hpp"
#include "counts/cluster_gatherer.hpp"
#include "counts/cluster_scores.hpp"
#include "counts/clusters.hpp"
#include "data/ids.hpp"

namespace stillfair {

class ClusterNumbers {
 public:
  explicit ClusterNumbers(const Inputs& inputs)
      : column_(inputs.spec.cluster.value_or("")),
        limit_(inputs.spec.max_cluster),
        threads_(inputs.threads) {}

  // `turn` counts the batches before this one.
  std::span<const std::uint32_t> read(const Batch& batch, const Rows& rows, std::size_t turn) {
    if (turn < turns_) return of_row_;
    ++turns_;
    const Column ids = batch.known(column_);
    const Bits missing = pack_missing_ids(ids);
    const std::size_t row = (rows.dropped != nullptr ? missing & ~*rows.dropped : missing).first();
    if (row < batch.rows) {
      refuse("Column ", quote(column_.name), " has no cluster in ", batch.where(row),
             ". Fill it in: a row that depends on no other needs a value of its own.");
    }
    of_row_.resize(batch.rows);
    index_.encode(ids, rows.dropped != nullptr ? *rows.dropped : missing, of_row_, threads_);
    if (limit_) require_within_limit(batch, rows, static_cast<double>(*limit_));
    return of_row_;
  }

  std::span<const std::uint32_t> last() const { return of_row_; }

  void forget() {
    index_ = {};
    rows_ = std::vector<double>();
    of_row_ = std::vector<std::uint32_t>();
  }

 private:
  void require_within_limit(const Batch& batch, const Rows& rows, double limit) {
    rows_.resize(index_.size());
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (rows.is_dropped(row)) continue;
      rows_[of_row_[row]] += rows.count.empty() ? 1 : rows.count[row];
      if (rows_[of_row_[row]] <= limit) continue;
      refuse("`max_cluster` is ", limit, ", but the cluster ", quote(batch.text(column_, row)),
             " has more rows than that by ", batch.where(row),
             ". Give the most rows that a cluster can have.");
    }
  }

  ColumnName column_;
  std::optional<std::int64_t> limit_;
  unsigned threads_;
  std::size_t turns_ = 0;
  IdIndex index_{LeadingZeros::are_ignored};
  std::vector<double> rows_;
  std::vector<std::uint32_t> of_row_;
};

namespace {

class EachCluster : public Reducer {
 public:
  EachCluster(std::unique_ptr<Reducer> each_row, const Inputs& inputs,
              std::shared_ptr<ClusterNumbers> numbers)
      : each_row_(std::move(each_row)),
        numbers_(std::move(numbers)),
        spec_(inputs.spec),
        amounts_(inputs.amounts),
        threads_(inputs.threads),
        reads_(inputs.reads) {}

  void add(const Batch& batch, const Rows& rows, Tally& tally) override {
    each_row_->add(batch, rows, tally);
    std::vector<Numbers> held;
    std::vector<std::span<const double>> amounts;
    for (const Amount& amount : amounts_) {
      for (std::size_t model = 0; model < rows.outputs.size(); ++model) {
        amounts.push_back(held.emplace_back(amounts_of(amount, spec_, rows, model)).doubles());
      }
    }
    const std::span<const std::uint32_t> cluster = numbers_->read(batch, rows, turns_++);
    gatherer_.add(rows, cluster, amounts);
    if (reads_ == Reads::scores) tally.summaries.edit<ClusterScores>().add(rows, cluster);
  }

  void finish(Tally& tally) override {
    each_row_->finish(tally);
    numbers_->forget();
    gatherer_.finish(tally, threads_);
    for (const Amount& amount : amounts_)
      tally.summaries.edit<Clusters>().amounts.push_back(amount.name);
  }

 private:
  std::unique_ptr<Reducer> each_row_;
  std::shared_ptr<ClusterNumbers> numbers_;
  Spec spec_;
  std::vector<Amount> amounts_;
  unsigned threads_;
  Reads reads_;
  std::size_t turns_ = 0;
  ClusterGatherer gatherer_;
};

}  // namespace

std::shared_ptr<ClusterNumbers> cluster_numbers(const Inputs& inputs) {
  return std::make_shared<ClusterNumbers>(inputs);
}

std::span<const std::uint32_t> of_last_batch(const ClusterNumbers& numbers) {
  return numbers.last();
}

std::unique_ptr<Reducer> by_cluster(std::unique_ptr<Reducer> each_row, const Inputs& inputs,
                                    std::shared_ptr<ClusterNumbers> numbers) {
  return std::make_unique<EachCluster>(std::move(each_row), inputs, std::move(numbers));
}

}  // namespace stillfair
