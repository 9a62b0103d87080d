"""A file, a folder, a glob or standard input, as one table."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from itertools import filterfalse
from pathlib import Path
from stat import S_ISREG
from typing import Any, BinaryIO
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from stillfair._core import InputError
from stillfair._tables.arrays import text_array, to_arrow
from stillfair._tables.copies import FIRST_ROWS, ReadFile, hashes_of, require_no_copies
from stillfair._tables.folders import Listing, files_at, in_order, readable, status_of
from stillfair._tables.formats import JSON, other_kind, reader_of
from stillfair._tables.prefetch import prefetched, read_ahead
from stillfair._tables.runs import Run, run_of, stretches_of
from stillfair._tables.table import Batch, Reading, Table, without_copied
from stillfair._tables.totals import SourceTable
from stillfair._tables.unpacking import Copy, unpacked
from stillfair._text import listed, name_key, printable, quoted

_DAY = 86_400
# Handing a batch to another thread takes longer than counting fewer values does.
_PREFETCHED_VALUES = 1 << 15


class FileTable(Table):
    """The files' rows one after another. Each file has its own header, order and dialect."""

    def __init__(
        self, place: str | os.PathLike[str], reading: Reading, needed: Sequence[str]
    ) -> None:
        self._needed = needed
        self.reading = reading
        self._is_collection = False
        # Of each JSON file that has been opened.
        self._keys: dict[int, set[str]] = {}
        label = printable(os.fspath(place))
        self._place = os.fspath(place)
        self._listing = self._listing_of(self._place)
        self.paths = in_order(self._listing)
        self._labels = list(map(printable, self.paths)) if self._is_collection else [label]
        with self._blaming_changes():
            self._first = self._open(0)
        names = [*self._first.names, *self._partition(0, self._first)]
        super().__init__(label, names, reading, self._first.rows if len(self.paths) == 1 else None)

    def _own_batches(self, columns: list[str], rows: int) -> Iterator[Batch]:
        batches = self._each_files_batches(columns, rows)
        with self._blaming_changes():
            yield from batches if self.reading.threads == 1 else prefetched(batches, _is_large)
        self._require_unchanged()

    @contextmanager
    def _blaming_changes(self) -> Iterator[None]:
        """A change is the likelier cause of any other fault that is found meanwhile."""
        try:
            yield
        except InputError:
            self._require_unchanged()
            raise

    def _require_unchanged(self) -> None:
        now = files_at(self._place) if self._is_collection else _alone(self.paths[0])
        if changed := _stamps_of(now) ^ _stamps_of(self._listing):
            raise InputError(
                f"{printable(min(changed)[0])} changed while the rows were read, so they may "
                "mix two versions. Run again when it is finished, or on a copy."
            ) from None

    def _each_files_batches(self, columns: list[str], rows: int) -> Iterator[Batch]:
        files = []
        # Rows that are only copied have been judged before, and lists have no hash.
        is_compared = self._is_collection and without_copied(columns) == columns
        for indexes, run in self._runs(columns):
            table = run or (self._open(indexes[0]) if indexes[0] else self._first)
            self.notes += [note for note in table.notes if note not in self.notes]
            given = self._given(indexes[0], table, columns)
            own = [name for name in columns if name not in given]
            starts, size = [b""], 0
            with readable(table.label):
                for batch in table.batches(own, rows):
                    if is_compared and not size and not run:
                        starts = [hashes_of(batch, FIRST_ROWS).tobytes()]
                    size += batch.rows
                    for name, value in given.items():
                        batch.arrays[name] = _repeated(value, batch.rows)
                    yield batch
            if is_compared:
                sizes, starts = (run.sizes, run.first_rows(own)) if run else ([size], starts)
                values = tuple(given.values())
                for at, size, start in zip(indexes, sizes, starts, strict=True):
                    path, reopen = self.paths[at], partial(self._open, at, again=True)
                    files.append(
                        ReadFile(path, self._listing[path], size, start, values, own, reopen)
                    )
        with readable(self.label):
            require_no_copies(files)

    def _runs(self, columns: list[str]) -> Iterator[tuple[Sequence[int], Run[Any] | None]]:
        """The files in their order: several that have been read together, or one."""
        every = range(len(self.paths))
        if len(every) == 1 or not self.reading.joins_under:
            yield from (([index], None) for index in every)
            return

        def read(indexes: list[int]) -> Run[Any] | None:
            given = self._given(indexes[0], self._first, columns)
            own = [name for name in columns if name not in given]
            run = run_of(self._first, [self.paths[index] for index in indexes], own)
            # Where only some of the files have a folder's column too, the others take the folder's.
            return None if run and any(map(run.has, given)) else run

        kinds = (self._given(index, self._first, columns) for index in every)
        stretches = stretches_of(self.paths, self._listing, kinds)
        runs = read_ahead(read, [s for s in stretches if len(s) > 1], self.reading.threads)
        for indexes in stretches:
            run = next(runs) if len(indexes) > 1 else None
            yield from [(indexes, run)] if run else (([index], None) for index in indexes)

    def _given(self, index: int, table: Table, columns: list[str]) -> dict[str, str]:
        """The values of those columns that the file's folders stand for."""
        if not (partition := self._partition(index, table)):
            return {}
        keyed = {name_key(key): value for key, value in partition.items()}
        return {name: keyed[name_key(name)] for name in columns if name_key(name) in keyed}

    def _no_such_column(self, name: str) -> str:
        return self._first._no_such_column(name)

    def _open(self, index: int, *, again: bool = False) -> SourceTable:
        table = self._open_alone(index)
        table.may_hold_totals = not again
        if self._is_collection and table.omits_nulls:
            self._add_omitted(index, table)
        return table

    def _open_alone(self, index: int) -> SourceTable:
        label, needed = self._labels[index], self._needed_of(index)
        with readable(label):
            file = unpacked(self.paths[index], label, needed)
            module, reader = reader_of(file.name)
            opener = getattr(import_module(f"stillfair._tables.{module}"), reader)
            try:
                table: SourceTable = opener(file, label, self.reading, needed)
            except InputError:
                _require_no_other_kind(file.name, label)
                raise
        if not any(map(table.has, needed)):
            _require_no_other_kind(file.name, label)
        table.file = file
        table.notes += file.notes
        if table.omits_nulls:
            self._keys[index] = set(map(name_key, table.names))
        return table

    def _needed_of(self, index: int) -> list[str]:
        folders = {name_key(name) for name in self._partition(index, None)}
        return [name for name in self._needed if name_key(name) not in folders]

    def _add_omitted(self, index: int, table: SourceTable) -> None:
        """Spark leaves nulls out of JSON, so a part can lack a column. One that also has a key of
        its own may only have named it otherwise, and is refused."""
        for name in filterfalse(table.has, self._needed_of(index)):
            strange = set(self._keys[index])
            for other, path in enumerate(self.paths):
                if other not in self._keys and reader_of(os.path.basename(path)) == JSON:
                    self._open_alone(other)
                keys = self._keys.get(other, set())
                if name_key(name) in keys and not (strange := strange - keys):
                    table.add_missing_column(name)
                    table.notes.append(f"{quoted(name)} counts as missing in files that lack it.")
                    break

    def _partition(self, index: int, table: Table | None) -> dict[str, str]:
        """The columns that folders named key=value stand for, unless the file has them too."""
        if not self._is_collection or "=" not in self.paths[index]:
            return {}
        folders = self.paths[index].split("/")[:-1]
        pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
        return {
            key: "" if value == "__HIVE_DEFAULT_PARTITION__" else value
            for key, value in pairs
            if table is None or not table.has(key)
        }

    def _listing_of(self, place: str) -> Listing:
        path = Path(place).expanduser()
        if place == "-":
            if sys.stdin is None:
                raise InputError("Standard input is closed. Pipe the rows in, or give a file.")
            return _alone(self._spooled(sys.stdin.buffer))
        if os.path.exists(path) and not (path.is_dir() or path.is_file()):
            with readable(place), path.open("rb") as pipe:
                return _alone(self._spooled(pipe))
        self._is_collection = not os.path.isfile(path)
        if not (listing := files_at(place)):
            raise InputError(f"There is no data file at {listed([place], 1)}. Check the path.")
        return listing

    def _spooled(self, stream: BinaryIO) -> str:
        """A copy of a pipe, which can be read only once."""
        try:
            _clear_named_spools()
            self._copy = Copy.of(stream)
        except OSError as error:
            raise InputError(
                f"The piped rows cannot be kept in a temporary file: {error.strerror}. Make room, "
                "set TMPDIR to another folder, or give a file."
            ) from None
        return self._copy.path


