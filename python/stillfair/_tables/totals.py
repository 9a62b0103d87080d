"""Refuses a line of totals, which would count as a person, whichever column holds its label."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from stillfair import _core
from stillfair._core import InputError
from stillfair._tables.arrays import rows_blank_in, to_arrow
from stillfair._tables.table import BATCH_ROWS, Attached, Batch, ColumnTable, without_copied

_FEW_CELLS = 1 << 16
_SEARCHED_CELLS = 1 << 20
_LAST_ROWS = 2048


class SourceTable(ColumnTable):
    """Rows as a user gave them. Their end is searched for totals."""

    # Rows that stillfair made, or has searched before, need no search.
    may_hold_totals = True
    # Whether a file of its format lacks a column in which every value is missing.
    omits_nulls = False
    # Keeps a temporary copy of the file for as long as it may be read.
    file: object = None

    def add_missing_column(self, name: str) -> None:
        self.names.append(name)
        vars(self).pop("_positions", None)

    def _cells_between(self, start: int, stop: int) -> Iterable[Any] | None:
        """Every column's part of these rows, once all rows have been read."""
        return self.every_column(start, stop)

    def _searched_between(
        self, start: int, stop: int, asked: Mapping[int, pa.Array]
    ) -> Iterable[tuple[int, Any]]:
        """By position, at least the columns that may hold words and those `asked` for, which come
        with their last batch."""
        return enumerate(self._cells_between(start, stop) or ())

    def batches(self, columns: Sequence[str], rows: int = BATCH_ROWS) -> Iterator[Batch]:
        last = None
        for batch in super().batches(columns, rows):
            last = batch
            yield batch
        if last is not None and self.may_hold_totals and (judged := without_copied(columns)):
            self._search_end(last, judged)

    def _search_end(self, last: Batch, columns: Sequence[str]) -> None:
        stop = last.first_row + last.rows
        width = max(len(self.names), len(columns))
        start = max(0, stop - max(_LAST_ROWS, _SEARCHED_CELLS // width))
        asked = [last.column(name)[-_LAST_ROWS:] for name in columns]
        others: list[pa.Array] = []
        # Columns that nobody asked for are costly to read, so a large table must give cause.
        has_cause = stop * width <= _FEW_CELLS or any(
            rows_blank_in([array[-1:]], 1) or _core.ends_in_sums([array]) for array in asked
        )
        own = {
            self.positions_of(n)[0]: last.column(n) for n in columns if not isinstance(n, Attached)
        }
        if has_cause and (every := dict(_readable(self._searched_between(start, stop, own)))):
            size = len(next(iter(every.values())))
            asked = [every.pop(position) for position in sorted(own)]
            asked += [
                to_arrow(n.values[stop - size :], n) for n in columns if isinstance(n, Attached)
            ]
            others = list(every.values())
        self._require_no_totals(stop - len(asked[0]), asked, others, is_end=True)

    def _require_no_totals(
        self,
        first_row: int,
        asked: Sequence[pa.Array],
        others: Sequence[pa.Array],
        *,
        is_end: bool = False,
    ) -> None:
        if self.may_hold_totals:
            _core.require_no_totals(asked, others, is_end, lambda row: self.where(first_row + row))


def other_columns(columns: Iterable[tuple[int, Any]], asked: Sequence[int]) -> list[pa.Array]:
    return [array for at, array in _readable(columns) if at not in asked]


def _readable(columns: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, pa.Array]]:
    for position, column in columns:
        with suppress(InputError):  # a column of lists, say
            yield position, to_arrow(column, "")
