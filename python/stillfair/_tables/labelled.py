"""Stata, SPSS and SAS files, read by ReadStat. The columns asked for are held in memory."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from stillfair._core import InputError, TableState, label_key
from stillfair._tables.arrays import sliceable, text_array, to_arrow
from stillfair._tables.formats import endings_of
from stillfair._tables.table import Batch, Reading
from stillfair._tables.totals import SourceTable
from stillfair._tables.unpacking import Plain
from stillfair._text import listed, name_key, printable, quoted

_FORMATS: dict[str, tuple[str, Any]] = {
    ".dta": ("Stata", pyreadstat.read_dta),
    ".sav": ("SPSS", pyreadstat.read_sav),
    ".zsav": ("SPSS", pyreadstat.read_sav),
    ".por": ("SPSS portable", pyreadstat.read_por),
    ".sas7bdat": ("SAS", pyreadstat.read_sas7bdat),
    ".xpt": ("SAS transport", pyreadstat.read_xport),
}
_CODE = ".code"


class LabelledTable(SourceTable):
    """A value is read as its label if it has one, and NAME.code holds the values as stored.

    What the file declares to be missing is missing in both.
    """

    def __init__(self, file: Plain, label: str, reading: Reading, needed: Sequence[str]) -> None:
        ending = endings_of(file.name)[0]
        reading.refuse(label, "columns", "delimiter", "sheet", *["encoding"] * (ending == ".por"))
        super().__init__(label, [], reading, None)
        self._path, (self._kind, self._reader) = file.path, _FORMATS[ending]
        self._about = self._load(metadataonly=True)[1]
        stored, wanted = self._about.column_names, set(map(name_key, needed))
        coded = [name for name in stored if name_key(name + _CODE) in wanted]
        self._sources = [*stored, *coded]
        self.names = [*stored, *(name + _CODE for name in coded)]
        self._labels = self._about.variable_value_labels
        if shown := [name for name in stored if name in self._labels and name_key(name) in wanted]:
            remedy = f"{quoted(shown[0] + _CODE)} has the stored values"
            self.notes = [f"Read {listed(shown)} by the file's value labels. {remedy}."]
            self.label = f"{label} (read by its value labels; {remedy})"

    def _load(self, **options: Any) -> tuple[dict[str, Any], Any]:
        if self.reading.encoding is not None:
            options["encoding"] = self.reading.encoding
        try:
            return self._reader(self._path, output_format="dict", **options)  # type: ignore[no-any-return]
        except (
            pyreadstat.ReadstatError,
            pyreadstat.PyreadstatError,
            ValueError,
            OverflowError,
        ) as error:
            cause = "" if isinstance(error, UnicodeError) else f": {printable(str(error))}"
            raise InputError(
                f"{self.label} cannot be read as a {self._kind} file{cause.rstrip('.')}. It may "
                "be cut short. If its text is in an older encoding, give it, such as --encoding "
                "cp1252."
            ) from None

    def every_column(self, start: int, stop: int) -> list[Any]:
        return self._columns(range(len(self.names)), row_offset=start, row_limit=stop - start)

    def _read(self, positions: list[int], rows: int) -> Iterator[tuple[int, list[Any]]]:
        columns = self._columns(positions or [0])
        yield len(columns[0]), columns[: len(positions)]

    def _columns(self, positions: Sequence[int], **options: int) -> list[pa.Array]:
        stored = self._load(usecols=list({self._sources[at] for at in positions}), **options)[0]
        return [self._column(at, stored[self._sources[at]]) for at in positions]

    def _column(self, position: int, stored: Any) -> pa.Array:
        name = self._sources[position]
        values = to_arrow(sliceable(stored, name), name)
        # ReadStat widens Stata's floats, and a stored 0.7 must still reach a threshold of 0.7.
        if self._about.readstat_variable_types[name] == "float" and values.type == pa.float64():
            values = values.cast(pa.float32())
        if name not in self._labels:
            return values
        coded = values.dictionary_encode()
        labels = _distinct(self._labels[name])
        texts = text_array([labels.get(v) or _plain(v) for v in coded.dictionary.to_pylist()])
        # --missing may name either the value or its label.
        is_missing = self._listed_missing(coded.dictionary) | self._listed_missing(texts)
        shown = texts if self.names[position] == name else coded.dictionary
        return shown.take(pa.array(np.arange(len(shown)), mask=is_missing)).take(coded.indices)

    def _listed_missing(self, values: pa.Array) -> Any:
        flags = np.zeros(len(values), bool)
        batch = Batch(self, 0, len(values), {})
        if self.state.missing_values and (rows := TableState.listed_missing(batch, values)):
            rows.unpack(flags)
        return flags


def _distinct(labels: dict[Any, str]) -> dict[Any, str]:
    """A label takes its value along if it is shared, or is "None", which would pass for missing."""
    uses = Counter([*map(label_key, labels.values()), "none"])
    return {
        value: label if uses[label_key(label)] == 1 else f"{label} ({_plain(value)})"
        for value, label in labels.items()
        if label.strip()
    }


def _plain(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
