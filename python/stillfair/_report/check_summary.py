"""A check in sentences and tables."""

from collections import Counter
from itertools import islice

from stillfair._report import wording
from stillfair._report.advice import beyond_more_rows, what_is_settled, what_would_help
from stillfair._report.cautions import (
    beside_a_pass,
    beside_auc_alone,
    few_rows_behind,
    lowest_ratio,
    overall_moves,
)
from stillfair._report.claims import (
    about_cutoffs,
    at_top,
    claim,
    digits_beside,
    error_chance,
    floor_bounds,
    floor_claim,
    floor_finding,
    reference_name,
    small_groups,
    tolerance,
    what_collapsed,
    what_worsened,
)
from stillfair._report.inferred import about_groups, from_probabilities_alone, open_rows
from stillfair._report.next_steps import after_a_fail
from stillfair._report.numbers import about_numbers, beyond_range, limits
from stillfair._report.parts import (
    anywhere,
    between_cutoffs,
    changed_classes,
    is_concealed,
    is_placed,
    where,
)
from stillfair._report.spending_summary import summary_against
from stillfair._report.summary import Grid, Summary
from stillfair._report.wording import (
    about,
    decimal,
    metric_name,
    percent,
    rounded_down,
    rounded_up,
    sentence,
)
from stillfair._views.base import Policy, shown
from stillfair._views.check import Check, GroupChange, MetricChange, UpdateResult
from stillfair._views.hidden import is_hidden, is_shown

_MOST_DETAILED = 5
_MOST_LISTED = 50
_WORST_FIRST = ("fail", "undecided", "pass")


def summarize_check(check: Check) -> Summary:
    updates = check.updates
    blocks: list[str | Grid] = [*about_cutoffs(check)]
    if len(updates) > 1:
        blocks += updates_grid(updates, check.policy)
    if len(updates) <= _MOST_DETAILED:
        for update in updates:
            blocks += _details(check, update)
    else:
        stuck = filter(None, (beyond_more_rows(check, update) for update in updates))
        blocks += [f"For some updates: {said}" for said in islice(stuck, 1)]
        moved = [u.name for u in updates if u.verdict == "pass" and overall_moves(u, check.policy)]
        if moved:
            blocks.append(
                f"These pass, but moved an overall rate by more than {check.policy.epsilon:g}: "
                f"{wording.joined(moved)}."
            )
        if fell := [update.name for update in updates if update.ratios_fell]:
            blocks.append(
                f"These pass, but lowered a group's ratio by a tenth: {wording.joined(fell)}."
            )
        if any(update.verdict == "pass" for update in updates):
            blocks.append("Preserved does not mean fair: audit a model to see its gaps.")
    blocks += beside_auc_alone(check.policy.metrics)
    blocks += wording.clusters(check.coverage, check.policy)
    blocks += about_groups(check)
    blocks += about_numbers(check)
    blocks += wording.missing_truth(check.coverage, check.policy)
    # A record leaves groups out for a reason of its own.
    excluded = check.coverage._with(left_out=[]) if check.against else check.coverage
    blocks += wording.exclusions(excluded, check.policy.min_share)
    blocks += after_a_fail(check)
    summary = Summary(check.verdict.upper(), sentence(at_top(check) + _headline(check)), blocks)
    summary = from_probabilities_alone(check) or summary
    if not check.against:
        return summary
    by_cutoffs = bool(check.cutoff_range)
    return summary_against(summary, check.against, check.coverage, by_cutoffs=by_cutoffs)


def updates_grid(
    updates: list[UpdateResult], policy: Policy, most: int = _MOST_LISTED
) -> list[str | Grid]:
    shown_updates = updates
    if len(updates) > most:
        shown_updates = sorted(updates, key=lambda u: _WORST_FIRST.index(u.verdict))[:most]
    digits = digits_beside(policy)
    header = [
        "update",
        "verdict",
        "limited by",
        "change",
        "at least",
        "at most",
        "differ",
        "new rows",
    ]
    rows = [
        [
            update.name,
            update.verdict,
            "" if update.limiting_group is None else str(update.limiting_group),
            wording.estimate(update.change, digits),
            rounded_down(update.change.low, digits),
            rounded_up(update.change.high, digits),
            percent(update.disagreement),
            "" if update.rows_needed is None else about(update.rows_needed),
        ]
        for update in shown_updates
    ]
    if not policy.reads_decisions:
        header, *rows = ([*row[:-2], row[-1]] for row in (header, *rows))
    grid = Grid(header, rows, name_columns=3)
    if all(update.verdict != "undecided" for update in shown_updates):
        header, *rows = ([*row[:2], *row[3:-1]] for row in (header, *rows))
        grid = Grid(header, rows, name_columns=2)
    hidden = len(updates) - len(shown_updates)
    return [grid, f"{hidden:,} more are not shown; --json lists all."] if hidden else [grid]


