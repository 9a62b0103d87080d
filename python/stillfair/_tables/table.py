"""What every source of rows offers: its column names, and batches of the columns asked for."""

import difflib
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stillfair._core import Bits, InputError, Storage, TableState
from stillfair._tables.arrays import is_instance, rows_blank_in, sliceable, to_arrow, without
from stillfair._text import listed, name_key, quoted, tidy

BATCH_ROWS = 1 << 20
# The types that the engine scores as they are.
_SCORED = {np.dtype(name) for name in ("float64", "float32", "int64", "int32", "uint8", "bool")}
# Such a name is taken for a file only if there is one.
_MODEL_PATH = re.compile(r"/|\.(txt|cbm|bin|model)$")


@dataclass(frozen=True)
class Reading:
    """How to read a file that cannot be read without being told."""

    columns: Sequence[str] | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    threads: int = 0
    # Files of fewer rows may share a batch.
    joins_under: int = 0

    def refuse(self, label: str, *options: str) -> None:
        """Refuses those of these options that were given, for a format that has no use for them."""
        for option in options:
            if getattr(self, option) is not None:
                raise InputError(f"--{option} does not apply to {label}. Leave it out.")


class Attached(str):
    """The name of an array given beside the table. It stands wherever a column's name can."""

    values: Any
    # Its pandas index, if it has one.
    labels: Any

    def __new__(cls, name: str, values: Any) -> Self:
        attached = super().__new__(cls, name)
        attached.values = sliceable(values, name)
        labels = getattr(values, "index", None)
        attached.labels = labels if hasattr(labels, "equals") else None
        return attached

    # Two arrays may share a name with each other, or with a column.
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other


class Copied(str):
    """The name of a column that is only passed on, and so may hold lists or records."""


def _as_models_write(name: str) -> tuple[str, str]:
    """Its key as LightGBM respells a feature, and as scikit-learn's converter to ONNX does."""
    in_onnx = re.sub(r"^(?=[0-9])|[^\w+]", "_", name)
    return name_key(name).replace(" ", "_"), name_key(in_onnx)


def without_copied(names: Iterable[str]) -> list[str]:
    return [name for name in names if not isinstance(name, Copied)]


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of a table. The engine's Batch explains each method."""

    table: "Table"
    first_row: int
    rows: int
    arrays: dict[str, pa.Array]
    # All that was opened, such as the folder of which `table` is one file.
    source: "Table | None" = None
    _known: dict[str, pa.Array] = field(default_factory=dict, init=False)

    def column(self, name: str) -> pa.Array:
        return self.arrays[name] if name in self.arrays else to_arrow(self.in_place(name), name)

    def in_place(self, name: str) -> NDArray[Any] | None:
        return None if name in self.arrays else self.native[:, self.table.positions_of(name)[0]]

    def storage(self, name: str) -> Storage:
        is_own = not isinstance(name, Attached) and self.table.has(name)
        return self.table.storage(name) if is_own else Storage.beside_table

    def known(self, name: str) -> pa.Array:
        if name not in self._known:
            array = self.column(name)
            rows = self.table.state.missing_values and TableState.listed_missing(self, array)
            self._known[name] = without(array, rows) if rows else array
        return self._known[name]

    def known_numbers(self, name: str) -> NDArray[Any]:
        return TableState.known_numbers(self, name)

    def part(self, start: int, rows: int) -> "Batch":
        rows = min(rows, self.rows - start)
        arrays = {name: array.slice(start, rows) for name, array in self.arrays.items()}
        return Batch(self.table, self.first_row + start, rows, arrays, self.source)

    def is_callers_frame(self) -> bool:
        return self.native is not None

    def matrix(self) -> int:
        kind = self.native.dtype if isinstance(self.native, np.ndarray) else np.dtype(object)
        return (kind.kind in "biuf") + (kind.kind in "iu" and kind.itemsize > 2)

    def is_pandas_category(self, name: str) -> bool:
        is_frame = is_instance(self.native, "pandas", "DataFrame")
        return is_frame and self._native_types[self.table.positions_of(name)[0]].name == "category"

    @cached_property
    def _native_types(self) -> list[Any]:
        return list(self.native.dtypes)

    def every_batch(self) -> Iterable["Batch"]:
        source = self.source
        return source.batches(list(self.arrays)) if source and source.can_be_read_again else [self]

    def where(self, row: int) -> str:
        return self.table.where(self.first_row + row)

    def empty_rows(self) -> Bits | None:
        return self._empty_rows

    # A stream cannot look back, and the engine may keep its batches to read them again.
    @cached_property
    def _empty_rows(self) -> Bits | None:
        blank = rows_blank_in((self.arrays[n] for n in without_copied(self.arrays)), self.rows)
        if blank is None:
            return None
        others = self.table.every_column(self.first_row, self.first_row + self.rows)
        if others is None:
            return None
        try:
            everywhere = rows_blank_in((to_arrow(column, "") for column in others), self.rows)
        except InputError:  # a column of lists, say
            return None
        return everywhere and everywhere & blank

    @cached_property
    def native(self) -> Any:
        """These rows of the user's own frame or array, or None for a file."""
        return self.table.native(self.first_row, self.first_row + self.rows)


