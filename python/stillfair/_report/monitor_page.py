"""The monitor's report: the band over time."""

from collections.abc import Sequence
from dataclasses import replace

from stillfair._report.charts import Axis, BandPoint, Plot
from stillfair._report.monitor_summary import (
    rates_grid,
    sentences,
    summarize_monitor,
    summarize_policy_monitor,
    title_of,
)
from stillfair._report.page import Facts, Folded, Page, Section, origin_section
from stillfair._report.summary import Grid
from stillfair._report.wording import chance, joined, metric_name, units, with_span
from stillfair._views.hidden import is_hidden
from stillfair._views.monitor import Monitored, PolicyMonitored

_MOST_POINTS = 1000


def monitor_page(result: Monitored) -> Page:
    summary, policy = summarize_monitor(result), result.policy
    looks = [
        [
            f"{number:,}",
            look.id,
            look.added,
            f"{look.rows:,}",
            with_span(look.change),
            "alarm" * look.alarm,
        ]
        for number, look in enumerate(result.history, 1)
    ]
    table = Grid(["batch", "id", "added", "rows", "change", "alarm"], looks, 3)
    terms = {
        "Metrics": joined(map(metric_name, policy.metrics)),
        "Rule": policy.rule,
        "Tolerance (epsilon)": f"{policy.epsilon:g}",
        "Scale": result.scale,
        **({} if result.min_ratio is None else {"Least ratio": f"{result.min_ratio:g}"}),
        "Chance of ever raising a false alarm (delta)": chance(policy.delta),
    }
    method = (
        "The bands are betting confidence sequences, and all hold together however often they are "
        f"looked at. They assume that {units(result.policy)} are independent and that none is in "
        "two batches."
    )
    if result.watches == "record":
        method += " They allow for the audit's own uncertainty, which more batches do not shrink."
    sections = [
        Section("The change over time", [*_band(result), Folded("Every batch", table)]),
        Section("Groups", [rates_grid(result)] if result.groups else []),
        Section("Notes", result.notes),
        Section("Method", [Facts(terms), method]),
        origin_section(result),
    ]
    return Page(summary.label, summary.headline, Section("Now", sentences(result)), sections)


def policy_monitor_page(result: PolicyMonitored, tests: Sequence[Monitored]) -> Page:
    summary = summarize_policy_monitor(result, tests)
    parts = [
        replace(monitor_page(test._with(origin=None)), name=title_of(number, test))
        for number, test in enumerate(tests, 1)
    ]
    closing = [Section("Notes", result.notes), origin_section(result)]
    return Page(summary.label, summary.headline, None, [*parts, *closing])


def _band(result: Monitored) -> list[Plot]:
    epsilon = result.policy.epsilon
    known = [
        (
            number,
            change.low,
            change.low if change.estimate is None else change.estimate,
            change.high,
            look.alarm,
        )
        for number, look in enumerate(result.history, 1)
        if (change := look.change).low is not None and not is_hidden(change.low)
    ]
    if not known:
        return []
    known = known[:: -(-len(known) // _MOST_POINTS)][:-1] + known[-1:]
    # The first, widest bands would flatten the rest, so they may run off the top.
    later = [high for *_, high, _ in known[len(known) // 10 :]]
    lows, estimates = [each[1] for each in known], [each[2] for each in known]
    y = Axis.around("change", [0, 1.2 * epsilon, *lows, *estimates, *later])
    whole = Axis.around("batch", [0, max(result.batches, 5)])
    points = {
        kind: [(number, estimate) for number, _, estimate, _, alarm in known if alarm == raised]
        for kind, raised in (("plain", False), ("fail", True))
        if raised or len(known) <= 60
    }
    legend = {"band": f"{chance(1 - result.policy.delta)} band", "line": "estimate"}
    legend |= {"rule": f"tolerance {epsilon:g}"} | ({"fail": "alarm"} if result.alarm else {})
    plot = Plot(
        "The change after each batch",
        "The alarm is raised when the whole band is above the tolerance. Each band covers the "
        "latest run of batches that shows a change most surely, or else all batches so far.",
        whole,
        y,
        points=dict(points),
        band=[
            BandPoint(n + side, low, mid, y.high if high is None else high)
            for n, low, mid, high, _ in known
            # One look alone would be a band of no width.
            for side in ((-0.2, 0.2) if len(known) == 1 else (0,))
        ],
        legend=legend,
        y_rules=[epsilon],
    )
    return [plot]
