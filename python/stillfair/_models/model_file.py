"""A model in our own format, which docs/model-format.md describes."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stillfair._core import Imported, InputError, save_model


@dataclass(frozen=True)
class EncodedModel:
    """A model that reads a table's columns. It can stand wherever a fitted model can."""

    imported: Imported
    # How its columns' cells were written, which an ONNX file needs.
    _raw_values: list[Any] = field(default_factory=list, repr=False, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return EncodedModel.from_dict, (self.to_dict(),), {"_raw_values": self._raw_values}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model as JSON, or as ONNX if `path` ends in .onnx, in one step."""
        save_model(Path(path), self.imported, self._raw_values)

    def to_dict(self) -> dict[str, Any]:
        return dict(json.loads(self.imported.for_library()))

    @staticmethod
    def from_dict(document: Any) -> "EncodedModel":
        imported = Imported.of(json.dumps(document).encode())
        if imported.format != Imported.Format.stillfair:
            raise InputError("The document is not a stillfair model.")
        return EncodedModel(imported)
