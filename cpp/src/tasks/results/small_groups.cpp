#include "tasks/results/small_groups.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/from_json.hpp"
#include "counts/group_sample.hpp"
#include "stats/over_clusters.hpp"
#include "stats/rates.hpp"

namespace stillfair {
namespace {

bool is_of_one_truth(const Property& rate) {
  return (rate.outcome(Truth::negative, true) == Outcome::outside) !=
         (rate.outcome(Truth::positive, true) == Outcome::outside);
}

// As F1, balanced accuracy and AUC do.
bool rests_on_each_truth(const Property& metric) {
  return !metric.is_rate() && metric.reads != Reads::amounts;
}

// The rates whose rows would tell a group's outcomes.
std::vector<Property> rates_of_truth(const Policy& policy) {
  std::vector<Property> rates = policy.properties;
  // A rate over all rows, less one over the rows of one truth, gives that over the others.
  if ((rates.size() > 1 && std::ranges::any_of(rates, is_of_one_truth)) ||
      std::ranges::any_of(rates, rests_on_each_truth)) {
    std::ranges::copy(properties_named("equalized_odds"), std::back_inserter(rates));
  }
  std::erase_if(rates, [](const Property& rate) { return !rate.needs_truth(); });
  return rates;
}

// The people who are known to be in the group and lie under the rate, for one of the two models.
double known_under(const Property& rate, const SampledCells& cells, std::size_t group,
                   bool is_update) {
  double people = 0;
  if (group / cells.names >= cells.by_stratum.size()) return people;
  for (const SampledCell& cell : cells.by_stratum[group / cells.names]) {
    const bool decision = (is_update ? cell.after : cell.before) == 1;
    if (rate.outcome(static_cast<Truth>(cell.truth), decision) == Outcome::outside) continue;
    people += cell.known_in[group % cells.names];
  }
  return people;
}

// A cluster may be one person.
const Json& fewest_people(const Json& size) {
  return size["clusters"].is_null() ? size["people"] : size["clusters"];
}

}  // namespace

std::string names_of(const std::vector<Group>& groups, std::size_t most) {
  Texts names;
  for (const Group& group : groups | std::views::take(most)) names.push_back(group.name());
  if (groups.size() > most) names.push_back(with_commas(groups.size() - most) + " more");
  return joined_with_and(names);
}

Json::Array group_sizes(const std::vector<Group>& groups, const std::vector<const Tally*>& tallies,
                        const Policy& policy) {
  const std::vector<Property> rates = rates_of_truth(policy);
  const auto lower = [](double& fewest, double rows) {
    if (rows > 0) fewest = std::min(fewest, rows);
  };
  Json::Array sizes;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    double people = kInfinity;
    double clusters = kInfinity;
    double under_a_rate = kInfinity;
    for (const Tally* tally : tallies) {
      if (group >= tally->groups()) continue;
      lower(people, tally->rows(group));
      lower(clusters, clusters_in(*tally, group));
      // A monitor keeps only the size of its largest cluster, which may be every cluster's.
      const double largest = is_clustered(*tally) ? 1 : policy.max_cluster.value_or(1);
      lower(clusters, std::ceil(tally->rows(group) / largest));
      // An estimate from a few known people tells their decisions.
      if (const auto* sample = tally->summaries.find<GroupSample>()) {
        lower(people, sample->by_update[0].known(group));
        for (const SampledCells& cells : sample->by_update) {
          for (const Property& rate : rates) {
            lower(under_a_rate, known_under(rate, cells, group, false));
            lower(under_a_rate, known_under(rate, cells, group, true));
          }
        }
      }
      for (const Property& rate : rates) {
        lower(under_a_rate,
              std::ceil(transitions_of(*tally, rate, group).before().rows() / largest));
        lower(under_a_rate, clusters_under(*tally, rate, group));
        const std::size_t updates = rate.is_paired() ? 0 : tally->updates();
        for (std::size_t update = 0; update < updates; ++update) {
          lower(under_a_rate,
                std::ceil(transitions_of(*tally, rate, group, update).after().rows() / largest));
          lower(under_a_rate, clusters_under(*tally, rate, group, update));
        }
      }
    }
    add_members(sizes.emplace_back(groups[group]),
                Json::Object{{"people", people}, {"under_a_rate", under_a_rate}});
    if (clusters < people) sizes.back().add("clusters", clusters);
  }
  return sizes;
}

