"""Refuses a folder that holds one table twice, whose rows would count as more evidence."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillfair._core import InputError, loose_row_hashes
from stillfair._tables.formats import DATA_ENDING, PACKED_ENDING
from stillfair._tables.table import Batch, Table
from stillfair._text import name_key, printable

Hashes = NDArray[np.uint64]

FIRST_ROWS = 32
_COMPARED_ROWS = 1024
_FEW_FILES = 4
_FEW_ROWS = 50_000
# With less variety than this, rows can be equal by chance or by design.
_VARIETY = 32
_COPY_ENDING = re.compile(
    r"(?=[ ._~(-])"  # only for speed
    rf"({DATA_ENDING}|{PACKED_ENDING}|~|[ ._-]+(copy|backup|bak|old|orig)| ?\(\d+\))+$",
    re.IGNORECASE,
)
_SERIAL = re.compile(r"[0-9a-f-]{8,}|\d+")


class ReadFile(NamedTuple):
    path: str
    status: os.stat_result | None
    rows: int
    # Of its first rows, in the columns that were asked for.
    start: bytes
    # Those of its folders' values that were asked for. They tell equal rows apart.
    partition: tuple[str, ...]
    asked: Sequence[str]
    reopen: Callable[[], Table]


def hashes_of(batch: Batch, most: int) -> Hashes:
    return loose_row_hashes(list(batch.arrays.values()), min(most, batch.rows))


def require_no_copies(files: Sequence[ReadFile]) -> None:
    """Only files that are alike in some way are read again."""
    for linked in _alike(files, lambda f: f.status and (f.status.st_dev, f.status.st_ino)):
        raise _copies(*linked[:2])
    for group in _alike(files, lambda file: (file.rows, _original_of(file.path))):
        _require_distinct(group, lambda file: _sum_of(_hashes(file, file.asked)))
    for group in _alike([f for f in files if f.rows >= _VARIETY], lambda file: file.start):
        _require_other_starts(group)
    for group in _alike([f for f in files if f.rows >= _VARIETY], lambda file: file.rows):
        # Numbered shards are equal in size as a rule, and may be too many to read twice.
        are_few = len(group) <= _FEW_FILES and group[0].rows <= _FEW_ROWS
        if are_few or len({_SERIAL.sub("", file.path.rpartition("/")[2]) for file in group}) > 1:
            _require_other_rows(group)


def _original_of(path: str) -> tuple[str, str]:
    folder, _, name = path.rpartition("/")
    return folder, _COPY_ENDING.sub("", name)


def _require_other_starts(group: list[ReadFile]) -> None:
    """An older copy may lack the last rows."""
    columns, rows = _shared_columns(group), min(_COMPARED_ROWS, *(file.rows for file in group))

    def start_of(file: ReadFile) -> bytes | None:
        hashes = next(_hashes(file, columns, rows))
        runs = {hashes[at : at + 8].tobytes() for at in range(rows - 7)}
        return hashes.tobytes() if len(runs) >= _VARIETY else None

    _require_distinct(group, start_of)


def _require_other_rows(group: list[ReadFile]) -> None:
    """In any order, if the rows are varied. Stratified folds have equal counts of a few kinds."""
    columns = _shared_columns(group)

    def sum_of(file: ReadFile) -> int | None:
        first = next(_hashes(file, columns, _COMPARED_ROWS))
        is_varied = len(np.unique(first)) >= max(_VARIETY, len(first) // 2)
        return _sum_of(_hashes(file, columns)) if is_varied else None

    _require_distinct(group, sum_of)


def _require_distinct(group: list[ReadFile], key: Callable[[ReadFile], Hashable]) -> None:
    for same in _alike(group, key):
        raise _copies(*same[:2])


def _alike(files: Sequence[ReadFile], key: Callable[[ReadFile], Hashable]) -> list[list[ReadFile]]:
    groups = defaultdict(list)
    for file in files:
        if file.rows and (found := key(file)) is not None:
            groups[file.partition, found].append(file)
    return [group for group in groups.values() if len(group) > 1]


def _shared_columns(group: list[ReadFile]) -> Sequence[str]:
    shared = set.intersection(*(set(map(name_key, file.reopen().names)) for file in group))
    columns = sorted(shared - {""})
    try:
        for file in group:
            next(_hashes(file, columns, 1))
    except InputError:  # a column of lists, say
        return group[0].asked
    return columns


def _hashes(file: ReadFile, columns: Sequence[str], rows: int = 1 << 16) -> Iterator[Hashes]:
    return (hashes_of(batch, rows) for batch in file.reopen().batches(columns, rows))


def _sum_of(parts: Iterator[Hashes]) -> int:
    return sum(int(part.sum()) for part in parts) % 2**64


def _copies(one: ReadFile, other: ReadFile) -> InputError:
    return InputError(
        f"{printable(one.path)} and {printable(other.path)} hold the same rows, which "
        "would count twice. Move the copy away, or give one file or a glob that leaves it out."
    )
