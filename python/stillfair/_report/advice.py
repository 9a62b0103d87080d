"""What an undecided check has settled, and what would settle the rest."""

from stillfair._report import wording
from stillfair._report.claims import digits_beside, pool_of, reference_name, tolerance
from stillfair._report.parts import where
from stillfair._report.summary import Grid
from stillfair._report.wording import about, joined, metric_name, percent, rounded_down, rounded_up
from stillfair._views.base import Counted
from stillfair._views.check import Check, UpdateResult
from stillfair._views.hidden import is_hidden

_MOST_LISTED = 50
_MARGIN = (
    "--small-groups margin would hold each small group to the audit's own margin of error, and "
    "still fail a gap that surely moved."
)
_MERGE = "Merging small groups with others would give them enough rows to be judged."
_LABELS = "Outcomes for more of these rows would narrow the bounds."
_DECISIONS = "Every model's decision on each of these rows would narrow the bounds."
_GROUPS = "Known groups for more of these rows would narrow the bounds."


def what_is_settled(check: Check, update: UpdateResult) -> list[str | Grid]:
    blocks: list[str | Grid] = []
    if groups := update.settled.groups:
        # The highest rate, which sets the floor, may be another group's.
        alone = " among themselves" * (check.policy.min_ratio is not None and not check.reference)
        blocks.append(
            f"The {len(groups):,} largest groups pass{alone}, with "
            f"{percent(update.settled.share)} of the rows: {joined(groups)}."
        )
    # Of two groups, the bound on the change has said it all.
    if not update.unsettled or len(check.coverage.groups) < 3:
        return blocks
    digits, listed = digits_beside(check.policy), update.unsettled[:_MOST_LISTED]
    names = wording.name_header(check.coverage)
    pooled = {group for pool in check.pooled for group in pool}
    rows = [
        [
            *wording.name_cells(each.group)[:-1],
            wording.name_cells(each.group)[-1] + " (judged together)" * (each.group in pooled),
            f"{each.rows:,}",
            "unknown" if each.bound is None else rounded_up(each.bound, digits),
            tolerance(each.tolerance, check.policy),
        ]
        for each in listed
    ]
    gap = "ratio" if check.policy.scale == "ratio" else "gap"
    header = [*names, "rows", f"{gap} to {reference_name(check)} changed by at most", "tolerance"]
    title = "Not settled"
    if len(listed) < len(update.unsettled):
        title += f": the largest {len(listed)} of {len(update.unsettled):,}"
    return [*blocks, Grid(header, rows, len(names), title)]


def what_would_help(check: Check, update: UpdateResult) -> list[str]:
    if is_hidden(update.change.estimate):
        no_margin = check.policy.small_groups == "margin" or check.classes or check.cutoff_range
        option = "--min-share" if no_margin else "--small-groups margin"
        return [
            f"A hidden group is compared too. So few rows seldom allow a verdict; see {option}."
        ]
    if update.labels_needed is not None:
        return [*filter(None, [beyond_more_rows(check, update)]), _more_labels(check, update)]
    if said := beyond_more_rows(check, update):
        return [said]
    if update.collapsed:
        return ["Look at those decisions one by one. More rows would show whether it is chance."]
    if update.worsening:
        more = "more rows, or fewer unknown values" if update.at_unlimited_rows else "more rows"
        return [
            f"A ratio that is likely to have fallen so far allows no pass. It takes {more} to tell."
        ]
    group, metric = update.limiting_group, metric_name(update.limiting_metric)
    pool = pool_of(check, group) if group else []
    limit = [f"{joined(pool)} limit{'s' * (len(pool) == 1)} the verdict most."] * bool(pool)
    remedies = {"margin": _MARGIN, "merge": _MERGE, "labels": _LABELS, "rows": _more_rows(update)}
    groups = update.metrics[update.limiting_metric].groups
    rates = (rate for each in groups for rate in (each.before, each.after))
    if update.change.high is None and None not in rates:
        limit = ["A ratio needs a reference with positives under both models, and it has too few."]
    elif update.change.high is None:
        lacking = f"{group or 'the model'}{where(update.metrics[update.limiting_metric])}"
        limit = [f"A verdict needs rows under the {metric} of {lacking}, and has none."]
    if not check.coverage.rows_without_truth:
        remedies["labels"] = _DECISIONS
    if check.group_probability:
        remedies |= {"labels": _GROUPS, "margin": ""}
    elif check.against:
        remedies["margin"] += " The record fixes that choice, so it takes a new audit."
    return [" ".join(filter(None, limit + [remedies[each] for each in update.advice]))]


def _more_labels(check: Check, update: UpdateResult) -> str:
    kind = "groups" if check.group_probability else "outcomes"
    said = (
        f"The {kind} of about {update.labels_needed:,} more of these rows would settle it, if "
        "stillfair label chooses them"
    )
    if not check.group_probability and check.policy.missing_truth != "random":
        said += " and those known so far are a random sample of rows like them"
        said += ", against a new audit with --missing-truth random" * bool(check.against)
    cost = "its ledger counts" if check.against else "adds to the chance of a wrong pass"
    return f"{said}. Each round of labels is a new check, which {cost}."


def _more_rows(update: UpdateResult) -> str:
    if update.change.high is None:
        return "Collect rows that include some."
    if update.rows_needed is None:
        if update.metrics[update.limiting_metric].cutoff is not None:
            return "More rows would narrow the bounds."
        return "More rows would narrow the bounds, but no number of them is likely to settle it."
    queries = f"{about(update.queries_needed)} queries among " if update.queries_needed else ""
    return (
        f"About {queries}{about(update.rows_needed)} new rows like these would settle it. Judge "
        "them alone: adding rows until a check passes voids its guarantee."
    )


def _is_fixed(result: Counted) -> bool:
    """Whether a record sets the policy."""
    return getattr(result, "against", None) is not None


def beyond_more_rows(result: Counted, update: UpdateResult) -> str:
    """What would help, if unknown values leave the verdict open however many rows there are."""
    policy, coverage, limits = result.policy, result.coverage, update.at_unlimited_rows
    if limits is None or not (limits.low or 0) <= policy.epsilon < (limits.high or 0):
        return ""
    causes, remedies = [], []
    if wording.missing_truth(coverage, policy):
        causes.append("the missing truth")
        remedies.append(
            "Get outcomes for more rows, first where the two models differ, or gate the selection "
            "rate, which needs none."
        )
        if policy.missing_truth == "unknown" and update.change.estimate is not None:
            remedies.append(
                "If chance alone decides which rows with the same group and decisions have truth, "
                "say so with --missing-truth random"
                + (" in a new audit." if _is_fixed(result) else ".")
            )
    if result.group_probability and result.group_probability.open_rows:
        causes.append("the rows that no known group speaks for")
        remedies.append("Get the groups of the rows that stillfair label chooses.")
    if coverage.rows_partly_decided:
        causes.append("the rows that only some models decided")
        remedies.append("Have every model decide every row.")
    digits = digits_beside(policy)
    return (
        f"No number of rows like these would settle it: {wording.joined(causes)} could put "
        f"the change anywhere from {rounded_down(limits.low, digits)} to "
        f"{rounded_up(limits.high, digits)}. {' '.join(remedies)}"
    )
