"""Finds the header of a sheet or a text file: the first row that holds the columns asked for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from stillfair._core import InputError
from stillfair._tables.totals import SourceTable
from stillfair._text import counted, name_key, quoted

SEARCHED_ROWS = 200
_NUMBER = re.compile(r"[-+]?[0-9.,]*[0-9](e[-+]?[0-9]+)?")


class HeadedTable(SourceTable):
    """A file that does not set its names apart, so that what was taken for them may be data."""

    _needed: Sequence[str] = ()

    def _no_such_column(self, name: str) -> str:
        has_names = any(self.has(each) or self._fields_called(each) for each in self._needed)
        if self.reading.columns or not self.names or has_names:
            return super()._no_such_column(name)
        return (
            f"There is no column {quoted(name)} in {self.label}, nor any other that was asked for. "
            "Check the names against its header."
        )


@dataclass(frozen=True)
class Header:
    names: list[str]
    # The rows before the data, and how many of them are neither empty nor the header.
    data_starts: int
    titles: int
    # Greater is a better fit. If no row holds every column, the best one explains the refusal.
    fit: tuple[int, bool, int, int]
    # Whether it is of several cells, and holds all that was asked for.
    is_sure: bool
    has_data_above: bool = False

    def notes(self, label: str) -> list[str]:
        return [f"Skipped {counted(self.titles, 'title row')} in {label}."] if self.titles else []


def find_header(
    rows: Iterable[Sequence[str]], needed: Sequence[str], given: Sequence[str] | None
) -> Header | None:
    """None if every row is empty. `given` are the names of a file that has no header."""
    wanted = {name_key(name) for name in needed}
    best = None
    titles: list[list[str]] = []
    first = [] if given is None else list(islice(rows, 2 * SEARCHED_ROWS))
    rows = iter(first or rows)
    for number, cells in zip(range(SEARCHED_ROWS), rows, strict=False):
        keys = [name_key(cell) for cell in cells]
        filled = sum(map(bool, keys))
        if not filled:
            continue
        if given is None:
            fit = (len(wanted.intersection(keys)), filled > 1, -number, filled)
            found = wanted.issubset(keys) and filled > 1
            header = Header(list(cells), number + 1, len(titles), fit, found)
        else:
            # The file's own header may stand there after all, even short of some names.
            is_header = keys == [name_key(name) for name in given[: len(keys)]] and filled > 1
            is_title = not is_header and _is_title(keys, first[number + 1 :], len(given))
            fits = is_header or (len(cells) == len(given) and not is_title)
            fit = (fits, len(cells) > 1, -number, len(cells))
            header = Header(list(given), number + is_header, len(titles), fit, all(fit[:2]))
            found = not is_title
        if best is None or header.fit > best.fit:
            best = header
        if found and titles and given is None and best is header:
            below = [list(map(name_key, row)) for row in islice(rows, SEARCHED_ROWS)]
            asked = [at for at, key in enumerate(keys) if key in wanted]
            return replace(header, has_data_above=_holds_data(titles, below, asked))
        if found:
            break
        titles.append(keys)
    return best


def _is_title(keys: list[str], below: list[Sequence[str]], width: int) -> bool:
    """In a file with no header, where a line that is split may as well be damaged data."""
    if width == 1 or len(keys) == 1:
        return width > 1
    filled = {at: key for at, key in enumerate(keys) if key}
    # A spreadsheet pads a title with empty cells, and a comma in one splits it unevenly.
    is_padded = list(filled) == [0] and (width > 2 or " " in keys[0])
    is_prose = len(keys) < width and any(" " in key for key in keys)
    return (is_padded or is_prose) and not any(
        _NUMBER.fullmatch(key) or any(name_key(row[at]) == key for row in below if at < len(row))
        for at, key in filled.items()
    )


def _holds_data(titles: list[list[str]], below: list[list[str]], asked: list[int]) -> bool:
    """Whether a title's cells fit their columns, as when the header was sorted in with the rows."""

    def fits(title: list[str], at: int) -> bool:
        if at >= len(title) or not title[at]:
            return False
        if _NUMBER.fullmatch(title[at]):
            return any(_NUMBER.fullmatch(row[at]) for row in below if at < len(row)) or not below
        return sum(row[at : at + 1] == [title[at]] for row in titles + below) > 1

    def numbers_columns(title: list[str]) -> bool:
        return len(title) > 2 and title in (
            [str(first + at) for at in range(len(title))] for first in (0, 1)
        )

    return any(
        sum(map(bool, title)) > 1 and all(fits(title, at) for at in asked)
        for title in titles
        if asked and not numbers_columns(title)
    )


def require_header(header: Header | None, label: str, given: Sequence[str] | None) -> Header:
    if header is None:
        raise InputError(f"{label} is empty.")
    if header.has_data_above:
        raise InputError(
            f"{label} has rows of data above its header, which is line {header.data_starts:,}. "
            "Move the header to the top, or remove those lines if they are not data."
        )
    if given is not None and not header.fit[0]:
        raise InputError(
            f"--columns names {len(given)} columns, but the first row of {label} has "
            f"{counted(header.fit[3], 'value')}. Name every column, and give --delimiter if it is "
            "not a comma, semicolon, tab or bar."
        )
    return header
