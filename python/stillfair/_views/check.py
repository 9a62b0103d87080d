"""A check."""

from collections.abc import Sequence
from typing import Literal

from stillfair._views.base import ByPart, Counted, Floor, Group, Interval, Placed, Values, Verdict
from stillfair._views.spending import Spending
from stillfair._views.view import ByMetric, View, at


class GroupChange(View):
    name: Group = at(None)
    # The rows under the audited model's rate.
    rows: int
    # Those that unknown values leave open, under either model. The bounds allow for them.
    open_rows: int
    before: float | None
    after: float | None
    # None for a measure of numbers.
    turned_on: int | None
    turned_off: int | None
    # None if it is held to no limit.
    tolerance: float | None
    # Against the named reference, or else the largest group: its rate over that one's, and the
    # people that it is short of that rate.
    ratio_before: float | None
    ratio_after: float | None
    shortfall_before: int | None
    shortfall_after: int | None
    # How far its signed gap to the reference group moved, if one was named.
    reference_shift: Interval | None = None
    _after_interval: list[Interval] = at("after_interval")

    def after_interval(self) -> Interval:
        return self._after_interval[0]


class ChangeAtCutoff(View):
    cutoff: float
    before: float | None
    after: float | None
    change: Interval


class MetricChange(ByPart):
    change: Interval
    # The gap, or the level of a metric without groups, under each model.
    before: float | None
    after: float | None
    overall_before: float | None
    overall_after: float | None
    # Under the update: the lowest rate over the highest, and those two groups.
    ratio_after: float | None
    extremes: tuple[Group, Group] | None = None
    # Under `within`, the stratum of the largest change.
    changed_most: Values = ()
    between_groups: bool = True
    groups: list[GroupChange]
    curve: Sequence[ChangeAtCutoff] = ()


class Worsening(View):
    """The group for which an update fails no-worse, or may."""

    group: Group = at(None)
    reference: Group = at("reference_group")
    is_below: bool
    # Whether it is the ratio that moved over a fifth further from parity, and if that is sure.
    by_ratio: bool
    is_sure: bool = at("sure")
    # Its rate over the reference's.
    ratio_before: float | None
    ratio_after: float | None


class Settled(View):
    """The largest groups that pass by themselves, and their share of the rows."""

    groups: list[Group]
    share: float


class Unsettled(View):
    group: Group = at(None)
    rows: int
    # The most that its gap to the reference can have changed.
    bound: float | None
    tolerance: float | None


class Collapse(View):
    """A widened or pooled group that lost over half of one kind of decision."""

    group: Group = at(None)
    # Whether it is the group together with those that it is pooled with.
    with_pool: bool
    lost: Literal["positive", "negative"]
    # Whether it counts only the decisions that agree with the truth.
    correct: bool
    before: int
    after: int


class FallenRatio(Placed):
    """A ratio to the reference that surely fell by a tenth, under an update that passes."""

    metric: str
    group: Group = at(None)
    reference: Values
    ratio_before: float | None
    ratio_after: float | None


class Judged(View):
    verdict: Verdict

    def __bool__(self) -> bool:
        raise TypeError(
            f"A check has three verdicts, and this one is '{self.verdict}'. "
            "Compare .verdict with 'pass'."
        )


class UpdateResult(Judged):
    name: str
    # `low` and `high` are one-sided bounds, each at this update's share of delta.
    change: Interval
    disagreement: float | None
    # If undecided: about how many new rows, judged alone, would settle it.
    rows_needed: int | None
    # Or how many more labels, as `label` chooses them: outcomes, or known groups.
    labels_needed: int | None = None
    # Under --queries: how many of those rows to ask about.
    queries_needed: int | None = None
    limiting_metric: str
    limiting_group: Group | None
    # Under `cutoffs`, two neighbouring ones, if only the scores between them keep it from a pass.
    limiting_step: tuple[float, ...] | None = None
    metrics: ByMetric[MetricChange]
    # If undecided with unknown values: the bounds that unlimited rows like these would leave.
    at_unlimited_rows: Interval | None
    worsening: Worsening | None
    # Of a fail under same-gaps: two groups whose gap surely moved.
    failing_groups: tuple[Group, ...] = ()
    settled: Settled
    # Largest first.
    unsettled: list[Unsettled]
    # If undecided: what would help, the most useful first.
    advice: list[Literal["margin", "merge", "labels", "rows"]]
    floor: Floor | None
    collapsed: Collapse | None
    ratios_fell: list[FallenRatio]
    accuracy_before: float | None
    accuracy_after: float | None
    # For a mean: the rows in which its number, the audited one or the truth was outside the range.
    rows_limited: int = 0
    # Those that only it reads. None unless both it and the audited one are models.
    new_features: list[str] | None = None


class Check(Judged, Counted):
    updates: list[UpdateResult]
    against: Spending | None = None
