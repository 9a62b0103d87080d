"""A prospect as a page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from stillfair._report import wording
from stillfair._report.charts import Axis, BandPoint, Plot, as_percent
from stillfair._report.check_page import changes_chart, flips_chart, rates_chart, too_few
from stillfair._report.claims import digits_beside
from stillfair._report.method import method_section, rows_section
from stillfair._report.page import Block, Page, Section, folded, origin_section
from stillfair._report.prospect_summary import (
    summarize_policy_prospect,
    summarize_prospect,
    title_of,
    value_name,
)
from stillfair._report.summary import Grid, Summary
from stillfair._report.wording import decimal, metric_name, percent, with_span
from stillfair._views.hidden import is_hidden, is_shown
from stillfair._views.prospect import ModelResult, PolicyProspect, Prospect


def prospect_page(result: Prospect, summary: Summary) -> Page:
    policy, choice = result.policy, result.attempt
    exclusions = wording.exclusions(result.coverage, policy.min_share)
    chosen: list[Block] = []
    if choice is not None:
        metric = policy.metrics[0]
        chosen.append(rates_chart(choice.groups, metric, choice.name, result))
        chosen.append(flips_chart(choice.groups, metric, choice.name, result))
    family: list[Block] = [
        *([] if is_hidden(result.models[0].disagreement) else [_models_plot(result)]),
        *([_ratio_plot(result)] if result.curve else []),
        *changes_chart(result.models, policy, "model"),
    ]
    rows = wording.joined(f"{rows:,} for {use}" for use, rows in result.split.items() if rows)
    return Page(
        summary.label,
        summary.headline,
        Section("How large the gap itself is", list(_gap_sentences(result))),
        [
            Section("The family", family),
            Section("The candidate, on the confirming rows", chosen),
            Section("In figures", [block for block in summary.blocks if block not in exclusions]),
            rows_section(result.coverage, [*exclusions, *too_few(result.models)], result.notes),
            Section("Every model tried", [folded(_models_grid(result), "models")]),
            method_section(
                policy,
                result.coverage,
                result.decision,
                judges=True,
                Recipe=result.recipe,
                Rows=rows,
            ),
            origin_section(result),
        ],
    )


def policy_prospect_page(result: PolicyProspect, tests: Sequence[Prospect]) -> Page:
    summary = summarize_policy_prospect(result, tests)
    parts = [
        replace(page, name=title_of(number, test))
        for number, test in enumerate(tests, 1)
        for page in [prospect_page(test._with(origin=None), summarize_prospect(test))]
    ]
    closing = [Section("Notes", result.notes), origin_section(result)]
    return Page(summary.label, summary.headline, None, [*parts, *closing])


def _value_title(result: Prospect) -> str:
    metric, within = metric_name(result.policy.metrics[0]), result.coverage.within_columns
    if value_name(result) != "gap":
        return metric
    if within:
        return f"largest gap in {metric} within any {' / '.join(within)}"
    return f"gap in {metric}"


def _gap_sentences(result: Prospect) -> Iterator[str]:
    gaps = sorted(model.gap for model in result.models if model.gap is not None)
    if gaps and is_hidden(gaps[0]):
        yield f"The {_value_title(result)} is hidden."
    elif gaps:
        yield (
            f"The {_value_title(result)} is {decimal(result.models[0].audited_gap)} under "
            f"'{result.decision}', and from {decimal(gaps[0])} to {decimal(gaps[-1])} under the "
            f"{len(result.models):,} models."
        )
    if (choice := result.attempt) and not is_hidden(choice.gap):
        yield (
            f"On the confirming rows it is {decimal(choice.audited_gap)} under "
            f"'{result.decision}', and {decimal(choice.gap)} under '{choice.name}'."
        )


def _models_plot(result: Prospect) -> Plot:
    has_truth = result.audited_accuracy is not None

    def points(models: Sequence[ModelResult]) -> list[tuple[float, float]]:
        return [
            (model.gap, height if has_truth else 1 - height)
            for model in models
            for height in [model.accuracy if has_truth else model.disagreement]
            if model.gap is not None and height is not None
        ]

    kinds: dict[str, Sequence[tuple[float, float]]] = {}
    legend = {}
    for verdict in ("fail", "undecided", "pass"):
        models = [model for model in result.models if model.verdict == verdict]
        kinds[verdict], legend[verdict] = points(models), f"{verdict}: {len(models):,}"
    if result.attempt is not None and is_shown(result.attempt.disagreement):
        kinds["chosen"] = points([result.attempt])
        legend["chosen"] = f"{result.attempt.name}, on the confirming rows"
    if (audited := result.models[0].audited_gap) is not None:
        kinds["audited"] = [
            (audited, 1 if result.audited_accuracy is None else result.audited_accuracy)
        ]
        legend["audited"] = f"{result.decision} (audited)"
    height = "accuracy" if has_truth else f"agreement with {result.decision}"
    every = [point for some in kinds.values() for point in some]
    return Plot(
        f"{'Accuracy' if has_truth else 'Agreement'} against {value_name(result)}",
        "Each mark is a model. All are judged at once, which widens their bounds."
        + " The candidate is judged alone." * (result.attempt is not None),
        Axis.around(_value_title(result), [x for x, _ in every]),
        Axis.around(height, [y for _, y in every], as_percent),
        kinds,
        legend=legend,
    )


def _ratio_plot(result: Prospect) -> Plot:
    epsilon = result.policy.epsilon
    band = [
        BandPoint(tolerance, ratio.low, ratio.estimate, ratio.high)
        for tolerance, ratio in result.curve
        if ratio.estimate is not None and ratio.low is not None and ratio.high is not None
    ]
    level = wording.chance(1 - result.policy.delta)
    return Plot(
        "The share of models within each tolerance",
        "The interval holds for one tolerance at a time, chosen beforehand.",
        Axis.around("tolerance, epsilon", [0, epsilon, *(point.x for point in band)]),
        Axis.around("share of the models", [0, 1], as_percent),
        band=band,
        legend={"line": "estimate", "band": f"{level} interval", "rule": f"tolerance {epsilon:g}"},
        x_rules=[epsilon],
    )


def _models_grid(result: Prospect) -> Grid:
    digits = digits_beside(result.policy)
    header = ["model", "verdict", "change", value_name(result), "differ", "accuracy"]
    width = len(header) - (result.audited_accuracy is None)
    rows = [
        [
            model.name,
            model.verdict,
            with_span(model.change, digits),
            decimal(model.gap),
            percent(model.disagreement),
            percent(model.accuracy),
        ][:width]
        for model in result.models
    ]
    return Grid(header[:width], rows, 2)
