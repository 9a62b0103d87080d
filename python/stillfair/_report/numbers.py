"""What a result says of the numbers behind its means."""

from stillfair._report import wording
from stillfair._text import counted
from stillfair._views.base import Counted
from stillfair._views.check import Check, UpdateResult
from stillfair._views.hidden import is_hidden, is_shown


def named_range(ends: tuple[float, float] | None) -> str:
    if ends is None or is_hidden(ends[0]):
        return "the range that was seen"
    return f"the range {ends[0]:,.7g} to {ends[1]:,.7g}"


def _rows(count: int) -> str:
    return "some rows" if is_hidden(count) else counted(count, "row")


def _numbers(metric: str) -> str:
    return "numbers" if metric == "mean" else f"{wording.metric_name(metric)}s"


def limits(result: Counted) -> str:
    """To follow the claim of a pass."""
    return f", for numbers limited to {named_range(result.range)}" * (result.range is not None)


def beyond_range(check: Check, update: UpdateResult) -> str:
    if not check.range_was_seen or update.rows_limited == 0:
        return ""
    return (
        f"nothing can pass, since the numbers of {_rows(update.rows_limited)} lie outside "
        f"{named_range(check.range)}, which the audit saw and nobody chose"
    )


def about_numbers(result: Counted) -> list[str]:
    sentences = [
        f"One standard deviation is {unit:,.6g}: that of the {_numbers(metric)} "
        f"of {result.decision} in all these rows. The bounds take it as fixed."
        for metric, unit in result.sd.items()
        if is_shown(unit)
    ]
    if result.range is None:
        return sentences
    said = f"The figures are about numbers limited to {named_range(result.range)}."
    limited = {result.decision: result.rows_limited}
    if isinstance(result, Check):
        limited |= {update.name: update.rows_limited for update in result.updates}
    if cut := [f"{_rows(n)} under {name}" for name, n in limited.items() if n and is_shown(n)]:
        said += f" That limits {wording.joined(cut)}."
    if result.range_was_seen and result.range != (0, 1):
        said += " Nobody chose it: if other rows could lie outside it, give --range."
    if "squared_error" in result.policy.metrics and result.range != (0, 1):
        said += (
            " The bounds allow for an error as large as that whole range. For narrower ones, put "
            "each row's squared error in a column, and take its mean under a --range of its own."
        )
    return [*sentences, said]
