"""Parquet files."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from stillfair._tables.nested import inner_fields, inner_values
from stillfair._tables.table import Reading
from stillfair._tables.totals import SourceTable
from stillfair._tables.unpacking import Plain

# Values per batch, over all its columns.
_BATCH_VALUES = 1 << 22
_FEW_VALUES = 1 << 16


class ParquetTable(SourceTable):
    def __init__(self, source: Plain, label: str, reading: Reading, needed: Sequence[str]) -> None:
        self._path = source.path
        with pyarrow.parquet.ParquetFile(self._path) as file:
            self._schema = file.schema_arrow
            self._metadata = file.metadata
        self._steps = [(name,) for name in self._schema.names] + inner_fields(self._schema, needed)
        names = [".".join(steps) for steps in self._steps]
        super().__init__(label, names, reading, self._metadata.num_rows)

    def every_column(self, start: int, stop: int) -> Iterator[Any]:
        sizes = [self._metadata.row_group(g).num_rows for g in range(self._metadata.num_row_groups)]
        starts = [0, *accumulate(sizes)]
        groups = range(bisect_right(starts, start) - 1, bisect_left(starts, stop))
        with pyarrow.parquet.ParquetFile(self._path, metadata=self._metadata) as file:
            # Each read has a fixed cost, which is all that a small file costs.
            is_small = starts[-1] * self._metadata.num_columns <= _FEW_VALUES
            whole = file.read_row_groups(groups, use_threads=False) if is_small else None
            for position, name in enumerate(self.names):
                if whole is not None and position < whole.num_columns:
                    column = whole.column(position)
                else:
                    namesakes = file.read_row_groups(groups, [name])
                    column = namesakes.column(self.names[:position].count(name))
                    column = inner_values(column, self._steps[position])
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
        kinds, varied = (pa.string(), pa.large_string(), pa.string_view()), self._varied()
        texts = [f.name for f in self._schema if f.type in kinds and f.name not in varied]
        with pyarrow.parquet.ParquetFile(
            self._path,
            metadata=self._metadata,
            read_dictionary=texts,
            buffer_size=1 << 20,
            pre_buffer=False,
        ) as file:
            size = min(rows, max(1024, _BATCH_VALUES // max(1, len(names))))
            for batch in file.iter_batches(
                size, columns=unique, use_threads=self.reading.threads != 1
            ):
                # A repeated name reads all of its columns, in the file's order.
                by_name: dict[str, list[Any]] = {}
                for name, array in zip(batch.schema.names, batch.columns, strict=True):
                    by_name.setdefault(name, []).append(array)
                yield len(batch), [inner_values(by_name[s[0]][nth], s) for s, nth in chosen]
