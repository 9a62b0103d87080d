"""The result of choosing rows to label."""

from typing import Any

from stillfair._report.label_summary import summarize_labelling
from stillfair._report.summary import Summary
from stillfair._results.base import Result
from stillfair._views.label import Labelling


class LabelResult(Result, Labelling):
    """`rows` has the positions of the chosen rows, as `DataFrame.iloc` takes them."""

    def summary(self) -> Summary:
        return summarize_labelling(self)

    def _records(self) -> list[dict[str, Any]]:
        return [{"position": row} for row in self.rows]
