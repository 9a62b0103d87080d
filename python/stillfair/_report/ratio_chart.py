"""Each group's ratio to the reference, with the floor."""

from stillfair._report.charts import Axis, Row, RowChart
from stillfair._report.wording import capitalized, noun
from stillfair._views.base import Policy
from stillfair._views.hidden import is_shown

# A tiny group's ratio can be huge, and would squeeze all the others into a corner.
_FARTHEST = 2.0


def ratio_chart(
    policy: Policy, metric: str, reference: str, rows: list[Row], legend: dict[str, str]
) -> list[RowChart]:
    """No chart if no ratio is shown."""
    marks = [mark for row in rows for mark in row.marks]
    measure = policy.measure(metric)
    if measure.by_sample or not any(is_shown(mark.value) for mark in marks):
        return []
    ends = [end or 0 for mark in marks for end in (mark.value, mark.high) if is_shown(end)]
    caption = f"At 1, the two {noun(measure)}s are equal."
    if max(ends) > _FARTHEST:
        caption += f" Ratios over {_FARTHEST:g} are drawn at the edge."
    axis = Axis.around("ratio", [0, 1, min(max(ends), _FARTHEST)])
    title = f"{capitalized(measure.rate)}, as a ratio to {reference}"
    if (floor := policy.min_ratio) is None:
        return [RowChart(title, caption, axis, rows, legend)]
    legend = legend | {"rule": f"floor {floor:g}", "zone": "at or above the floor"}
    return [RowChart(title, caption, axis, rows, legend, floor, (floor, axis.high))]
