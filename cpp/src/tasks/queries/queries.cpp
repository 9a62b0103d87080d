#include "tasks/queries/queries.hpp"

#include <algorithm>
#include <cmath>

#include "tasks/queries/flips.hpp"

namespace stillfair {
namespace {

constexpr std::size_t kTruths = 3;
// More answers than this cost more time to fit than they save in queries.
constexpr std::size_t kMostFittingQueries = 5'000;
// An update is guessed from the audited model, which takes few.
constexpr std::size_t kMostPilotQueries = 200;
constexpr std::size_t kFewGroups = 32;
// A group that is listed but not compared has a smaller claim on the queries.
constexpr double kLeftOutClaim = 0.2;
// So have the rows under no rate of a check, whose result still says how many of them flip.
constexpr double kOutsideClaim = 0.05;

void validate(const Pool& pool, const Strata& strata, const Policy& policy, Scope scope) {
  policy.validate();
  require(pool.size() > 0 && pool.size() <= Pool::kMaxRows, "The pool has ", pool.size(),
          " rows. Give from 1 to 100,000,000; a random sample of more serves as well.");
  require(pool.features.size() == pool.size() && std::ranges::max(pool.group) < pool.groups &&
              (pool.truth == nullptr || pool.truth->size() == pool.size()) &&
              (pool.truth_missing == nullptr || pool.truth_missing->size() == pool.size()),
          "Each row of the pool needs its features, its group and its truth if any.");
  Tally groups;
  groups.ensure_groups(pool.groups);
  require_comparable(groups, strata, policy);
  for (const Property& property : policy.properties) {
    require(property.is_paired(), "`metric` ", property.name,
            " does not go with `queries`: "
            "the rows under it are not known until the model has decided them all.");
  }
  require(policy.method != Method::betting || scope == Scope::pool,
          "With `queries`, `bound` betting is proved for the pool only. Add `scope` pool, or use "
          "melded.");
  require(policy.missing_truth == MissingTruth::unknown,
          "`missing_truth` random does not go with `queries`: it compares rows with the same "
          "decision, and most are never decided. Leave one of them out.");
}

// Truths are kept apart if some property tells them apart, or a check has them for its accuracy. An
// audit leaves out rows under no property, unless over 1% of their group has no truth, whose
// estimate needs them.
std::vector<Segment> segments_of(const Pool& pool, const Strata& strata, const Policy& policy) {
  const auto any_property = [&](auto holds) {
    return std::ranges::any_of(policy.properties, holds);
  };
  const bool needs_truth = any_property(&Property::needs_truth);
  const bool by_truth = needs_truth || (pool.audited != nullptr && pool.truth != nullptr);
  std::vector<Segment> segments;
  segments.reserve(pool.groups * kTruths);
  for (std::size_t at = 0; at < pool.groups * kTruths; ++at) {
    segments.push_back(
        {static_cast<Code>(at / kTruths), static_cast<Truth>(at % kTruths), {}, kLeftOutClaim});
  }
  for (const auto& groups : strata) {
    for (const std::size_t group : groups) {
      for (Segment& segment : std::span(segments).subspan(group * kTruths, kTruths)) {
        segment.claim = 1;
      }
    }
  }
  for (std::uint32_t row = 0; row < pool.size(); ++row) {
    const Truth truth = by_truth ? pool.truth_of(row) : Truth::unknown;
    segments[pool.group[row] * kTruths + static_cast<std::size_t>(truth)].rows.push_back(row);
  }
  std::vector<bool> imputes(pool.groups);
  for (std::size_t group = 0; group < pool.groups; ++group) {
    const auto rows = [&](std::size_t truth) {
      return segments[group * kTruths + truth].rows.size();
    };
    imputes[group] = 100 * rows(kUnknown) > rows(0) + rows(1);
    const auto all = static_cast<double>(rows(0) + rows(1) + rows(kUnknown));
    for (std::size_t truth = 0; truth < kTruths && by_truth && !needs_truth; ++truth) {
      segments[group * kTruths + truth].claim *= static_cast<double>(rows(truth)) / all;
    }
  }
  for (Segment& segment : segments) {
    const auto may_count = [&](const Property& property) {
      return outcomes_of(property, 0, 0, static_cast<std::size_t>(segment.truth)) != kSurelyOutside;
    };
    if (imputes[segment.group] || any_property(may_count)) continue;
    segment.claim *= kOutsideClaim;
    if (pool.audited == nullptr) segment.rows.clear();
  }
  std::erase_if(segments, [](const Segment& segment) { return segment.rows.empty(); });
  return segments;
}

// Estimates may stray past what a rate, a gap or a ratio can be.
void keep_in_range(Interval& interval, double lowest, double highest) {
  if (std::isnan(interval.high)) return;
  interval.estimate = std::clamp(interval.estimate, lowest, highest);
  interval.low = std::fmin(std::fmax(interval.low, lowest), interval.estimate);
  interval.high = std::fmax(std::fmin(interval.high, highest), interval.estimate);
}

void keep_in_range(Disparity& disparity) {
  keep_in_range(disparity.gap, 0, 1);
  keep_in_range(disparity.ratio, 0, 1);
}

}  // namespace

std::vector<std::vector<const Band*>> Survey::bands_by_group() const {
  std::vector<std::vector<const Band*>> by_group(groups);
  for (const Band& band : bands) by_group[band.group].push_back(&band);
  return by_group;
}

SurveyCounts Survey::counts(const Bits* audited) const {
  SurveyCounts all;
  all.scope = scope;
  all.by_group.resize(groups);
  for (const Band& band : bands)
    all.by_group[band.group].push_back(counts_in(band, answers.positive, audited));
  return all;
}

Survey survey(const Pool& pool, const Strata& strata, const Policy& policy, const Ask& ask,
              const SurveyOptions& options) {
  validate(pool, strata, policy, options.scope);
  const std::vector<Segment> segments = segments_of(pool, strata, policy);
  std::size_t rows = 0;
  for (const Segment& segment : segments) rows += segment.rows.size();
  const std::size_t queries = options.queries;
  require(queries >= segments.size(), "`queries` is ", queries, ", but these groups need at least ",
          segments.size(), ", one each, and some hundreds each for a useful interval.");

  Survey result{options.scope, pool.groups, Answers(pool.size())};
  const bool is_update = pool.audited != nullptr;
  const std::size_t wanted = is_update ? std::min(queries / 25, kMostPilotQueries)
                                       : std::min(queries / 4, kMostFittingQueries);
  const std::size_t fitting = queries >= rows ? 0 : std::min(wanted, queries - segments.size());
  const Surrogate surrogate = (is_update ? learn_flips : learn_surrogate)(
      pool, ask, result.answers, {fitting, options.seed, options.threads});
  result.family = surrogate.family;
  result.fitting_queries = result.answers.rows.size();
  result.bands = draw_bands(segments, surrogate.chances, result.answers,
                            queries - result.fitting_queries, options.seed, pool.audited);

  RowList drawn;
  for (const Band& band : result.bands) {
    for (const std::uint32_t row : std::span(band.rows).first(band.draws)) {
      if (!result.answers.asked[row]) drawn.push_back(row);
    }
  }
  // In the pool's order, a request does not show the model which group or band a row is from.
  std::ranges::sort(drawn);
  result.answers.buy(ask, drawn);
  return result;
}

std::vector<PropertyAudit> audit(const Survey& survey, const Strata& strata, const Policy& policy,
                                 const AuditOptions& options) {
  const auto by_group = survey.bands_by_group();
  std::vector<const Band*> all;
  for (const auto& bands : by_group) all.insert(all.end(), bands.begin(), bands.end());

  const SurveyCounts counts = survey.counts();
  std::vector<PropertyAudit> results;
  for (const Property& property : policy.properties) {
    const auto rate = [&](std::span<const Band* const> bands) {
      return estimate_rate(bands, survey.answers.positive, property, survey.scope);
    };
    PropertyEvidence evidence{{}, rate(all), property.between_groups};
    for (const auto& bands : by_group) evidence.groups.push_back(rate(bands));
    // An estimator bounds a pair more closely, but more slowly.
    if (survey.groups <= kFewGroups && policy.method == Method::melded) {
      const auto estimator = survey_estimator(counts, property);
      for (std::size_t group = 0; group < survey.groups; ++group) {
        RateEvidence& own = evidence.groups[group];
        own.term = Term::of(estimator, {{group}, 0, 1}, own.term.rows());
      }
    }
    PropertyAudit& result = results.emplace_back(
        audit_rates(evidence, strata, Bound(policy.method), policy.delta, options));
    keep_in_range(result.disparity);
    for (Disparity& stratum : result.strata) keep_in_range(stratum);
    for (GroupAudit& group : result.groups) {
      keep_in_range(group.impact_ratio, 0, 1);
      keep_in_range(group.reference_difference, -1, 1);
      keep_in_range(group.reference_ratio, 0, kInfinity);
    }
  }
  return results;
}

}  // namespace stillfair
