"""CSV and its relatives. Every cell is read as text, so no type is guessed from the first rows."""

import codecs
import csv
import io
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from typing import Any

import pyarrow as pa

from stillfair._core import DelimitedBlock, DelimitedReader, InputError, Storage
from stillfair._tables.header import HeadedTable, Header, find_header, require_header
from stillfair._tables.table import Reading
from stillfair._tables.unpacking import Plain
from stillfair._tables.window import Window
from stillfair._text import counted, listed, quoted

_DELIMITERS = ",;\t|"
_BLOCK_BYTES = 1 << 23
_LONGEST_ROW = 1 << 28
_FIRST_LINE_BYTES = 1 << 16
_LINE = rb"[^\r\n]*+(?:\r\n?+|\n)"
_MARK = b"(?:%s)?+" % codecs.BOM_UTF8


class DelimitedTable(HeadedTable):
    def __init__(self, file: Plain, label: str, reading: Reading, needed: Sequence[str]) -> None:
        self._file = file
        self._needed = needed
        self.label = label
        self.reading = reading
        self._encoding = _encoding_named(reading.encoding)
        delimiters = _delimiters_allowed(reading.delimiter)
        if found := self._at_first_line(delimiters):
            header, self._delimiter = found
            self._lines_before_data = header.data_starts
        else:
            header, self._delimiter = self._searched_for(delimiters)
            with self._rows(self._delimiter) as rows:
                for _ in islice(rows, header.data_starts):
                    pass
                self._lines_before_data = rows.line_num
            if self._lines_before_data > header.data_starts:
                self._require_closed_quotes(header.data_starts)
        super().__init__(label, header.names, reading, None)
        self.notes = header.notes(label)
        self.points_are_ambiguous = self._delimiter == ";"
        self.splits_at_commas = self._delimiter == ","

    def _at_first_line(self, delimiters: str) -> tuple[Header, str] | None:
        with self._utf8() as stream:
            if not (first := re.match(b"%s(%s)" % (_MARK, _LINE), stream.read(_FIRST_LINE_BYTES))):
                return None
            given = self.reading.columns
            return _header_in(
                first[1].decode(), tuple(self._needed), given and tuple(given), delimiters
            )

    def _searched_for(self, delimiters: str) -> tuple[Header, str]:
        given, found = self.reading.columns, []
        for delimiter in delimiters:
            with self._rows(delimiter) as rows:
                if each := find_header(rows, self._needed, given):
                    found.append((each, delimiter))
        best, chosen = max(found, key=lambda pair: pair[0].fit, default=(None, ","))
        header = require_header(best, self.label, given)
        rivals = [delimiter for other, delimiter in found if other.fit == header.fit]
        if given and len(header.names) > 1 and len(rivals) > 1:
            raise InputError(
                f"{self.label} splits into {len(header.names)} columns at each of "
                f"{listed(rivals)}. Say which with --delimiter."
            )
        return header, chosen

    def storage(self, name: str) -> Storage:
        return Storage.untyped

    @contextmanager
    def _utf8(self) -> Iterator[Any]:
        with self._file.opened() as stream:
            try:
                yield pa.transcoding_input_stream(stream, self._encoding, "utf-8")
            except UnicodeError:
                raise InputError(self._wrong_encoding()) from None

    @contextmanager
    def _rows(self, delimiter: str, *, strict: bool = False) -> Iterator[Any]:
        limit = csv.field_size_limit(sys.maxsize)
        try:
            with self._utf8() as stream, io.TextIOWrapper(stream, "utf-8-sig", newline="") as text:
                yield csv.reader(text, delimiter=delimiter, strict=strict)
        finally:
            csv.field_size_limit(limit)

    def _read(self, positions: list[int], rows: int) -> Iterator[tuple[int, list[Any]]]:
        reader = DelimitedReader(self._delimiter, len(self.names), positions, self.reading.threads)
        first_row = 0

        def where(row: int) -> str:
            return self.where(first_row + row)

        with self._utf8() as stream:
            window = Window(stream, max(_BLOCK_BYTES, 256 * len(self.names)))
            above = re.compile(b"%s(?:%s){%d}" % (_MARK, _LINE, self._lines_before_data))
            while not (skipped := above.match(window.text.data)):
                if window.is_end:
                    return
                window.drop(0)
            start = skipped.end()
            while True:
                text, is_end = window.text[start:], window.is_end
                block = reader.read(text, is_end, where if self.may_hold_totals else None)
                self._require_whole_rows(block, first_row, len(text))
                if is_end and not first_row:
                    self.rows = block.rows
                if block.rows:
                    yield block.rows, [self._array(*each) for each in block.columns()]
                if is_end:
                    return
                window.drop(start + block.used)
                first_row, start = first_row + block.rows, 0

    def _array(self, offsets: Any, text: Any, is_ascii: bool) -> pa.Array:
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
        array = pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)
        try:
            array.validate(full=not is_ascii)
        except pa.ArrowInvalid:
            raise InputError(self._wrong_encoding()) from None
        return array

    def _require_whole_rows(self, block: DelimitedBlock, first_row: int, size: int) -> None:
        is_too_long = not block.used and size > _LONGEST_ROW
        if not (block.may_have_lost_rows or block.ragged or is_too_long):
            return
        self._require_closed_quotes()
        row = self.where(first_row + block.rows).replace("row", "Row", 1)
        if is_too_long:
            raise InputError(f"{row} is longer than the limit of {_LONGEST_ROW >> 20} MB.")
        if not block.ragged:
            raise InputError(f"{self.label} has a quote that is not properly closed.")
        raise InputError(
            f"{row} has {counted(block.ragged, 'cell')} where there are {len(self.names)} "
            "columns. Remove it if it is not data, and put quotes around "
            "values that hold the delimiter. If the header is short of names, give --columns."
        )

    def _require_closed_quotes(self, first_rows: int | None = None) -> None:
        """Refuses a stray quote, which would otherwise swallow the rows after it into one cell."""
        with self._rows(self._delimiter, strict=True) as rows:
            last_good_line = 0
            try:
                for _ in islice(rows, first_rows):
                    last_good_line = rows.line_num
            except csv.Error:
                raise InputError(
                    f"Line {last_good_line + 1:,} of {self.label} opens a quote that is not "
                    "properly closed. Close it, and double any quote inside a value."
                ) from None

    def _wrong_encoding(self) -> str:
        return (
            f"{self.label} is not {self._encoding} text. Give its encoding, such as --encoding "
            "cp1252 (Excel on Windows) or --encoding utf-16, or save it as UTF-8. A file in "
            "another format needs its ending, such as .parquet, .xlsx, .dta or .gz."
        )

    def _no_such_column(self, name: str) -> str:
        if "\0" in "".join(self.names):
            return self._wrong_encoding()
        if self.names and re.match(r'\[?\s*\{\s*"', self.names[0]):
            return (
                f"{self.label} looks like JSON, which is read only from a file that ends in .json "
                "or .jsonl. Save it under such a name."
            )
        return (
            f"{super()._no_such_column(name)} If the file has no header, give --columns; if its "
            "delimiter is not a comma, semicolon, tab or bar, give --delimiter."
        )