Values values_in(const Json& json) { return json.is_null() ? Values() : from_json<Values>(json); }

Group group_in(const Json& json) { return {values_in(json["group"]), values_in(json["within"])}; }

Texts columns_of(const Json& result) {
  Texts columns = from_json<Texts>(result["group_columns"]);
  columns += from_json<Texts>(result["within_columns"]);
  return columns;
}

bool is_under(const Json& people, std::uint64_t least) {
  return !people.is_null() && people.number() < static_cast<double>(least);
}

SmallGroups SmallGroups::among(const Json& sizes, std::uint64_t least) {
  SmallGroups small{.least = least};
  for (const Json& size : sizes.array()) {
    small.by_cluster |= !size["clusters"].is_null();
    if (is_under(fewest_people(size), least)) {
      small.few.push_back(group_in(size));
    } else if (is_under(size["under_a_rate"], least)) {
      small.thin.push_back(group_in(size));
    }
  }
  return small;
}

void SmallGroups::cover(const Result& result, const Texts& columns) {
  struct Total {
    double hidden = 0;
    double smallest = kInfinity;
    Group cover;
  };
  const Texts own = columns_of(result.json);
  const Hidden hidden(*this, result.json, true);
  std::map<Values, Total> totals;
  for (const Json& size : result.details["sizes"].array()) {
    const Group group = group_in(size);
    Values all = group.values;
    all.insert(all.end(), group.within.begin(), group.within.end());
    Values shared;
    for (std::size_t at = 0; at < std::min(own.size(), all.size()); ++at) {
      if (std::ranges::count(columns, own[at]) > 0) shared.push_back(all[at]);
    }
    Total& total = totals[shared];
    if (size["people"].is_null()) continue;
    const double people = fewest_people(size).number();
    if (hidden.has(size)) {
      total.hidden +=
          is_under(size["under_a_rate"], least) ? size["under_a_rate"].number() : people;
    } else if (people < total.smallest) {
      total.smallest = people;
      total.cover = group;
    }
  }
  for (const auto& [shared, total] : totals) {
    if (total.hidden > 0 && is_under(total.hidden, least) && total.smallest < kInfinity) {
      covers.push_back(total.cover);
    }
  }
}

std::string SmallGroups::notice() const {
  const std::string people =
      say("under ", with_commas(least), by_cluster ? " people or clusters; " : " people; ");
  std::string said = "Hidden, so that no person can be singled out: ";
  if (!few.empty()) said += say("the decisions and outcomes of ", names_of(few), ", with ", people);
  if (!thin.empty()) {
    said += say("the rates of ", names_of(thin), " that need truth, since one of them rests on ",
                people);
  }
  if (!covers.empty()) {
    said += say("the figures of ", names_of(covers), ", which a reader could take from a total; ");
  }
  return said + note(
                    "and each figure that would give those away. Hiding changes no verdict. The "
                    "terminal and `json` show everything, and so does `min_cell` 0.");
}

Hidden::Hidden(const SmallGroups& small, const Json& result, bool of_truth)
    : groups(small.few.begin(), small.few.end()), needs_truth(of_truth) {
  groups.insert(small.covers.begin(), small.covers.end());
  if (needs_truth) groups.insert(small.thin.begin(), small.thin.end());
  std::set<Group> compared = groups;
  for (const char* key : {"left_out", "not_compared"}) {
    if (result[key].is_null()) continue;
    for (const Json& group : result[key].array()) compared.erase(group_in(group));
  }
  for (const Group& group : compared) strata.insert(group.within);
  if (!result["reference"].is_null()) reference = values_in(result["reference"]);
}

Hidden::Hidden(const SmallGroups& small, const Result& check, bool of_truth)
    : Hidden(small, check.json, of_truth) {
  const auto each = [](const Json& list) { return list.is_null() ? Json::Array() : list.array(); };
  for (const Json& pool : each(check.json["pooled"])) {
    if (std::ranges::none_of(pool.array(), [&](const Json& one) { return has(one); })) continue;
    for (const Json& group : pool.array()) pooled.insert(group_in(group));
  }
  for (const Json* part : {&check.json, &check.details}) {
    for (const Json& leader : each((*part)["references"])) {
      if (has(leader)) led.insert(values_in(leader["within"]));
    }
  }
  for (const Json& size : check.details["sizes"].array()) {
    everyone += people[group_in(size)] = size["people"].is_null() ? 0 : size["people"].number();
  }
}

}  // namespace stillfair
