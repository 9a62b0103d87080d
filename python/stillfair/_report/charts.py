"""Pictures as data, which templates/charts.html draws.

Positions are percentages of the picture and text keeps its size, so one picture fits a phone and a
page. A mark's `kind` gives it a shape as well as a colour: plain, few, before, pass, undecided,
fail, audited or chosen, and on or off for bars.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from stillfair._views.base import Measure
from stillfair._views.hidden import is_hidden

_MOST_STEPS = 5


def as_percent(value: float) -> str:
    return f"{value * 100:.6g}%"


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]

    @classmethod
    def around(
        cls,
        title: str,
        values: Iterable[float | None],
        label: Callable[[float], str] = "{:,.6g}".format,
    ) -> "Axis":
        """From one round number to another, covering the values."""
        known = [value for value in values if value is not None and not is_hidden(value)] or [0.0]
        low, high = min(known), max(known)
        if high - low < 1e-9:
            high = low + 0.01
        unit = 10 ** math.floor(math.log10((high - low) / _MOST_STEPS))
        for step in (unit * times for times in (1, 2, 5, 10, 20)):
            first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
            if last - first <= _MOST_STEPS:
                break
        ticks = [(index * step, label(index * step)) for index in range(first, last + 1)]
        return cls(title, first * step, last * step, ticks)

    @classmethod
    def of(cls, measure: Measure, title: str, values: Iterable[float | None]) -> "Axis":
        """A share's starts at 0. A number's 0 may be far off, and mean nothing."""
        if measure.of_decisions:
            return cls.around(title, [0, *values], as_percent)
        return cls.around(title, values, "{:,.10g}".format)

    def at(self, value: float) -> float:
        """How far along it the value lies, in percent."""
        return round(min(max((value - self.low) / (self.high - self.low), 0), 1) * 100, 2)


class Mark(NamedTuple):
    """A symbol at `value`, and a line or a bar from `low` to `high`. Either may be absent."""

    kind: str
    value: float | None
    low: float | None = None
    high: float | None = None


class Row(NamedTuple):
    label: str
    marks: list[Mark]
    # The same in figures.
    text: str


@dataclass(frozen=True)
class RowChart:
    """A line for each group or update."""

    title: str
    caption: str
    axis: Axis
    rows: list[Row]
    # The label of each kind of mark. "rule" is the dashed line, and "zone" the shaded range.
    legend: dict[str, str] = field(default_factory=dict)
    rule: float | None = None
    zone: tuple[float, float] | None = None


class BandPoint(NamedTuple):
    x: float
    low: float
    estimate: float
    high: float


@dataclass(frozen=True)
class Plot:
    """Points, and a line inside a band. Later kinds of points are drawn over earlier ones."""

    title: str
    caption: str
    x: Axis
    y: Axis
    points: dict[str, Sequence[tuple[float, float]]] = field(default_factory=dict)
    band: Sequence[BandPoint] = ()
    # As for a RowChart, with "band" and "line" too.
    legend: dict[str, str] = field(default_factory=dict)
    x_rules: Sequence[float] = ()
    y_rules: Sequence[float] = ()

    def places(self, kind: str) -> list[tuple[float, float]]:
        """Where to draw. Among thousands of points, those that would hide each other are one."""
        points = self.points[kind]
        step = 0.8 if len(points) > 1000 else 0.01
        places = ((self.x.at(x), round(100 - self.y.at(y), 2)) for x, y in points)
        return list({(x // step, y // step): (x, y) for x, y in places}.values())

    def path(self, *sides: str) -> str:
        """Along one side of the band, and back along a second."""
        return " ".join(
            f"{self.x.at(point.x)},{100 - self.y.at(getattr(point, side)):.2f}"
            for turn, side in enumerate(sides)
            for point in self.band[:: -1 if turn else 1]
        )
