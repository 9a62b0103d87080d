"""Which rows' outcomes, or groups, are worth getting for a check or an audit?"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from stillfair import _arguments as arguments
from stillfair import _core
from stillfair._call import Call, command
from stillfair._core import InputError
from stillfair._report.spreadsheet import as_rows
from stillfair._request import request_of
from stillfair._results.label import LabelResult
from stillfair._tables import Table, open_table
from stillfair._tables.features import decoded
from stillfair._tables.opened import Opened
from stillfair._tables.spark import is_spark
from stillfair._tables.table import Batch, Copied
from stillfair._text import printable


@command(
    "data labels group decision update truth metric positive truth_positive threshold "
    "update_threshold top rule epsilon scale min_ratio small_groups delta bound within bins "
    "reference min_share count weight max_weight id cluster max_cluster group_probability "
    "missing_group classes cutoffs range drop_missing missing missing_truth features categorical "
    "trust_pickle columns delimiter encoding decimal sheet against write force policy seed threads"
)
def label(call: Call) -> LabelResult:
    """Chooses `labels` rows to get outcomes for or, with `group_probability`, groups.

    Give the options of the check that will use them or, with no `update`, of the audit. Rows that
    have a label already are not chosen again. Judge the whole table afterwards, with
    `missing_truth="random"` or `missing_group="random"`. `write` saves the chosen rows as CSV.
    """
    if call.labels is None:
        raise InputError("Give --labels: how many rows to choose.")
    labels = arguments.whole_number("labels", call.labels, 1)
    if is_spark(call.data):
        raise InputError(
            "label gives the positions of rows, and a Spark DataFrame's have none. Save it as "
            "Parquet, and give that."
        )
    path = None if call.write is None else arguments.path_of("write", call.write)
    if path and path.suffix.lower() != ".csv":
        raise InputError("--write saves CSV. Give a name that ends in .csv.")
    request, pool = request_of(call), _Pool(call)
    request.read(pool.opened, None)
    result = LabelResult.of(_core.label(request, labels, pool.has_column))
    if path is None:
        return result._with(notes=[*result.notes, "--write saves the rows, and --json lists them."])
    _write(path, as_rows(pool.lines(result.rows)).encode(errors="backslashreplace"), call.force)
    return result._with(notes=[*result.notes, f"Wrote the rows to {printable(str(path))}."])


def _write(path: Path, content: bytes, force: bool) -> None:
    if not force and path.exists() and path.read_bytes() not in (b"", content):
        raise InputError(
            f"{printable(str(path))} exists, and may hold labels of an earlier round. Choose "
            "another file, or replace it with --force."
        )
    _core.write_atomically(path, content)


@dataclass(frozen=True)
class _Kept(Opened):
    """Keeps the batches of a table that cannot be read again."""

    batches: list[Batch]

    def __iter__(self) -> Iterator[Batch]:
        for batch in super().__iter__():
            self.batches.append(batch)
            yield batch


@dataclass
class _Pool:
    """The call's rows, opened once."""

    call: Call
    table: Table = field(init=False)
    kept: list[Batch] = field(default_factory=list)

    def _open(self, columns: list[str], missing: Sequence[str]) -> Table:
        if not hasattr(self, "table"):
            reading = replace(self.call.reading, missing=tuple(missing))
            self.table = open_table(self.call.data, reading, columns)
        return self.table

    def has_column(self, name: str, others: list[str], missing: Sequence[str]) -> bool:
        return self._open(others, missing).has(name)

    def opened(self, columns: list[str], missing: Sequence[str], rows: int, _joins: int) -> Opened:
        table = self._open(columns, missing)
        if self.call.write is None or table.can_be_read_again:
            return Opened(table, columns, rows)
        return _Kept(
            table, list(dict.fromkeys([*columns, *map(Copied, table.names)])), rows, self.kept
        )

    def lines(self, rows: list[int]) -> Iterator[Iterable[Any]]:
        """A header, then each row's position and all of its columns."""
        names, position = [Copied(name) for name in self.table.names], "position"
        while self.table.has(position):
            position += "_"
        yield [position, *names]
        first = 0
        for batch in self.kept or (self.table.batches(names) if names else ()):
            own = rows[bisect_left(rows, first) : bisect_left(rows, first + batch.rows)]
            if places := [row - first for row in own]:
                columns = (decoded(batch.column(name)).take(places).to_pylist() for name in names)
                yield from zip(own, *columns, strict=True)
            first += batch.rows
        if not names:
            yield from zip(rows)
