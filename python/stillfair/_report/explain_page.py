"""The report of an explanation: a chart of the segments, and one of the drivers."""

from stillfair._report import explain_summary as words
from stillfair._report.charts import Axis, Mark, Row, RowChart
from stillfair._report.page import Page, Section, origin_section
from stillfair._report.wording import chance, decimal, joined, units, with_span
from stillfair._views.explain import Explained


def explain_page(result: Explained) -> Page:
    method = (
        f"Each segment has up to three conditions on {joined(result.features, 50)}. One is "
        "confirmed if, on rows that played no part in finding it, its figure is surely beyond that "
        "of the rows outside it and the segments before it. A gap or a change must also be surely "
        f"on that side of 0. The segments share the error of {chance(result.delta)}. The bounds "
        f"are {result.policy.bound}, and assume that the {units(result.policy)} are independent."
    )
    if any(each.sharpest for each in result.segments):
        method += " The one that lies furthest out is compared with all the rows outside it."
    if result.coverage.weighted:
        method += " The search counts rows. The figures are weighted, and their bounds approximate."
    sections = [
        Section("Segments", [*_segments(result), *words.segment_blocks(result)]),
        Section("Drivers", [*_drivers(result), *words.driver_blocks(result, None)]),
        Section("Notes", result.notes),
        Section("Method", [method, words.CAUTION]),
        origin_section(result),
    ]
    lead = Section("Overall", words.opening(result))
    return Page("EXPLAIN", words.headline(result), lead, sections)


def _segments(result: Explained) -> list[RowChart]:
    several, name = words.has_several_subjects(result), words.figure_name(result)
    rows = [
        Row(
            each.text + f" ({words.subject(each)})" * several,
            [
                Mark("before", each.elsewhere.estimate),
                Mark("plain" if each.confirmed else "few", each.estimate, each.low, each.high),
            ],
            with_span(each._interval),
        )
        for each in result.segments
    ]
    ends = [end for row in rows for mark in row.marks for end in mark[1:]]
    chart = RowChart(
        f"The {name} in each segment",
        "On the confirming rows. Lines are intervals that hold for all the segments together.",
        Axis.around(name, [0, *ends]),
        rows,
        {"plain": "confirmed", "few": "not confirmed", "before": "elsewhere"},
    )
    return [chart] if rows else []


def _drivers(result: Explained) -> list[RowChart]:
    drivers, name = result.drivers[: 2 * words.MOST_DRIVERS], words.driven_name(result)
    rows = [
        Row(
            each.feature + " (new)" * (each.feature in result.new_features),
            [Mark("off" if each.effect > 0 else "on", None, *sorted((0, each.effect)))],
            decimal(each.effect),
        )
        for each in drivers
    ]
    chart = RowChart(
        f"How much of the {name} goes with each feature",
        f"Of the {words.subject(result.overall)}.",
        Axis.around("effect", [0, *(each.effect for each in drivers)]),
        rows,
        {"off": "smaller once shuffled", "on": "larger once shuffled"},
    )
    return [chart] if rows else []
