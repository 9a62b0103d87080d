"""What results over several classes or cut-offs say of them."""

from stillfair._report import wording
from stillfair._report.summary import Grid
from stillfair._report.wording import decimal, joined, rounded_down, rounded_up, score, with_span
from stillfair._views.audit import MetricAudit
from stillfair._views.base import Counted, Measure, Placed
from stillfair._views.check import MetricChange, UpdateResult
from stillfair._views.hidden import is_hidden

_MOST_COLUMNS = 6


def is_placed(item: Placed) -> bool:
    return item.label is not None or item.cutoff is not None


def is_concealed(item: Placed) -> bool:
    """Whether a page to share must not say which class or cut-off stands out."""
    return item.label == "hidden" or is_hidden(item.cutoff)


def where(item: Placed) -> str:
    """To follow what was found at one class or cut-off."""
    if item.label is not None:
        return " for one class" if is_concealed(item) else f" for the class '{item.label}'"
    if item.cutoff is None:
        return ""
    return " at one cut-off" if is_concealed(item) else f" at the cut-off {score(item.cutoff)}"


def span_of(result: Counted) -> str:
    return " to ".join(map(score, result.cutoff_range or ()))


def anywhere(item: Placed, result: Counted | None = None) -> str:
    """To follow the largest of some figure. With the result, it names the range."""
    if item.label is not None:
        return " for any class"
    span = f" from {span_of(result)}" if result is not None else ""
    return f" at any cut-off{span}" * is_placed(item)


def over_parts(result: Counted, *, holds: bool) -> str:
    """How the headline of a verdict starts."""
    if result.cutoff_range:
        return f"{'at every cut-off' if holds else 'over the cut-offs'} from {span_of(result)}, "
    return f"with each of the classes {joined(result.classes, 6)} against the rest, " * bool(
        result.classes
    )


def about_parts(result: Counted) -> list[str]:
    if result.cutoff_range:
        return [
            f"The bounds on a gap or its change hold at every cut-off from {span_of(result)}. Each "
            "table of groups is for the one cut-off that stands out on these rows, and its "
            "intervals do not allow for that choice."
        ]
    return ["A label is right only if it is the true one."] * result.compares_labels


def audited_classes(metric: MetricAudit, measure: Measure) -> list[Grid]:
    if not metric.classes:
        return []
    names = [str(group.name) for group in metric.groups]
    names *= len(names) <= _MOST_COLUMNS
    rows = [
        [
            label,
            *(wording.value(measure, g.estimate, g.open_rows) for g in own.groups[: len(names)]),
            with_span(own.gap),
            with_span(own.ratio, 2),
        ]
        for label, own in metric.classes.items()
    ]
    title = f"{wording.capitalized(measure.rate)} of each class"
    return [Grid(["class", *names, "gap", "ratio"], rows, 1, title)]


def changed_classes(metric: MetricChange, title: str, digits: int) -> list[Grid]:
    rows = [
        [
            label,
            decimal(own.before, digits),
            decimal(own.after, digits),
            wording.estimate(own.change, digits),
            rounded_down(own.change.low, digits),
            rounded_up(own.change.high, digits),
        ]
        for label, own in metric.classes.items()
    ]
    header = ["class", "gap before", "gap after", "change", "at least", "at most"]
    return [Grid(header, rows, 1, title)] if rows else []


def between_cutoffs(update: UpdateResult) -> list[str]:
    if update.limiting_step is None:
        return []
    above, reach = map(score, update.limiting_step)
    return [
        "The change is within the tolerance at each counted cut-off, but the scores between "
        f"{above} and {reach} could go either way. A narrower range has finer steps."
    ]
