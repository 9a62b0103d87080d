"""The monitor's result in sentences and a table."""

from collections.abc import Sequence

from stillfair._report import wording
from stillfair._report.claims import digits_beside
from stillfair._report.numbers import named_range
from stillfair._report.spending_summary import about_the_model
from stillfair._report.summary import Grid, Summary
from stillfair._report.wording import chance, joined, metric_name, with_span
from stillfair._views.hidden import is_hidden, is_shown
from stillfair._views.monitor import Monitored, PolicyMonitored

# A group's rate is hardly known from fewer rows.
_FEW_ROWS = 100


def summarize_monitor(result: Monitored) -> Summary:
    blocks: list[str | Grid] = [rates_grid(result)] if result.groups else []
    label, headline = "ALARM" if result.alarm else "NO ALARM", _headline(result)
    if result.model and result.model.withheld and not result.alarm:
        label, headline = "UNDECIDED", about_the_model(result.model)
    return Summary(label, headline, blocks + [s for s in sentences(result) if s != headline])


def title_of(number: int, test: Monitored) -> str:
    return f"Test {number}, by {' and '.join(test.group_columns) or 'no group'}"


def summarize_policy_monitor(result: PolicyMonitored, tests: Sequence[Monitored]) -> Summary:
    parts = {title_of(n, test): summarize_monitor(test) for n, test in enumerate(tests, 1)}
    blocks: list[str | Grid] = []
    for title, part in parts.items():
        blocks += [f"{title}: {part.label}. {part.headline}", *part.blocks]
    blocks.append("The tests share the chance of a false alarm.")
    for label in ("ALARM", "UNDECIDED"):
        if said := [f"{t}: {part.headline}" for t, part in parts.items() if part.label == label]:
            return Summary(label, " ".join(said), blocks)
    quiet = f"After {_batches(result.batches)}, no test has raised an alarm. That is not a pass."
    return Summary("NO ALARM", quiet, blocks)


def _batches(count: int) -> str:
    return f"{count:,} batch{'' if count == 1 else 'es'}"


def _span(first: int, last: int) -> str:
    return f"batch {last:,}" if first == last else f"batches {first:,} to {last:,}"


def _headline(result: Monitored) -> str:
    policy = result.policy
    what = "from the audit" if result.watches == "record" else "that the update makes"
    if result.first_alarm is not None:
        said = f"The change {what} was over {policy.epsilon:g}"
        first = result.history[result.first_alarm - 1]
        if first.by_floor:
            said = f"A group's ratio was under the floor of {result.min_ratio:g}"
        elif first.by_ratio:
            said = "A ratio to the reference had moved over a fifth further from parity"
        return (
            f"{said} by batch {result.first_alarm:,} "
            f"(chance of ever raising a false alarm: at most {chance(policy.delta)})."
        )
    floor = "" if result.min_ratio is None else f", nor a ratio to be under {result.min_ratio:g}"
    return (
        f"After {_batches(result.batches)}, the change {what} has not been shown to be over "
        f"{policy.epsilon:g}{floor}. That is not a pass."
    )


def rates_grid(result: Monitored) -> Grid:
    sides = ["audit", "batches"] if result.watches == "record" else ["decision", "update"]
    metric, batches = result.metric, "all batches"
    if span := result.alarm_span:
        metric, batches = span.metric, f"{_span(span.since, span.until)} of the alarm"
    measure = result.policy.measure(metric)
    rows = [
        [
            str(group.name) or "all rows",
            f"{rates.rows:,}",
            *(
                wording.value(measure, rate, rates.open_rows)
                for rate in (rates.before, rates.after)
            ),
        ]
        for group in result.groups
        for rates in [group.in_alarm or group]
    ]
    header = [" / ".join(result.group_columns) or "group", "rows", *sides]
    return Grid(header, rows, 1, f"{metric_name(metric).capitalize()}, over {batches}")


def sentences(result: Monitored) -> list[str]:
    said = [_change(result), *([about_the_model(result.model)] if result.model else [])]
    if result.range:
        said.append(f"The figures are about numbers limited to {named_range(result.range)}.")
    if result.lacking:
        said.append(f"That leaves out {_batches(result.lacking)} without both of those groups.")
    few = [group.name for group in result.groups if group.compared and group.rows < _FEW_ROWS]
    if (
        few
        and not result.alarm
        and result.watches == "update"
        and result.policy.rule in ("same-value", "no-wider")
    ):
        said.append(
            f"Under {result.policy.rule} any group may set the gap, so one with under {_FEW_ROWS} "
            f"rows can hold back every alarm: {joined(few, 50)}. In a new --state, --min-share "
            "leaves such groups out, and same-gaps is not held back by them."
        )
    if left_open := sum(g.open_rows for g in result.groups if is_shown(g.open_rows)):
        said.append(
            f"Unknown values leave {left_open:,} rows open. An alarm needs a change that is over "
            "the tolerance whatever they are, so give a batch once its values are in."
        )
    if result.by_margin:
        said.append(
            "--small-groups margin changes nothing here: it only eases a pass, and an alarm needs "
            "a change that is surely over the tolerance."
        )
    if result.alarm and not result.history[-1].alarm:
        said.append("The alarm stays raised. Once its cause is mended, start a new --state.")
    if idle := [
        group.name
        for group in result.groups
        if group.compared and not (group.rows or group.open_rows)
    ]:
        said.append(f"Not watched, with no rows yet: {joined(idle, 50)}.")
    if left_out := [group.name for group in result.groups if not group.compared]:
        why = f"with under {wording.chance(result.policy.min_share)} of the rows"
        if result.watches == "record":
            why = "since the audit did not compare them"
        said.append(f"Not watched, {why}: {joined(left_out, 50)}.")
    return said


def _change(result: Monitored) -> str:
    if result.change.low is None:
        return "Nothing can be compared yet: no batch has had rows of two compared groups."
    if is_hidden(result.change.estimate):
        return "The size of the change is hidden."
    span, where = _span(result.since, result.batches), metric_name(result.metric)
    if result.under_floor:
        reference, group = result.between
        return (
            f"Over {span}, the {where} of {group} is at most "
            f"{wording.rounded_up(result.under_floor.high)} of that of {reference}."
        )
    if result.between:
        gap = "ratio of" if result.scale == "ratio" else "gap in"
        where = f"the {gap} {where} between {joined(result.between)}"
    change = with_span(result.change, digits_beside(result.policy))
    return f"Change {change} over {span} under {result.policy.rule}, in {where}."
