#include "records/stored_spec.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/python_text.hpp"
#include "data/names.hpp"
#include "records/tests.hpp"
#include "stats/settled.hpp"

namespace stillfair {
namespace {

using Name = std::string_view;
using Bins = decltype(Spec::bins);
using Probabilities = decltype(Spec::group_probability);

// These shaped only the stored call's own result.
constexpr std::array<Name, 6> kOfOneCall{"shown_metrics", "checks",  "layout",
                                         "above_median",  "unknown", "seed"};

// Each says whether two values of a member mean the same.

template <typename T>
bool agree(Name, const T& ours, const T& theirs) {
  return ours == theirs;
}

template <typename T>
bool agree(Name, const Omitted<T>& ours, const Omitted<T>& theirs) {
  return ours && theirs && *ours == *theirs;
}

bool agree(Name, const ColumnName& ours, const ColumnName& theirs) {
  return ours.array || name_key(ours.name) == name_key(theirs.name);
}

bool agree(Name name, const std::optional<ColumnName>& ours,
           const std::optional<ColumnName>& theirs) {
  return ours && theirs && agree(name, *ours, *theirs);
}

bool agree(Name name, const std::vector<ColumnName>& ours, const std::vector<ColumnName>& theirs) {
  return std::ranges::equal(ours, theirs, [&](auto& a, auto& b) { return agree(name, a, b); });
}

bool agree(Name name, const Omitted<ColumnName>& ours, const Omitted<ColumnName>& theirs) {
  return ours && theirs && agree(name, *ours, *theirs);
}

bool agree(Name name, const Probabilities& ours, const Probabilities& theirs) {
  const auto is_alike = [&](const auto& a, const auto& b) {
    return value_key(a.first) == value_key(b.first) &&
           (agree(name, a.second, b.second) || agree(name, b.second, a.second));
  };
  return ours && theirs && std::ranges::is_permutation(*ours, *theirs, is_alike);
}

bool agree(Name, const Bins& ours, const Bins& theirs) {
  const auto by_key = [](const Bins& bins) {
    std::map<std::string, std::vector<double>> keyed;
    for (const auto& [column, edges] : bins) keyed[name_key(column)] = edges;
    return keyed;
  };
  return by_key(ours) == by_key(theirs);
}

bool agree(Name name, const Texts& ours, const Texts& theirs) {
  if (name.ends_with("positive")) {
    return label_keys(ours) == label_keys(theirs.empty() ? Texts{"1"} : theirs);
  }
  const auto keys = [&](Texts columns) {
    for (std::string& column : columns) column = name_key(column);
    if (name == "categorical") std::ranges::sort(columns);
    return columns;
  };
  return keys(ours) == keys(theirs);
}

// Of `missing`, where none only lifts a refusal, and changes no value.
bool agree(Name, const std::optional<Texts>& ours, const std::optional<Texts>& theirs) {
  const auto keys = [](const std::optional<Texts>& values) {
    std::set<std::string> found{"none"};
    for (const std::string& value : values.value_or(Texts())) found.insert(value_key(value));
    return found;
  };
  return keys(ours) == keys(theirs);
}

bool agree(Name, const std::optional<Values>& ours, const std::optional<Values>& theirs) {
  const auto key = [](Values values) {
    for (std::optional<std::string>& value : values) {
      if (value) value = value_key(*value);
    }
    return name_key(shown(values));
  };
  return key(ours.value_or(Values())) == key(theirs.value_or(Values()));
}

// For the members whose values have several names. Empty for the others.
std::optional<bool> agree_as_policy(Name name, const Spec& given, const Spec& stored) {
  const auto same = [&](auto member, auto meaning) {
    const auto meaning_in = [&](const Spec& spec) {
      Spec alone;
      alone.*member = spec.*member;
      return std::invoke(meaning, policy_of(alone));
    };
    return meaning_in(given) == meaning_in(stored);
  };
  if (name == "rule") return same(&Spec::rule, &Policy::rule);
  if (name == "bound") return same(&Spec::bound, &Policy::method);
  if (name == "epsilon") return given.epsilon == stored.epsilon;
  if (name == "delta") return same(&Spec::delta, &Policy::delta);
  if (name == "missing_truth") return same(&Spec::missing_truth, &Policy::missing_truth);
  if (name == "scale") {
    return same(&Spec::scale, [](const Policy& policy) {
      return std::pair(policy.scale, policy.properties[0].in_sd);
    });
  }
  if (name == "small_groups") return same(&Spec::small_groups, &Policy::by_margin);
  if (name != "metrics") return {};
  return same(&Spec::metrics, [](const Policy& policy) {
    std::set<std::string> names;
    for (const Property& property : policy.properties) names.insert(property.name);
    return names;
  });
}

std::string as_text(const Json& value) {
  Texts parts;
  if (value.kind() == Json::Kind::array) {
    for (const Json& item : value.array()) parts.push_back(as_text(item));
    return joined(parts, ", ");
  }
  if (value.kind() == Json::Kind::object) {
    for (const auto& [column, edges] : value.object()) {
      parts.push_back(say(python_text(column, false), ": [", as_text(edges), ']'));
    }
    return say('{', joined(parts, ", "), '}');
  }
  if (value.kind() == Json::Kind::text) return value.text();
  return value.is_null() ? "None" : value.dump();
}

[[noreturn]] void refuse_contradiction(Name name, const Json& fixed, const SpecHolder& holder) {
  const bool has_none = fixed.is_null() || fixed == Json::Array() || fixed == Json::Object();
  refuse(option(name == "metrics" ? "metric" : name), " contradicts ", holder.noun, ", which ",
         has_none ? "has none" : "fixes it at " + printable(as_text(fixed)), ". Leave it out, or ",
         holder.remedy, ".");
}

}  // namespace

Spec filled_from(Spec given, const Spec& stored, const SpecHolder& holder) {
  // A call that names the rule of a format 1 file as it was then called still names it.
  if (holder.format == 1 && stored.rule == "no-wider" &&
      policy_of({.rule = given.rule}).rule == Rule::no_worse) {
    given.rule = stored.rule;
  }
  // A range that nobody chose may be widened, which only brings more into view.
  const bool widens_range =
      stored.range_was_seen && stored.range && given.range && given.range->size() == 2 &&
      given.range->front() <= stored.range->at(0) && given.range->back() >= stored.range->at(1);
  const auto judges_ratios = [&] {
    const Policy policy = policy_of(stored);
    return policy.rule == Rule::no_worse &&
           std::ranges::count(policy.properties, "mean", &Property::name) > 0;
  };
  require(!widens_range || stored.range->at(0) < 0 || given.range->front() >= 0 || !judges_ratios(),
          "A `range` below 0 would stop `rule` no-worse from judging ratios, as ", holder.noun,
          " has it do. Start it at 0, or ", holder.remedy, ".");
  const auto fill = [&]<typename Member>(Name name, Member& ours, const Member& theirs) {
    if (std::ranges::count(kOfOneCall, name) > 0) return;
    if (widens_range && name.starts_with("range")) return;
    if (is_given(ours)) {
      if (name == "drop_missing" || (holder.is_free && holder.is_free(name))) return;
      const std::optional<bool> as_policy = agree_as_policy(name, given, stored);
      if (!(as_policy ? *as_policy : agree(name, ours, theirs))) {
        refuse_contradiction(name, theirs, holder);
      }
      // These rows have their own spelling of a column, and their own need of `missing` none.
      constexpr bool kIsColumn = std::derived_from<Member, std::optional<ColumnName>> ||
                                 std::same_as<Member, std::vector<ColumnName>> ||
                                 std::same_as<Member, Probabilities>;
      if (kIsColumn || name == "missing") return;
    }
    ours = theirs;
  };
  for_each_member(given, stored, fill);
  return given;
}

}  // namespace stillfair
