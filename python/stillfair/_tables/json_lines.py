"""JSON Lines, or a JSON array of records, read by DuckDB with every value as text."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from stillfair._core import InputError, Storage
from stillfair._tables.header import HeadedTable
from stillfair._tables.nested import Steps
from stillfair._tables.runs import JoinableTable, Run
from stillfair._tables.table import Reading
from stillfair._tables.unpacking import Plain
from stillfair._text import listed, name_key

_BATCH_ROWS = 1 << 17
_SMALL_BYTES = 1 << 20
_NAMING_RECORDS = 20_000
_SUGGESTING_RECORDS = 100
# A key takes room in every row of a run, whether or not the record has it.
_MOST_JOINED_KEYS = 1000
_MOST_JOINED_CELLS = 1 << 23
_RECORDS = "read_json_objects($path, format = 'auto', hive_partitioning = false)"
# A record that lacks a value gives its keys, in case it spells one otherwise.
_KEYS_IF_LACKING = "CASE WHEN list_count(found) < len(found) THEN json_keys(json) END"
_NOT_EMPTY = (
    "CASE WHEN trim(found[1]) != '' OR json_type(json) != 'OBJECT' THEN true "
    "ELSE trim(array_to_string(json_extract_string(json, '$.*'), '')) != '' END"
)


def _database(**threads: int) -> duckdb.DuckDBPyConnection:
    config: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": ""}
    return duckdb.connect(config=config | threads)


@cache
def _shared_database(_process: int) -> duckdb.DuckDBPyConnection:
    """Starting one takes longer than a small file does. It has no threads for a fork to lose."""
    return _database(threads=1, async_threads=0)


class JsonTable(HeadedTable, JoinableTable):
    omits_nulls = True

    def __init__(self, file: Plain, label: str, reading: Reading, needed: Sequence[str]) -> None:
        self._patterns = _patterns_of([file.path])
        super().__init__(label, [], reading, None)
        if reading.decimal in ("comma", ","):
            raise InputError(
                f"Numbers in JSON have decimal points. Read {label} without --decimal."
            )
        self._needed = needed
        # Among other files, a failed export would otherwise pass for one that omits its nulls.
        if not (size := os.path.getsize(file.path)):
            raise InputError(f"{label} is empty.")
        self._is_small = size <= _SMALL_BYTES
        self.names = self._keys_in(f"(FROM {_RECORDS} LIMIT {_NAMING_RECORDS})")
        if not set(map(name_key, needed)) <= set(map(name_key, self.names)):
            self.names = self._keys_in(_RECORDS)
        self._keys_under: dict[Steps, list[str]] = {(): list(self.names)}
        flat = set(map(name_key, self.names))
        found = [
            steps
            for key in map(name_key, needed)
            if key not in flat
            for steps in self._inner(key, ())
        ]
        self._steps = {".".join(steps): steps for steps in found if len(steps) > 1}
        self.names += self._steps

    def _inner(self, key: str, above: Steps) -> list[Steps]:
        """The way to a dotted name. If it is absent, those beside where it would be."""
        if above not in self._keys_under:
            self._keys_under[above] = self._keys_in(_RECORDS, above)
        keys = self._keys_under[above]
        ends = [own for own in keys if name_key(own) == key]
        leads = ends or [own for own in keys if key.startswith(name_key(own) + ".")]
        for own in leads:
            self._require_one_spelling([own], keys)
        if ends or not leads:
            return [(*above, own) for own in ends or keys]
        lead = max(leads, key=len)
        return self._inner(key[len(name_key(lead)) + 1 :], (*above, lead))

    def _keys_in(self, records: str, under: Steps = ()) -> list[str]:
        """A list's keys are its positions, from 0."""
        keys = "json_keys(json)"
        if under:
            keys += " || list_transform(range(json_array_length(json)::BIGINT), lambda i: i::TEXT)"
            records = f"(SELECT json_extract(json, $under) AS json FROM {records})"
        with self._connection() as connection:
            found = connection.execute(
                f"SELECT DISTINCT unnest({keys}) AS name FROM {records} ORDER BY name",
                {"path": self._patterns} | ({"under": _pointer(under)} if under else {}),
            )
            return [name for (name,) in found.fetchall()]

    @cached_property
    def _dotted_names(self) -> list[str]:
        """Those in most of the first records. A rarer key may be a person's name."""
        with self._connection() as connection:
            found = connection.execute(
                f"WITH own AS (FROM {_RECORDS} LIMIT {_SUGGESTING_RECORDS}) "
                "SELECT replace(fullkey[3:], '\"', '') AS name FROM own, json_tree(own.json) "
                "WHERE NOT contains(fullkey, '[') GROUP BY name "
                "HAVING count(*) > greatest(1, (SELECT count(*) FROM own) / 2) "
                "ORDER BY length(name), name",
                {"path": self._patterns},
            )
            return [name for (name,) in found.fetchall()]

    def _pointers(self, names: Sequence[str]) -> list[str]:
        return [_pointer(self._steps.get(name, (name,))) for name in names]

    def storage(self, name: str) -> Storage:
        wanted = name_key(name)
        kinds = [held for key, held in self._kinds if key == wanted]
        if ["VARCHAR"] in kinds:
            return Storage.untyped_text
        has_fractions = any("DOUBLE" in held for held in kinds)
        return Storage.untyped_numbers if has_fractions else Storage.untyped

    @cached_property
    def _kinds(self) -> list[tuple[str, list[str]]]:
        """For each column, each set of JSON's types that a file has in it."""
        with self._connection() as connection:
            kinds = connection.execute(
                "SELECT DISTINCT name, list(DISTINCT kind) FROM (SELECT file_index, "
                "unnest($names) AS name, unnest(json_type(json, $pointers)) AS kind, "
                f"unnest(json_extract_string(json, $pointers)) AS cell FROM {_RECORDS}) "
                "WHERE cell != 'NaN' GROUP BY name, file_index",
                {
                    "path": self._patterns,
                    "names": self.names,
                    "pointers": self._pointers(self.names),
                },
            )
            return [(name_key(name), held) for name, held in kinds.fetchall()]

    @contextmanager
    def _connection(self) -> Iterator[duckdb.DuckDBPyConnection]:
        try:
            shared = self._is_small and _shared_database(os.getpid()).cursor()
            threads = {"threads": self.reading.threads} if self.reading.threads else {}
            with shared or _database(**threads) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield connection
        except (duckdb.Error, OSError) as error:
            # DuckDB's own message may quote the record.
            place = re.search(r" in (line|record/value) (\d+)", str(error))
            cause = f" See near {place[1].removesuffix('/value')} {place[2]}." if place else ""
            raise InputError(
                f"{self.label} cannot be read as JSON Lines. It needs one object on each line, in "
                f"UTF-8.{cause}"
            ) from None

    def run_of_alike(self, paths: Sequence[str], asked: set[int]) -> Run[Any] | None:
        every = copy(self)
        every._patterns, every._is_small = _patterns_of(paths), True
        for cached in ("_kinds", "_positions"):
            vars(every).pop(cached, None)
        keys = every._keys_in(_RECORDS)
        self._require_one_spelling([self.names[at] for at in asked], keys)
        every.names = list(dict.fromkeys([*self.names, *keys]))
        if len(every.names) > _MOST_JOINED_KEYS or self._steps.keys() & keys:
            return None
        most = _MOST_JOINED_CELLS // len(every.names)
        batches = list(every._records(every.names, _BATCH_ROWS, f"LIMIT {most}", "file_index"))
        if not 0 < sum(map(len, batches)) < most:
            return None
        *columns, files = pa.Table.from_batches(batches).combine_chunks().columns
        sizes = np.bincount(np.from_dlpack(files.chunk(0)).astype(int), minlength=len(paths))
        run = _JsonRun(every, paths, sizes.tolist(), dict(enumerate(columns)))
        for at in asked:
            # A record may spell an inner field in another way, and a file may lack the column.
            is_inner = self.names[at] in self._steps
            if columns[at].null_count and (is_inner or run.has_file_without(at)):
                return None
        return run if sizes.all() else None

    def _read(self, positions: list[int], rows: int) -> Iterator[tuple[int, list[Any]]]:
        names = [self.names[position] for position in positions]
        batches: Iterable[pa.RecordBatch] = self._records(names, rows)
        if self._is_small:
            # Its size helps to tell whether a model was fitted to it.
            batches = list(batches)
            self.rows = sum(map(len, batches))
        for batch in batches:
            *columns, keys = batch.columns
            self._require_one_spelling(names, keys.flatten().unique().to_pylist())
            yield len(batch), columns

    def _cells_between(self, start: int, stop: int) -> list[Any]:
        batches = self._records(self.names, _BATCH_ROWS, f"LIMIT {stop - start} OFFSET {start}")
        return list(pa.Table.from_batches(batches).columns[:-1])

    def _records(
        self, names: list[str], rows: int, limit: str = "", last: str = _KEYS_IF_LACKING
    ) -> Iterator[pa.RecordBatch]:
        """A column for each name, and one more for the expression `last`."""
        pointers = self._pointers(names)
        # Python writes a missing number as a bare NaN, which is not the text "NaN".
        values = "".join(
            f"CASE WHEN found[{at}] = 'NaN' AND json_type(json, $pointers[{at}]) != 'VARCHAR' "
            f"THEN NULL ELSE found[{at}] END, "
            for at in range(1, len(names) + 1)
        )
        with self._connection() as connection:
            query = connection.sql(
                f"SELECT {values} {last} FROM (SELECT json, file_index, "
                f"json_extract_string(json, $pointers) AS found FROM {_RECORDS}) "
                f"WHERE {_NOT_EMPTY} {limit}",
                params={"path": self._patterns, "pointers": pointers or [""]},
            )
            yield from query.to_arrow_reader(min(rows, _BATCH_ROWS))

    def _require_one_spelling(self, names: list[str], keys: list[str]) -> None:
        spellings = {name_key(name): name for name in names}
        for key in keys:
            if (name := spellings.get(name_key(key), key)) != key:
                raise InputError(
                    f"{self.label} has the keys {listed(sorted([name, key]))}. Use one spelling."
                )


class _JsonRun(Run[JsonTable]):
    def storage(self, name: str) -> Storage:
        return self.like.storage(name)

    def has_file_without(self, position: int) -> bool:
        parts = (self.columns[position][start:stop] for start, stop in pairwise(self._starts))
        return any(part.null_count == len(part) for part in parts)


def _patterns_of(paths: Sequence[str]) -> list[str]:
    # Encoding refuses a path that is not UTF-8, where DuckDB's error would be blamed on the rows.
    return [glob.escape(str(Path(path).absolute())).encode().decode() for path in paths]


def _pointer(steps: Steps) -> str:
    return "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in steps)
