#include "tasks/prospect/task.hpp"

#include "base/progress.hpp"
#include "models/saving.hpp"
#include "models/sources.hpp"
#include "records/outputs.hpp"
#include "stats/audit.hpp"
#include "tasks/abilities.hpp"
#include "tasks/prospect/contest.hpp"
#include "tasks/prospect/described.hpp"
#include "tasks/prospect/held_tests.hpp"
#include "tasks/results/parts.hpp"

namespace stillfair {
namespace {

void require_fixed_cuts(const Request& request) {
  require(!request.spec.top,
          "`top` does not go with prospect, whose models each decide at a cut that is fixed before "
          "the rows are judged. Give `threshold`, or give listed models to a check.");
}

Sample sample_for(const Request& request, const FamilyPlan& plan) {
  require_fixed_cuts(request);
  require_able("prospect", request);
  Decisions decisions = decisions_of(request);
  require_safe_outputs(request, decisions.sources);
  const bool has_shifted = request.shifted != nullptr;
  return read_sample(request,
                     inputs_of(request.spec, std::move(decisions), has_shifted, plan.threads),
                     plan.features);
}

// The next batch of members, which join the contest if there is one.
std::vector<Bits> next_decisions(const ModelFamily& family, std::size_t first, std::size_t left,
                                 Contest* contest) {
  const std::vector<Member> members = family.members(first, std::min(left, family.batch));
  std::vector<Bits> decisions = family.decide(members);
  if (contest != nullptr) contest->add_members(first, members, decisions);
  return decisions;
}

template <typename JudgeAll>
auto judged(const ModelFamily& family, const FamilyPlan& plan, const JudgeAll& judge,
            Contest* contest) {
  const Progress progress("Training and judging models", plan.models);
  const auto next = [&](std::size_t first, std::size_t left) {
    std::vector<Bits> decisions = next_decisions(family, first, left, contest);
    progress.advance(decisions.size());
    return decisions;
  };
  return judge(next, {plan.models, plan.drawn, plan.options.rashomon_epsilon,
                      plan.options.plan_rows, plan.seed, plan.threads});
}

Attempt confirmed_on(const Bits& rows, const Contest& contest, const TestedRows& test,
                     const HeldRows& whole) {
  const Winner& winner = contest.winner.value();
  const auto counts = std::make_shared<Counts>(whole.counts);
  counts->tally = test.rows.tally({&winner.decisions, 1}, &rows, contest.threads, winner.place);
  counts->names = {whole.counts.names[0], winner.name};
  const CheckOptions options{
      .seed = whole.spec.seed, .threads = contest.threads, .tolerances = whole.tolerances.get()};
  return {confirm(counts->tally, whole.strata, test.policy, contest.goal, options), counts,
          winner.place ? contest.family.settings_of(*winner.place) : Json::Object()};
}

// The built-in family's models that are trained towards each test in turn.
void add_trained(Contest& contest, const Trained& first, const FamilyPlan& plan,
                 std::span<const Sample> samples, const Bits& trains) {
  const Progress progress("Training candidates to ship");
  contest.add_trained(first);
  for (std::size_t at = 1; at < samples.size(); ++at) {
    const Trained own(plan.kind.value(), samples[at].only(trains).decided(),
                      samples[at].only(~trains), plan.seed, plan.threads);
    contest.add_trained(own, contest.others[at - 1].policy, say(" for test ", at + 1));
  }
}

// A record's check is of the one model to ship, if there is one, and otherwise of every model.
void book_verdicts(Booking& booking, const ModelFamily& family, std::span<const Prospect> found,
                   std::span<const Attempt> attempts) {
  if (!attempts.empty()) {
    booking.add_verdict(attempts[0].counts->names[1], verdict_under_all(attempts),
                        attempts[0].found.model.check.change);
    return;
  }
  for (std::size_t at = 0; at < found[0].models.size(); ++at) {
    booking.add_verdict(family.name_of(at), verdict_under_all(found, at),
                        found[0].models[at].check.change);
  }
}

Result described_match(const Contest& contest, const HeldRows& whole, const Spec& spec) {
  const Winner& winner = contest.winner.value();
  const Policy& policy = contest.policy;
  const unsigned threads = contest.threads;
  const Tally tally = contest.rows.tally({&winner.decisions, 1}, nullptr, threads, winner.place);
  const UpdateCheck match = check(tally, whole.strata, policy, {false, spec.seed, threads})[0];
  const std::vector<PropertyAudit> audits =
      audit(tally, whole.strata, policy, {.threads = threads});
  Json metrics, estimates, audited;
  for (std::size_t at = 0; at < audits.size(); ++at) {
    const std::string& name = spec.metrics[at];
    const bool is_gap = policy.properties[at].between_groups;
    estimates.add(name, match.properties[at].value_after);
    audited.add(name, is_gap ? audits[at].disparity.gap : audits[at].overall.rate);
    metrics.add(name, Json::Object{{"estimate", estimates[name]}, {"audited", audited[name]}});
  }

  const Coverage coverage = Coverage::of(whole.counts, whole.strata);
  Result result = result_of_kind("epo");
  add_members(result.json,
              Json::Object{
                  {"name", winner.name}, {"family", contest.family.name}, {"index", winner.place}});
  add_members(result.json, coverage);
  add_members(result.json, Json::Object{{"rule", spec.rule},
                                        {"delta", spec.delta},
                                        {"loss", match.change.estimate},
                                        {"agreement", 1 - match.disagreement}});
  add_members(result.json, metrics[spec.metrics[0]]);
  result.json.add("metrics", std::move(metrics));
  add_notes(result, whole.counts.notes);
  result.details = Json::Object{{"policy", policy_details(spec)},
                                {"references", coverage.references},
                                {"sizes", whole.counts.groups},
                                {"estimates", estimates},
                                {"audited_values", audited}};
  return result;
}

}  // namespace

void judge_family(Prospected& run, const FamilyPlan& plan, const AuditedRows& judging,
                  const Judge& judge, const Texts& notes) {
  run.result = described(run, plan, judging, judged(*run.family, plan, judge, nullptr), nullptr);
  add_notes(run.result, notes);
}

Prospected prospect(Request request, FamilyOptions options) {
  const Goal goal{preference_named(options.prefer.value_or("closest")), options.max_accuracy_loss};
  const bool is_drawn = options.family || options.hosted;
  HeldTests held(std::move(request), "prospect",
                 options.prefer ? goal.prefer != Preference::closest : is_drawn);
  require_fixed_cuts(held.request);
  const FamilyPlan plan(held.request, std::move(options));
  const FamilyOptions& asked = plan.options;
  require(!asked.save_model || asked.prefer,
          "`save_model` needs `prefer`: closest, accuracy or fairness.");
  require(!asked.save_model || plan.kind,
          "`save_model` writes models of the linear, mlp, forest and boosted families. Any other "
          "is the "
          "result's .model, for its own library to save.");

  held.read(plan.features, asked.prefer ? 1 : plan.models);
  Prospected run{.sample = held.samples[0]};
  run.parts = plan.split(run.sample, asked.train_share);
  const Bits trains = rows_in(run.parts, Part::training);
  std::vector<TestedRows> tests;
  for (const Sample& sample : held.samples) {
    tests.push_back({sample.only(~trains).audited(), policy_of(sample.whole->spec)});
    goal.validate(tests.back().rows, tests.back().policy);
  }
  run.family = plan.family(run.sample.only(trains).decided(), run.sample.only(~trains));

  std::vector<Part> judging_parts = run.parts;
  std::erase(judging_parts, Part::training);
  Contest contest{*run.family,     tests[0].rows, rows_in(judging_parts, Part::choosing),
                  tests[0].policy, goal,          plan.threads};
  contest.others = std::span(tests).subspan(1);
  const auto* const trained = dynamic_cast<const Trained*>(run.family.get());
  // The oracle of a single test is given no rivals, so the rows for choosing can confirm it.
  const bool by_oracle =
      trained != nullptr && goal.prefer == Preference::closest && tests.size() == 1;
  const auto judge = [&](const NextDecisions& next, const ProspectOptions& how) {
    return prospect(tests, next, how);
  };
  const std::vector<Prospect> found =
      judged(*run.family, plan, judge, asked.prefer && !by_oracle ? &contest : nullptr);

  std::vector<Attempt> attempts;
  if (asked.prefer) {
    if (trained != nullptr) add_trained(contest, *trained, plan, held.samples, trains);
    if (by_oracle) std::ranges::replace(run.parts, Part::choosing, Part::confirming);
    const Bits confirming = by_oracle ? ~Bits(tests[0].rows.size()) : ~contest.choosing;
    for (std::size_t at = 0; at < tests.size(); ++at) {
      attempts.push_back(confirmed_on(confirming, contest, tests[at], *held.samples[at].whole));
    }
    run.chosen = contest.winner.value().member;
  }

  std::vector<Result> results;
  for (std::size_t at = 0; at < tests.size(); ++at) {
    const Prospected own{.family = run.family, .sample = held.samples[at], .parts = run.parts};
    results.push_back(
        described(own, plan, tests[at].rows, found[at], asked.prefer ? &attempts[at] : nullptr));
  }
  if (held.booking) book_verdicts(*held.booking, *run.family, found, attempts);
  held.enter(results);
  if (trained != nullptr && asked.save_model && verdict_under_all(attempts) == Verdict::pass) {
    save_model(*asked.save_model, Trained::model_of(run.chosen.value()), trained->inputs(),
               raw_values(run.sample.whole->features));
  }
  run.result = held.request.tests.empty()
                   ? std::move(results[0])
                   : described_under_all(std::move(results), found,
                                         ratio_under_all(found, tests, plan.drawn), attempts);
  const Json& about = held.request.about;
  if (!about.object().empty()) run.result.json.add("about", about);
  return run;
}

Prospected epo(Request request, FamilyOptions options) {
  Spec& spec = request.spec = settled(std::move(request.spec));
  const bool by_gaps = matching_rule(policy_of(spec).rule) == Rule::same_gaps;
  spec.rule = by_gaps ? "same-gaps" : "same-value";
  const FamilyPlan plan(request, std::move(options));
  Prospected run{.sample = sample_for(request, plan)};
  const HeldRows& whole = *run.sample.whole;
  // As in an audit: no verdict rests on it.
  if (spec.weight && !spec.max_weight) spec.max_weight = whole.counts.tally.largest_weight();
  run.family = plan.family(run.sample, run.sample);

  const AuditedRows rows = run.sample.audited();
  Contest contest{*run.family, rows, ~Bits(rows.size()), policy_of(spec), {}, plan.threads};
  const Progress progress("Looking for the closest model");
  if (const auto* const trained = dynamic_cast<const Trained*>(run.family.get())) {
    contest.add_trained(*trained);
  } else {
    for (std::size_t first = 0; first < plan.models; first += run.family->batch) {
      next_decisions(*run.family, first, plan.models - first, &contest);
    }
  }
  run.chosen = contest.winner.value().member;
  run.result = described_match(contest, whole, spec);
  return run;
}

}  // namespace stillfair
