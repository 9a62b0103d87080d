"""A batch's columns as live models get them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stillfair._core import Bits, ColumnType
from stillfair._tables.arrays import BYTES, TEXTS, bool_array, takeable, without
from stillfair._tables.table import Batch, Table


def columns_to_read(table: Table, columns: Sequence[str]) -> list[str]:
    """Those to ask `Table.batches` for. A NumPy matrix is read in place, so it needs none."""
    for column in columns:
        table.positions_of(column)
    return [] if table.is_read_in_place else list(columns)


def stored_numbers(batch: Batch, column: str) -> NDArray[Any]:
    """The column's numbers, with NaN for missing ones. A double would round a long integer."""
    if (values := batch.in_place(column)) is not None:
        return values
    array = batch.known(column)
    is_whole = array.type == pa.int64() and not array.null_count
    return np.from_dlpack(array) if is_whole else batch.known_numbers(column)


def decoded(array: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(array.type):
        return takeable(array.dictionary).take(array.indices)
    return takeable(array)


def typed(batch: Batch, name: str, kind: ColumnType, *, categorical: bool) -> pa.Array:
    """The column in that type, with nulls for missing values. Refuses a slip among numbers."""
    array = decoded(batch.known(name))
    if kind == ColumnType.text or (categorical and kind == ColumnType.mistyped):
        array = array if array.type in BYTES else array.cast(pa.large_string())
        return without(array, Bits.blank_in(array))
    if array.type not in TEXTS + BYTES:
        return array
    if kind == ColumnType.whole:
        import pyarrow.compute

        # A double would round a long one.
        return pyarrow.compute.utf8_trim_whitespace(array.cast(pa.large_string())).cast(pa.int64())
    numbers = batch.known_numbers(name)
    if kind == ColumnType.boolean:
        flags = bool_array(Bits.from_bools(numbers == 1))
        return without(flags, Bits.from_bools(np.isnan(numbers)))
    return pa.array(numbers, from_pandas=True)
