#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "kernels/score_block.hpp"
#include "models/decide.hpp"

// What the tuned ways of scoring share. Each finds a fast score with a known error, and hands the
// rows that this leaves in doubt to the plain evaluator.

namespace stillfair {

constexpr std::size_t kTaskRows = 8 * kernels::kBlockRows;

struct RowRange {
  std::size_t first;
  std::size_t end;
};

struct Job {
  std::size_t index;  // among all models
  Model model;
  Rounding rounding;
  ErrorBound error;

  // Roundoff, counting the plain evaluator's and the other program's.
  double unit() const { return 2 * kDoubleRoundoff + rounding.unit; }
};

// Memory that one thread reuses from task to task.
class Scratch {
 public:
  // Room for `count` values, aligned to 64 bytes, until the next call with that `slot`.
  template <typename T>
  T* room(std::size_t slot, std::size_t count) {
    auto& lines = slots_[slot];
    lines.resize(std::max(lines.size(), count * sizeof(T) / sizeof(Line) + 1));
    return reinterpret_cast<T*>(lines.data());
  }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  std::vector<Line> slots_[4];
};

// The decisions on one batch, as threads fill them in. No two threads take the same block and job.
class ScoredRows {
 public:
  ScoredRows(const FeatureRows& rows, std::size_t models, unsigned threads);

  const FeatureRows& rows() const { return rows_; }
  // Writes a feature's values in `range`, then zeros up to `padded` values.
  template <typename Number>
  void read(std::size_t feature, RowRange range, std::size_t padded, Number* out) const {
    rows_.read_column(feature, range.first, std::span(out, range.end - range.first));
    std::fill(out + (range.end - range.first), out + padded, Number{0});
  }

  void take(const Job& job, std::size_t first_row, const kernels::Verdict& verdict);
  void set_positive(const Job& job, std::size_t row) { decisions_.positive[job.index].set(row); }
  // Decides a row with the plain evaluator, or from the score that it would give.
  void settle(const Job& job, std::size_t row);
  void settle(const Job& job, std::size_t row, double score, double error);

  ModelDecisions finish() &&;

 private:
  const FeatureRows& rows_;
  ModelDecisions decisions_;
  std::mutex close_mutex_;
};

class Scorer {
 public:
  virtual ~Scorer() = default;
  // `range` starts at a multiple of kBlockRows.
  virtual void run(RowRange range, Scratch& scratch, ScoredRows& outcome) const = 0;
};

// Finds scores themselves, adding in the order that the models' libraries do.
class Summer {
 public:
  virtual ~Summer() = default;
  // Adds job j's trees for row range.first + i to sums[j * kTaskRows + i], or for any other form
  // writes its score there. `range` starts at a multiple of kBlockRows, and has up to kTaskRows.
  virtual void run(RowRange range, Scratch& scratch, const ScoredRows& rows,
                   double* sums) const = 0;
};

// With `single`, each sum is rounded to single precision.
std::unique_ptr<Summer> sliced_summer(std::vector<Job> jobs, bool single);
std::unique_ptr<Summer> walking_summer(std::vector<Job> jobs, bool single);
std::unique_ptr<Summer> dense_summer(std::vector<Job> jobs);

// The sums of leaves between which an ensemble's decision is in doubt.
struct DoubtfulSums {
  double low;
  double high;

  explicit DoubtfulSums(const Job& job);
};

std::unique_ptr<Scorer> plain_scorer(std::vector<Job> jobs);

bool fits_single_precision(const Model& model);
std::unique_ptr<Scorer> linear_scorer(std::vector<Job> jobs);
std::unique_ptr<Scorer> network_scorer(std::vector<Job> jobs);

bool slicing_pays(const Ensemble& ensemble, std::size_t rows);
std::unique_ptr<Scorer> sliced_scorer(std::vector<Job> jobs);
std::unique_ptr<Scorer> walking_scorer(std::vector<Job> jobs);

}  // namespace stillfair
