"""The result of an audit, check or prospect from a limited number of queries."""

from dataclasses import replace

from stillfair._report.summary import Summary
from stillfair._results.audit import AuditResult
from stillfair._results.check import CheckResult
from stillfair._results.prospect import ProspectResult
from stillfair._views.queries import Queried, Spent

_SCOPES = {
    "pool": "The intervals describe these rows, with one recorded answer for each.",
    "population": "The intervals describe the population that these rows were drawn from.",
}


class QueryAuditResult(AuditResult, Queried):
    """A group's `rows` are the pool's, and its `positives` the estimated rate times those."""

    def summary(self) -> Summary:
        usual = super().summary()
        headline = f"{usual.headline[:-1]}, from {self.queries:,} queries."
        return replace(usual, headline=headline, blocks=[*usual.blocks, *_sentences(self.spent)])


class QueryCheckResult(CheckResult, Queried):
    """The update's rates, its accuracy and the rows that it turns on and off are estimates."""

    def summary(self) -> Summary:
        usual, spent = super().summary(), self.spent
        guide = "the audited scores suggest"
        if spent.surrogate != "audited scores":
            guide = "a model of the audited decisions suggests"
        accuracy = "" if self.updates[0].accuracy_after is None else ", its accuracy"
        how = (
            f"The update was asked about {spent.queries:,} of the {self.coverage.rows:,} rows, so "
            f"its rates{accuracy} and the rows turned on and off are estimates. The queries were "
            f"drawn at random, most densely where {guide} a change. The bounds allow for changes "
            "anywhere."
        )
        if spent.queries == self.coverage.rows:
            how = "The update was asked about every row."
        return replace(usual, blocks=[*usual.blocks, how, _SCOPES[spent.scope]])


class QueryProspectResult(ProspectResult, Queried):
    def summary(self) -> Summary:
        usual = super().summary()
        return replace(usual, blocks=[*usual.blocks, *_sentences(self.spent)])


def _sentences(spent: Spent) -> list[str]:
    fitted = f"{spent.fitting_queries:,} went to fitting a surrogate ({spent.surrogate})"
    if spent.surrogate == "constant":
        fitted = f"{spent.fitting_queries:,} went to fitting surrogates, and none beat a constant"
    if spent.training_queries:
        fitted = f"{spent.training_queries:,} labelled the training rows and {fitted}"
    how = (
        f"Of the {spent.queries:,} queries, {fitted}. The others were random rows that correct "
        "it, so a wrong surrogate costs only width."
    )
    return [how if spent.fitting_queries else "No surrogate was fitted.", _SCOPES[spent.scope]]
