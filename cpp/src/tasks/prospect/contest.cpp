#include "tasks/prospect/contest.hpp"

namespace stillfair {

void Contest::add(std::span<const Member> candidates, std::span<const Bits> decisions,
                  std::optional<std::size_t> first,
                  const std::function<std::string(std::size_t)>& name) {
  std::vector<Rank> ranks = rank_candidates(rows, choosing, decisions, policy, goal, threads);
  for (const TestedRows& test : others) {
    const auto more = rank_candidates(test.rows, choosing, decisions, test.policy, goal, threads);
    for (std::size_t at = 0; at < ranks.size(); ++at) ranks[at].take_worse(more[at]);
  }
  for (std::size_t at = 0; at < ranks.size(); ++at) {
    const auto place = first ? std::optional(*first + at) : std::nullopt;
    if (place) least_error = std::min(least_error, {ranks[at].error, *place});
    if (!winner || ranks[at] < winner->rank) {
      winner = {ranks[at], name(at), candidates[at], decisions[at], place};
    }
  }
}

void Contest::add_members(std::size_t first, std::span<const Member> members,
                          std::span<const Bits> decisions) {
  add(members, decisions, first, [&](std::size_t at) { return family.name_of(first + at); });
}

void Contest::add_trained(const Trained& trained, const Policy& test, const std::string& suffix) {
  if (goal.prefer != Preference::fairness) {
    const std::vector<Member> closest = Trained::as_members({trained.closest(test)});
    add(closest, family.decide(closest), {},
        [&](std::size_t) { return "closest " + family.name + suffix; });
  }
  if (goal.prefer == Preference::closest) return;
  std::size_t earlier = 0;
  const auto take = [&](const std::vector<Model>& models) {
    const std::vector<Member> members = Trained::as_members(models);
    add(members, family.decide(members), {},
        [&](std::size_t at) { return "penalised " + family.name_of(earlier + at) + suffix; });
    earlier += models.size();
  };
  using enum Steering::Aim;
  trained.penalised(test, goal.prefer == Preference::fairness ? equal_rates : audited_rates,
                    least_error.second, take);
}

}  // namespace stillfair
