#include "tasks/results/audited.hpp"

#include <stillfair/tasks.hpp>

#include "tasks/abilities.hpp"
#include "tasks/keeper.hpp"
#include "tasks/tests.hpp"

namespace stillfair {

Result audit(Request request) {
  require(request.updates.empty() && !request.against && !request.fresh,
          "An audit is of one model. Give `update`, `against` and `fresh` to a check.");
  std::vector<Spec> specs = specs_of(request);
  for (Spec& spec : specs) {
    spec.shown_metrics = spec.truth && spec.metrics.empty() ? shown_by_default() : Texts();
  }
  set_specs(request, std::move(specs), !request.tests.empty());
  require_able("audit", request);
  const Tests tests(request, {.labels = LabelUse::classes});
  const Keeper keeper(request, tests.inputs[0]);
  auto [results, counts] = tests.audit(request, keeper.observers);
  Result result = tests.result(std::move(results));
  std::vector<RecordedTest> recorded = tests.recorded(result.json, counts);
  return keeper.keep(std::move(result), *counts[0], std::move(recorded));
}

}  // namespace stillfair
