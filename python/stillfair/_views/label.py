"""The rows to label."""

from typing import Literal

from stillfair._views.base import Group, Reported
from stillfair._views.view import View, at


class LabelCell(View):
    """Rows among which the labels were drawn at random."""

    name: Group = at(None)
    # The audited model's decision and the update's. For groups, the truth too.
    before: bool | None
    after: bool | None
    truth: bool | None
    rows: int
    labelled: int
    chosen: int


class Labelling(Reported):
    # Their positions among the rows that were read, from 0, in rising order.
    rows: list[int]
    rows_read: int
    labels_are: Literal["outcomes", "groups"]
    decision: str
    update: str | None
    cells: list[LabelCell]
    _has_record: bool = at("has_record")
