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
from typing import BinaryIO
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from stillfair._core import InputError
from stillfair._tables.arrays import text_array, to_arrow
from stillfair._tables.copies import FIRST_ROWS, ReadFile, hashes_of, require_no_copies
from stillfair._tables.folders import files_at, readable
from stillfair._tables.formats import JSON, other_kind, reader_of
from stillfair._tables.prefetch import prefetched
from stillfair._tables.table import Batch, Reading, Table, without_copied
from stillfair._tables.totals import SourceTable
from stillfair._tables.unpacking import Copy, unpacked
from stillfair._text import listed, name_key, printable, quoted

_DAY = 86_400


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
        self.paths = self._paths_of(self._place)
        self._stamps = _stamps_of(self.paths)
        self._labels = [printable(str(p)) for p in self.paths] if self._is_collection else [label]
        with self._blaming_changes():
            self._first = self._open(0)
        names = [*self._first.names, *self._partition(0, self._first)]
        super().__init__(label, names, reading, self._first.rows if len(self.paths) == 1 else None)

    def _own_batches(self, columns: list[str], rows: int) -> Iterator[Batch]:
        batches = self._each_files_batches(columns, rows)
        with self._blaming_changes():
            yield from batches if self.reading.threads == 1 else prefetched(batches)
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
        now = _stamps_of(files_at(self._place) if self._is_collection else self.paths)
        if changed := now.items() ^ self._stamps.items():
            raise InputError(
                f"{printable(str(min(changed)[0]))} changed while the rows were read, so they may "
                "mix two versions. Run again when it is finished, or on a copy."
            ) from None

    def _each_files_batches(self, columns: list[str], rows: int) -> Iterator[Batch]:
        files = []
        # Rows that are only copied have been judged before, and lists have no hash.
        is_judged = without_copied(columns) == columns
        for index, path in enumerate(self.paths):
            table = self._first if index == 0 else self._open(index)
            self.notes += [note for note in table.notes if note not in self.notes]
            partition = {name_key(k): v for k, v in self._partition(index, table).items()}
            given = {c: partition[name_key(c)] for c in columns if name_key(c) in partition}
            own = [name for name in columns if name not in given]
            start, size = b"", 0
            with readable(table.label):
                for batch in table.batches(own, rows):
                    if self._is_collection and is_judged and not size:
                        start = hashes_of(batch, FIRST_ROWS).tobytes()
                    size += batch.rows
                    for name, value in given.items():
                        batch.arrays[name] = _repeated(value, batch.rows)
                    yield batch
            reopen = partial(self._open, index, again=True)
            files.append(ReadFile(path, size, start, tuple(given.values()), own, reopen))
        with readable(self.label):
            require_no_copies(files if is_judged else [])

    def _no_such_column(self, name: str) -> str:
        return self._first._no_such_column(name)

    def _open(self, index: int, *, again: bool = False) -> Table:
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
                if other not in self._keys and reader_of(path.name) == JSON:
                    self._open_alone(other)
                keys = self._keys.get(other, set())
                if name_key(name) in keys and not (strange := strange - keys):
                    table.add_missing_column(name)
                    table.notes.append(f"{quoted(name)} counts as missing in files that lack it.")
                    break

    def _partition(self, index: int, table: Table | None) -> dict[str, str]:
        """The columns that folders named key=value stand for, unless the file has them too."""
        folders = self.paths[index].parent.parts if self._is_collection else ()
        pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
        return {
            key: "" if value == "__HIVE_DEFAULT_PARTITION__" else value
            for key, value in pairs
            if table is None or not table.has(key)
        }

    def _paths_of(self, place: str) -> list[Path]:
        path = Path(place).expanduser()
        if place == "-":
            if sys.stdin is None:
                raise InputError("Standard input is closed. Pipe the rows in, or give a file.")
            return [self._spooled(sys.stdin.buffer)]
        if os.path.isfile(path):
            return [path]
        if os.path.exists(path) and not path.is_dir():
            with readable(place), path.open("rb") as pipe:
                return [self._spooled(pipe)]
        self._is_collection = True
        paths = files_at(place)
        if not paths:
            raise InputError(f"There is no data file at {listed([place], 1)}. Check the path.")
        return paths

    def _spooled(self, stream: BinaryIO) -> Path:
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


def _stamps_of(paths: Sequence[Path]) -> dict[Path, tuple[int, ...]]:
    stamps: dict[Path, tuple[int, ...]] = {}
    for path in filter(os.path.isfile, paths):
        with readable(str(path)):
            status = path.stat()
        stamps[path] = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return stamps


def _repeated(text: str, rows: int) -> pa.Array:
    return pa.DictionaryArray.from_arrays(
        to_arrow(np.zeros(rows, np.int8), text), text_array([text])
    )
