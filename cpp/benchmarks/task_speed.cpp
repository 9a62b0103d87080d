// Times whole audits and checks through the public interface, on an Arrow stream in memory.

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <stillfair/stillfair.hpp>
#include <utility>

#include "base/random.hpp"
#include "data/arrow.hpp"

namespace {

using namespace stillfair;

constexpr std::array kNames{"group", "region",   "person",  "weight",   "truth",
                            "score", "rescored", "current", "retrained"};
constexpr std::size_t kColumns = kNames.size();

// One record batch of doubles, which it lends to each stream.
class Applicants {
 public:
  explicit Applicants(std::int64_t rows) {
    Random random(0);
    for (std::int64_t row = 0; row < rows; ++row) {
      const double score = random.uniform(0, 1);
      const double rescored = std::clamp(score + random.uniform(-0.05, 0.05), 0.0, 1.0);
      const std::array<double, kColumns> cells{std::floor(random.uniform(0, 2)),
                                               std::floor(random.uniform(0, 5)),
                                               std::floor(row / 4.0),
                                               random.uniform(1, 3),
                                               1.0 * (random.uniform(0, 1) < score),
                                               score,
                                               rescored,
                                               1.0 * (score > 0.6),
                                               1.0 * (rescored > 0.6)};
      for (std::size_t at = 0; at < kColumns; ++at) values_[at].push_back(cells[at]);
    }
    for (std::size_t at = 0; at < kColumns; ++at) {
      buffers_[at] = {nullptr, values_[at].data()};
      field_of_[at] = &(fields_[at] = {.format = "g", .name = kNames[at]});
      column_of_[at] =
          &(columns_[at] = {.length = rows, .n_buffers = 2, .buffers = buffers_[at].data()});
    }
  }

  Data stream() {
    is_read_ = false;
    const auto release = [](auto* lent) { lent->release = nullptr; };
    static constexpr auto kOf = [](ArrowArrayStream* own) -> Applicants& {
      return *static_cast<Applicants*>(own->private_data);
    };
    ArrowArrayStream lent{.release = release, .private_data = this};
    lent.get_schema = [](ArrowArrayStream* own, ArrowSchema* out) {
      *out = {.format = "+s", .n_children = kColumns, .children = kOf(own).field_of_.data()};
      out->release = decltype(release)();
      return 0;
    };
    lent.get_next = [](ArrowArrayStream* own, ArrowArray* out) {
      Applicants& all = kOf(own);
      *out = {.length = all.columns_[0].length,
              .n_children = kColumns,
              .children = all.column_of_.data()};
      if (!std::exchange(all.is_read_, true)) out->release = decltype(release)();
      return 0;
    };
    return arrow_stream(&lent);
  }

 private:
  std::array<std::vector<double>, kColumns> values_;
  std::array<std::array<const void*, 2>, kColumns> buffers_{};
  std::array<ArrowSchema, kColumns> fields_{};
  std::array<ArrowSchema*, kColumns> field_of_{};
  std::array<ArrowArray, kColumns> columns_{};
  std::array<ArrowArray*, kColumns> column_of_{};
  bool is_read_ = false;
};

struct Job {
  const char* name;
  void (*choose)(Spec&);
  bool reads_scores = false;
};

const Job kJobs[] = {
    {"Selection rate", [](Spec&) {}},
    {"Equalized odds in 5 strata",
     [](Spec& spec) {
       spec.truth = "truth", spec.metrics = {"equalized_odds"}, spec.within = {"region"};
     }},
    {"Weights", [](Spec& spec) { spec.weight = "weight", spec.max_weight = 3; }},
    {"Clusters", [](Spec& spec) { spec.cluster = "person", spec.max_cluster = 4; }},
    {"A mean", [](Spec& spec) { spec.metrics = {"mean"}, spec.epsilon = 0.02; }, true},
    {"AUC", [](Spec& spec) { spec.truth = "truth", spec.metrics = {"auc"}; }, true},
    {"Cut-offs", [](Spec& spec) { spec.cutoffs = {{0.3, 0.7}}; }, true},
    {"Top share", [](Spec& spec) { spec.top = 0.3; }, true},
};

double milliseconds(const Job& job, Applicants& rows, bool has_update) {
  std::chrono::duration<double, std::milli> best(1e9);
  for (int run = 0; run < 3; ++run) {
    Request request{.data = rows.stream(), .spec = {.group = {"group"}}};
    job.choose(request.spec);
    request.decision = {.column = job.reads_scores ? "score" : "current"};
    if (has_update) request.updates = {{.column = job.reads_scores ? "rescored" : "retrained"}};
    const auto start = std::chrono::steady_clock::now();
    (has_update ? check : audit)(std::move(request));
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

}  // namespace

int main() {
  Applicants few(1000);
  Applicants many(20'000'000);
  std::puts("| Milliseconds | Audit, 1,000 rows | Check | Audit, 20 million | Check |");
  for (const Job& job : kJobs) {
    std::printf("| %s | %.2f | %.2f | %.0f | %.0f |\n", job.name, milliseconds(job, few, false),
                milliseconds(job, few, true), milliseconds(job, many, false),
                milliseconds(job, many, true));
  }
}
