// The scores of linear models and networks, in double precision.

#include <utility>

#include "kernels/score_dense.hpp"
#include "models/reference.hpp"
#include "models/scoring/scorer.hpp"

namespace stillfair {
namespace {

class DenseSummer : public Summer {
 public:
  explicit DenseSummer(std::vector<Job> jobs) : jobs_(std::move(jobs)) {
    for (const Job& job : jobs_) {
      if (job.model.mlp() == nullptr) continue;
      for (const Layer& layer : job.model.mlp()->layers)
        widest_ = std::max(widest_, layer.outputs());
    }
  }

  void run(RowRange range, Scratch& scratch, const ScoredRows& rows, double* sums) const override {
    const std::size_t features = rows.rows().features();
    auto* const x = scratch.room<double>(0, features * kTile);
    for (std::size_t first = range.first; first < range.end; first += kTile) {
      for (std::size_t feature = 0; feature < features; ++feature) {
        rows.read(feature, {first, std::min(range.end, first + kTile)}, kTile, x + feature * kTile);
      }
      for (std::size_t job = 0; job < jobs_.size(); ++job) {
        score_tile(jobs_[job].model, x, scratch, sums + job * kTaskRows + (first - range.first));
      }
    }
  }

 private:
  static constexpr std::size_t kTile = kernels::kMaxTileRows;

  void score_tile(const Model& model, const double* in, Scratch& scratch, double* scores) const {
    with_isa([&]<Isa I>() {
      if (const Linear* linear = model.linear()) {
        kernels::sum_layer<I>(linear->weights.data(), &linear->bias, model.features(), 1, in,
                              scores);
        return;
      }
      const auto& [layers, activation] = *model.mlp();
      for (std::size_t at = 0; at < layers.size(); ++at) {
        const Layer& layer = layers[at];
        const bool is_last = at + 1 == layers.size();
        double* const out = is_last ? scores : scratch.room<double>(1 + at % 2, widest_ * kTile);
        kernels::sum_layer<I>(layer.weights.data(), layer.biases.data(), layer.inputs(),
                              layer.outputs(), in, out);
        if (!is_last) activate(activation, {out, layer.outputs() * kTile});
        in = out;
      }
    });
  }

  std::vector<Job> jobs_;
  std::size_t widest_ = 0;
};

}  // namespace

std::unique_ptr<Summer> dense_summer(std::vector<Job> jobs) {
  return std::make_unique<DenseSummer>(std::move(jobs));
}

}  // namespace stillfair
