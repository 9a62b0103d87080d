"""An audit in sentences and tables."""

from stillfair._report import wording
from stillfair._report.cautions import beside_auc_alone
from stillfair._report.claims import (
    about_cutoffs,
    at_top,
    error_chance,
    floor_bounds,
    floor_finding,
    small_groups,
)
from stillfair._report.inferred import about_groups, from_probabilities_alone, open_rows
from stillfair._report.numbers import about_numbers
from stillfair._report.parts import anywhere, audited_classes, is_concealed, is_placed, where
from stillfair._report.summary import Grid, Summary
from stillfair._report.wording import is_unsure, metric_name, span, with_span
from stillfair._text import counted
from stillfair._views.audit import Audit, GroupRate, MetricAudit
from stillfair._views.base import shown
from stillfair._views.hidden import is_hidden, is_shown


def summarize_audit(audit: Audit) -> Summary:
    if guessed := from_probabilities_alone(audit):
        return guessed
    level = wording.chance(1 - audit.policy.delta)
    blocks: list[str | Grid] = [*about_cutoffs(audit)]
    for name, metric in audit.metrics.items():
        blocks += audited_classes(metric, audit.policy.measure(name))
        blocks += [_rates(audit, name, metric, level)] * (not is_concealed(metric))
        if metric.strata and not is_concealed(metric):
            blocks.append(_strata(audit, name, metric))
        if metric.between_groups:
            blocks.append(_disparity(audit, name, metric))
    label, headline = "AUDIT", _headline(audit, level)
    if floor := audit.floor:
        label, headline = floor.verdict.upper(), floor_finding(audit, floor)
        if floor.verdict != "undecided":
            headline += f" ({error_chance(audit, f'a wrong {floor.verdict}')})"
        if exceptions := small_groups(audit):
            headline += f"; {exceptions}"
        blocks += floor_bounds(audit, floor) + beside_auc_alone(audit.judged_metrics)
    blocks += wording.clusters(audit.coverage, audit.policy)
    blocks += about_groups(audit)
    blocks += about_numbers(audit)
    blocks += wording.missing_truth(audit.coverage, audit.policy)
    blocks += wording.exclusions(audit.coverage, audit.policy.min_share)
    blocks.append(f"Each {level} interval holds by itself, not together with all the others.")
    return Summary(label, wording.sentence(at_top(audit) + headline), blocks)


def _strata(audit: Audit, name: str, metric: MetricAudit) -> Grid:
    digits = wording.gap_digits(audit.policy, name)
    width = 3 if audit.policy.measure(name).has_ratios else 2
    rows = [
        [shown(s.within), with_span(s.gap, digits), with_span(s.ratio, 2)][:width]
        for s in metric.strata
    ]
    return Grid([wording.name_header(audit.coverage)[0], "gap", "ratio"][:width], rows)


def _headline(audit: Audit, level: str) -> str:
    name, metric = next(iter(audit.metrics.items()))
    what = f"gap in {metric_name(name)}" if metric.between_groups else metric_name(name)
    if audit.policy.measure(name).by_sample:
        what = f"gap in {audit.policy.measure(name).rate} between the two samples"
    elif metric.strata and metric.between_groups:
        what = f"largest {what} within any {' / '.join(audit.coverage.within_columns)}"
    if is_placed(metric):
        what = f"largest {what.removeprefix('largest ')}{anywhere(metric, audit)}"
    large = _among_large_groups(audit, name, metric)
    if is_hidden(metric.value.estimate):
        return f"{large}to protect a small group, this page hides the {what} on {audit.rows:,} rows"
    if metric.value.low is None:
        return f"the {what} is undefined on these {audit.rows:,} rows"
    interval, rows = f"{level} interval", f"{audit.rows:,} rows"
    if audit.coverage.weighted:
        interval = f"approximate {interval}, given the weights drawn"
        rows = f"{audit.rows:,} weighted rows"
    if audit.clusters:
        rows += f" in {audit.clusters:,} clusters"
    digits, unit = wording.gap_digits(audit.policy, name), wording.unit(audit.policy)
    bounds = span(metric.value, digits)
    value = f"{wording.estimate(metric.value, digits)}{unit} ({interval}: {bounds})"
    if metric.value.estimate is not None and (few := few_at_the_ends(audit, name, metric)):
        known = f"{bounds}{unit} ({interval})"
        if large:
            return f"{large}with the smaller groups, the {what} is {known}, on {rows}"
        names = wording.joined(group.name for group in few)
        units = "clusters" if audit.clusters else "rows"
        return f"the {what} is {known}, with too few {units} in {names} to say more, on {rows}"
    return f"the {what} is {value}, on {rows}"


