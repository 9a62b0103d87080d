#include "tasks/abilities.hpp"

#include <algorithm>

#include "records/tests.hpp"
#include "stats/settled.hpp"

namespace stillfair {
namespace {

// Something that only some commands can follow. The table in docs/reference.md lists the same.
struct Ability {
  // How the spec asks for it, or empty if it does not.
  std::string (*asked_by)(const Spec& spec);
  Texts commands;
  const char* reason;
};

template <auto Member>
std::string given(const Spec& spec, const char* name) {
  return spec.*Member ? option(name) : "";
}

template <Reads Kind>
std::string estimated_metric(const Spec& spec) {
  for (const Property& metric : policy_of(spec).properties) {
    if (!metric.is_rate() && metric.reads == Kind) return say("`metric` ", metric.name);
  }
  return {};
}

const std::vector<Ability>& abilities() {
  static const std::vector<Ability> all{
      {[](const Spec& spec) { return given<&Spec::cluster>(spec, "cluster"); },
       {"audit", "check", "explain", "monitor", "prospect", "repair"},
       "It takes each row to be independent"},

      {[](const Spec& spec) { return given<&Spec::group_probability>(spec, "group_probability"); },
       {"audit", "check", "label"},
       "It needs each row's group"},

      {[](const Spec& spec) { return given<&Spec::classes>(spec, "classes"); },
       {"audit", "check"},
       "It works on yes and no. Name one class with `positive`"},

      {[](const Spec& spec) { return given<&Spec::cutoffs>(spec, "cutoffs"); },
       {"audit", "check"},
       "It works at one cut-off. Give `threshold`"},

      {estimated_metric<Reads::decisions>,
       {"audit", "check"},
       "It needs a measure that is one share of the rows, such as recall"},

      {estimated_metric<Reads::amounts>,
       {"audit", "check", "explain", "monitor"},
       "It works on decisions"},

      {estimated_metric<Reads::scores>, {"audit", "check"}, "It works on decisions"},
  };
  return all;
}

}  // namespace

void require_able(std::string_view command, const Request& request) {
  const std::vector<Spec> specs = specs_of(request);
  for (std::size_t at = 0; at < specs.size(); ++at) {
    for (const Ability& ability : abilities()) {
      if (std::ranges::count(ability.commands, command) > 0) continue;
      const std::string asked =
          in_test(at, specs.size(), [&] { return ability.asked_by(specs[at]); });
      if (asked.empty()) continue;
      refuse(asked, " does not go with ",
             command == "queries" ? option("queries") : std::string(command), ". ", ability.reason,
             ".");
    }
  }
}

}  // namespace stillfair
