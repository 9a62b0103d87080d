"""Hands a black box some rows of the pool, in the form that it takes them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from stillfair._arguments import is_address
from stillfair._call import Call
from stillfair._core import ColumnType, Storage
from stillfair._models.plain import plain
from stillfair._queries.endpoint import Endpoint, Pacing
from stillfair._tables import Batch, Reading, open_table
from stillfair._tables.arrays import is_instance
from stillfair._tables.features import typed


class BlackBox:
    """It answers for the engine's QueryHost, which explains each member."""

    def __init__(self, call: Call, model: Any = None) -> None:
        self.endpoint = Endpoint(model, Pacing.of(call)) if is_address(model) else None
        self.address = self.endpoint and self.endpoint.address
        self.reading = Reading(decimal=call.reading.decimal, missing=call.reading.missing)
        self._data = data = call.data
        self.has_own_frame = (
            is_instance(data, "pandas", "DataFrame")
            or is_instance(data, "polars", "DataFrame")
            or (isinstance(data, np.ndarray) and data.ndim == 2)
        )
        if self.has_own_frame:
            # A matrix has no names but those of `columns`.
            self.reading = replace(self.reading, columns=call.reading.columns)

    def hold(
        self, pool: list[Batch], features: list[str], types: list[ColumnType], declared: list[str]
    ) -> None:
        self._pool, self._declared = pool, declared
        self._types = dict(zip(features, types, strict=True))

    def picked(self, rows: list[int], columns: Sequence[str]) -> Batch:
        if self.has_own_frame:
            table = getattr(self._data, "iloc", self._data)[np.array(rows)]
        else:
            table = {name: array.take(rows) for name, array in self._features.items()}
        [batch] = open_table(table, self.reading).batches(columns, len(rows))
        return batch

    def posted(self, rows: list[int], features: Sequence[str]) -> Any:
        assert self.endpoint is not None
        columns = {name: self._features[name].take(rows).to_pylist() for name in features}
        return plain(self.endpoint.predictions(columns))

    def close(self) -> None:
        if self.endpoint:
            self.endpoint.close()

    @cached_property
    def _features(self) -> dict[str, pa.Array]:
        """Each has one type in every request, whichever rows that holds."""
        return {name: self._whole(name, kind) for name, kind in self._types.items()}

    def _whole(self, name: str, kind: ColumnType) -> pa.Array:
        declared = name in self._declared
        # A server may know true and false as two labels, spelled as the file has them.
        is_written = self._pool[0].storage(name) != Storage.typed
        if self.endpoint and declared and is_written and kind == ColumnType.boolean:
            kind = ColumnType.text
        parts = [typed(batch, name, kind, categorical=declared) for batch in self._pool]
        if len(kinds := {part.type for part in parts}) > 1:
            common = pa.int64() if all(map(pa.types.is_integer, kinds)) else pa.float64()
            parts = [part.cast(common, safe=False) for part in parts]
        return pa.concat_arrays(parts)
