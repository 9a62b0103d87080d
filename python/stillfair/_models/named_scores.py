"""Probabilities that come with the names of their classes."""

import re
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from stillfair._core import InputError, label_key, positive_among
from stillfair._tables.arrays import is_instance
from stillfair._text import listed

# As in p0, prob_yes and P(1).
_AFFIXES = re.compile(r"^.*[\W_](?=\w)|^[a-z]+(?=\d$)|\W+$", re.IGNORECASE)


def by_name(subject: str, labels: Mapping[str, str], wanted: Sequence[str], outputs: Any) -> Any:
    """Named columns in the order of the model's classes, or if it lists none, the positive ones'
    sum. Any other outputs are returned as they are."""
    columns = _columns(outputs)
    if len(columns) < 2:
        return outputs
    if _are_numbered(outputs, list(columns)):
        return np.asarray(outputs)
    whole = tuple(map(str, columns))
    values = [np.asarray(column, float) for column in columns.values()]
    for names in (whole, tuple(_AFFIXES.sub("", name) for name in whole)):
        keys = list(map(label_key, names))
        if labels:
            if sorted(keys) == sorted(labels):
                return np.stack([values[keys.index(key)] for key in labels], axis=1)
            continue
        positive = positive_among(names, wanted, False)
        if any(positive) and len(set(keys)) == len(keys):
            return sum(compress(values, positive))
    # Numbers that are not its classes are their places.
    if labels and (set(keys) == {"0", "1"} or keys == list(map(str, range(len(keys))))):
        return np.stack([values[keys.index(key)] for key in sorted(keys, key=int)], axis=1)
    raise InputError(
        f"{subject} gives the columns {listed(whole)}. "
        + (
            f"Name them after its classes, {listed(labels.values())}."
            if labels
            else "Name the positive ones with --positive, or return one score for each row."
        )
    )


def has_names(outputs: Any) -> bool:
    names = list(_columns(outputs))
    return len(names) > 1 and not _are_numbered(outputs, names)


def _are_numbered(outputs: Any, names: list[Any]) -> bool:
    """A frame that was given no names numbers its columns, and those are not its classes."""
    is_range = is_instance(getattr(outputs, "columns", None), "pandas", "RangeIndex")
    return names == [at if is_range else f"column_{at}" for at in range(len(names))]


def _columns(outputs: Any) -> Mapping[Any, Any]:
    if is_instance(outputs, "pandas", "DataFrame") or is_instance(outputs, "polars", "DataFrame"):
        return {name: outputs[name] for name in outputs.columns}
    if isinstance(outputs, pa.Table | pa.RecordBatch):
        return dict(zip(outputs.column_names, outputs.columns, strict=True))
    if isinstance(outputs, list) and outputs and isinstance(outputs[0], Mapping):
        return {name: [row[name] for row in outputs] for name in outputs[0]}
    return outputs if isinstance(outputs, Mapping) else {}
