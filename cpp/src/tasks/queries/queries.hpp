#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "tasks/queries/estimate.hpp"

// An audit of a model that can only be asked, from a limited number of queries:
//
//   const Survey asked = survey(pool, strata, policy, ask, {.queries = 1000});
//   const std::vector<PropertyAudit> results = audit(asked, strata, policy);

namespace stillfair {

struct SurveyOptions {
  std::size_t queries = 1000;
  Scope scope = Scope::population;
  std::uint64_t seed = 0;
  unsigned threads = 0;
};

// What the queries found.
struct Survey {
  Scope scope;
  std::size_t groups;
  Answers answers;
  // The surrogate's family, or none for a constant, and the queries that went to fitting it.
  std::optional<std::string_view> family;
  std::size_t fitting_queries = 0;
  std::vector<Band> bands;

  std::vector<std::vector<const Band*>> bands_by_group() const;
  // With the `audited` decisions, if the black box is an update.
  SurveyCounts counts(const Bits* audited = nullptr) const;
};

// Spends at most a quarter of the queries on a surrogate, and the rest on random rows that correct
// it. No row is asked about twice. The same seed and answers lead to the same rows, so answers that
// were kept can be replayed. Everything that could be refused is refused before the first query.
Survey survey(const Pool& pool, const Strata& strata, const Policy& policy, const Ask& ask,
              const SurveyOptions& options = {});

// For the policy that the survey was made for.
std::vector<PropertyAudit> audit(const Survey& survey, const Strata& strata, const Policy& policy,
                                 const AuditOptions& options = {});

}  // namespace stillfair
