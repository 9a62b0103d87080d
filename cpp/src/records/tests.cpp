#include "records/tests.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "data/names.hpp"
#include "stats/settled.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kMaxTests = 100;

Spec only(Spec spec, bool of_one_test) {
  for_each_field(spec, [&]<typename Member>(std::string_view name, Member& member) {
    if (is_of_one_test(name) != of_one_test) member = Member();
  });
  return spec;
}

// Shared bins reach the tests that group by their column. Those with no group take them all.
void add_shared_bins(Spec& test, const Spec& shared, std::set<std::string>& used) {
  const bool takes_all = test.group.empty() && test.bins.empty();
  const std::vector<ColumnName> columns = group_columns(test);
  for (const auto& bins : shared.bins) {
    const auto is_it = [&](const std::string& name) {
      return name_key(name) == name_key(bins.first);
    };
    if (!takes_all && std::ranges::none_of(columns, is_it, &ColumnName::name)) continue;
    used.insert(bins.first);
    if (std::ranges::none_of(test.bins, [&](const auto& own) { return is_it(own.first); })) {
      test.bins.push_back(bins);
    }
  }
}

}  // namespace

bool is_of_one_test(std::string_view member) {
  constexpr std::array<std::string_view, 15> kMembers{
      "group",     "within",        "bins",  "reference",         "min_share",
      "metrics",   "shown_metrics", "rule",  "epsilon",           "scale",
      "min_ratio", "small_groups",  "bound", "group_probability", "missing_group"};
  return std::ranges::count(kMembers, member) > 0;
}

std::vector<Spec> specs_of(const Request& request) {
  if (request.tests.empty()) return {request.spec};
  require(request.tests.size() <= kMaxTests, "The policy has ", with_commas(request.tests.size()),
          " tests, and the limit is ", kMaxTests, '.');
  std::vector<Spec> specs = request.tests;
  std::set<std::string> binned;
  for (Spec& spec : specs) {
    spec.tests = specs.size();
    for_each_member(spec, request.spec,
                    [&]<typename Member>(std::string_view name, Member& own, const Member& shared) {
                      if (is_given(own)) {
                        require(is_of_one_test(name), option(name),
                                " cannot differ between tests. Give it once, for all of them.");
                      } else if (name != "bins") {
                        own = shared;
                      }
                    });
    add_shared_bins(spec, request.spec, binned);
  }
  for (const auto& [column, edges] : request.spec.bins) {
    require(binned.contains(column), "`bins` names ", quote(column),
            ". Give it as some test's `group` or `within` too.");
  }
  return specs;
}

void set_specs(Request& request, std::vector<Spec> specs, bool as_tests) {
  request.spec = as_tests ? only(specs.at(0), false) : specs.at(0);
  request.tests.clear();
  if (!as_tests) return;
  for (Spec& spec : specs) request.tests.push_back(only(std::move(spec), true));
}

Request alone(Request request, Spec spec) {
  set_specs(request, {std::move(spec)}, false);
  return request;
}

bool any_needs_truth(std::span<const Spec> specs) {
  return std::ranges::any_of(specs, [](const Spec& spec) {
    return std::ranges::any_of(policy_of(spec).properties, &Property::needs_truth);
  });
}

}  // namespace stillfair
