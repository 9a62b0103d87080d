"""Small Parquet files with one schema as one table, since each table and batch has a fixed cost."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import pyarrow as pa

from stillfair import _core
from stillfair._tables.arrays import BYTES, TEXTS, to_arrow
from stillfair._tables.copies import FIRST_ROWS
from stillfair._tables.folders import Listing
from stillfair._tables.formats import PARQUET_ENDINGS
from stillfair._tables.parquet import ParquetTable
from stillfair._tables.table import BATCH_ROWS, Batch, ColumnTable, Table, without_copied
from stillfair._tables.totals import other_columns
from stillfair._text import printable

_MOST_FILES = 100
_SMALL_BYTES = 1 << 18
# Once they are read, when a repeated text takes far more room.
_MOST_BYTES = 1 << 24


def stretches_of(
    paths: Sequence[str], listing: Listing, kinds: Iterable[object]
) -> list[list[int]]:
    """The files' numbers, with neighbours together if they are small Parquet files of one kind."""
    stretches: list[list[int]] = []
    last = None
    for index, (path, kind) in enumerate(zip(paths, kinds, strict=True)):
        status = listing[path]
        fits = path.endswith(PARQUET_ENDINGS) and status and status.st_size <= _SMALL_BYTES
        if not (fits and last == [kind] and len(stretches[-1]) < _MOST_FILES):
            stretches.append([])
        stretches[-1].append(index)
        last = [kind] if fits else None
    return stretches


class Run(ColumnTable):
    def __init__(
        self, like: ParquetTable, paths: Sequence[str], parts: list[pa.Table], read: list[int]
    ) -> None:
        """`parts` hold the files' columns at the positions `read`."""
        self.sizes = [part.num_rows for part in parts]
        self._starts = [0, *accumulate(self.sizes)]
        super().__init__(printable(paths[0]), like.names, like.reading, self._starts[-1])
        self._like, self._paths = like, paths
        self._columns = dict(
            zip(read, pa.concat_tables(parts).combine_chunks().columns, strict=True)
        )

    @classmethod
    def of(cls, like: Table, paths: Sequence[str], columns: Sequence[str]) -> "Run | None":
        """None if they must be read one by one, which also finds the words for any fault."""
        if len(paths) == 1 or not isinstance(like, ParquetTable) or not all(map(like.has, columns)):
            return None
        asked = {at for name in columns for at in like.positions_of(name)}
        read = sorted(asked.union(like.worded_positions()))
        try:
            parts = like.read_alike(paths, read, _MOST_BYTES)
            run = cls(like, paths, parts, read) if parts else None
        except (OSError, pa.ArrowException):
            return None
        # Each file has a decimal mark of its own.
        return None if not run or any(_has_comma(run._columns[at]) for at in asked) else run

    def where(self, row: int) -> str:
        file = bisect_right(self._starts, row) - 1
        return f"row {row - self._starts[file] + 1:,} of {printable(self._paths[file])}"

    def every_column(self, start: int, stop: int) -> Iterator[Any]:
        for position in range(len(self.names)):
            yield pa.concat_tables(self._like.read_alike(self._paths, [position]))[0][start:stop]

    def first_rows(self, columns: Sequence[str]) -> list[bytes]:
        """For each file, the hashes that find a copy of it."""
        arrays = [self._array(self.positions_of(name)[0]) for name in columns]
        return _core.hashes_of_starts(arrays, self._starts, FIRST_ROWS)

    def batches(self, columns: Sequence[str], rows: int = BATCH_ROWS) -> Iterator[Batch]:
        yield from super().batches(columns, rows)
        if asked := sorted({self.positions_of(name)[0] for name in without_copied(columns)}):
            arrays, others = (
                list(map(self._array, asked)),
                other_columns(self._columns.items(), asked),
            )
            _core.require_no_totals_in(arrays, others, self._starts, self.where)

    def _array(self, position: int) -> pa.Array:
        return to_arrow(self._columns[position], self.names[position])

    def _read(self, positions: list[int], rows: int) -> Iterator[tuple[int, list[Any]]]:
        if self._starts[-1]:
            yield self._starts[-1], [self._columns[position] for position in positions]


def _has_comma(column: pa.ChunkedArray) -> bool:
    arrays = [getattr(chunk, "dictionary", chunk) for chunk in column.chunks]
    texts = (a.cast(pa.large_binary()).buffers()[2] for a in arrays if a.type in TEXTS + BYTES)
    return any(text and re.search(rb",[0-9]", text) for text in texts)
