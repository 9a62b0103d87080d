"""A check as a page."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stillfair._report import wording
from stillfair._report.audit_page import group_label
from stillfair._report.cautions import beside_a_pass, few_rows_behind
from stillfair._report.charts import Axis, Mark, Row, RowChart, as_percent
from stillfair._report.check_summary import updates_grid
from stillfair._report.claims import about_cutoffs, digits_beside, reference_name
from stillfair._report.cutoff_charts import changed_cutoffs
from stillfair._report.inferred import has_no_known_group, open_rows
from stillfair._report.method import method_section, rows_section
from stillfair._report.page import Block, Page, Section, folded, origin_section, plain_page
from stillfair._report.parts import anywhere, is_concealed, is_placed, where
from stillfair._report.ratio_chart import ratio_chart
from stillfair._report.signing import SIGN_OFF, models_section
from stillfair._report.spending_summary import groups_against, what_was_spent
from stillfair._report.summary import Grid, Summary
from stillfair._report.wording import decimal, metric_name, rounded_down, with_span
from stillfair._views.base import Counted, Policy, Values
from stillfair._views.check import Check, GroupChange, UpdateResult
from stillfair._views.hidden import HIDDEN, is_hidden, is_shown
from stillfair._views.prospect import ModelResult

_MOST_ROWS = 50
_SAMPLED = 15
_MOST_DETAILED = 5
_MOST_PAST_UPDATES = 2000
_IN_UNITS = {"ratio": " in a ratio", "sd": " in standard deviations"}

Judged = UpdateResult | ModelResult


def check_page(check: Check, summary: Summary) -> Page:
    if has_no_known_group(check):
        return plain_page(check, summary)
    policy, updates = check.policy, check.updates
    if check.against is None:
        exclusions, spent = list(wording.exclusions(check.coverage, policy.min_share)), {}
    else:
        exclusions = groups_against(check.against, check.coverage)
        spent = {"Record": what_was_spent(check.against)}
    # The bound over all groups is not what a verdict with wider tolerances rests on.
    pictures: list[Block] = (
        [] if check.widened or check.pooled else [*changes_chart(updates, policy)]
    )
    for update in updates if len(updates) <= _MOST_DETAILED else ():
        for name, metric in update.metrics.items():
            if is_concealed(metric):
                continue
            charts = _ratios_chart(metric.groups, name, update.name, check)
            charts.append(rates_chart(metric.groups, name, update.name, check))
            turns = is_placed(metric) or not check.compares_labels
            if policy.measure(name).of_decisions and turns:
                charts.append(flips_chart(metric.groups, name, update.name, check))
            pictures += [replace(chart, title=chart.title + where(metric)) for chart in charts]
    lead = [*_gap_sentences(check), *about_cutoffs(check)]
    told = {*exclusions, *spent.values(), *lead}
    # The list of updates, which the summary starts with, has a section of its own here.
    listing = updates_grid(updates, policy) if len(updates) > 1 else []
    figures = [block for block in summary.blocks if block not in [*told, *listing]]
    tried = [folded(updates_grid(updates, policy, len(updates))[0], "updates")]
    return Page(
        summary.label,
        summary.headline,
        Section("How large the gap itself is", lead),
        [
            *changed_cutoffs(check),
            Section("What changed", pictures),
            Section("In figures", figures),
            rows_section(check.coverage, [*exclusions, *too_few(updates)], check.notes),
            models_section(check, updates),
            Section("Every model tried", tried),
            Section("Earlier checks", history(check)),
            method_section(policy, check.coverage, check.decision, judges=True, **spent),
            origin_section(check),
            SIGN_OFF,
        ],
    )


def changes_chart(
    updates: Sequence[Judged], policy: Policy, noun: str = "update"
) -> list[RowChart]:
    if is_hidden(updates[0].change.estimate):
        return []
    caption = f"The whole line must lie in the shaded range for the {noun} to pass."
    if (count := len(updates)) > _MOST_ROWS:
        ranked = sorted(
            updates, key=lambda u: math.inf if u.change.estimate is None else u.change.estimate
        )
        updates = [ranked[at * (count - 1) // (_SAMPLED - 1)] for at in range(_SAMPLED)]
        caption += (
            f" These are {len(updates)} of {count:,}, evenly spaced from least to most changed."
        )
    digits = digits_beside(policy)
    ends = [end for update in updates for end in (update.change.low, update.change.high)]
    axis = Axis.around(
        f"change{_IN_UNITS.get(policy.scale, '')} under {policy.rule}",
        [0, 1.25 * policy.epsilon, *ends],
    )
    rows = [
        Row(
            update.name,
            [Mark(update.verdict, update.change.estimate, update.change.low, update.change.high)],
            f"{update.verdict}: {with_span(update.change, digits)}",
        )
        for update in updates
    ]
    legend = {str(update.verdict): str(update.verdict) for update in updates}
    chart = RowChart(
        "Change against the tolerance",
        caption,
        axis,
        rows,
        legend | {"rule": f"tolerance {policy.epsilon:g}"},
        rule=policy.epsilon,
        zone=(axis.low, policy.epsilon),
    )
    return [chart]


def rates_chart(groups: list[GroupChange], metric: str, update: str, result: Counted) -> RowChart:
    measure, audited, delta = result.policy.measure(metric), result.decision, result.policy.delta
    left_out = set(result.coverage.left_out)
    rows = [
        Row(
            group_label(group.name) + " (left out)" * (group.name in left_out),
            [Mark("before", group.before), Mark("plain", group.after, after.low, after.high)],
            _unless_hidden(
                group,
                " → ".join(
                    wording.value(measure, each, open_rows(result, group))
                    for each in (group.before, group.after)
                )
                if group.rows or open_rows(result, group)
                else "no rows",
            ),
        )
        for group in groups
        for after in [group.after_interval()]
    ]
    values = [value for row in rows for mark in row.marks for value in mark[1:]]
    return RowChart(
        f"{wording.capitalized(measure.rate)} under '{update}'",
        "The verdict compares the models row by row, so it can be surer than these intervals.",
        Axis.of(measure, measure.rate, values),
        rows,
        {"before": audited, "plain": f"{update}, with its {wording.chance(1 - delta)} interval"},
    )


def _ratios_chart(
    groups: list[GroupChange], metric: str, update: str, check: Check
) -> list[RowChart]:
    reference, measure = f"that of {reference_name(check)}", check.policy.measure(metric)
    ratios = [(group.ratio_before, group.ratio_after) for group in groups]
    # With no named reference the floor is set by the highest rate, and so must the picture be.
    if check.policy.min_ratio is not None and check.reference is None:
        reference, ratios = "the highest shown", _over_highest(groups, check)
    rows = [
        Row(
            group_label(group.name),
            [Mark("before", before), Mark(kind, after)],
            _unless_hidden(group, f"{rounded_down(before, 2)} → {rounded_down(after, 2)}"),
        )
        for group, (before, after) in zip(groups, ratios, strict=True)
        for kind in ["few" if wording.is_unsure(group.after_interval(), measure) else "plain"]
    ]
    legend = {"before": check.decision, "plain": update}
    if any(row.marks[1].kind == "few" for row in rows):
        legend["few"] = f"{update}, with too few known rows to judge"
    return ratio_chart(check.policy, metric, reference, rows, legend)


def _over_highest(
    groups: list[GroupChange], check: Check
) -> list[tuple[float | None, float | None]]:
    def column(rates: list[float | None]) -> list[float | None]:
        highest: dict[Values, float] = {}
        for group, rate in zip(groups, rates, strict=True):
            if rate and is_shown(rate) and group.name not in check.coverage.left_out:
                highest[group.name.within] = max(rate, highest.get(group.name.within, 0))
        return [
            rate / highest[group.name.within] if rate and group.name.within in highest else rate
            for group, rate in zip(groups, rates, strict=True)
        ]

    before, after = column([g.before for g in groups]), column([g.after for g in groups])
    return list(zip(before, after, strict=True))


def flips_chart(groups: list[GroupChange], metric: str, update: str, result: Counted) -> RowChart:
    measure = result.policy.measure(metric)
    # If the rows differ between the models, the flips are no share of them.
    shares = measure.is_paired
    rows = [
        Row(
            group_label(group.name),
            [
                Mark("off", None, -(group.turned_off or 0) / unit, 0),
                Mark("on", None, 0, (group.turned_on or 0) / unit),
            ],
            _unless_hidden(group, f"{group.turned_off:,} off, {group.turned_on:,} on"),
        )
        for group in groups
        for unit in [max(group.rows, 1) if shares else 1]
    ]
    ends = [end for row in rows for mark in row.marks for end in mark[2:] if not is_hidden(end)]
    reach = max(abs(end or 0) for end in ends)
    reach = reach or (0.01 if shares else 2)
    return RowChart(
        f"Decisions that '{update}' turns off and on",
        "" if measure.is_selection else f"Among the rows under the {measure.rate}.",
        Axis.around(
            "share of the group's rows" if shares else "rows",
            [-reach, reach],
            lambda value: as_percent(abs(value)) if shares else f"{abs(value):,g}",
        ),
        rows,
        {"off": "turned off (left)", "on": "turned on (right)"},
    )


def _unless_hidden(group: GroupChange, text: str) -> str:
    return "hidden" if is_hidden(group.after) else text


def _gap_sentences(check: Check) -> Iterator[str]:
    updates = check.updates
    for name in check.policy.metrics:
        metrics = [update.metrics[name] for update in updates]
        what = ("gap in " if metrics[0].between_groups else "") + metric_name(name)
        if metrics[0].between_groups and (within := check.coverage.within_columns):
            what = f"largest {what} within any {' / '.join(within)}"
        if is_placed(metrics[0]):
            what = f"largest {what.removeprefix('largest ')}{anywhere(metrics[0], check)}"
        before = next((m.before for m in metrics if m.before is not None), None)
        after = sorted(m.after for m in metrics if m.after is not None)
        if not after:
            why = "undefined, since some group has no rows under it"
            bounded = metrics[0].change.high is not None
            yield f"The {what} is {'unknown, since too many values are' if bounded else why}."
            continue
        if is_hidden(after[0]):
            yield f"The {what} is hidden."
            continue
        digits = wording.gap_digits(check.policy, name)
        old, least, most = (decimal(gap, digits) for gap in (before, after[0], after[-1]))
        audited = f"The {what} is {old}{wording.unit(check.policy)} under '{check.decision}', and"
        if len(updates) > 1:
            yield f"{audited} from {least} to {most} under the updates."
            continue
        few = few_rows_behind(metrics[0], check.policy.measure(name))
        yield f"{audited} {least} under '{updates[0].name}'.{few}"
    if len(updates) == 1 and check.verdict == "pass":
        yield from beside_a_pass(check, updates[0])


def too_few(updates: Sequence[Judged]) -> list[str]:
    groups = dict.fromkeys(u.limiting_group for u in updates if u.limiting_group is not None)
    return [f"The rows of {wording.joined(groups, 50)} limit a verdict most."] * bool(groups)


def history(check: Check) -> list[Block]:
    spending, policy = check.against, check.policy
    hides = is_hidden(check.updates[0].change.estimate)
    if spending is None:
        return [
            "Only this run's updates are known. A check against a record lists earlier ones too."
        ]
    rows = [
        [
            f"{number}: {entry.created[:16].replace('T', ' ')}",
            update.name,
            update.verdict,
            entry.use,
            f"{entry.rows:,}",
            decimal(HIDDEN if hides else update.change.get("estimate"), digits_beside(policy)),
        ]
        for number, entry in enumerate(spending.entries, 1)
        for update in entry.updates
    ]
    header = ["check (UTC)", "update", "verdict", "rows were", "rows", "change"]
    title = f"The ledger of {spending.record}"
    if len(rows) > _MOST_PAST_UPDATES:
        title += f": the last {_MOST_PAST_UPDATES:,} of {len(rows):,} updates"
    return [folded(Grid(header, rows[-_MOST_PAST_UPDATES:], 4, title), "updates of the ledger")]
