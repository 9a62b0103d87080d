"""An audit, also as laid out for New York City's Local Law 144."""

from collections.abc import Sequence

from stillfair._views.base import ByPart, Counted, Floor, Group, Interval, Values, Verdict
from stillfair._views.view import ByMetric, View, at


class GroupRate(View):
    group: Values = ()
    within: Values = ()
    name: Group = at(None)
    # The rate's denominator and numerator, in rows. What is no rate has no positives.
    rows: int
    positives: int | None
    # The rows that unknown values leave open. The bounds allow for them.
    open_rows: int
    rate: Interval = at(None)
    estimate: float | None
    low: float | None
    high: float | None
    # Its rate over the highest.
    impact_ratio: Interval
    # Against the reference group, if one was named.
    reference_difference: Interval | None = None
    reference_ratio: Interval | None = None
    # The people that it is short of the named reference's rate, or else of the highest.
    shortfall: int | None = None


class StratumGap(View):
    within: Values
    gap: Interval
    ratio: Interval


class GapAtCutoff(View):
    cutoff: float
    # Its interval holds by itself.
    gap: Interval


class MetricAudit(ByPart):
    groups: list[GroupRate]
    # The rate over all rows.
    overall: GroupRate
    # The highest rate minus the lowest, and the lowest over the highest: the worst of any stratum.
    gap: Interval
    ratio: Interval
    # The audited value: the gap, or the overall rate of a metric without groups.
    value: Interval
    strata: list[StratumGap]
    between_groups: bool
    curve: Sequence[GapAtCutoff] = ()


class Audit(Counted):
    metrics: ByMetric[MetricAudit]
    # Both are None without `min_ratio`.
    verdict: Verdict | None = None
    floor: Floor | None = None
    # The floor is never widened.
    widened: Sequence[Group] = ()


class CategoryTable(View):
    columns: list[str]
    # Of the people whose category is known.
    audit: Audit
    unknown: int

    @property
    def rates(self) -> MetricAudit:
        return next(iter(self.audit.metrics.values()))


class Categories(Audit):
    tables: Sequence[CategoryTable]
    # The whole sample's, if the rates are scoring rates.
    median: float | None
    unknown_values: list[str]
