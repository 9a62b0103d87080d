"""An audit as a page."""

from collections.abc import Iterator

from stillfair._report import ll144_summary, wording
from stillfair._report.audit_summary import by_rate, few_at_the_ends, hidden_gap, rate_range
from stillfair._report.charts import Axis, Mark, Row, RowChart
from stillfair._report.cutoff_charts import audited_cutoffs
from stillfair._report.inferred import has_no_known_group
from stillfair._report.method import method_section, rows_section
from stillfair._report.page import Block, Page, Section, origin_section, plain_page
from stillfair._report.parts import is_concealed, is_placed, where
from stillfair._report.ratio_chart import ratio_chart
from stillfair._report.signing import SIGN_OFF, models_section
from stillfair._report.summary import Grid, Summary
from stillfair._report.wording import (
    chance,
    is_unsure,
    joined,
    metric_name,
    with_span,
)
from stillfair._views.audit import Audit, Categories, GroupRate, MetricAudit
from stillfair._views.base import Group, Measure, shown
from stillfair._views.hidden import is_hidden, is_shown


def audit_page(audit: Audit, summary: Summary) -> Page:
    if has_no_known_group(audit):
        return plain_page(audit, summary)
    exclusions = wording.exclusions(audit.coverage, audit.policy.min_share)
    pictures = [
        _rates_chart(audit, metric, audit.policy.measure(name))
        for name, metric in audit.metrics.items()
        if not is_concealed(metric)
    ]
    noun = "Rates" if audit.policy.reads_decisions else "Figures"
    return Page(
        summary.label,
        summary.headline,
        Section("How large the gap is", list(_gaps(audit))),
        [
            *audited_cutoffs(audit),
            Section(f"{noun} by group", [*pictures, *_ratio_charts(audit)]),
            Section("In figures", [block for block in summary.blocks if block not in exclusions]),
            rows_section(audit.coverage, [*exclusions, *_too_few(audit)], audit.notes),
            models_section(audit),
            method_section(audit.policy, audit.coverage, audit.decision, judges=False),
            origin_section(audit),
            SIGN_OFF,
        ],
    )


def categories_page(audit: Categories, summary: Summary) -> Page:
    rate = ll144_summary.rate_name(audit)
    sections = []
    for table in audit.tables:
        grid = ll144_summary.category_grid(audit, table)
        blocks: list[Block] = [
            _rates_chart(
                table.audit, table.rates, audit.policy.measure(audit.policy.metrics[0]), rate
            ),
            Grid(grid.header, grid.rows, grid.name_columns),
            *ll144_summary.who_is_left_out(audit, table),
        ]
        sections.append(Section(grid.title, blocks))
    method = method_section(
        audit.policy, audit.coverage, audit.decision, judges=False, Metrics=rate
    )
    return Page(
        summary.label,
        summary.headline,
        Section("New York City Local Law 144", [ll144_summary.NO_CLAIM]),
        [
            *sections,
            rows_section(audit.coverage, list(_too_few(audit, rate)), audit.notes),
            Section(method.title, [ll144_summary.choices(audit), *method.blocks]),
            origin_section(audit),
        ],
    )


def group_label(group: Group) -> str:
    return str(group) or "all rows"


def _rates_chart(audit: Audit, metric: MetricAudit, measure: Measure, rate: str = "") -> RowChart:
    rate = rate or measure.rate
    left_out = set(audit.coverage.left_out)
    rows = [
        Row(
            group_label(group.name) + " (left out)" * (group.name in left_out),
            [
                Mark(
                    "few" if is_unsure(group.rate, measure) else "plain",
                    group.estimate,
                    group.low,
                    group.high,
                )
            ],
            _rate_text(group, measure),
        )
        for group in metric.groups
    ]
    overall = metric.overall.estimate
    level = chance(1 - audit.policy.delta)
    legend = {"plain": f"{wording.noun(measure)}, with its {level} interval"}
    if any(is_unsure(group.rate, measure) for group in metric.groups):
        legend["few"] = "too few known rows to judge"
    if is_shown(overall):
        legend["rule"] = f"all rows: {wording.value(measure, overall)}"
    return RowChart(
        wording.capitalized(rate) + where(metric),
        "",
        Axis.of(measure, rate, [end for group in metric.groups for end in (group.low, group.high)]),
        rows,
        legend,
        rule=overall,
    )


