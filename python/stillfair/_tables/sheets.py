"""Spreadsheets, read by calamine. A sheet, of a million rows at most, is held in memory."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
)

from stillfair._core import InputError, Storage
from stillfair._tables.arrays import text_array
from stillfair._tables.header import SEARCHED_ROWS, HeadedTable, Header, find_header, require_header
from stillfair._tables.table import Batch, Reading, without_copied
from stillfair._tables.unpacking import Plain, opened_archive
from stillfair._text import listed, name_key, printable, quoted


class SheetTable(HeadedTable):
    def __init__(self, file: Plain, label: str, reading: Reading, needed: Sequence[str]) -> None:
        self._needed = needed
        try:
            with CalamineWorkbook.from_path(file.path) as book:
                names = _sheets_allowed(book.sheet_names, reading.sheet, label)
                try:
                    sheets, is_ods = _sheets_of(book, names, merges=True), False
                except MergedCellsNotSupported:
                    sheets, is_ods = _sheets_of(book, names, merges=False), True
        except CalamineError as error:
            cause = printable(str(error))
            raise InputError(f"{label} cannot be read as a spreadsheet: {cause}") from None

        headers: dict[str, Header] = {}
        for name, sheet in sheets.items():
            top = (
                [_text_of(cell) for cell in row]
                for row in sheet.to_python(False, 2 * SEARCHED_ROWS)
            )
            if found := find_header(top, needed, reading.columns):
                headers[name] = found
        best = max(headers, key=lambda name: headers[name].fit, default="")
        header = require_header(headers.get(best), label, reading.columns)
        super().__init__(f"{label} (sheet {quoted(best)})", header.names, reading, None)
        rivals = [name for name in headers if headers[name].fit[:2] == header.fit[:2]]
        if len(rivals) > 1 and all(map(self.has, needed)):
            raise InputError(
                f"Several sheets of {label} hold these columns: {listed(rivals)}. "
                "Choose one with --sheet."
            )
        self.notes = header.notes(self.label)
        self._has_unread_merges = is_ods and _has_merged_rows(file, label)
        merges = [] if is_ods else sheets[best].merged_cell_ranges
        self._cells = [
            row
            for row in _unmerged(sheets[best], merges, header.data_starts)
            if any(cell != "" and _text_of(cell).strip() for cell in row)
        ]
        self.rows = len(self._cells)

    def storage(self, name: str) -> Storage:
        cells = (row[at] for at in self.positions_of(name) for row in self._cells)
        has_fractions = any(isinstance(cell, float) and not cell.is_integer() for cell in cells)
        return Storage.untyped_numbers if has_fractions else Storage.untyped

    def _own_batches(self, columns: list[str], rows: int) -> Iterator[Batch]:
        # A sheet that is only compared with another has been judged before.
        for name in without_copied(columns) if self.may_hold_totals else ():
            for at in self.positions_of(name):
                self._require_readable(name, [row[at] for row in self._cells])
        return super()._own_batches(columns, rows)

    def _require_readable(self, name: str, cells: list[Any]) -> None:
        missing = {"", *map(name_key, self.reading.missing)}
        for row, cell in enumerate(cells):
            if isinstance(cell, CellError) and name_key(_text_of(cell)) not in missing:
                raise InputError(
                    f"Column {quoted(name)} has {quoted(cell.value)} in {self.where(row)}. Mend "
                    "its formula, or give that as --missing."
                )
        if self._has_unread_merges and "" in cells:
            raise InputError(
                f"Column {quoted(name)} has nothing in {self.where(cells.index(''))}. It may be "
                "merged with the cell above, which cannot be read from .ods. Save the file as xlsx."
            )

    def _read(self, positions: list[int], rows: int) -> Iterator[tuple[int, list[Any]]]:
        for start in range(0, len(self._cells), rows):
            cells = self._cells[start : start + rows]
            yield len(cells), [self._column(cells, position) for position in positions]

    def _cells_between(self, start: int, stop: int) -> list[Any]:
        return [self._column(self._cells[start:stop], at) for at in range(len(self.names))]

    def _column(self, cells: list[list[Any]], position: int) -> Any:
        mark = "," if self.reading.decimal in ("comma", ",") else "."
        return text_array([_text_of(row[position], mark) for row in cells])


def _sheets_allowed(names: list[str], wanted: str | None, label: str) -> list[str]:
    if wanted is None:
        return names
    found = [name for name in names if name_key(name) == name_key(str(wanted))]
    if not found:
        raise InputError(f"{label} has no sheet {quoted(str(wanted))}. It has {listed(names, 30)}.")
    return found


def _sheets_of(
    book: CalamineWorkbook, names: list[str], *, merges: bool
) -> dict[str, CalamineSheet]:
    return {name: book.get_sheet_by_name(name, load_merged_cells=merges) for name in names}


def _has_merged_rows(ods: Plain, label: str) -> bool:
    with opened_archive(ods, label) as archive:
        return bool(re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")))


def _unmerged(sheet: CalamineSheet, merges: list[Any], first_row: int) -> list[list[Any]]:
    """The rows from `first_row` on. A cell merged downwards holds its value in each of its rows."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, _) in merges:
        if first_row <= top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows[first_row:]


def _text_of(cell: Any, decimal_mark: str = ".") -> str:
    if isinstance(cell, CellError):
        # A lookup that found nothing is a missing value. Any other error is a broken formula.
        return "" if cell.value in ("#N/A", "#NULL!") else cell.value
    if not isinstance(cell, float):
        return str(cell)
    return str(int(cell)) if cell.is_integer() else str(cell).replace(".", decimal_mark)