@lru_cache(maxsize=8)
def _header_in(
    line: str, needed: tuple[str, ...], given: tuple[str, ...] | None, delimiters: str
) -> tuple[Header, str] | None:
    """Where a file's first line settles it, no later one could fit better. A folder's files
    mostly share that line."""
    found = []
    for delimiter in filter(line.__contains__, delimiters):
        rows = csv.reader([line, "\n"], delimiter=delimiter)
        header = find_header([next(rows)], needed, given)
        if not header or rows.line_num > 1:
            return None
        found.append((header, delimiter))
    if not found or (given and len(found) > 1):
        return None
    best = max(found, key=lambda pair: pair[0].fit)
    return best if best[0].is_sure else None


@lru_cache(maxsize=8)
def _encoding_named(name: str | None) -> str:
    try:
        "".encode(name or "utf-8")
        return codecs.lookup(name or "utf-8").name.removesuffix("-sig")
    except LookupError:
        raise InputError(
            f"--encoding is {quoted(str(name))}. Use a name such as utf-8, cp1252 or utf-16."
        ) from None


def _delimiters_allowed(given: str | None) -> str:
    if given is None:
        return _DELIMITERS
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise InputError(f"--delimiter is {quoted(given)}. Give one character, tab or space.")
    return delimiter
