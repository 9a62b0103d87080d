"""The monitor's result after a batch."""

from typing import Any, Literal

from stillfair._views.base import Group, Interval, Policy, Reported
from stillfair._views.spending import Confirmation
from stillfair._views.view import View, at


class PastLook(View):
    id: str
    added: str
    rows: int
    alarm: bool
    change: Interval
    # Whether it was a ratio that raised the alarm.
    by_ratio: bool
    by_floor: bool
    # The people so far in the smallest watched group that has any.
    smallest_group: float | None

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "added": self.added} | super().to_dict()


class WatchedRates(View):
    rows: int
    # Those that unknown values leave open.
    open_rows: int
    # The record's, or the audited model's on the batches.
    before: float | None
    after: float | None


class WatchedGroup(WatchedRates):
    """Its rates under the result's `metric`, over all batches."""

    name: Group = at(None)
    compared: bool
    # The same over the result's `alarm_span`.
    in_alarm: WatchedRates | None = None


class AlarmSpan(View):
    """The batches and the metric that last showed the alarm's cause."""

    since: int
    until: int
    metric: str


class Monitored(Reported):
    # Once raised, it stays raised. Batches are counted from 1.
    alarm: bool
    first_alarm: int | None
    batches: int
    rows: int
    # False if this batch had been counted before.
    counted: bool
    watches: Literal["update", "record"]
    # Over the batches from `since`: those that show a change most surely, or all.
    change: Interval
    since: int
    # The metric that changed most, and the two groups if it has any.
    metric: str
    between: list[Group]
    # The batches from `since` on that had rows, but none of one of those two groups.
    lacking: int
    groups: list[WatchedGroup]
    group_columns: list[str]
    history: list[PastLook]
    alarm_span: AlarmSpan | None
    scale: Literal["difference", "ratio"]
    min_ratio: float | None
    # If it raises the alarm: the rate of the second of `between` over the first's.
    under_floor: Interval | None
    by_margin: bool
    # For a mean: what its numbers are limited to.
    range: tuple[float, float] | None = None
    policy: Policy
    # With an update and a record: what shows that --decision is the audited model.
    model: Confirmation | None = at("audited_model", None)


class PolicyMonitored(Reported):
    """Of all a policy's tests, which share delta."""

    alarm: bool
    first_alarm: int | None
    batches: int
    rows: int
    counted: bool