def _headline(check: Check) -> str:
    if len(check.updates) > 1:
        verdicts = Counter(update.verdict for update in check.updates)
        odds = error_chance(check, "any wrong pass")
        return (
            f"of {len(check.updates):,} updates, {verdicts['pass']:,} passed, {verdicts['fail']:,} "
            f"failed and {verdicts['undecided']:,} stayed undecided; a pass means that "
            f"{claim(check, holds=True)}{limits(check)} ({odds})"
        )
    odds = f" ({error_chance(check, f'a wrong {check.verdict}')})" * (check.verdict != "undecided")
    if check.verdict == "pass":
        return claim(check, holds=True) + limits(check) + odds
    said, exceptions = _reasons(check, check.updates[0])[0], small_groups(check)
    return said + odds + f"; {exceptions}" * bool(exceptions)


def _reasons(check: Check, update: UpdateResult) -> list[str]:
    """Why an update does not pass, starting with what decides its verdict."""
    policy, floor, metric = check.policy, update.floor, update.limiting_metric
    there = where(update.metrics[metric]) if metric in update.metrics else ""
    fails: list[str] = []
    doubts: list[str] = []
    if (worse := update.worsening) and not policy.measure(metric).by_sample:
        (fails if worse.is_sure else doubts).append(what_worsened(worse, metric, policy, there))
    elif update.verdict == "fail" and (
        not floor or floor.verdict != "fail" or (update.change.low or 0) > policy.epsilon
    ):
        said = claim(check, holds=False, metrics=(metric,)) + there
        fails.append(": ".join(filter(None, [said, _who_moved(check, update)])))
    if update.verdict == "undecided" and (said := beyond_range(check, update)):
        doubts.append(said)
    if update.collapsed:
        doubts.append(what_collapsed(check, update.collapsed) + there * (not fails + doubts))
    if update.verdict == "undecided" and not doubts:
        rows = "weighted rows, whose bounds are approximate," if check.coverage.weighted else "rows"
        said = f"these {rows} cannot tell whether {claim(check, holds=False)}"
        if floor and is_hidden(update.change.estimate):
            return [f"{said}, or whether {floor_claim(check, holds=False)}"]
        if not floor or floor.verdict == "pass" or _change_is_open(check, update):
            doubts.append(said)
    if floor and floor.verdict != "pass":
        (fails if floor.verdict == "fail" else doubts).append(floor_finding(check, floor))
    return fails + doubts


def _change_is_open(check: Check, update: UpdateResult) -> bool:
    limits = [(each.bound, each.tolerance) for each in update.unsettled]
    if not (check.widened or check.pooled):
        limits = [(update.change.high, check.policy.epsilon)]
    return any(limit is not None and (bound is None or bound > limit) for bound, limit in limits)


def _who_moved(check: Check, update: UpdateResult) -> str:
    metric = update.metrics[update.limiting_metric]
    measure = check.policy.measure(update.limiting_metric)
    pair = [group for group in metric.groups if group.name in update.failing_groups]
    if check.policy.rule in ("same-value", "no-wider") and (
        ends := lowest_ratio(check, metric, measure)
    ):
        pair = list(ends[1:])
    if not metric.between_groups or measure.by_sample:
        return ""
    if any(group.before is None or group.after is None for group in pair):
        return f"that between {wording.joined(group.name for group in pair)}"
    pair.sort(key=lambda group: -abs((group.after or 0) - (group.before or 0)))
    return wording.joined(
        f"{group.name} {'went ' * (group is pair[0])}from {wording.value(measure, group.before)} "
        f"to {wording.value(measure, group.after)}"
        for group in pair
    )


def _details(check: Check, update: UpdateResult) -> list[str | Grid]:
    several = len(check.updates) > 1
    blocks: list[str | Grid] = []
    for name, metric in update.metrics.items():
        title = [update.name] * several + [metric_name(name)] * (len(update.metrics) > 1)
        blocks += changed_classes(metric, ": ".join(title), digits_beside(check.policy))
        if not is_concealed(metric):
            named = (": ".join(title) + where(metric)).strip()
            blocks.append(
                _groups_grid(check, update, name, named if title else wording.capitalized(named))
            )
        few = few_rows_behind(metric, check.policy.measure(name))
        blocks += [_change_sentence(check, name, metric, update.verdict) + few]
    limiting = update.metrics.get(update.limiting_metric)
    there = where(limiting) if limiting and check.cutoff_range else ""
    if is_shown(update.accuracy_before) and is_shown(update.accuracy_after):
        blocks.append(
            f"Accuracy{there} {percent(update.accuracy_before)} -> "
            f"{percent(update.accuracy_after)}."
        )
    if update.verdict != "pass":
        reasons = _reasons(check, update)
        blocks += [f"Under {update.name}, {said}." for said in reasons[:1] * several]
        blocks += map(sentence, reasons[1:])
    if update.floor:
        blocks += floor_bounds(check, update.floor)
    if update.verdict == "pass":
        blocks += beside_a_pass(check, update)
    elif update.verdict == "undecided" and beyond_range(check, update):
        blocks.append("Give --range, with ends that no real number should pass.")
    elif update.verdict == "undecided" and not (check.against and check.against.model.withheld):
        blocks += [
            *what_is_settled(check, update),
            *what_would_help(check, update),
            *between_cutoffs(update),
        ]
    return blocks