def _require_no_other_kind(name: str, label: str) -> None:
    """For a file that made no sense as text."""
    if other := other_kind(name):
        raise InputError(
            f"{label} is {other[0]}, which cannot be read as rows. {other[1]}"
        ) from None


def _clear_named_spools() -> None:
    """Release 0.1.0 left its copy of a pipe behind when it was killed."""
    for rows in Path(tempfile.gettempdir()).glob("stillfair-????????/rows"):
        with suppress(OSError):
            status = rows.lstat()
            if status.st_uid != os.getuid() or status.st_mtime >= time.time() - _DAY:
                continue
            if not rows.parent.is_symlink() and os.listdir(rows.parent) == ["rows"]:
                shutil.rmtree(rows.parent)


def _is_large(batch: Batch) -> bool:
    return batch.rows * len(batch.arrays) >= _PREFETCHED_VALUES


def _alone(path: str) -> Listing:
    return {path: status_of(path)}


def _stamps_of(listing: Listing) -> set[tuple[Any, ...]]:
    return {
        (path, own.st_ino, own.st_size, own.st_mtime_ns, own.st_ctime_ns)
        for path, own in listing.items()
        if own and S_ISREG(own.st_mode)
    }


def _repeated(text: str, rows: int) -> pa.Array:
    return pa.DictionaryArray.from_arrays(
        to_arrow(np.zeros(rows, np.int8), text), text_array([text])
    )