class Table(ABC):
    # Whether points tend to separate thousands, as in a file with semicolons.
    points_are_ambiguous = False
    splits_at_commas = False

    def __init__(
        self, label: str, names: Sequence[str], reading: Reading, rows: int | None
    ) -> None:
        self.label = label
        self.names = list(names)
        self.reading = reading
        self.rows = rows
        self.notes: list[str] = []

    @abstractmethod
    def _own_batches(self, columns: list[str], rows: int) -> Iterator[Batch]: ...

    def where(self, row: int) -> str:
        return f"row {row + 1:,}" + (f" of {self.label}" if self.label else "")

    def native(self, start: int, stop: int) -> Any:
        return None

    def every_column(self, start: int, stop: int) -> Iterable[Any] | None:
        """A range of the batch last read, in each column. None if no row of it can be empty."""
        return None

    def storage(self, name: str) -> Storage:
        return Storage.typed

    @property
    def is_read_in_place(self) -> bool:
        """Whether models need no columns from it, as they can read a NumPy matrix where it lies."""
        rows = self.native(0, 1)
        is_matrix = type(rows) is np.ndarray and rows.dtype in _SCORED and rows.flags.aligned
        return is_matrix and not self.state.missing_values

    @property
    def can_be_read_again(self) -> bool:
        """As files and whole tables can, and a stream cannot."""
        return self.rows is not None or hasattr(self, "paths")

    @property
    def dialect(self) -> str:
        return f"{type(self)} {self.points_are_ambiguous}"

    @cached_property
    def state(self) -> TableState:
        state = TableState(self.reading.missing, self.reading.decimal, self.reading.threads)
        state.label, state.dialect = self.label, self.dialect
        state.splits_at_commas = self.splits_at_commas
        state.rows, state.can_be_read_again = self.rows, self.can_be_read_again
        return state

    def has(self, name: str) -> bool:
        return name_key(name) in self._positions

    def positions_of(self, name: str) -> list[int]:
        """The columns of this name: those spelled exactly so, or else in any letter case."""
        key = name_key(name)
        found = self._positions.get(key) or [
            at for at, own in enumerate(self.names) if key in _as_models_write(own)
        ]
        if not found:
            raise InputError(self._no_such_column(name))
        if len(found) == 1:
            return found
        return [position for position in found if tidy(self.names[position]) == tidy(name)] or found

    def batches(self, columns: Sequence[str], rows: int = BATCH_ROWS) -> Iterator[Batch]:
        """Batches of at most `rows` rows, of columns named in the table or `Attached`."""
        attached = [name for name in columns if isinstance(name, Attached)]
        self._require_rows(attached, self.rows)
        first_row = 0
        named = [name for name in columns if not isinstance(name, Attached)]
        for batch in self._own_batches(named, rows):
            stop = first_row + batch.rows
            for name in attached:
                if len(name.values) < stop:
                    raise InputError(
                        f"{quoted(name)} has {len(name.values):,} values, fewer than the rows."
                    )
                batch.arrays[name] = to_arrow(name.values[first_row:stop], name)
            yield replace(batch, source=self)
            first_row = stop
        if not self.can_be_read_again:
            self.state.end()
        self._require_rows(attached, first_row)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            positions.setdefault(name_key(name), []).append(position)
        return positions

    def _no_such_column(self, name: str) -> str:
        close = difflib.get_close_matches(name_key(name), self._positions, n=1)
        meant = self._fields_called(name) or [self.names[self._positions[key][0]] for key in close]
        guess = f" Did you mean {' or '.join(map(quoted, meant[:3]))}?" if meant else ""
        has = f"Its columns are {listed(self.names, 30)}." if self.names else "It has no columns."
        if not guess and _MODEL_PATH.search(name) and not os.path.exists(name):
            guess = " Nor is there a model file of that name."
        return f"There is no column {quoted(name)} in {self.label or 'the table'}.{guess} {has}"

    def _fields_called(self, name: str) -> list[str]:
        """Those inside other fields, as doc.sex is for sex."""
        return [own for own in self._dotted_names if name_key(own).endswith("." + name_key(name))]

    @cached_property
    def _dotted_names(self) -> list[str]:
        return self.names

    @staticmethod
    def _require_rows(attached: list[Attached], rows: int | None) -> None:
        for name in attached:
            if rows is not None and len(name.values) != rows:
                raise InputError(
                    f"{quoted(name)} has {len(name.values):,} values, but there are {rows:,} rows."
                )


class ColumnTable(Table):
    """A table whose columns are read by position."""

    @abstractmethod
    def _read(self, positions: list[int], rows: int) -> Iterator[tuple[int, list[Any]]]:
        """Yields a number of rows, and these columns' arrays. `rows` is the preferred number."""

    def _own_batches(self, columns: list[str], rows: int) -> Iterator[Batch]:
        found = {name: self.positions_of(name) for name in columns}
        positions = sorted({position for each in found.values() for position in each})
        judged = {position for name in without_copied(columns) for position in found[name]}
        first_row = 0
        for size, read in self._read(positions, rows):
            whole = {
                p: to_arrow(a, self.names[p], may_nest=p not in judged)
                for p, a in zip(positions, read, strict=True)
            }
            for name, (first, *others) in found.items():
                if not all(whole[first].equals(whole[other]) for other in others):
                    raise InputError(
                        f"{len(others) + 1} columns are named {quoted(name)}, and their values "
                        "differ. Rename or remove all but the one that you mean."
                    )
            for start in range(0, size, rows):
                arrays = {name: whole[each[0]] for name, each in found.items()}
                if size > rows:
                    arrays = {name: array.slice(start, rows) for name, array in arrays.items()}
                yield Batch(self, first_row + start, min(rows, size - start), arrays)
            first_row += size
