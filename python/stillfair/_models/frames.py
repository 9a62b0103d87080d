"""A batch's rows, in the form that a model's own library takes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stillfair._core import ColumnType, InputError, TableState, label_codes
from stillfair._tables import Batch
from stillfair._tables.arrays import flags_of, is_instance
from stillfair._tables.features import decoded, stored_numbers, typed
from stillfair._text import quoted

# Some rows of a batch, or None for all.
Picked = NDArray[np.int64] | None
_MISSING, _UNSEEN = -1, -2


class Features(NamedTuple):
    """The columns that one model reads, in its order."""

    batch: Batch
    columns: tuple[str, ...]
    # The positions that the caller named as categorical.
    categorical: frozenset[int] = frozenset()

    def has_pandas_categories(self) -> bool:
        return any(map(self.batch.is_pandas_category, self.columns))

    def own_rows(
        self,
        picked: Picked,
        names: Sequence[str] | None,
        labels: Mapping[int, Sequence[Any]] | None = None,
        earlier: dict[str, str] | None = None,
        *,
        polars: bool = True,
        texts: Collection[int] = (),
    ) -> Any:
        """The caller's own kind of table if there is one, and otherwise a pandas frame.

        A model may write to it. `earlier` keeps each column's NumPy kind from batch to batch.
        A file's columns at the positions `texts` stay as written, even if they look like numbers.
        """
        earlier = {} if earlier is None else earlier
        native = self.batch.native
        rows = slice(None) if picked is None else picked
        if polars and is_instance(native, "polars", "DataFrame"):
            frame = native[rows][:, self._positions()]
            for at, flags in self._listed_missing(rows):
                frame.replace_column(at, frame[:, at].clone().scatter(np.flatnonzero(flags), None))
        elif is_instance(native, "pandas", "DataFrame"):
            frame = native.iloc[rows].iloc[:, self._positions()].copy()
            for at, flags in self._listed_missing(rows):
                frame.isetitem(at, frame.iloc[:, at].mask(flags))
        elif isinstance(native, np.ndarray) and names is None:
            matrix = native[rows].take(self._positions(), axis=1)
            for at, flags in self._listed_missing(rows):
                if matrix.dtype.kind != "f":
                    matrix = matrix.astype(float if matrix.dtype.kind in "biu" else object)
                matrix[flags, at] = np.nan
            return matrix
        else:
            kinds = TableState.types_around(self.batch, self.columns)
            columns = (
                self._typed(
                    at, ColumnType.text if at in texts else kind, (labels or {}).get(at), earlier
                )
                for at, kind in enumerate(kinds)
            )
            frame = _frame([values[rows].copy() for values in columns], self.columns)
        if names is not None:
            frame.columns = list(names)
        return frame

    def coded_rows(
        self, picked: Picked, names: Sequence[str] | None, inputs: Sequence[Mapping[str, Any]]
    ) -> Any:
        """Numbers and pandas categories, for a library that takes nothing else. `inputs` are the
        engine's."""
        rows = slice(None) if picked is None else picked
        columns = []
        for source in inputs:
            column, labels = source["column"], source["labels"]
            if labels is not None:
                import pandas

                codes = label_codes(self.batch, column, labels, source["refuses_unseen"])[rows]
                columns.append(pandas.Categorical.from_codes(np.maximum(codes, _MISSING), labels))
            else:
                values = stored_numbers(self.batch, column)[rows]
                columns.append(values.astype(float, copy=False))
        if names is None and all(isinstance(values, np.ndarray) for values in columns):
            return np.stack(columns, axis=1)
        return _frame(columns, names or range(len(columns)))

    def numbers(self, position: int, kind: str) -> NDArray[Any]:
        """The column in that NumPy type. Only a float may round its values."""
        column = self.columns[position]
        values = stored_numbers(self.batch, column)
        with np.errstate(invalid="ignore", over="ignore"):
            cast: NDArray[Any] = values.astype(kind)
        if cast.dtype.kind != "f" and (changed := cast != values).any():
            raise InputError(
                f"The model reads {quoted(column)} as {kind}, but it holds {values[changed][0]}."
            )
        return cast

    def texts(self, position: int) -> NDArray[Any]:
        """The column as it is written, even if it looks like numbers. None is missing."""
        texts = typed(self.batch, self.columns[position], ColumnType.text, categorical=True)
        return np.asarray(texts.to_numpy(zero_copy_only=False))

    def respelled(self, position: int, labels: Sequence[Any]) -> NDArray[Any]:
        """The column's values as the model spells them, with NaN for missing ones."""
        column = self.columns[position]
        codes = label_codes(self.batch, column, plain_labels(labels), False)
        known = [*labels, None, None if None in labels else np.nan]
        values = np.fromiter(known, object).take(codes)
        if (unseen := np.flatnonzero(codes == _UNSEEN)).size:
            rows = decoded(self.batch.known(column)).take(unseen)
            values[unseen] = rows.to_numpy(zero_copy_only=False)
        return values

    def _listed_missing(self, rows: Any) -> Iterator[tuple[int, NDArray[np.bool_]]]:
        """The positions that hold values of --missing, and which of these rows do."""
        for at, column in enumerate(self.columns if self.batch.table.state.missing_values else ()):
            if listed := TableState.listed_missing(self.batch, self.batch.column(column)):
                yield at, flags_of([listed])[rows]

    def _positions(self) -> list[int]:
        return [self.batch.table.positions_of(column)[0] for column in self.columns]

    def _typed(
        self, position: int, kind: ColumnType, labels: Sequence[Any] | None, earlier: dict[str, str]
    ) -> Any:
        """By the labels that the model knows for it, or else by its own type."""
        column = self.columns[position]
        if any(isinstance(label, str | bool) for label in labels or ()):
            values = self.respelled(position, labels or ())
        else:
            if labels and kind in (ColumnType.text, ColumnType.mistyped):
                kind = ColumnType.real
            array = typed(self.batch, column, kind, categorical=position in self.categorical)
            if pa.types.is_boolean(array.type) and array.null_count:
                array = array.cast(pa.float64())
            values = array.to_numpy(zero_copy_only=False)
            if values.dtype.kind == "O":
                values = np.where(np.asarray(array.is_null()), np.nan, values)
            # Stored whole numbers turn into floats at their first gap, and stay so.
            if earlier.get(column) == "f" and values.dtype.kind in "iu":
                values = values.astype(float)
            earlier[column] = values.dtype.kind
        if position not in self.categorical:
            return values
        import pandas

        return pandas.Categorical(values)


def plain_labels(labels: Sequence[Any]) -> list[Any]:
    """As the engine takes them: numbers, booleans, None, and all else as text."""
    values = (label.item() if isinstance(label, np.generic) else label for label in labels)
    return [value if isinstance(value, Number | None) else str(value) for value in values]


def _frame(columns: Sequence[Any], names: Sequence[Any]) -> Any:
    import pandas

    return pandas.DataFrame(dict(enumerate(columns)), copy=False).set_axis(list(names), axis=1)
