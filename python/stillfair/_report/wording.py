"""Numbers and phrases that summaries share. Bounds round outwards, so they stay bounds."""

import math
from collections.abc import Iterable, Sequence

from stillfair._views.base import Coverage, Group, Interval, Measure, Policy, shown
from stillfair._views.hidden import is_hidden

UNDEFINED = "undefined"
UNKNOWN = "unknown"
# An interval this wide says little about a rate.
WIDE = 0.3


def metric_name(metric: str) -> str:
    return metric.upper() if metric in ("auc", "f1") else metric.replace("_", " ")


def percent(share: float | None) -> str:
    if share is None:
        return UNDEFINED
    # A rare event must not read as none, nor a common one as all.
    return f"{share:.{3 if 0 < min(share, 1 - share) < 0.0005 else 1}%}"


def rate(share: float | None, open_rows: int) -> str:
    """Of a group, which has no estimate if it has no rows or if too much of them is unknown."""
    return UNKNOWN if share is None and open_rows else percent(share)


def digits_of(measure: Measure) -> int:
    """Enough to show a hundredth of an amount's standard deviation."""
    return max(0, 2 - math.floor(math.log10(measure.spread))) if measure.spread else 3


def gap_digits(policy: Policy, metric: str) -> int:
    return 3 if policy.scale == "sd" else digits_of(policy.measure(metric))


def value(measure: Measure, figure: float | None, open_rows: int = 0) -> str:
    if measure.of_decisions or figure is None:
        return rate(figure, open_rows)
    return decimal(figure, digits_of(measure))


def value_span(measure: Measure, interval: Interval) -> str:
    return percent_span(interval) if measure.of_decisions else span(interval, digits_of(measure))


def noun(measure: Measure) -> str:
    return "rate" if measure.is_rate else "mean" if measure.is_amount else "value"


def unit(policy: Policy) -> str:
    """To follow a gap, a change or a tolerance."""
    return " standard deviations" * (policy.scale == "sd")


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def estimate(interval: Interval, digits: int = 3) -> str:
    is_guess = interval.estimate is None and interval.high is not None
    return UNKNOWN if is_guess else decimal(interval.estimate, digits)


def chance(probability: float) -> str:
    return f"{probability * 100:.6g}%"


def decimal(figure: float | None, digits: int = 3) -> str:
    if is_hidden(figure):
        return str(figure)
    return UNDEFINED if figure is None else f"{figure:z,.{digits}f}"


def rounded_down(figure: float | None, digits: int = 3) -> str:
    if figure and not is_hidden(figure):
        figure = math.floor(figure * 10**digits + 1e-9) / 10**digits
    return decimal(figure, digits)


def rounded_up(figure: float | None, digits: int = 3) -> str:
    if figure and not is_hidden(figure):
        figure = math.ceil(figure * 10**digits - 1e-9) / 10**digits
    return decimal(figure, digits)


def span(interval: Interval, digits: int = 3) -> str:
    if interval.low is None or is_hidden(interval.low):
        return ""
    if interval.high is None:
        return f"{rounded_down(interval.low, digits)} or more"
    return f"{rounded_down(interval.low, digits)} to {rounded_up(interval.high, digits)}"


def percent_span(interval: Interval) -> str:
    if interval.low is None or interval.high is None or is_hidden(interval.low):
        return ""
    return f"{rounded_down(interval.low * 100, 1)}% to {rounded_up(interval.high * 100, 1)}%"


def with_span(interval: Interval, digits: int = 3) -> str:
    if interval.estimate is None:
        return UNDEFINED if interval.low is None else f"{UNKNOWN} ({span(interval, digits)})"
    if is_hidden(interval.estimate):
        return str(interval.estimate)
    return f"{decimal(interval.estimate, digits)} ({span(interval, digits)})"


def people(count: float | None) -> str:
    if count is None or is_hidden(count):
        return "" if count is None else str(count)
    return f"{round(count):,}"


def score(figure: float | None) -> str:
    """In full, since a rounded cut-off would select other people."""
    return "none" if figure is None else repr(figure).removesuffix(".0")


def sentence(clause: str) -> str:
    return f"{capitalized(clause)}."


def is_unsure(rate: Interval, measure: Measure) -> bool:
    """Whether too few known rows lie under a rate for a sentence to rest on it."""
    if rate.low is None or rate.high is None:
        return True
    if measure.is_amount:
        return rate.high - rate.low > (measure.spread or math.inf)
    # Near 0 or 1, a handful of rows give a narrower interval.
    return rate.high - rate.low > (WIDE / 2 if rate.low < 0.01 or rate.high > 0.99 else WIDE)


def about(rows: int) -> str:
    """Rounded up to two digits, which is as far as a plan can be trusted."""
    unit = 10 ** max(0, len(str(rows)) - 2)
    return f"{-(-rows // unit) * unit:,}"


def joined(items: Iterable[object], most: int = 12, last: str = "and") -> str:
    texts = list(map(str, items))
    if len(texts) > most:
        texts[most:] = [f"{len(texts) - most:,} more"]
    return f"{', '.join(texts[:-1])} {last} {texts[-1]}" if len(texts) > 1 else "".join(texts)


def name_header(coverage: Coverage) -> list[str]:
    within = [" / ".join(coverage.within_columns)] if coverage.within_columns else []
    return [*within, " / ".join(coverage.group_columns) or "group"]


def name_cells(group: Group) -> list[str]:
    return [*([shown(group.within)] if group.within else []), shown(group.values) or "all rows"]


def missing_truth(coverage: Coverage, policy: Policy) -> list[str]:
    needs_truth = any(policy.measure(metric).needs_truth for metric in policy.metrics)
    if not coverage.rows_without_truth or not needs_truth:
        return []
    rows = f"Truth is missing in {coverage.rows_without_truth:,} of the {coverage.rows:,} rows."
    if policy.missing_truth == "random":
        return [
            f"{rows} The bounds assume that it is missing at random among rows with the same group "
            "and decisions."
        ]
    return [f"{rows} The bounds hold whatever it is."]


def units(policy: Policy) -> str:
    return "rows" if policy.cluster is None else f"clusters by {policy.cluster}"


def has_effective_rows(coverage: Coverage) -> bool:
    """They come from how the clusters differ, which a few cannot tell."""
    return coverage.effective_rows is not None and (coverage.clusters or 0) >= 10


def clusters(coverage: Coverage, policy: Policy) -> list[str]:
    if coverage.clusters is None:
        return []
    limit = (
        f"The largest has {coverage.largest_cluster:,}, and the bounds allow for none larger."
        if policy.max_cluster is None
        else f"The largest has {coverage.largest_cluster:,}, and the bounds allow for "
        f"{policy.max_cluster:,}."
    )
    if not has_effective_rows(coverage):
        return [f"The bounds count {coverage.clusters:,} clusters by {policy.cluster}. {limit}"]
    return [
        f"The bounds count {coverage.clusters:,} clusters by {policy.cluster}, whose "
        f"{coverage.rows:,} rows give the audited model's overall figure as precisely as about "
        f"{coverage.effective_rows:,} independent rows. {limit}"
    ]


def exclusions(coverage: Coverage, min_share: float) -> Sequence[str]:
    sentences = []
    if coverage.left_out:
        sentences.append(
            f"Left out of the comparison, with under {chance(min_share)} of the rows: "
            f"{joined(coverage.left_out, 50)}."
        )
    if coverage.not_compared:
        sentences.append(f"Not compared, with no other group: {joined(coverage.not_compared, 50)}.")
    return sentences