def _ratio_charts(audit: Audit) -> Iterator[RowChart]:
    """Of each metric under the floor or, with no floor, of the first."""
    names = [name for name in audit.judged_metrics if audit.metrics[name].between_groups]
    for name in names if audit.floor else names[:1]:
        rows = [
            Row(
                group_label(group.name),
                [
                    Mark(
                        "few" if is_unsure(group.rate, audit.policy.measure(name)) else "plain",
                        ratio.estimate,
                        ratio.low,
                        ratio.high,
                    )
                ],
                with_span(ratio, 2),
            )
            for group in audit.metrics[name].groups
            for ratio in [group.reference_ratio or group.impact_ratio]
        ]
        reference = f"that of {shown(audit.reference)}" if audit.reference else "the highest"
        legend = {"plain": f"ratio, with its {chance(1 - audit.policy.delta)} interval"}
        if any(row.marks[0].kind == "few" for row in rows):
            legend["few"] = "too few known rows to judge"
        yield from ratio_chart(
            audit.policy, name, reference + where(audit.metrics[name]), rows, legend
        )


def _rate_text(group: GroupRate, measure: Measure) -> str:
    bounds = wording.value_span(measure, group.rate)
    if group.estimate is None:
        return "no rows" if group.low is None else f"unknown ({bounds})"
    return wording.value(measure, group.estimate) + f" ({bounds})" * is_shown(group.estimate)


def _gaps(audit: Audit) -> Iterator[Block]:
    metrics = {name: metric for name, metric in audit.metrics.items() if metric.between_groups}
    if not metrics:
        return
    name, metric = next(iter(metrics.items()))
    if is_hidden(metric.gap.estimate):
        yield hidden_gap(audit, name, metric)
    elif metric.gap.estimate is not None and not metric.strata:
        yield wording.sentence(rate_range(audit, name, by_rate(audit, metric)))
        if few := [group.name for group in few_at_the_ends(audit, name, metric)]:
            yield (
                f"That rests on the few rows of {joined(few)}, so go by the intervals rather than "
                "the estimates."
            )
    level = f" ({chance(1 - audit.policy.delta)} interval)"
    is_worst = metric.strata or any(map(is_placed, metrics.values()))
    largest, smallest = ("largest ", "smallest ") if is_worst else ("", "")
    policy = audit.policy
    gap = f"{largest}gap{' in standard deviations' * (policy.scale == 'sd')}{level}"
    rows = [
        [
            metric_name(n),
            with_span(m.gap, wording.gap_digits(policy, n)),
            with_span(m.ratio, 2) if policy.measure(n).has_ratios else "none: it can be negative",
        ]
        for n, m in metrics.items()
    ]
    yield Grid(["metric", gap, f"{smallest}ratio of lowest to highest"], rows)


def _too_few(audit: Audit, rate: str = "") -> Iterator[str]:
    for name, metric in audit.metrics.items():
        measure = audit.policy.measure(name)
        few = [
            f"{group_label(g.name)} ({g.rows:,})"
            for g in metric.groups
            if is_unsure(g.rate, measure)
        ]
        width = f"{wording.WIDE * 100:g} points" if measure.of_decisions else f"{wording.WIDE:g}"
        if few:
            yield (
                f"Too few known rows to place the {rate or measure.rate}{where(metric)} "
                "within a range of "
                f"{'about one standard deviation' if measure.is_amount else width}: "
                f"{joined(few, 50)}."
            )
