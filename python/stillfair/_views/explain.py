"""The segments and drivers behind a figure."""

from stillfair._views.base import Counted, Group, Interval, Values
from stillfair._views.view import View, at


class Condition(View):
    """On a number: bounds, `equals` or `missing`. On categories: `values` or `other_than`."""

    feature: str
    text: str
    at_least: float | None = None
    below: float | None = None
    equals: float | None = None
    missing: bool | None = None
    # None among them stands for an empty cell.
    values: Values | None = None
    other_than: Values | None = None


class Compared(View):
    """A metric over all rows, or its gap: the group's rate minus the reference's."""

    metric: str
    group_columns: tuple[str, ...] = ()
    group: Values | None = None
    within: Values = ()
    reference: Values | None = None

    @property
    def groups(self) -> tuple[Group, Group] | None:
        if self.group is None or self.reference is None:
            return None
        return Group(self.group, self.within), Group(self.reference)


class Figure(Compared):
    """With an update, it is the change in that rate or gap."""

    estimate: float | None
    low: float | None
    high: float | None
    _interval: Interval = at(None)


class Segment(Figure):
    """Its rows and figures are of the confirming rows alone."""

    text: str
    conditions: list[Condition]
    rows: int
    share: float
    # The figure outside it and the earlier segments of the same comparison, and its own minus that.
    elsewhere: Interval
    excess: Interval
    confirmed: bool
    # The segment of a tenth of the rows or more that lies furthest out. It may overlap the others,
    # and its `elsewhere` is all the rows outside it.
    sharpest: bool


class Driver(View):
    feature: str
    # How far the figure moves towards 0 when the feature is shuffled, and what is then left.
    effect: float
    shuffled: float


class Proxy(Compared):
    feature: str
    # With which it tells the group from the reference, where each counts as half.
    accuracy: float


class Explained(Counted):
    update: str | None
    delta: float
    features: list[str]
    searched_rows: int
    confirming_rows: int
    # On all the rows, for the comparison that is most surely far from 0. The drivers are of it.
    overall: Figure
    segments: list[Segment]
    # The comparisons with too few rows to search.
    too_small: list[Compared]
    # "decision", "update" or "change". None where the decisions are columns.
    drivers_of: str | None
    drivers: list[Driver]
    shuffled_rows: int
    unshuffled: float | None
    new_features: list[str]
    proxies: list[Proxy]
    # On a page to share: the segments are left out, and `overall` names no groups.
    _withheld: bool = at("withheld", False)
