"""A Spark DataFrame, through the DataFrame API alone, so that Spark Connect works too."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from stillfair._core import Bits
from stillfair._tables.arrays import bool_array, rows_blank_in, to_arrow
from stillfair._tables.table import Reading
from stillfair._tables.totals import SourceTable, other_columns

_PLAIN_TYPES = {"string", "boolean", "tinyint", "smallint", "int", "bigint", "float", "double"}


class NeedsEveryColumnError(Exception):
    """Only the columns that were left out can tell whether some row is a row."""


def is_spark(data: Any) -> bool:
    return hasattr(type(data), "mapInArrow")


class SparkTable(SourceTable):
    """Reading it brings the rows to the driver, for work that needs them in one place."""

    def __init__(self, frame: Any, reading: Reading) -> None:
        super().__init__("", frame.columns, reading, None)
        # By position, since Spark reads dots and backticks in a name as syntax.
        self._frame = frame.toDF(*(f"c{position}" for position in range(len(self.names))))
        self._whole: pa.Table | None = None

    def selected(self, positions: Sequence[int]) -> Any:
        return self._frame.select(*(f"c{position}" for position in positions))

    def whole(self, positions: Sequence[int]) -> Any:
        """Every column. Those not at `positions` become text if Arrow might not hold them."""
        return self._frame.select(
            *(
                name
                if at in positions or kind in _PLAIN_TYPES
                else self._frame[name].cast("string")
                for at, (name, kind) in enumerate(self._frame.dtypes)
            )
        ).toDF(*self._frame.columns)

    def every_column(self, start: int, stop: int) -> Iterable[Any] | None:
        return None if self._whole is None else list(self._whole[start:stop].columns)

    def _read(self, positions: list[int], rows: int) -> Iterator[tuple[int, list[Any]]]:
        table, self._whole = self.selected(positions).toArrow(), None
        if _has_doubtful_rows(table, [self.names[at] for at in positions]):
            self._whole = self.whole(positions).toArrow()
            table = self._whole.select(positions)
        yield len(table), table.columns


class PartitionTable(SourceTable):
    """One partition's batches, on an executor."""

    def __init__(
        self,
        label: str,
        names: Sequence[str],
        batches: Iterable[pa.RecordBatch],
        reading: Reading,
        *,
        is_whole: bool,
    ) -> None:
        super().__init__(label, names, reading, None)
        self._batches = batches
        self._is_whole = is_whole

    def _read(self, positions: list[int], rows: int) -> Iterator[tuple[int, list[Any]]]:
        first_row = 0
        for batch in self._batches:
            if not self._is_whole and _has_doubtful_rows(batch, self.names):
                raise NeedsEveryColumnError
            arrays = map(to_arrow, batch.columns, self.names)
            if self._is_whole and (empty := rows_blank_in(arrays, len(batch))):
                batch = batch.filter(bool_array(~empty))
            asked = [to_arrow(batch.column(at), self.names[at]) for at in positions]
            self._require_no_totals(
                first_row, asked, other_columns(enumerate(batch.columns), positions)
            )
            first_row += len(batch)
            yield len(batch), asked


def _has_doubtful_rows(rows: pa.Table | pa.RecordBatch, names: Sequence[str]) -> bool:
    """A row with nothing in these columns may be empty, and a lone gap may be a line of totals."""
    arrays = list(map(to_arrow, rows.columns, names))
    return bool(arrays) and (
        rows_blank_in(arrays, len(rows)) is not None
        or any(Bits.blank_in(array).count() == 1 for array in arrays)
    )
