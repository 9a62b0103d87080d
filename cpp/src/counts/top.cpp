#include "counts/top.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <deque>

#include "base/parallel.hpp"

namespace stillfair {
namespace {

// Keeps the batches of a table that cannot be read again.
class ReadTwice : public Table {
 public:
  explicit ReadTwice(Table& table) : table_(table) {}

  std::shared_ptr<const Batch> next() override {
    std::shared_ptr<const Batch> batch;
    if (!replays_) {
      batch = table_.next();
      if (batch && !(batch->source && batch->source->can_be_read_again)) kept_.push_back(batch);
    } else if (!kept_.empty()) {
      batch = std::move(kept_.front());
      kept_.pop_front();
    }
    return batch;
  }
  void restart() override {
    replays_ = !kept_.empty();
    if (!replays_) table_.restart();
  }
  Texts notes() const override { return table_.notes(); }
  std::optional<Texts> scan_parts(const Inputs& inputs, const Texts& recipes) override {
    return table_.scan_parts(inputs, recipes);
  }

 private:
  Table& table_;
  std::deque<std::shared_ptr<const Batch>> kept_;
  bool replays_ = false;
};

bool are_decisions(const KeptScores& kept, std::size_t model) {
  return std::ranges::all_of(kept.parts(), [&](const KeptScores::Part& part) {
    return std::ranges::all_of(part.scores[model], [](double score) {
      return score == 0 || score == 1 || std::isnan(score);
    });
  });
}

}  // namespace

Cut cut_of(const KeptScores& kept, const Tally& tally, std::size_t model, const Inputs& inputs) {
  const std::string name = quote(inputs.decisions.sources[model].name);
  const Selection all = selection_of(tally, model);
  require(all.weight > 0, name, " has no scores, so `top` has no rows to select.");
  require(!are_decisions(kept, model), name,
          " gives only 0 and 1, which `top` cannot rank. Give its scores, or leave out `top`.");
  Cut cut = cut_at_top(inputs.spec.top.value_or(0), kept, tally, model);
  require(std::isfinite(cut.last.score), "The cut-off of ", name,
          " is infinite. Correct the scores.");
  require(cut.last.through < (1 - 1e-9) * all.weight, "`top` would select every row: ", name,
          " has its lowest score, ", general(cut.last.score),
          ", at the cut-off, and tied scores stay together. Give finer scores or a smaller share.");
  const double share = cut.last.through / all.weight;
  require(share <= (1 + inputs.spec.top.value_or(0)) / 2, "`top` would select ",
          general(100 * share, 3), "% of the rows: so many have the score ",
          general(cut.last.score), " under ", name,
          ", and tied scores stay together. Give finer scores or a smaller share.");
  return cut;
}

Scanned scan_top(Table& table, const Inputs& inputs, const Observers& observers) {
  ReadTwice rows(table);
  Inputs reading = inputs;
  std::vector<DecisionSource>& sources = reading.decisions.sources;
  for (DecisionSource& source : sources) source.threshold = -DBL_MAX;
  reading.spec.id.reset();
  KeptScores kept;
  const Scanned first = scan(rows, reading, {&kept});
  require(first.tally.rows() > 0, "There are no rows", first.dropped > 0 ? " with scores." : ".");

  std::vector<Cut> cuts(sources.size());
  parallel_for(cuts.size(), inputs.threads, [&](std::size_t model, unsigned) {
    cuts[model] = cut_of(kept, first.tally, model, inputs);
    sources[model].threshold = cuts[model].last.score;
    sources[model].near = cuts[model].near;
  });
  kept = {};
  reading.spec.id = inputs.spec.id;
  rows.restart();
  Scanned scanned = scan(rows, reading, observers);
  scanned.notes = first.notes;
  for (std::size_t model = 0; model < cuts.size(); ++model) {
    const Tie& last = cuts[model].last;
    const double selected = selection_of(scanned.tally, model).selected;
    require(scanned.tally.rows() == first.tally.rows() &&
                std::abs(selected - last.through) <= 1e-9 * last.through,
            "`top` reads the rows twice, and the scores of ", quote(sources[model].name),
            " were not the same both times. Save them in a column of a table that stays as it is.");
    scanned.cutoffs.push_back(last.score);
  }
  return scanned;
}

void add_cutoffs(Counts& counts, std::span<const double> cutoffs, double top) {
  counts.top = top;
  for (std::size_t model = 0; model < cutoffs.size(); ++model) {
    const double share = selection_of(counts.tally, model).share();
    counts.cutoffs.push_back({counts.names[model], cutoffs[model], share});
    if (share - top <= std::min(0.01, 0.1 * top)) continue;
    counts.notes.push_back(note(quote(counts.names[model]), " selects ", general(100 * share, 3),
                                "% of the rows, not ", general(100 * top),
                                "%, since all with the score ", general(cutoffs[model]),
                                " stay together."));
  }
  counts.tally.set_cutoff_moves(cutoff_moves(counts.tally, top));
}

}  // namespace stillfair
