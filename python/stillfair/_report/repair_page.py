"""A repair as a page: the search, and then the confirming check."""

from stillfair._report.charts import Axis, Plot, as_percent
from stillfair._report.page import Block, Page, Section
from stillfair._report.repair_summary import accuracy_grid, outcome
from stillfair._report.summary import Grid, Summary
from stillfair._report.wording import decimal, joined, metric_name, percent
from stillfair._views.hidden import is_hidden
from stillfair._views.repair import Repair, Standing


def repair_page(repair: Repair, summary: Summary, check: Page) -> Page:
    search: list[Block] = [] if is_hidden(repair.audited.gap) else [_plot(repair), _grid(repair)]
    return Page(
        summary.label,
        summary.headline,
        Section("The repair", [*outcome(repair), accuracy_grid(repair)]),
        [
            Section("The search", search),
            Section("The confirming check", [f"{check.label}. {check.headline}"]),
            *([check.lead] if check.lead else []),
            *check.sections,
        ],
    )


def _plot(repair: Repair) -> Plot:
    candidates = repair.candidates
    kinds: dict[str, tuple[str, list[Standing]]] = {
        "undecided": ("not safely within the aim", [c for c in candidates if not c.clears]),
        "pass": ("safely within it", [c for c in candidates if c.clears]),
        "before": (f"{repair.start}, unchanged", [candidates[0]]),
        "audited": (f"{repair.check.decision} (audited)", [repair.audited]),
        "chosen": ("chosen", [c for c in candidates if c.chosen]),
    }
    every = [repair.audited, *candidates]
    names = dict.fromkeys(name for test in repair.tests for name in test.policy.metrics)
    metrics = joined(map(metric_name, names), last="or")
    return Plot(
        "Accuracy against the gap",
        "Each mark is a candidate, on the rows that chose among them. These are estimates: only "
        "the confirming check has bounds.",
        Axis.around(f"largest gap in {metrics}", [each.gap for each in every]),
        Axis.around("accuracy", [each.accuracy for each in every], as_percent),
        {
            kind: [(m.gap, m.accuracy) for m in models if m.gap is not None and m.accuracy]
            for kind, (_, models) in kinds.items()
        },
        legend={kind: label for kind, (label, models) in kinds.items() if models},
    )


def _grid(repair: Repair) -> Grid:
    rows = [
        [
            each.name + " (chosen)" * each.chosen,
            decimal(each.gap),
            decimal(each.change),
            percent(each.disagreement),
            percent(each.accuracy),
        ]
        for each in repair.candidates
    ]
    return Grid(["candidate", "gap", "change", "differ", "accuracy"], rows)
