#include "tasks/results/over_parts.hpp"

#include <algorithm>

namespace stillfair {
namespace {

// The cut-offs that divide the range about evenly, between two nulls.
std::vector<const TallyPart*> band_edges(const Parts& parts, std::span<const double> range) {
  constexpr int kBands = 4;
  std::vector<const TallyPart*> edges{nullptr};
  for (int band = 0; band <= kBands; ++band) {
    const double least = range[0] + (range[1] - range[0]) * (band - 1e-6) / kBands;
    const TallyPart* edge = &*std::ranges::find_if(
        parts.all, [&](const TallyPart& part) { return !part.above && part.cutoff >= least; });
    if (edge != edges.back()) edges.push_back(edge);
  }
  edges.push_back(nullptr);
  return edges;
}

Json calibration_json(const Counts& counts, const Spec& spec, std::span<const double> range) {
  const Policy policy = policy_of(spec);
  const Bound bound = policy.bound_for(counts.tally);
  const std::vector<const TallyPart*> edges = band_edges(*counts.tally.parts, range);
  const auto cutoff = [](const TallyPart* part) { return part ? Json(part->cutoff) : Json(); };
  Json::Array bands;
  for (std::size_t model = 0; model < counts.names.size(); ++model) {
    const auto update = model > 0 ? std::optional(model - 1) : std::nullopt;
    for (std::size_t at = 1; at < edges.size(); ++at) {
      Json::Array groups;
      for (std::size_t group = 0; group < counts.groups.size(); ++group) {
        const auto [rows, term] = outcomes_between(edges[at - 1], edges[at], group, update);
        Json& own = groups.emplace_back(counts.groups[group]);
        own.add("rows", whole(rows.rows()));
        // No clusters are gathered for a band, and its rows alone would give too narrow an
        // interval.
        add_members(own, spec.cluster ? Interval{shown_mean(term)}
                                      : bound.interval(std::array{term}, policy.delta));
      }
      bands.emplace_back(Json::Object{{"model", model},
                                      {"from", cutoff(edges[at - 1])},
                                      {"below", cutoff(edges[at])},
                                      {"groups", std::move(groups)}});
    }
  }
  return bands;
}

Json& member_at(Json& object, std::size_t place) { return object.object().at(place).value; }

Json& metrics_in(Json& object) {
  return std::ranges::find(object.object(), "metrics", &Json::Member::key)->value;
}

}  // namespace

void name_part(Json& json, const Tally& tally, const Property& property) {
  const TallyPart* part = part_of(tally, property);
  if (part == nullptr) return;
  const bool is_class = tally.parts->fixed_cutoffs == 0;
  json.add(is_class ? "class" : "cutoff", is_class ? Json(part->label) : Json(part->cutoff));
}

void add_parts(Json& json, const Counts& counts, const Spec& spec) {
  if (!counts.tally.parts) return;
  json.add("compares_labels", counts.tally.parts->relabelled.has_value());
  if (spec.cutoffs) {
    json.add("cutoff_range", *spec.cutoffs);
    if (spec.truth) json.add("calibration", calibration_json(counts, spec, *spec.cutoffs));
    return;
  }
  Json& classes = json.add("classes", Json::Array());
  const Policy shown = policy_of({.metrics = spec.shown_metrics});
  if (std::ranges::all_of(shown.properties, compares_labels)) return;
  for (const TallyPart& part : counts.tally.parts->all) classes.push_back(part.label);
}

Audited audit_parts(const Counts& counts, const Spec& spec, const Policy& shown,
                    const Strata& strata, const AuditOptions& options) {
  require_comparable(counts.tally, strata, shown);
  const Policy policy = by_part(shown, counts.tally);
  const std::vector<PartPlaces> measures = places_by_measure(policy);
  Policy widest = shown;
  std::vector<AuditOverParts> found(measures.size());
  for (std::size_t at = 0; at < measures.size(); ++at) {
    if (!policy.properties[measures[at].front()].part) continue;
    found[at] = audit_over_parts(counts.tally, strata, policy, measures[at], options.threads);
    widest.properties[at] = policy.properties[found[at].widest];
  }
  const auto audited_under = [&](const Policy& own) {
    return audited_as(audit(counts.tally, strata, own, options), counts, spec, strata,
                      options.references);
  };
  Audited audited = audited_under(widest);
  const auto metric = [](Audited& of, Json Result::* half, std::size_t at) -> Json& {
    return member_at(metrics_in(of.result.*half), at);
  };

  std::vector<Audited> classes;
  for (std::size_t part = 0; spec.classes && part < counts.tally.parts->all.size(); ++part) {
    Policy own = widest;
    for (Property& property : own.properties) {
      if (property.part) property.part = part;
    }
    classes.push_back(audited_under(own));
  }
  for (std::size_t at = 0; at < measures.size(); ++at) {
    const Property& property = widest.properties[at];
    if (!property.part) continue;
    Json& json = metric(audited, &Result::json, at);
    json.set("value", found[at].worst.gap);
    if (property.between_groups) {
      json.set("gap", found[at].worst.gap);
      json.set("ratio", found[at].worst.ratio);
    }
    name_part(json, counts.tally, property);
    if (spec.cutoffs) {
      Json& curve = json.add("curve", Json::Array());
      for (const auto& [place, gap] : found[at].curve) {
        curve.push_back(Json::Object{
            {"cutoff", part_of(counts.tally, policy.properties[place])->cutoff}, {"gap", gap}});
      }
      continue;
    }
    for (Json Result::* half : {&Result::json, &Result::details}) {
      Json& each = metric(audited, half, at).add("classes", {});
      for (std::size_t part = 0; part < classes.size(); ++part) {
        each.add(counts.tally.parts->all[part].label, std::move(metric(classes[part], half, at)));
      }
    }
  }
  add_parts(audited.result.json, counts, spec);
  return audited;
}

Json curve_json(const UpdateCheck& check, const Tally& tally, const Policy& policy,
                PartPlaces places) {
  Json curve;
  const std::size_t deciding = deciding_place(check, tally, policy, places);
  for (const std::size_t place : places_to_draw(tally, policy, places, deciding)) {
    const PropertyChange& own = check.properties[place];
    curve.push_back(Json::Object{{"cutoff", part_of(tally, policy.properties[place])->cutoff},
                                 {"before", own.value_before},
                                 {"after", own.value_after},
                                 {"change", own.change}});
  }
  return curve;
}

void name_parts(Json& update, const UpdateCheck& check, const Tally& tally, const Policy& policy) {
  if (!tally.parts) return;
  for (auto& [key, value] : update.object()) {
    if (key == "floor" && check.floor) {
      name_part(value, tally, policy.properties[check.floor->property]);
    }
    for (std::size_t at = 0; key == "ratios_fell" && at < check.ratios_fell.size(); ++at) {
      name_part(value.array()[at], tally, policy.properties[check.ratios_fell[at].property]);
    }
  }
  if (tally.parts->fixed_cutoffs == 0) return;
  // Where the scores inside a step, and no counted cut-off, stand in the way of a pass.
  const TallyPart& limiting = *part_of(tally, policy.properties[check.limiting_property]);
  bool by_step = check.verdict == Verdict::undecided && limiting.above &&
                 check.properties[check.limiting_property].change.high > policy.epsilon;
  for (std::size_t at = 0; at < check.properties.size(); ++at) {
    by_step = by_step && (is_step(tally, policy.properties[at]) ||
                          check.properties[at].change.high <= policy.epsilon);
  }
  update.add("limiting_step",
             by_step ? Json(Json::Array{limiting.above, limiting.cutoff}) : Json());
}

std::vector<const Tally*> shown_tallies(const Tally& tally) {
  if (!tally.parts || tally.parts->all.empty()) return {&tally};
  std::vector<const Tally*> all;
  for (const TallyPart& part : tally.parts->all) {
    if (!part.above) all.push_back(&part.tally);
  }
  return all;
}

}  // namespace stillfair
