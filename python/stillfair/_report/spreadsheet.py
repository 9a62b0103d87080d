"""A result's flat table as CSV that a spreadsheet opens without running anything."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from stillfair._text import printable

# Where a cell starts, also for a spreadsheet that splits at semicolons.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+\-@])")
_NUMBER = re.compile(r"-[\d.,]+([eE][+-]?\d+)?")
# This mark tells a spreadsheet the encoding.
_UTF8 = "\ufeff"


def as_csv(records: Sequence[Mapping[str, Any]]) -> str:
    rows = [dict(_cells(record)) for record in records]
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}))
    writer.writeheader()
    writer.writerows(rows)
    return _UTF8 + text.getvalue()


def as_rows(lines: Iterable[Iterable[Any]]) -> str:
    """A user's own rows, in which a number stays a number even if it was read as text."""
    text = io.StringIO()
    csv.writer(text).writerows([_own_cell(value) for value in line] for line in lines)
    return _UTF8 + text.getvalue()


def _own_cell(value: Any) -> str:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    text = "" if value is None else str(value)
    return text if _NUMBER.fullmatch(text) else _as_text(text)


def _as_text(text: str) -> str:
    return _FORMULA.sub(r"\1'", printable(text))


def _cells(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, Mapping):
            yield from _cells(value, f"{prefix}{name}_")
        elif isinstance(value, str):
            yield prefix + name, _as_text(value)
        else:
            yield prefix + name, value
