"""A page's charts as a Matplotlib figure. Its ink and paper are those of the current style."""

import math
import textwrap
from collections.abc import Iterable
from typing import Any

from matplotlib import pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from stillfair import _arguments as arguments
from stillfair._core import InputError
from stillfair._report.charts import Axis, Plot, RowChart
from stillfair._report.page import Page
from stillfair._text import printable
from stillfair._views.hidden import is_shown

# Lengths are in inches, and a line is one of text.
_WIDTH, _LINE, _PLOT_HEIGHT, _MOST_HEIGHT = 11, 0.18, 2.8, 200
_POINTS_PER_INCH = 72
_FONT_SIZE = 9
# In characters.
_LABEL, _KEY, _TITLE, _CAPTION, _HEADLINE = 34, 56, 66, 84, 115
_BLUE, _RED, _ORANGE, _GREY, _SKY = "#1f87c4", "#d55e00", "#e69f00", "#8a93a0", "#56b4e9"


def as_figure(page: Page, position: int | None) -> Figure:
    charts = _chosen(list(page.charts()), position)
    heading = _wrapped(f"{page.label}  {page.headline}", _HEADLINE)
    notice = _wrapped(page.notice, _HEADLINE)
    heights = [_height(chart) for chart in charts]
    lines: float = 3 + _lines(heading) + _lines(notice)
    lines += sum(_legend_lines(c) + _lines(_wrapped(c.title, _TITLE)) + 5 for c in charts)
    if (height := sum(heights) + lines * _LINE) > _MOST_HEIGHT:
        advice = f"Draw one at a time, from plot(0) to plot({len(charts) - 1})."
        if len(charts) == 1:
            advice = "to_html() draws them all, and to_frame() has their figures."
        raise InputError(f"There are too many rows of charts for one figure. {advice}")

    layout = ConstrainedLayoutEngine(h_pad=_LINE * 0.7, w_pad=_LINE, hspace=0)
    figure = pyplot.figure(figsize=(_WIDTH, height), layout=layout)
    figure.suptitle(heading, x=0.01, ha="left", size=_FONT_SIZE + 2)
    if notice:
        figure.supxlabel(notice, x=0.01, ha="left", size=_FONT_SIZE)
    grid = figure.add_gridspec(len(charts), height_ratios=heights)
    for at, chart in enumerate(charts):
        axes = figure.add_subplot(grid[at])
        if isinstance(chart, RowChart):
            _draw_rows(axes, chart)
        else:
            _draw_plot(axes, chart)
        _describe(axes, chart)
    # A name such as "$25k to $50k" is no formula.
    for text in figure.findobj(Text):
        text.set(parse_math=False, usetex=False)
    return figure


def _chosen(charts: list[RowChart | Plot], position: int | None) -> list[RowChart | Plot]:
    if not charts:
        raise InputError("This result's report has no chart. to_frame() gives its table.")
    if position is None:
        return charts
    return [charts[arguments.whole_number("chart", position, below=len(charts))]]


def _draw_rows(axes: Axes, chart: RowChart) -> None:
    _scale(axes.xaxis, chart.axis)
    if chart.zone:
        axes.axvspan(*_inside(chart.axis, chart.zone), **_style("zone"))
    if chart.rule is not None and is_shown(chart.rule):
        axes.axvline(chart.rule, **_style("rule"))
    beside = axes.get_yaxis_transform()
    for y, row in enumerate(chart.rows):
        axes.text(1.02, y, printable(row.text), transform=beside, va="center", size=_FONT_SIZE)
        for kind, value, *ends in row.marks:
            style = _style(kind)
            if all(map(is_shown, ends)):
                low, high = _inside(chart.axis, ends)
                if "marker" in style:
                    axes.plot([low, high], [y, y], color=style["color"], solid_capstyle="butt")
                else:
                    axes.barh(y, high - low, 0.5, low, **style)
            if is_shown(value):
                axes.plot(_inside(chart.axis, [value]), [y], **style)
    axes.set_yticks(range(len(chart.rows)), [_wrapped(row.label, _LABEL) for row in chart.rows])
    axes.set(xlim=(chart.axis.low, chart.axis.high), ylim=(len(chart.rows) - 0.5, -0.5))


