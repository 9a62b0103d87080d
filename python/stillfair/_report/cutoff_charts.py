"""Pictures of a range of cut-offs."""

from collections.abc import Iterable, Sequence

from stillfair._report import wording
from stillfair._report.charts import Axis, BandPoint, Mark, Plot, Row, RowChart, as_percent
from stillfair._report.page import Block, Section
from stillfair._report.wording import chance, metric_name, percent, percent_span, score
from stillfair._views.audit import Audit
from stillfair._views.base import Band, BandRate, Counted, Interval
from stillfair._views.check import Check, MetricChange
from stillfair._views.hidden import is_hidden

_MOST_UPDATES = 5
_MOST_GROUPS = 12
_MOST_MARKS = 20
_TITLE = "Over the cut-offs"


def audited_cutoffs(audit: Audit) -> list[Section]:
    plots: list[Block] = []
    for name, metric in audit.metrics.items():
        if band := _band((point.cutoff, point.gap) for point in metric.curve):
            what = _figure(audit, name)
            legend = {"line": what, "band": f"{chance(1 - audit.policy.delta)} interval"}
            caption = "Each cut-off's interval holds by itself."
            y = Axis.around(what, [0, *(point.high for point in band)])
            plots.append(
                Plot(wording.capitalized(what), caption, _across(audit), y, {}, band, legend)
            )
    return [Section(_TITLE, plots), _calibration(audit, [audit.decision])]


def changed_cutoffs(check: Check) -> list[Section]:
    updates = check.updates if len(check.updates) <= _MOST_UPDATES else []
    plots: list[Block] = [
        plot
        for update in updates
        for name, metric in update.metrics.items()
        for plot in _change_plots(check, name, metric, update.name)
    ]
    names = [check.decision, *(update.name for update in updates)]
    return [Section(_TITLE, plots), _calibration(check, names)]


def _figure(result: Counted, name: str) -> str:
    return "gap in " * result.policy.measure(name).between_groups + metric_name(name)


def _across(result: Counted) -> Axis:
    return Axis.around("cut-off", result.cutoff_range or ())


def _band(points: Iterable[tuple[float, Interval]]) -> list[BandPoint]:
    return [
        BandPoint(cutoff, own.low, own.estimate, own.high)
        for cutoff, own in points
        if own.low is not None and own.estimate is not None and own.high is not None
    ]


def _change_plots(check: Check, name: str, metric: MetricChange, update: str) -> list[Plot]:
    band = _band((point.cutoff, point.change) for point in metric.curve)
    if not band:
        return []
    what, policy = _figure(check, name), check.policy
    before = [(p.cutoff, p.before) for p in metric.curve if p.before is not None]
    after = [BandPoint(p.cutoff, *[p.after] * 3) for p in metric.curve if p.after is not None]
    gaps = Plot(
        f"{wording.capitalized(what)} under '{update}'",
        "",
        _across(check),
        Axis.around(what, [0, *(gap for _, gap in before), *(point.high for point in after)]),
        {"before": before[:: max(1, len(before) // _MOST_MARKS)]},
        after,
        {"before": check.decision, "line": update},
    )
    ends = [end for point in band for end in (point.low, point.high)]
    change = Plot(
        f"Change in {metric_name(name)} under '{update}'",
        "The bounds count the small groups too."
        if check.widened or check.pooled
        else "To pass, the band must stay under the tolerance, between these cut-offs too.",
        _across(check),
        Axis.around(f"change under {policy.rule}", [0, 1.25 * policy.epsilon, *ends]),
        band=band,
        legend={"line": "change", "band": "its bounds", "rule": f"tolerance {policy.epsilon:g}"},
        y_rules=[policy.epsilon],
    )
    return [gaps, change]


def _calibration(result: Counted, models: Sequence[str]) -> Section:
    if result.calibration and len(result.coverage.groups) > _MOST_GROUPS:
        return Section("Calibration", ["There are too many groups to draw. --json lists them."])
    charts: list[Block] = []
    level = chance(1 - result.policy.delta)
    for model, name in enumerate(models):
        rows = [
            Row(
                f"{_scores(band)}: {group.name}",
                [Mark("plain", group.rate.estimate, group.rate.low, group.rate.high)],
                _outcomes(group),
            )
            for band in result.calibration
            for group in band.groups
            if band.model == model and group.rate != Interval(None, None, None)
        ]
        has_intervals = any(row.marks[0].low is not None for row in rows)
        chart = RowChart(
            f"Outcomes by score under '{name}'",
            "If a score means the same in every group, the groups in one band are close.",
            Axis.around("share with a positive truth", [0, 1], as_percent),
            rows,
            {"plain": "share" + f", with its {level} interval" * has_intervals},
        )
        charts += [chart] * bool(rows)
    return Section("Calibration", charts)


def _scores(band: Band) -> str:
    if band.start is None:
        return f"under {score(band.below)}"
    return score(band.start) + (" or more" if band.below is None else f" to {score(band.below)}")


def _outcomes(group: BandRate) -> str:
    if is_hidden(group.rate.low):
        return "hidden"
    share = wording.UNKNOWN if group.rate.estimate is None else percent(group.rate.estimate)
    return share + f" ({percent_span(group.rate)})" * (group.rate.low is not None)
