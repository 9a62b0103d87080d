"""CSV and its relatives. Every cell is read as text, so no type is guessed from the first rows."""

import codecs
import csv
import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.csv

from stillfair._core import InputError, Storage
from stillfair._tables.arrays import bool_array, rows_blank_in
from stillfair._tables.header import HeadedTable, find_header, require_header
from stillfair._tables.table import Reading
from stillfair._tables.unpacking import Plain
from stillfair._tables.unquoted import has_letters, pieces_of, worded_blocks
from stillfair._text import counted, listed, name_key, quoted

_DELIMITERS = ",;\t|"
_BLOCK_BYTES = 1 << 22


class DelimitedTable(HeadedTable):
    def __init__(self, file: Plain, label: str, reading: Reading, needed: Sequence[str]) -> None:
        self._bytes = file.opened
        self._needed = needed
        self.label = label
        self._quotes_checked = False
        self._encoding = _encoding_named(reading.encoding)
        found, searched, first_line = [], None, ""
        for delimiter in _delimiters_allowed(reading.delimiter):
            if searched and delimiter not in first_line:
                continue
            with self._rows(delimiter) as rows:
                if each := find_header(islice(rows, searched), needed, reading.columns):
                    found.append((each, delimiter))
            # Only another split of the same line can beat a first line that has every column.
            if (
                each
                and not reading.columns
                and each.fit[:3] == (len(set(map(name_key, needed))), True, 0)
            ):
                searched, first_line = 1, first_line + "".join(each.names)
        best, self._delimiter = max(found, key=lambda pair: pair[0].fit, default=(None, ","))
        header = require_header(best, label, reading.columns)
        rivals = [delimiter for other, delimiter in found if other.fit == header.fit]
        if reading.columns and len(header.names) > 1 and len(rivals) > 1:
            raise InputError(
                f"{label} splits into {len(header.names)} columns at each of {listed(rivals)}. "
                "Say which with --delimiter."
            )
        with self._rows(self._delimiter) as rows:
            for _ in islice(rows, header.data_starts):
                pass
            self._lines_before_data = rows.line_num
            self._first_cells = next(rows, None)
        super().__init__(label, header.names, reading, None)
        self._block_bytes = max(_BLOCK_BYTES, 256 * len(self.names))
        self.notes = header.notes(label)
        self.points_are_ambiguous = self._delimiter == ";"
        self.splits_at_commas = self._delimiter == ","

    def storage(self, name: str) -> Storage:
        return Storage.untyped

    @contextmanager
    def _rows(self, delimiter: str, *, strict: bool = False) -> Iterator[Any]:
        encoding = "utf-8-sig" if self._encoding == "utf-8" else self._encoding
        limit = csv.field_size_limit(sys.maxsize)
        try:
            with self._bytes() as stream, io.TextIOWrapper(stream, encoding, newline="") as text:
                yield csv.reader(text, delimiter=delimiter, strict=strict)
        except UnicodeError:
            raise InputError(self._wrong_encoding()) from None
        finally:
            csv.field_size_limit(limit)

    def _read(self, positions: list[int], rows: int) -> Iterator[tuple[int, list[Any]]]:
        first_row = 0
        for block in self._blocks(positions) if self._first_cells is not None else ():
            if any(b"\n" in (text := _bytes_of(array)) or b"\r" in text for array in block.columns):
                self._require_closed_quotes()
            if empty := rows_blank_in(block.columns, len(block)):
                block = block.filter(bool_array(~empty))
            asked = [block.column(str(position)) for position in positions]
            # Every word is at hand here, so totals are found anywhere in the file.
            others = block.drop_columns(list(map(str, positions))).columns
            self._require_no_totals(first_row, asked, others)
            first_row += len(block)
            yield len(block), asked

    def _blocks(self, positions: list[int]) -> Iterator[pa.RecordBatch]:
        """Each has the columns asked for and all that hold words, named by their positions."""
        done = 0
        for block in self._worded_blocks(positions):
            if block is None:
                break
            done += len(block)
            yield block
        else:
            return
        with self._bytes() as stream:
            for block in self._parsed(
                stream, positions, self._block_bytes, self._lines_before_data
            ):
                if done < len(block):
                    yield block.slice(done)
                done = max(0, done - len(block))

    def _worded_blocks(self, positions: list[int]) -> Iterator[pa.RecordBatch | None]:
        def parse(piece: memoryview, only: Sequence[str]) -> list[pa.RecordBatch]:
            return list(self._parsed(pa.BufferReader(piece), positions, len(piece) + 1, 0, only))

        worded = (at for at, cell in enumerate(self._first_cells or ()) if has_letters(cell))
        kept = {str(at) for at in (*positions, *worded) if at < len(self.names)}
        if self._encoding != "utf-8" or not 0 < 2 * len(kept) <= len(self.names):
            yield None
            return
        with self._bytes() as stream:
            pieces = pieces_of(stream, self._block_bytes, self._lines_before_data)
            delimiters = self._delimiter.encode() * (len(self.names) - 1)
            yield from worded_blocks(pieces, parse, kept, delimiters)

    def _parsed(
        self, stream: Any, positions: list[int], size: int, skipped: int, only: Sequence[str] = ()
    ) -> Iterator[pa.RecordBatch]:
        ragged: list[Any] = []

        def on_ragged_row(row: Any) -> str:
            if not row.text.strip(self._delimiter + ' \t\xa0"\x1a'):
                return "skip"
            ragged.append(row)
            return "error"

        names = [str(position) for position in range(len(self.names))]
        types = dict.fromkeys(only or names, pa.binary())
        types |= {names[position]: pa.string() for position in positions}
        try:
            with pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    use_threads=False,
                    block_size=size,
                    skip_rows=skipped,
                    column_names=names,
                    encoding=self._encoding,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self._delimiter,
                    newlines_in_values=True,
                    invalid_row_handler=on_ragged_row,
                ),
                pyarrow.csv.ConvertOptions(column_types=types, include_columns=only),
            ) as reader:
                yield from reader
        except UnicodeError:
            raise InputError(self._wrong_encoding()) from None
        except pa.ArrowInvalid as error:
            if "UTF8" in str(error):
                raise InputError(self._wrong_encoding()) from None
            if "Empty CSV file" in str(error):
                return
            self._require_closed_quotes()
            if ragged:
                raise InputError(self._ragged_row(ragged[0])) from None
            # Arrow's message quotes a whole row, if it could not decode it for the handler.
            if "CSV parse error" in str(error):
                raise InputError(self._wrong_encoding()) from None
            raise

    def _require_closed_quotes(self) -> None:
        """Refuses a stray quote, which would otherwise swallow the rows after it into one cell."""
        if self._quotes_checked:
            return
        with self._rows(self._delimiter, strict=True) as rows:
            last_good_line = 0
            try:
                for _ in rows:
                    last_good_line = rows.line_num
            except csv.Error:
                raise InputError(
                    f"Line {last_good_line + 1:,} of {self.label} opens a quote that is not "
                    "properly closed. Close it, and double any quote inside a value."
                ) from None
        self._quotes_checked = True

    def _ragged_row(self, row: Any) -> str:
        return (
            f"{self.where(row.number - self._lines_before_data - 1).replace('row', 'Row', 1)} has "
            f"{counted(row.actual_columns, 'cell')} where there are {row.expected_columns} "
            "columns. Remove it if it is not data, and put quotes around "
            "values that hold the delimiter. If the header is short of names, give --columns."
        )

    def _wrong_encoding(self) -> str:
        return (
            f"{self.label} is not {self._encoding} text. Give its encoding, such as --encoding "
            "cp1252 (Excel on Windows) or --encoding utf-16, or save it as UTF-8. A file in "
            "another format needs its ending, such as .parquet, .xlsx, .dta or .gz."
        )

    def _no_such_column(self, name: str) -> str:
        if "\0" in "".join(self.names):
            return self._wrong_encoding()
        return (
            f"{super()._no_such_column(name)} If the file has no header, give --columns; if its "
            "delimiter is not a comma, semicolon, tab or bar, give --delimiter."
        )


def _bytes_of(array: pa.Array) -> bytes:
    data = array.buffers()[2]
    return b"" if data is None else data.to_pybytes()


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
