#include "counts/parts.hpp"

#include "counts/classes.hpp"
#include "counts/kept_clusters.hpp"
#include "counts/score_slots.hpp"

namespace stillfair {
namespace {

class WithParts : public Reducer {
 public:
  WithParts(std::unique_ptr<Reducer> plain, const Inputs& inputs,
            std::shared_ptr<ClusterNumbers> clusters)
      : plain_(std::move(plain)),
        clusters_(inputs.spec.classes || inputs.spec.cutoffs ? std::move(clusters) : nullptr),
        spec_(inputs.spec),
        threads_(inputs.threads) {}

  void add(const Batch& batch, const Rows& rows, Tally& tally) override {
    plain_->add(batch, rows, tally);
    if (clusters_) kept_.add(rows, of_last_batch(*clusters_));
    if (spec_.cutoffs) {
      tally.summaries.edit<ScoreSlots>().add(rows, spec_, threads_);
    } else if (!rows.outputs.empty()) {
      tally.summaries.edit<ClassCounts>().add(rows, spec_, threads_);
    }
  }

  void finish(Tally& tally) override {
    plain_->finish(tally);
    if (!clusters_ || tally.groups() == 0) return;
    if (spec_.cutoffs) {
      tally.summaries.edit<ScoreSlots>().gather(kept_, threads_);
    } else {
      tally.summaries.edit<ClassCounts>().gather(kept_, threads_);
    }
  }

 private:
  std::unique_ptr<Reducer> plain_;
  std::shared_ptr<ClusterNumbers> clusters_;
  KeptClusters kept_;
  Spec spec_;
  unsigned threads_;
};

}  // namespace

std::unique_ptr<Reducer> with_parts(std::unique_ptr<Reducer> plain, const Inputs& inputs,
                                    std::shared_ptr<ClusterNumbers> clusters) {
  if (!inputs.spec.cutoffs && inputs.decisions.reading.labels == LabelUse::yes_or_no) return plain;
  return std::make_unique<WithParts>(std::move(plain), inputs, std::move(clusters));
}

}  // namespace stillfair
