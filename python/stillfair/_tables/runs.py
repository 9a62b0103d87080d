"""Small files with the same columns as one table, since each table and batch has a fixed cost."""

import re
from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, Generic, TypeVar

import pyarrow as pa

from stillfair import _core
from stillfair._tables.arrays import BYTES, TEXTS, to_arrow
from stillfair._tables.copies import FIRST_ROWS
from stillfair._tables.folders import Listing
from stillfair._tables.formats import JSON_LINES_ENDINGS, PARQUET_ENDINGS
from stillfair._tables.table import BATCH_ROWS, Batch, ColumnTable, without_copied
from stillfair._tables.totals import SourceTable, other_columns
from stillfair._text import printable

_Like = TypeVar("_Like", bound=SourceTable)
_MOST_FILES = 100
_SMALL_BYTES = 1 << 18


class JoinableTable(SourceTable):
    @abstractmethod
    def run_of_alike(self, paths: Sequence[str], asked: set[int]) -> "Run[Any] | None":
        """These small files' rows, if all are like this one."""


def stretches_of(
    paths: Sequence[str], listing: Listing, kinds: Iterable[object]
) -> list[list[int]]:
    """The files' numbers, with neighbours together if they are small, of one kind, and in the first
    file's format."""
    endings = next((e for e in (PARQUET_ENDINGS, JSON_LINES_ENDINGS) if paths[0].endswith(e)), ())
    stretches: list[list[int]] = []
    last = None
    for index, (path, kind) in enumerate(zip(paths, kinds, strict=True)):
        status = listing[path]
        fits = path.endswith(endings) and status and status.st_size <= _SMALL_BYTES
        if not (fits and last == [kind] and len(stretches[-1]) < _MOST_FILES):
            stretches.append([])
        stretches[-1].append(index)
        last = [kind] if fits else None
    return stretches


def run_of(like: SourceTable, paths: Sequence[str], columns: Sequence[str]) -> "Run[Any] | None":
    """None if they must be read one by one, which also finds the words for any fault."""
    if not isinstance(like, JoinableTable) or not all(map(like.has, columns)):
        return None
    asked = {at for name in columns for at in like.positions_of(name)}
    try:
        run = like.run_of_alike(paths, asked)
    except (OSError, UnicodeError, pa.ArrowException, _core.InputError):
        return None
    if not run or max(run.sizes) >= like.reading.joins_under:
        return None
    # Each file has a decimal mark of its own.
    return None if any(_has_comma(run.columns[at]) for at in asked) else run


class Run(ColumnTable, Generic[_Like]):
    def __init__(
        self,
        like: _Like,
        paths: Sequence[str],
        sizes: list[int],
        columns: Mapping[int, pa.ChunkedArray],
    ) -> None:
        """`columns` are those asked for and those that may hold words, by position."""
        self.like, self.paths, self.sizes, self.columns = like, paths, sizes, columns
        self._starts = [0, *accumulate(sizes)]
        super().__init__(printable(paths[0]), like.names, like.reading, self._starts[-1])
        # The engine judges a file by its format and its size, and must find what each would show.
        self.state.dialect, self.state.rows = like.dialect, max(sizes)

    def where(self, row: int) -> str:
        file = bisect_right(self._starts, row) - 1
        return f"row {row - self._starts[file] + 1:,} of {printable(self.paths[file])}"

    def first_rows(self, columns: Sequence[str]) -> list[bytes]:
        """For each file, the hashes that find a copy of it."""
        arrays = [self._array(self.positions_of(name)[0]) for name in columns]
        return _core.hashes_of_starts(arrays, self._starts, FIRST_ROWS)

    def batches(self, columns: Sequence[str], rows: int = BATCH_ROWS) -> Iterator[Batch]:
        yield from super().batches(columns, rows)
        if asked := sorted({self.positions_of(name)[0] for name in without_copied(columns)}):
            arrays, others = (
                list(map(self._array, asked)),
                other_columns(self.columns.items(), asked),
            )
            _core.require_no_totals_in(arrays, others, self._starts, self.where)

    def _array(self, position: int) -> pa.Array:
        return to_arrow(self.columns[position], self.names[position])

    def _read(self, positions: list[int], rows: int) -> Iterator[tuple[int, list[Any]]]:
        if self._starts[-1]:
            yield self._starts[-1], [self.columns[position] for position in positions]


def _has_comma(column: pa.ChunkedArray) -> bool:
    arrays = [getattr(chunk, "dictionary", chunk) for chunk in column.chunks]
    texts = (a.cast(pa.large_binary()).buffers()[2] for a in arrays if a.type in TEXTS + BYTES)
    return any(text and re.search(rb",[0-9]", text) for text in texts)
