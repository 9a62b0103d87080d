"""Python callers' arguments, in the one form that the rest of the package takes."""

import math
import numbers
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from stillfair._core import InputError
from stillfair._tables import Attached
from stillfair._tables.arrays import as_text, columns_of, is_array, is_instance
from stillfair._text import printable

Place = str | os.PathLike[str]


def refuse(option: str, value: Any, wanted: str) -> InputError:
    shown = printable(repr(value))[:80]
    return InputError(f"--{option.replace('_', '-')} is {shown}. Give {wanted}.")


def number(option: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise refuse(option, value, "a number")
    return float(value)


def optional_number(option: str, value: Any) -> float | None:
    return None if value is None else number(option, value)


def whole_number(option: str, value: Any, least: int = 0, below: int = 2**63) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise refuse(option, value, "a whole number")
    if not least <= int(value) < below:
        raise refuse(option, value, f"a whole number from {least} to {below - 1:,}")
    return int(value)


def path_of(option: str, place: Any) -> Path:
    if not isinstance(place, str | os.PathLike) or str(place) in ("", "-") or "\0" in str(place):
        raise refuse(option, place, "a file's path")
    if str(place).endswith("/"):
        raise refuse(option, place, "a file's path, not a folder's")
    return Path(os.path.expanduser(place))


def is_address(value: Any) -> bool:
    return isinstance(value, str) and value.lower().startswith(("http://", "https://"))


def repeated(value: Any) -> list[Any]:
    """A repeatable option's values."""
    if value is None:
        return []
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return [as_text(v) if isinstance(v, bytes) else v for v in (value if several else [value])]


def metrics(value: Any) -> list[str]:
    """The keys of Fairlearn's dict are only labels, and need not say what its functions do."""
    names = repeated(value)
    if isinstance(value, Mapping) or any(map(callable, names)):
        raise InputError(
            "--metric takes names, such as 'recall', and no function or dict, since each metric "
            "needs its own bounds."
        )
    return list(map(str, names))


def comma_list(value: Any) -> list[Any]:
    return (
        [part.strip() for part in value.split(",")] if isinstance(value, str) else repeated(value)
    )


def number_list(option: str, value: Any) -> list[float]:
    if isinstance(value, Mapping):
        value = list(value.values())
    try:
        parts = [float(part) if isinstance(part, str) else part for part in comma_list(value)]
    except ValueError:
        raise refuse(option, value, "numbers with commas between them") from None
    return [number(option, part) for part in parts]


def column(option: str, value: Any) -> str:
    """A column's name, or an array under a name of its own."""
    if isinstance(value, str):
        return value
    if isinstance(value, numbers.Integral):
        return str(value)
    if not is_array(value):
        raise refuse(option, value, "a column's name or an array")
    named = _named_arrays(option, value) if columns_of(value) else None
    name = named[0][0] if named and len(named) == 1 else getattr(value, "name", None)
    return Attached(name if isinstance(name, str) and name else option, value)


def second_probability(value: Any) -> Any:
    """The second of two columns of probabilities, as predict_proba gives them, or else None."""
    if not isinstance(value, np.ndarray) or value.shape[1:] != (2,) or value.dtype.kind != "f":
        return None
    # The margin allows for probabilities that were rounded or kept in half precision.
    is_odd = (np.abs(value[:, 0] + value[:, 1] - 1) > 0.01).any() or (value < 0).any()
    return None if is_odd else value[:, 1:]


def optional_column(option: str, value: Any) -> str | None:
    return None if value is None else column(option, value)


def columns(option: str, value: Any, *, has_table: bool) -> list[str]:
    """One or several columns. Without a table, a flat list can only be one column's values."""
    if (named := _named_arrays(option, value)) is not None:
        if not all(is_array(values) for _, values in named):
            raise refuse(option, value, "an array under each name")
        return [Attached(name, values) for name, values in named]
    # Some of a frame's `columns`. An index of groups repeats its values.
    is_index = is_instance(value, "pandas", "Index")
    if has_table and is_index and value.is_unique and all(isinstance(v, str) for v in value):
        value = list(value)
    if value is None:
        return []
    several = isinstance(value, list | tuple) and all(
        is_array(item) or (has_table and isinstance(item, str)) for item in value
    )
    return [column(option, item) for item in value] if several else [column(option, value)]


def _named_arrays(option: str, value: Any) -> list[tuple[str, Any]] | None:
    if isinstance(value, Mapping):
        return [(str(name), values) for name, values in value.items()]
    if is_instance(value, "pandas", "MultiIndex"):
        levels = enumerate(value.names)
        return [
            (str(name or f"{option} {at + 1}"), value.get_level_values(at)) for at, name in levels
        ]
    if isinstance(value, np.ndarray) and value.ndim == 2 and value.shape[1] > 1:
        # A matrix that lies the other way would make a column of each row.
        if value.shape[1] > len(value):
            raise InputError(f"--{option} has shape {value.shape}. Give one row for each person.")
        return [(f"{option} {at + 1}", value[:, at]) for at in range(value.shape[1])]
    if is_instance(value, "pandas", "DataFrame"):
        return [(name if isinstance(name, str) else option, each) for name, each in value.items()]
    return columns_of(value)
