#include "records/audited_model.hpp"

#include <algorithm>
#include <set>

#include "data/names.hpp"
#include "models/model_source.hpp"
#include "models/sources.hpp"
#include "stats/by_part.hpp"
#include "stats/settled.hpp"

namespace stillfair {
namespace {

bool could_be(const RecordedModel& audited, const DecisionSource& source) {
  if (form_of(source) == "array" && source.name == "decision") return true;
  if (audited.form == "array" && audited.name == "decision") return !source.model;
  if (audited.form == "object") return source.model != nullptr;
  return name_key(source.column.value_or("").name) == name_key(audited.source.value_or(""));
}

struct Placed {
  std::vector<std::int64_t> places;
  // Of the groups that the record compares.
  Strata strata;
};

// Finds each recorded group among `groups`, and appends those that are not.
Placed place_among(std::vector<Group>& groups, const RecordedGroups& recorded) {
  std::map<Group, std::size_t> place;
  for (std::size_t at = 0; at < groups.size(); ++at) place[groups[at].key()] = at;
  std::map<Values, std::size_t> stratum_of;
  Placed placed;
  for (const RecordedGroup& group : recorded) {
    const Group key = group.name().key();
    const auto [found, is_new] = place.try_emplace(key, groups.size());
    if (is_new) groups.push_back(group.name());
    placed.places.push_back(static_cast<std::int64_t>(found->second));
    if (!group.compared) continue;
    const std::size_t stratum = stratum_of.try_emplace(key.within, stratum_of.size()).first->second;
    placed.strata.resize(stratum_of.size());
    placed.strata[stratum].push_back(found->second);
  }
  return placed;
}

}  // namespace

std::string form_of(const DecisionSource& source) {
  if (!source.column) return source.file ? "file" : "object";
  return source.column->array ? "array" : "column";
}

Proof proof_of(const RecordedModel& audited, const DecisionSource& source) {
  const Hash digest = model_hashes({&source, 1})[0];
  const bool same_digest = digest && digest == audited.model_sha256;
  if (same_digest && (source.file || source.model->live->files_sha256)) return "file";
  const auto [parameters, state] = fitted_hashes(source);
  // An early record has only the one hash.
  const Hash& known = audited.state_sha256 ? audited.parameters_sha256 : audited.model_sha256;
  if (parameters &&
      (*parameters == known || *parameters == audited.parameters_sha256.value_or(""))) {
    return "parameters";
  }
  if (state && *state == audited.state_sha256.value_or("")) return "state";
  // A state differs for innocent reasons too, such as another version of its library.
  if (same_digest || (!audited.model_sha256 && could_be(audited, source))) return {};
  refuse_another_model(audited, source);
}

void refuse_another_model(const RecordedModel& audited, const DecisionSource& source) {
  const Hash& digest = audited.model_sha256;
  refuse("`decision` ", quote(source.name), " is not the audited model, which is the ",
         audited.form, ' ', quote(audited.name),
         digest ? " with SHA-256 " + digest->substr(0, 12) + "..." : "",
         audited.form == "column" ? ". If that was only renamed, give it its old name" : "",
         ". Every update is compared with the audited model, since small steps add up. To move on, "
         "audit the newer model.");
}

Proof proof_on(Proof proof, const RecordedData& audited, const RecordedData& data, bool needs_truth,
               std::string_view name) {
  if (data.sample_sha256 == audited.sample_sha256) {
    // Without ids only the counts are equal, and a rate may need them by truth too.
    const bool same = data.people_sha256 || data.rows_sha256 == audited.rows_sha256 || !needs_truth;
    if (!proof && same) proof = "rows";
    return proof;
  }
  require(!data.people_sha256 || data.people_sha256 != audited.people_sha256,
          "These are the audited rows, but ", quote(name),
          " decides them differently from the audited model. Give that model's decisions.");
  return proof;
}

Json ModelConfirmation::json() const {
  return Json::Object{{"confirmed_by", confirmed_by},
                      {"drift", drift.shift},
                      {"drifted", drift.exceeds},
                      {"detectable", drift.detectable},
                      {"withheld", withheld()}};
}

ModelConfirmation confirmation_of(Proof proof, const RecordedGroups& recorded, const Tally& tally,
                                  const std::vector<Group>& groups, const Policy& policy,
                                  unsigned threads, double known) {
  std::vector<Group> all = groups;
  auto [places, strata] = place_among(all, recorded);
  for (auto& stratum : strata) {
    std::erase_if(stratum, [&](std::size_t at) { return at >= tally.groups(); });
  }
  std::erase(strata, std::vector<std::size_t>());
  Tally audited = audited_tally(recorded, tally.weighted()).regrouped(places, all.size());
  // Of a range of cut-offs, a record has the cells of the landmarks alone.
  std::optional<Tally> at_landmarks;
  if (tally.parts && tally.parts->fixed_cutoffs > 0) {
    const std::vector<TallyPart>& landmarks = tally.parts->landmarks;
    at_landmarks.emplace(tally).parts =
        std::make_shared<const Parts>(Parts{landmarks, landmarks.size()});
  }
  const Tally& current = at_landmarks ? *at_landmarks : tally;
  if (current.parts) audited.parts = audited_parts(recorded, *current.parts, places, all.size());
  return {std::move(proof),
          drift(audited, current, strata, by_part(policy, current), threads, known)};
}

Strata recorded_strata(Counts& counts, RecordedGroups recorded, const Policy& policy) {
  if (std::ranges::none_of(policy.properties, &Property::between_groups)) {
    return strata_of(counts, policy, 0);
  }
  // A floor is a claim about every group, and needs no audited rate.
  std::set<Group> known;
  for (const RecordedGroup& group : recorded) known.insert(group.name().key());
  for (const Group& group : counts.groups) {
    if (policy.min_ratio && !known.contains(group.key()))
      recorded.push_back({group.values, group.within});
  }
  std::erase_if(recorded, [](const RecordedGroup& group) { return !group.compared; });
  Placed placed = place_among(counts.groups, recorded);
  counts.tally.ensure_groups(counts.groups.size());
  return std::move(placed.strata);
}

std::vector<Group> absent_groups(const Counts& counts, const Strata& strata, std::size_t present) {
  std::set<std::size_t> compared;
  for (const auto& stratum : strata) {
    if (stratum.size() > 1) compared.insert(stratum.begin(), stratum.end());
  }
  std::vector<Group> absent;
  for (const std::size_t at : compared) {
    if (at >= present) absent.push_back(counts.groups[at]);
  }
  return absent;
}

}  // namespace stillfair