def _draw_plot(axes: Axes, chart: Plot) -> None:
    _scale(axes.xaxis, chart.x)
    _scale(axes.yaxis, chart.y)
    if chart.band:
        across, *sides = zip(*chart.band, strict=True)
        low, estimate, high = (_inside(chart.y, side) for side in sides)
        axes.fill_between(across, low, high, **_style("band"))
        axes.plot(across, estimate, **_style("line"))
    for value in chart.x_rules:
        axes.axvline(value, **_style("rule"))
    for value in chart.y_rules:
        axes.axhline(value, **_style("rule"))
    for kind, points in chart.points.items():
        if points:
            xs, ys = zip(*points, strict=True)
            axes.plot(_inside(chart.x, xs), _inside(chart.y, ys), **_style(kind))
    axes.set(xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high))


def _scale(drawn: Any, axis: Axis) -> None:
    drawn.set_ticks(*zip(*axis.ticks, strict=True))
    drawn.set_label_text(_wrapped(axis.title, _CAPTION), size=_FONT_SIZE)
    drawn.grid(visible=True, color=_GREY, alpha=0.3)


def _inside(axis: Axis, values: Iterable[Any]) -> list[float]:
    """What lies beyond the axis is drawn at its edge, as in the report."""
    return [min(max(value, axis.low), axis.high) for value in values]


def _describe(axes: Axes, chart: RowChart | Plot) -> None:
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, pad=6, labelsize=_FONT_SIZE)
    keys: list[Artist] = [
        Patch(**style) if "facecolor" in style else Line2D([], [], **style)
        for style in map(_style, chart.legend)
    ]
    axes.legend(
        keys,
        _legend_labels(chart),
        title=_wrapped(chart.caption, _CAPTION),
        ncols=_legend_columns(chart),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        alignment="left",
        frameon=False,
        borderpad=0,
        borderaxespad=0.3,
        fontsize=_FONT_SIZE,
        title_fontsize=_FONT_SIZE,
    )
    axes.set_title(
        _wrapped(chart.title, _TITLE),
        x=0,
        ha="left",
        pad=(_legend_lines(chart) + 0.7) * _LINE * _POINTS_PER_INCH,
        size=_FONT_SIZE + 1,
        weight="bold",
    )


def _style(kind: str) -> dict[str, Any]:
    """The report's shape and colour for a kind of mark."""
    ink, paper = pyplot.rcParams["text.color"], pyplot.rcParams["axes.facecolor"]

    def mark(shape: str, colour: str, size: int = 6, **more: Any) -> dict[str, Any]:
        return {"marker": shape, "color": colour, "ms": size, "ls": "", "clip_on": False} | more

    styles: dict[str, dict[str, Any]] = {
        "plain": mark("o", ink),
        "few": mark("o", _GREY, markerfacecolor=paper),
        "before": mark("o", _GREY, 10, markerfacecolor="none"),
        "pass": mark("o", _BLUE),
        "undecided": mark("D", _ORANGE),
        "fail": mark("x", _RED, markeredgewidth=2),
        "audited": mark("s", ink, 9),
        "chosen": mark("^", ink, 11, markerfacecolor=paper),
        "on": {"facecolor": _BLUE},
        "off": {"facecolor": (_RED, 0.3), "edgecolor": _RED},
        "zone": {"facecolor": (_SKY, 0.2), "linewidth": 0},
        "band": {"facecolor": (_SKY, 0.35), "linewidth": 0},
        "line": {"color": _BLUE},
        "rule": {"color": ink, "linestyle": "--", "linewidth": 1.2, "clip_on": False},
    }
    return styles[kind]


def _height(chart: RowChart | Plot) -> float:
    if isinstance(chart, Plot):
        return _PLOT_HEIGHT
    tallest = max((_lines(_wrapped(row.label, _LABEL)) for row in chart.rows), default=1)
    return max(len(chart.rows), 1) * (max(tallest, 1) + 0.5) * _LINE


def _legend_labels(chart: RowChart | Plot) -> list[str]:
    return [_wrapped(label, _KEY) for label in chart.legend.values()]


def _legend_columns(chart: RowChart | Plot) -> int:
    widths = [len(label) + 8 for label in _legend_labels(chart)]
    return max(len(widths) if sum(widths) <= _CAPTION else _CAPTION // max(widths), 1)


def _legend_lines(chart: RowChart | Plot) -> float:
    # Entries lie further apart than lines.
    entries = 1.1 * math.ceil(sum(map(_lines, _legend_labels(chart))) / _legend_columns(chart))
    return entries + _lines(_wrapped(chart.caption, _CAPTION))


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(printable(text), width)


def _lines(text: str) -> int:
    return len(text.splitlines())
