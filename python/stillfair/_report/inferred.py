"""Groups that are known only as probabilities, in sentences and tables."""

from stillfair._report import wording
from stillfair._report.summary import Grid, Summary
from stillfair._report.wording import decimal, joined, metric_name, percent
from stillfair._text import counted
from stillfair._views.audit import Audit, GroupRate
from stillfair._views.base import Counted, GroupsToCollect, MetricGuesses, shown
from stillfair._views.check import Check, GroupChange

_MOST_TABLES = 12
_ASSUMPTIONS = (
    "Both assume that the probabilities are right for these people. Weighting also assumes that "
    "groups with the same probabilities are treated alike, and usually shrinks a gap. Regression "
    "assumes that, within a group, the probabilities say nothing about the decision. Both can miss "
    "harm to those whom the probabilities miss, and even reverse its sign."
)


def about_groups(result: Counted) -> list[str]:
    if (inferred := result.group_probability) is None:
        return []
    said = [
        f"The groups of {inferred.known:,} of the {result.rows:,} rows are known, so each group's "
        "rows and rates are estimates. The bounds hold however good the probabilities are, if the "
        "known groups are a random sample of the rows with the same decisions."
    ]
    if inferred.open_rows:
        said.append(
            f"No known group speaks for {counted(inferred.open_rows, 'row')}, since no row like "
            "them has one. The bounds hold whichever groups they are in."
        )
    if result.policy.min_share:
        said.append("--min-share leaves out only a group that is surely under it.")
    return said


def open_rows(result: Counted, group: GroupRate | GroupChange) -> int:
    """Those that leave a rate with no estimate unknown, rather than undefined."""
    inferred = result.group_probability
    return group.open_rows + (result.rows - inferred.known if inferred else 0)


def has_no_known_group(result: Counted) -> bool:
    has_gaps = any(result.policy.measure(name).between_groups for name in result.policy.metrics)
    return has_gaps and result.group_probability is not None and not result.group_probability.known


def from_probabilities_alone(result: Audit | Check) -> Summary | None:
    """The whole summary of a result that has no known group."""
    if (inferred := result.group_probability) is None or not has_no_known_group(result):
        return None
    blocks: list[str | Grid] = [_grid(result, each) for each in inferred.estimates[:_MOST_TABLES]]
    if more := inferred.estimates[_MOST_TABLES:]:
        blocks.append(f"{len(more):,} more tables are not shown; --json lists all.")
    blocks += [_ASSUMPTIONS] * bool(inferred.estimates)
    if inferred.collect:
        blocks.append(_collect(inferred.collect, is_check=isinstance(result, Check)))
    if isinstance(result, Check) and (needed := result.updates[0].labels_needed):
        blocks.append(
            f"If the weighted estimates are right, about {needed:,} would settle the check."
        )
    headline = (
        f"None of the {result.rows:,} rows has a known group, so no gap has a bound and nothing "
        "can pass. The probabilities alone give only estimates, which rest on assumptions."
    )
    return Summary((result.verdict or "audit").upper(), headline, blocks)


def _grid(result: Counted, guesses: MetricGuesses) -> Grid:
    names = wording.name_header(result.coverage)
    references = {group.reference for group in guesses.groups}
    other = shown(references.pop()) if len(references) == 1 else "reference"
    beside = [f"minus {other}", "ratio"]
    rows = [
        wording.name_cells(group.name)
        + [
            cell
            for way in (group.weighted, group.regression)
            for cell in (percent(way.rate), decimal(way.difference), decimal(way.ratio, 2))
        ]
        for group in guesses.groups
    ]
    title = f"Estimated {metric_name(guesses.metric)} under {guesses.model}"
    return Grid([*names, "weighted", *beside, "by regression", *beside], rows, len(names), title)


def _collect(collect: GroupsToCollect, *, is_check: bool) -> str:
    gap = f"{'change in the ' * is_check}gap in {metric_name(collect.metric)}"
    return (
        f"Collect the groups of about {collect.people:,} people, whom stillfair label chooses, to "
        f"learn the {gap} between {joined(collect.groups)} to within {collect.margin:g} either "
        "way, or as closely as these rows allow. Smaller groups take more. Then add --group COL "
        "--missing-group random."
    )
