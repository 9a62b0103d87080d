#include <algorithm>
#include <numeric>

#include "counts/amounts.hpp"
#include "tasks/monitor/monitor.hpp"
#include "tasks/monitor/state.hpp"
#include "tasks/results/parts.hpp"

namespace stillfair {
namespace {

// A state's counts, given to a Monitor in their order.
class Replay {
 public:
  // Of its first `batches`.
  Replay(const MonitorState& state, std::size_t batches);

  const Look& look() const { return look_; }
  Result result(bool counted) const;

 private:
  // A group's rows and rates in some batches' tally, under the metric of the look.
  Json rates_in(const Tally& tally, std::size_t group) const;
  void describe_groups(Result& result, const Replay* alarmed) const;
  void describe_history(Result& result) const;

  const MonitorState& state_;
  Policy policy_;
  std::vector<Group> groups_;
  // Over all batches, and in the record if the monitor watches against one.
  Tally total_;
  std::optional<Tally> audited_;
  // Over the batches that the look covers.
  Tally looked_at_;
  // For each batch, the rows of each group that it has.
  std::vector<std::map<std::size_t, double>> rows_;
  std::vector<bool> is_compared_;
  Look look_;
};

Tally tally_in(const StoredBatch& batch, const MonitorState& state) {
  Tally tally = tally_of(state.watches_update() ? 1 : 0, state.groups.size(), batch.cells);
  if (batch.amounts) tally.summaries.edit<Amounts>().restore(*batch.amounts, state.policy);
  return tally;
}

Tally sum_of(std::span<const StoredBatch> batches, const MonitorState& state) {
  Tally sum(state.watches_update() ? 1 : 0);
  sum.ensure_groups(state.groups.size());
  std::vector<std::int64_t> same(state.groups.size());
  std::iota(same.begin(), same.end(), 0);
  for (const StoredBatch& batch : batches) {
    const Tally tally = tally_in(batch, state);
    sum.absorb(tally, std::span(same).first(tally.groups()));
  }
  return sum;
}

Replay::Replay(const MonitorState& state, std::size_t batches)
    : state_(state),
      policy_(policy_of(state.policy)),
      groups_(state.groups.begin(), state.groups.end()),
      total_(sum_of(std::span(state.batches).first(batches), state)),
      looked_at_(total_),
      is_compared_(groups_.size()) {
  std::map<Values, std::size_t> strata;
  std::vector<std::size_t> stratum_of;
  stratum_of.reserve(groups_.size());
  for (const Group& group : groups_) {
    stratum_of.push_back(strata.try_emplace(group.key().within, strata.size()).first->second);
  }
  const MonitorState::Audited record = state.audited.value_or(MonitorState::Audited());
  if (!state.watches_update()) audited_ = tally_of(0, groups_.size(), record.cells);
  policy_.max_cluster = state.largest_cluster;
  Monitor monitor =
      audited_ ? Monitor(policy_, *audited_, stratum_of) : Monitor(policy_, range_in(state.policy));

  for (const StoredBatch& batch : std::span(state.batches).first(batches)) {
    const Tally tally = tally_in(batch, state);
    auto& rows = rows_.emplace_back();
    for (const ShortCells& own : batch.cells) rows[own[0]] = tally.rows(own[0]);
    monitor.add(tally, stratum_of, batch.largest_cluster.value_or(1));
    policy_.max_cluster =
        std::max<std::optional<double>>(policy_.max_cluster, batch.largest_cluster);
  }

  const Tally& sized = audited_ ? *audited_ : total_;
  stratum_of.resize(sized.groups());
  Strata compared = strata_of(sized, stratum_of, audited_ ? 0 : state.policy.min_share.value_or(0));
  for (std::vector<std::size_t>& stratum : compared) {
    for (const std::size_t group : record.left_out) std::erase(stratum, group);
    for (const std::size_t group : stratum) is_compared_[group] = true;
  }
  if (total_.rows() > 0) compared = led_by(std::move(compared), sized, groups_, state.policy);
  look_ = monitor.look(compared);
  if (look_.alarm && look_.since > 1) {
    looked_at_ = sum_of(std::span(state.batches).first(batches).subspan(look_.since - 1), state);
  }
}

Result Replay::result(bool counted) const {
  const std::vector<StoredBatch>& batches = state_.batches;
  const auto raised = std::ranges::find_if(batches, [](auto& batch) { return batch.look.alarm; });
  // Once raised, it stays raised.
  const bool alarm = raised != batches.end();
  Json::Array between;
  for (const std::size_t group : look_.groups) between.emplace_back(groups_[group]);
  const auto lacks_one = [&](const auto& rows) {
    const auto has = [&](std::size_t group) { return rows.contains(group); };
    return !rows.empty() && !std::ranges::all_of(look_.groups, has);
  };
  std::vector<const Tally*> tallies{&total_};
  if (audited_) tallies.push_back(&*audited_);
  // The latest look that found the alarm's cause, which may have passed since.
  std::size_t until = batches.size();
  while (until > 0 && !batches[until - 1].look.alarm) --until;
  std::optional<Replay> earlier;
  const Replay* alarmed = until == batches.size() ? this
                          : alarm                 ? &earlier.emplace(state_, until)
                                                  : nullptr;
  Json span;
  if (alarmed != nullptr) {
    tallies.push_back(&alarmed->looked_at_);
    span = Json::Object{{"since", alarmed->look_.since},
                        {"until", until},
                        {"metric", policy_.properties[alarmed->look_.property].name}};
  }

  Result result = result_of_kind("monitor");
  add_members(result.json,
              Json::Object{{"alarm", alarm},
                           {"first_alarm", alarm ? Json(raised - batches.begin() + 1) : Json()},
                           {"batches", batches.size()},
                           {"rows", whole(total_.rows())},
                           {"counted", counted},
                           {"watches", state_.watches},
                           {"change", look_.change},
                           {"since", look_.since},
                           {"metric", policy_.properties[look_.property].name},
                           {"between", std::move(between)},
                           {"rule", state_.policy.rule},
                           {"epsilon", policy_.epsilon},
                           {"delta", policy_.delta},
                           {"scale", policy_.scale == GapScale::ratio ? "ratio" : "difference"},
                           {"min_ratio", policy_.min_ratio},
                           {"under_floor", look_.under_floor},
                           {"alarm_span", std::move(span)},
                           {"group_columns", state_.policy.group},
                           {"within_columns", state_.policy.within}});
  if (std::ranges::any_of(policy_.properties, &Property::amount))
    result.json.add("range", state_.policy.range);
  result.details = Json::Object{
      {"policy", policy_details(state_.policy, &total_)},
      {"by_margin", policy_.by_margin},
      {"lacking", std::ranges::count_if(std::span(rows_).subspan(look_.since - 1), lacks_one)},
      {"sizes", group_sizes(groups_, tallies, policy_)}};
  describe_groups(result, alarmed);
  if (const auto& baseline = state_.baseline; baseline && !baseline->groups.empty()) {
    // The errors of all looks add up to delta.
    Policy own = policy_;
    own.delta /= static_cast<double>(batches.size() * (batches.size() + 1) * policy_.tests);
    result.json.add("audited_model",
                    confirmation_of(baseline->proof, baseline->groups, total_, groups_, own));
  }
  describe_history(result);
  return result;
}

Json Replay::rates_in(const Tally& tally, std::size_t group) const {
  const Property& metric = policy_.properties[look_.property];
  const Transitions moves =
      transitions_of(tally, metric, group, audited_ ? std::nullopt : std::optional<std::size_t>(0));
  double before = audited_ ? kUndefined : shown_mean(moves.term(1, 0));
  if (audited_ && group < audited_->groups()) {
    before = shown_mean(transitions_of(*audited_, metric, group).term(1, 0));
  }
  return Json::Object{{"rows", whole(moves.after().rows())},
                      {"open_rows", whole(moves.after().open.rows)},
                      {"before", before},
                      {"after", shown_mean(moves.term(0, 1))}};
}

void Replay::describe_groups(Result& result, const Replay* alarmed) const {
  Json& described = result.json.add("groups", Json::Array());
  for (std::size_t at = 0; at < groups_.size(); ++at) {
    Json group = groups_[at];
    add_members(group, rates_in(total_, at));
    add_members(group, Json::Object{{"compared", bool{is_compared_[at]}}});
    if (alarmed != nullptr) group.add("in_alarm", alarmed->rates_in(alarmed->looked_at_, at));
    described.push_back(std::move(group));
  }
}

void Replay::describe_history(Result& result) const {
  Json& looks = result.json.add("history", Json::Array());
  Json& details = result.details.add("history", Json::Array());
  // So far, of each watched group that has any.
  std::map<std::size_t, double> people;
  for (std::size_t at = 0; at < rows_.size(); ++at) {
    double rows = 0;
    double smallest = kInfinity;
    for (const auto& [group, size] : rows_[at]) {
      rows += size;
      if (is_compared_[group]) people[group] += size;
    }
    for (const auto& [group, size] : people) smallest = std::min(smallest, size);
    const StoredBatch& batch = state_.batches[at];
    looks.push_back(Json::Object{{"id", batch.id},
                                 {"rows", whole(rows)},
                                 {"alarm", batch.look.alarm},
                                 {"change", batch.look.change}});
    details.push_back(Json::Object{{"added", batch.added},
                                   {"by_ratio", batch.look.by_ratio},
                                   {"by_floor", batch.look.by_floor},
                                   {"smallest_group", smallest}});
  }
}

}  // namespace

Result look_again(MonitorState& state, bool counted) {
  const Replay replay(state, state.batches.size());
  const Look& look = replay.look();
  if (counted)
    state.batches.back().look = {look.alarm, look.change, look.by_ratio,
                                 look.under_floor.has_value()};
  return replay.result(counted);
}

}  // namespace stillfair
