"""What a check against a record spent, in sentences."""

from dataclasses import replace

from stillfair._report.summary import Summary
from stillfair._report.wording import chance, joined, rounded_down, rounded_up
from stillfair._views.base import Coverage
from stillfair._views.spending import Confirmation, Spending

_PROOFS = {
    "file": "its file",
    "parameters": "its parameters",
    "state": "its fitted state",
    "rows": "the audited rows and their decisions",
}


def summary_against(
    summary: Summary, spending: Spending, coverage: Coverage, *, by_cutoffs: bool
) -> Summary:
    model, headline, blocks = spending.model, summary.headline, summary.blocks
    if model.withheld:
        headline = about_the_model(model)
        # More rows would not help.
        blocks = [b for b in blocks if not (isinstance(b, str) and "would settle" in b)]
    elif model.drifted or model.confirmed_by is None:
        headline += f" {about_the_model(model)}"
        if by_cutoffs and model.confirmed_by is None:
            headline += " Only nine cut-offs of the range are compared with the record."
    else:
        blocks = [*blocks, about_the_model(model)]
    more = [*groups_against(spending, coverage), what_was_spent(spending)]
    return replace(summary, headline=headline, blocks=[*blocks, *more])


def about_the_model(model: Confirmation) -> str:
    differ = f"on these rows differ from the record's by at least {rounded_down(model.drift.low)}"
    if model.confirmed_by is not None:
        drift = f" Its gaps {differ}: the applicants have drifted since the audit."
        proof = _PROOFS[model.confirmed_by]
        return f"The audited model is confirmed by the hash of {proof}.{drift * model.drifted}"
    if model.withheld:
        return (
            f"Nothing can pass, since --decision may not be the audited model: no hash confirms "
            f"it, and its gaps {differ}. Give the audited model as it was audited or, if the "
            "applicants have changed, audit it again on recent rows."
        )
    if model.detectable is None:
        return "The audited model is not confirmed by a hash, and these rows could show no swap."
    return (
        "The audited model is not confirmed by a hash: a swap would have shown if it moved a gap "
        f"by about {rounded_up(model.detectable, 2)} or more."
    )


def groups_against(spending: Spending, coverage: Coverage) -> list[str]:
    sentences = []
    if spending.absent:
        sentences.append(
            f"The record compares {joined(spending.absent, 50)}, with no rows here, so nothing "
            "can pass."
        )
    if coverage.left_out:
        sentences.append(
            f"Left out, since the record does not compare them: {joined(coverage.left_out, 50)}."
        )
    return sentences


def what_was_spent(spending: Spending) -> str:
    entry = next(each for each in reversed(spending.entries) if each.updates)
    left = f"{spending.left} of {spending.checks} planned checks left"
    if entry.use == "fresh":
        return f"Against {spending.record}, on rows declared fresh: nothing is spent ({left})."
    if entry.use == "repeat":
        return (
            f"Against {spending.record}: this repeats check {entry.repeats} of its ledger, and "
            f"spends nothing ({left})."
        )
    others, judged = sum(each.verdict != "pass" for each in entry.updates), len(entry.updates)
    cost = f"{others:,} of {judged:,} updates did not pass, which spends that share of a check"
    if others in (0, judged):
        cost = "this spends one check" if others else "a pass spends nothing"
    said = f"Against {spending.record}, on kept rows: {cost} ({left})."
    if entry.command != "check":
        return said
    return (
        f"{said} Over all its checks on kept rows, the chance of any wrong pass is at most "
        f"{chance(spending.delta)}, if no update was tuned on these rows or on earlier results."
    )
