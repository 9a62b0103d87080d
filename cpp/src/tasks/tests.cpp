#include "tasks/tests.hpp"

#include <algorithm>
#include <deque>

#include "counts/probabilities.hpp"
#include "counts/regrouping.hpp"
#include "records/recorder.hpp"
#include "stats/by_part.hpp"
#include "stats/settled.hpp"
#include "tasks/results/audited.hpp"
#include "tasks/results/policy_result.hpp"

namespace stillfair {
namespace {

void require_usual_rows(const Spec& spec) {
  require(!spec.layout && !spec.above_median && spec.unknown.empty(),
          "`layout`, `above_median` and `unknown` make tables of their own. Give them without a "
          "policy's tests.");
  for (const Property& metric : policy_of(spec).properties) {
    require(!metric.by_sample && !metric.by_worst_case, "`metric` ", metric.name,
            " reads rows in its own way, so it cannot be a policy's test. Ask for it alone.");
  }
}

}  // namespace

Tests::Tests(const Request& request, const ModelOptions& given)
    : is_policy(!request.tests.empty()) {
  std::vector<Spec> specs = specs_of(request);
  for (std::size_t at = 0; at < specs.size(); ++at) {
    specs[at] = in_test(at, specs.size(), [&] {
      if (is_policy) require_usual_rows(specs[at]);
      return settled(specs[at]);
    });
  }
  ModelOptions options = given;
  if (given.labels != LabelUse::yes_or_no) options.labels = label_use_of(specs);
  // The models are opened for all that the tests read.
  Spec all = specs[0];
  for (const Spec& spec : specs) all.shown_metrics += spec.shown_metrics;
  const Decisions decisions =
      is_policy ? decisions_of(alone(request, all), options) : decisions_of(request, options);
  for (std::size_t at = 0; at < specs.size(); ++at) {
    inputs.push_back(in_test(at, specs.size(), [&] {
      return inputs_of(specs[at], decisions, request.shifted != nullptr, request.threads);
    }));
    if (at == 0) continue;
    std::ranges::copy(group_columns(specs[at]), std::back_inserter(inputs[0].other_groups));
    std::ranges::copy(probability_columns(specs[at]), std::back_inserter(inputs[0].other_groups));
    if (specs[at].group_probability) {
      std::ranges::copy(specs[at].group, std::back_inserter(inputs[0].other_known_groups));
    }
  }
}

TestCounts Tests::count(const Request& request, Observers observers) const {
  if (inputs.size() == 1) {
    return {
        std::make_shared<Counts>(count_rows(request.data, request.shifted, inputs[0], observers))};
  }
  require(request.data != nullptr, "There is no data. Give the request a table.");
  std::deque<Regrouping> others;
  for (const Inputs& test : std::span(inputs).subspan(1)) {
    observers.push_back(&others.emplace_back(test));
  }
  const Scanned first = scan(*request.data(inputs[0].wanted()), inputs[0], observers);
  TestCounts counts{std::make_shared<Counts>(counts_of(first, inputs[0]))};
  for (const Regrouping& other : others) {
    counts.push_back(
        std::make_shared<Counts>(counts_of(other.applied_to(first), inputs[counts.size()])));
  }
  return counts;
}

std::pair<std::vector<Result>, TestCounts> Tests::audit(const Request& request,
                                                        const Observers& observers) const {
  if (!is_policy) {
    Audited audited = audit_rows(request.data, request.shifted, inputs[0], observers);
    return {{std::move(audited.result)}, {std::make_shared<Counts>(std::move(audited.counts))}};
  }
  const TestCounts counts = count(request, observers);
  const auto audited = [&](std::size_t at) {
    return audit_counts(*counts[at], inputs[at].spec, request.threads).result;
  };
  return {each(audited), counts};
}

Result Tests::result(std::vector<Result> results) const {
  return is_policy ? policy_result(std::move(results)) : std::move(results.at(0));
}

std::vector<RecordedTest> Tests::recorded(const Json& result, const TestCounts& counts) const {
  if (!is_policy) return {};
  std::vector<RecordedTest> tests = each([&](std::size_t at) {
    return recorded_test(inputs[at].spec, result["tests"].array().at(at), *counts[at]);
  });
  // The tests share the range that any of them found.
  const Spec found =
      std::ranges::max(tests, {}, [](auto& test) { return test.policy.range.has_value(); }).policy;
  for (RecordedTest& test : tests) {
    test.policy.range = found.range;
    test.policy.range_was_seen = found.range_was_seen;
  }
  return tests;
}

}  // namespace stillfair
