"""Parquet files."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.parquet
from pyarrow import types

from stillfair._tables.arrays import TEXTS
from stillfair._tables.nested import inner_fields, inner_values
from stillfair._tables.runs import JoinableTable, Run
from stillfair._tables.table import Reading
from stillfair._tables.unpacking import Plain

# Values per batch, over all its columns.
_BATCH_VALUES = 1 << 22
_FEW_VALUES = 1 << 16
# Once they are read, when a repeated text takes far more room.
_MOST_JOINED_BYTES = 1 << 24


class ParquetTable(JoinableTable):
    def __init__(self, source: Plain, label: str, reading: Reading, needed: Sequence[str]) -> None:
        self._path = source.path
        with self._opened() as file:
            self._schema = file.schema_arrow
            self._metadata = file.metadata
            self._leaves = file.reader.column_paths
        self._steps = [(name,) for name in self._schema.names] + inner_fields(self._schema, needed)
        names = [".".join(steps) for steps in self._steps]
        super().__init__(label, names, reading, self._metadata.num_rows)

    @contextmanager
    def _opened(self, **options: Any) -> Iterator[Any]:
        with pa.OSFile(self._path) as source:
            yield pyarrow.parquet.ParquetFile(source, pre_buffer=False, **options)

    def every_column(self, start: int, stop: int) -> Iterator[Any]:
        return self._columns_between(range(len(self.names)), start, stop)

    def _worded_positions(self) -> list[int]:
        """The columns that are not of plain numbers, and so could label a line of totals."""
        return [
            position
            for position, kind in enumerate(self._schema.types)
            if not (types.is_integer(kind) or types.is_floating(kind) or types.is_nested(kind))
        ]

    def run_of_alike(self, paths: Sequence[str], asked: set[int]) -> Run[Any] | None:
        read = sorted(asked.union(self._worded_positions()))
        if not (parts := self.read_alike(paths, read, _MOST_JOINED_BYTES)):
            return None
        columns = dict(zip(read, pa.concat_tables(parts).combine_chunks().columns, strict=True))
        return _ParquetRun(self, paths, [part.num_rows for part in parts], columns)

    def read_alike(
        self, paths: Sequence[str], positions: Sequence[int], room: float = math.inf
    ) -> list[pa.Table]:
        """These columns of each file. Nothing unless all are small and have this schema, and their
        bytes fit the `room`."""
        if not len(set(self.names)) == len(self.names) == len(self._schema):
            return []
        names = {self.names[position] for position in positions}
        leaves = [at for at, steps in enumerate(self._leaves) if steps[0] in names]
        schema, most_rows = self._metadata.schema, _FEW_VALUES // len(self.names)
        parts = []
        for path in paths:
            with pa.OSFile(path) as source:
                reader = pyarrow.parquet.ParquetReader()
                reader.open(source, pre_buffer=False, arrow_extensions_enabled=True)
                # `metadata.schema` would make a cycle, and leave each footer to the collector.
                own = pyarrow.parquet.ParquetSchema(reader.metadata)
                if reader.metadata.num_rows > most_rows or not own.equals(schema):
                    return []
                parts.append(reader.read_all(leaves, use_threads=False))
            if (room := room - parts[-1].get_total_buffer_size()) < 0:
                return []
        return parts if leaves else []

    def _searched_between(
        self, start: int, stop: int, asked: Mapping[int, pa.Array]
    ) -> Iterable[tuple[int, Any]]:
        held = {p: last[start - stop :] for p, last in asked.items() if len(last) >= stop - start}
        if unread := sorted({*self._worded_positions(), *asked} - held.keys()):
            held.update(zip(unread, self._columns_between(unread, start, stop), strict=True))
        return sorted(held.items())

    def _columns_between(self, positions: Sequence[int], start: int, stop: int) -> Iterator[Any]:
        sizes = [self._metadata.row_group(g).num_rows for g in range(self._metadata.num_row_groups)]
        starts = [0, *accumulate(sizes)]
        groups = range(bisect_right(starts, start) - 1, bisect_left(starts, stop))
        with self._opened(metadata=self._metadata) as file:
            # Each read has a fixed cost, which is all that a small file costs.
            is_small = starts[-1] * self._metadata.num_columns <= _FEW_VALUES
            tops = list(dict.fromkeys(self._steps[position][0] for position in positions))
            whole = file.read_row_groups(groups, tops, use_threads=False) if is_small else None
            for position in positions:
                name, steps = self.names[position], self._steps[position]
                read = file.read_row_groups(groups, [name]) if whole is None else whole
                namesakes = read.schema.get_all_field_indices(steps[0])
                column = read.column(namesakes[self._steps[:position].count(steps)])
                column = inner_values(column, steps)
                yield column.slice(start - starts[groups[0]], stop - start)

    def _varied(self) -> set[str]:
        """Columns such as ids, which take more room than codes would. Coding them is slow."""
        if self._metadata.num_rows <= _FEW_VALUES:
            return set()
        chunks = map(self._metadata.row_group(0).column, range(self._metadata.num_columns))
        return {c.path_in_schema for c in chunks if c.total_uncompressed_size > 3 * c.num_values}

    def _read(self, positions: list[int], rows: int) -> Iterator[tuple[int, list[Any]]]:
        names = [self.names[position] for position in positions]
        chosen = [(self._steps[p], names[:at].count(names[at])) for at, p in enumerate(positions)]
        unique = list(dict.fromkeys(names))
        # Text stays as the file's own codes, so each distinct value is looked at once.
        varied = self._varied()
        texts = [f.name for f in self._schema if f.type in TEXTS and f.name not in varied]
        with self._opened(
            metadata=self._metadata, read_dictionary=texts, buffer_size=1 << 20
        ) as file:
            size = min(rows, max(1024, _BATCH_VALUES // max(1, len(names))))
            is_large = self._metadata.num_rows * len(names) > _FEW_VALUES
            for batch in file.iter_batches(
                size, columns=unique, use_threads=is_large and self.reading.threads != 1
            ):
                # A repeated name reads all of its columns, in the file's order.
                by_name: dict[str, list[Any]] = {}
                for name, array in zip(batch.schema.names, batch.columns, strict=True):
                    by_name.setdefault(name, []).append(array)
                yield len(batch), [inner_values(by_name[s[0]][nth], s) for s, nth in chosen]


class _ParquetRun(Run[ParquetTable]):
    def every_column(self, start: int, stop: int) -> Iterator[Any]:
        for position in range(len(self.names)):
            yield pa.concat_tables(self.like.read_alike(self.paths, [position]))[0][start:stop]