def _groups_grid(check: Check, update: UpdateResult, name: str, title: str) -> Grid:
    metric, measure = update.metrics[name], check.policy.measure(name)
    names = wording.name_header(check.coverage)
    has_open = any(group.open_rows for group in metric.groups if is_shown(group.open_rows))
    header = [
        *names,
        "rows",
        *["open"] * has_open,
        check.decision,
        update.name,
        *(
            ["into the rate", "out of it"]
            if check.compares_labels and not is_placed(metric)
            else ["turned on", "turned off"]
        )
        * measure.of_decisions,
    ]
    if check.reference is not None:
        header.append(
            f"shift against {shown(check.reference)}" + ", in sd" * (check.policy.scale == "sd")
        )
    more = _against_reference(check, metric.groups)
    header += more
    rows = []
    for at, group in enumerate(metric.groups):
        row = [*wording.name_cells(group.name), f"{group.rows:,}"]
        row += [f"{group.open_rows:,}"] * has_open
        row += [
            wording.value(measure, rate, open_rows(check, group))
            for rate in (group.before, group.after)
        ]
        if measure.of_decisions:
            row += [f"{group.turned_on:,}", f"{group.turned_off:,}"]
        if check.reference is not None:
            shift, digits = group.reference_shift, wording.gap_digits(check.policy, name)
            row.append(wording.with_span(shift, digits) if shift else "")
        rows.append(row + [cells[at] for cells in more.values()])
    return Grid(header, rows, len(names), title)


def _against_reference(check: Check, groups: list[GroupChange]) -> dict[str, list[str]]:
    """Further columns, by their headers."""

    def both(before: str, after: str) -> str:
        return f"{before} -> {after}" if before != after else after

    policy, reference, columns = check.policy, reference_name(check), {}
    has_shortfalls = any(group.shortfall_after is not None for group in groups)
    if not has_shortfalls and all(group.ratio_after is None for group in groups):
        return {}
    if policy.scale == "ratio" or policy.min_ratio is not None:
        columns[f"ratio to {reference}"] = [
            both(rounded_down(g.ratio_before, 2), rounded_down(g.ratio_after, 2)) for g in groups
        ]
    if has_shortfalls:
        columns[f"people short of {reference}"] = [
            both(wording.people(g.shortfall_before), wording.people(g.shortfall_after))
            for g in groups
        ]
    if check.widened:
        columns["tolerance"] = [tolerance(group.tolerance, policy) for group in groups]
    return columns


def _change_sentence(check: Check, name: str, metric: MetricChange, verdict: str) -> str:
    policy = check.policy
    change, digits = metric.change, digits_beside(policy)
    changed = "change in a ratio" if policy.scale == "ratio" else "change"
    what = "Gap" if metric.between_groups else wording.capitalized(metric_name(name))
    what += " in standard deviations" * (policy.scale == "sd")
    if not is_shown(change.high):
        return f"The change in {metric_name(name)} is {decimal(change.high)}."
    bounds = f"between {rounded_down(change.low, digits)} and {rounded_up(change.high, digits)}"
    if verdict == "pass":
        bounds = f"at most {rounded_up(change.high, digits)}"
    if check.widened or check.pooled:
        bounds += ", counting the small groups too"
    if change.estimate is None:
        return f"The change in {metric_name(name)} is {bounds}. Too much is unknown to estimate it."
    if is_placed(metric):
        return (
            f"Largest {what.lower()}{anywhere(metric)} {decimal(metric.before, digits)} -> "
            f"{decimal(metric.after, digits)}. Largest {changed} "
            f"{decimal(change.estimate, digits)}, {bounds}."
            + " Gaps over all rows together are not judged."
            * bool(metric.changed_most)
        )
    if metric.changed_most:
        return (
            f"Largest gap {decimal(metric.before, digits)} -> {decimal(metric.after, digits)}. "
            f"Largest {changed} {decimal(change.estimate, digits)} "
            f"(in {shown(metric.changed_most)}), {bounds}. "
            "Gaps over all rows together are not judged."
        )
    return (
        f"{what} {decimal(metric.before, digits)} -> {decimal(metric.after, digits)}. "
        f"{changed.capitalize()} {decimal(change.estimate, digits)}, {bounds}."
    )
