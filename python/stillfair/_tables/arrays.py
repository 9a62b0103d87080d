"""Users' arrays as Arrow arrays of the types that the C++ library reads.

Arrays are built from buffers where possible: `pyarrow.array` imports pandas, which takes longer
than a small audit.
"""

import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stillfair._core import Bits, InputError, distinct_codes
from stillfair._text import quoted

TEXTS = (pa.string(), pa.large_string(), pa.string_view())
BYTES = (pa.binary(), pa.large_binary())
_READABLE = {*(pa.from_numpy_dtype(np.dtype(code)) for code in "?bBhHiIqQfd"), *TEXTS, *BYTES}
_FEW_ROWS = 100_000


def is_instance(value: Any, module: str, *classes: str) -> bool:
    """`isinstance` for a library that need not be installed, without importing it."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, c) for c in classes))


def is_array(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (
        hasattr(value, "__array__") and hasattr(value, "__len__")
    )


def columns_of(value: Any) -> list[tuple[str, Any]] | None:
    """The names and columns of a frame of any library, or None for anything else."""
    if is_instance(value, "pandas", "DataFrame"):
        return [(str(name), column) for name, column in value.items()]
    if is_instance(value, "polars", "DataFrame"):
        return list(zip(value.columns, value, strict=True))
    if isinstance(value, pa.Table | pa.RecordBatch):
        return list(zip(value.column_names, value.columns, strict=True))
    if isinstance(value, np.ndarray) and value.dtype.names:
        return [(name, value[name]) for name in value.dtype.names]
    return None


def bool_array(bits: Bits) -> pa.Array:
    return pa.Array.from_buffers(pa.bool_(), len(bits), [None, pa.py_buffer(bits.words)])


def takeable(array: pa.Array) -> pa.Array:
    """Arrow cannot take rows from views."""
    return array.cast(pa.large_string()) if array.type == pa.string_view() else array


def without(array: pa.Array, rows: Bits) -> pa.Array:
    """The array with these rows missing."""
    if not rows.count():
        return array
    positions = np.arange(len(array))
    buffers = [pa.py_buffer((~rows).words), pa.py_buffer(positions)]
    return takeable(array).take(pa.Array.from_buffers(pa.int64(), len(array), buffers))


def flags_of(parts: Sequence[Bits]) -> NDArray[np.bool_]:
    flags = np.empty(sum(map(len, parts)), bool)
    start = 0
    for part in parts:
        part.unpack(flags[start : start + len(part)])
        start += len(part)
    return flags


def text_array(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


def rows_blank_in(columns: Iterable[pa.Array], rows: int) -> Bits | None:
    """The rows that are blank in every column, or None. It stops at the first that shows so."""
    blank = ~Bits(rows)
    for column in columns:
        blank &= Bits.blank_in(column)
        if not blank.count():
            return None
    return blank


def sliceable(values: Any, name: str) -> Any:
    """One column as a NumPy or chunked Arrow array, without a copy where it has such a form."""
    if (named := columns_of(values)) is not None:
        if len(named) != 1:
            raise InputError(f"{quoted(name)} has {len(named):,} columns. Give one of them.")
        values = named[0][1]
    if is_instance(values, "pandas", "Series", "Index"):
        values = values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
    if is_instance(values, "pandas", "Categorical") and _has_no_plain_form(values.categories):
        values = values.rename_categories(str)
    elif _has_no_plain_form(values):
        values = list(values)
    if hasattr(values, "__arrow_array__") or is_instance(values, "pandas", "Categorical"):
        values = _converted(values)
    if isinstance(values, pa.Array):
        return pa.chunked_array([values])
    if hasattr(values, "__arrow_c_stream__"):
        return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array(values)
    # As objects, so that NumPy does not turn a list's None or NaN into text.
    array = np.array(values, object) if isinstance(values, list | tuple) else np.asanyarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = (array.A if isinstance(array, np.matrix) else array)[:, 0]
    if array.ndim != 1:
        raise InputError(f"{quoted(name)} has shape {array.shape}. Give one value for each row.")
    return array


def _has_no_plain_form(values: Any) -> bool:
    """Arrow would hold a period as its serial number, and a Polars object as its address."""
    kind = type(getattr(values, "dtype", None)).__name__
    return kind in ("PeriodDtype", "IntervalDtype", "Object", "Int128", "UInt128")


def to_arrow(values: Any, name: str, *, may_nest: bool = False) -> pa.Array:
    """A NumPy or Arrow array as one Arrow array of booleans, numbers or text."""
    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    elif isinstance(values, np.ndarray):
        values = _from_numpy(values)
    kind = values.type
    if kind in _READABLE or (pa.types.is_dictionary(kind) and kind.value_type in _READABLE):
        return values
    try:
        if pa.types.is_dictionary(kind):
            return to_arrow(takeable(to_arrow(values.dictionary, name)).take(values.indices), name)
        if pa.types.is_run_end_encoded(kind):
            rows = np.arange(values.offset, values.offset + len(values))
            runs = np.searchsorted(np.from_dlpack(values.run_ends), rows, "right")
            return takeable(to_arrow(values.values, name)).take(_from_numpy(runs))
        if isinstance(kind, pa.BaseExtensionType) or pa.types.is_fixed_size_binary(kind):
            return _as_text(values.to_pylist())
        if pa.types.is_decimal(kind):
            return _from_decimal(values)
        return values.cast(pa.float32() if kind == pa.float16() else pa.large_string())
    except pa.ArrowException:
        if may_nest:
            return values
        raise InputError(
            f"Column {quoted(name)} holds {kind}. Give one number, text or boolean for each row."
        ) from None


def _from_decimal(values: pa.Array) -> pa.Array:
    # By way of text, which gives the nearest double.
    doubles = values.cast(pa.large_string()).cast(pa.float64())
    if values.type.scale and not (np.abs(doubles.to_numpy(zero_copy_only=False)) >= 2**53).any():
        return doubles
    # A double would round a long id.
    with suppress(pa.ArrowInvalid):
        whole = values.cast(pa.decimal256(76, 0))
        with suppress(pa.ArrowInvalid):
            return whole.cast(pa.int64())
        return whole.cast(pa.large_string())
    return doubles


def _from_numpy(values: np.ndarray) -> Any:
    if isinstance(values, np.ma.MaskedArray):
        return _converted(values)
    if values.dtype.kind not in "biuf":
        return _converted_once_each(values) if len(values) > _FEW_ROWS else _converted(values)
    stored = values.dtype.newbyteorder("=") if values.itemsize <= 8 else np.float64
    values = np.ascontiguousarray(values, stored)
    if values.dtype.kind == "b":
        return bool_array(Bits.from_bools(values))
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])


def _converted_once_each(values: np.ndarray) -> Any:
    """Repeated texts have the same bytes, or the same object's address, and need one conversion."""
    if values.dtype.kind not in "OU" or not isinstance(values[0], str):
        return _converted(values)
    raw = values.tobytes() if values.dtype.kind == "O" else np.ascontiguousarray(values).view("u1")
    offsets = np.arange(len(values) + 1, dtype=np.int64) * values.itemsize
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(raw)]
    items = pa.Array.from_buffers(pa.large_binary(), len(values), buffers)
    if (codes := distinct_codes(items)) is None:
        return _converted(values)
    examples = np.empty(int(codes.max()) + 1, np.intp)
    examples[codes] = np.arange(len(values))
    return _converted(values[examples]).dictionary_encode().take(_from_numpy(codes))


def _converted(values: Any) -> Any:
    try:
        converted = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        # Objects of mixed types: 1 and "1" are one value, so all can be text.
        return _as_text(values)
    return converted.combine_chunks() if isinstance(converted, pa.ChunkedArray) else converted


def as_text(value: Any) -> str:
    """Bytes stand for the text that they spell, if they spell one."""
    with suppress(UnicodeError):
        if isinstance(value, bytes) and value.decode().rstrip("\0").isprintable():
            return value.decode()
    return str(value)


def _as_text(values: Any) -> pa.Array:
    def is_missing(value: Any) -> bool:
        if isinstance(value, float | np.floating):
            return bool(np.isnan(value))
        return value is None or type(value).__name__ in ("NAType", "NaTType")

    def text_of(value: Any) -> str:
        text = as_text(value)
        # A fourth decimal keeps a stored 1.125 from ever being read as a thousand and more.
        return (
            text + "0"
            if isinstance(value, Number) and text[-4:-3] == "." and text[-3:].isdigit()
            else text
        )

    return text_array(["" if is_missing(value) else text_of(value) for value in values])