def by_rate(audit: Audit, metric: MetricAudit) -> list[GroupRate]:
    """The compared groups whose rates are shown, lowest first: of the widest stratum, if any."""
    left_out = set(audit.coverage.left_out)
    widest = max(metric.strata, key=lambda each: each.gap.estimate or 0, default=None)
    groups = (
        group
        for group in metric.groups
        if is_shown(group.estimate) and group.name not in left_out
        if widest is None or group.within == widest.within
    )
    return sorted(groups, key=lambda group: group.estimate or 0)


def few_at_the_ends(audit: Audit, name: str, metric: MetricAudit) -> list[GroupRate]:
    groups = by_rate(audit, metric) if metric.between_groups else []
    measure = audit.policy.measure(name)
    return [group for group in groups[:1] + groups[1:][-1:] if is_unsure(group.rate, measure)]


def rate_range(audit: Audit, name: str, groups: list[GroupRate]) -> str:
    measure = audit.policy.measure(name)
    lowest, highest = (
        f"{wording.value(measure, group.estimate)} for {group.name} ({counted(group.rows, 'row')})"
        for group in (groups[0], groups[-1])
    )
    return f"the {measure.rate}{where(audit.metrics[name])} runs from {lowest} to {highest}"


def _among_large_groups(audit: Audit, name: str, metric: MetricAudit) -> str:
    measure = audit.policy.measure(name)
    groups = [group for group in by_rate(audit, metric) if not is_unsure(group.rate, measure)]
    if len(groups) < 2 or metric.strata or not metric.between_groups:
        return ""
    return f"among the {len(groups):,} groups with enough rows, {rate_range(audit, name, groups)}; "


def _rates(audit: Audit, name: str, metric: MetricAudit, level: str) -> Grid:
    names = wording.name_header(audit.coverage)
    has_open = any(group.open_rows for group in metric.groups if is_shown(group.open_rows))
    measure, digits = audit.policy.measure(name), wording.gap_digits(audit.policy, name)
    header = [*names, "rows", *["open"] * has_open, wording.noun(measure), f"{level} interval"]
    is_compared = measure.between_groups and not measure.by_sample
    has_ratios = is_compared and measure.has_ratios
    if has_ratios:
        header.append("ratio to highest")
    if is_compared and audit.reference is not None:
        header.append(f"minus {shown(audit.reference)}" + ", in sd" * (audit.policy.scale == "sd"))
        header += [f"ratio to {shown(audit.reference)}"] * has_ratios
    has_shortfalls = has_ratios and any(group.shortfall is not None for group in metric.groups)
    if has_shortfalls:
        header.append(f"people short of {shown(audit.reference) if audit.reference else 'highest'}")
    rows = []
    for group in metric.groups:
        row = [*wording.name_cells(group.name), f"{group.rows:,}"]
        row += [f"{group.open_rows:,}"] * has_open
        row.append(wording.value(measure, group.estimate, open_rows(audit, group)))
        row.append(wording.value_span(measure, group.rate))
        if has_ratios:
            left_out = group.name in audit.coverage.left_out
            row.append("left out" if left_out else with_span(group.impact_ratio, 2))
        if is_compared and group.reference_difference and group.reference_ratio:
            row.append(with_span(group.reference_difference, digits))
            row += [with_span(group.reference_ratio, 2)] * has_ratios
        rows.append(row + [wording.people(group.shortfall)] * has_shortfalls)
    return Grid(header, rows, len(names), wording.capitalized(measure.rate) + where(metric))


def hidden_gap(audit: Audit, name: str, metric: MetricAudit) -> str:
    """What the rates that are shown say of it."""
    rates = [group.estimate or 0 for group in by_rate(audit, metric)]
    said = f"The gap in {metric_name(name)} is hidden."
    if metric.strata or len(rates) < 2 or audit.policy.scale == "sd":
        return said
    measure = audit.policy.measure(name)
    gap = wording.rounded_down(max(rates) - min(rates), wording.digits_of(measure))
    return (
        f"{said} The compared {wording.noun(measure)}s that are shown run from "
        f"{wording.value(measure, min(rates))} to {wording.value(measure, max(rates))}, so its "
        f"estimate is at least {gap}."
    )


def _disparity(audit: Audit, name: str, metric: MetricAudit) -> str:
    if is_hidden(metric.gap.estimate):
        return hidden_gap(audit, name, metric)
    if metric.gap.low is None:
        empty = wording.joined(group.name for group in metric.groups if group.low is None)
        empty += where(metric)
        return f"The gap is undefined: there are no rows under the {metric_name(name)} of {empty}."
    is_worst = metric.strata or is_placed(metric)
    largest, smallest = ("Largest gap", "Smallest ratio") if is_worst else ("Gap", "Ratio")
    gap = with_span(metric.gap, wording.gap_digits(audit.policy, name)) + wording.unit(audit.policy)
    ratio = f" {smallest} {with_span(metric.ratio, 2)}." * audit.policy.measure(name).has_ratios
    return f"{largest}{anywhere(metric)} {gap}.{ratio}"
