"""Which files a folder or a glob stands for."""

import glob
import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from operator import methodcaller
from pathlib import Path
from stat import S_ISDIR, S_ISREG

import pyarrow as pa

from stillfair._core import InputError
from stillfair._tables.formats import COMPRESSIONS, is_table
from stillfair._text import printable

_DOCUMENTS = (".md", ".crc", ".sha256", ".md5", ".html", ".pdf")
# What programs leave beside the data: unfinished work, their own copies, markers and locks.
_WORK_FOLDER = re.compile(
    r"_temporary|_checkpoints?|__MACOSX|__pycache__|\.(git|hg|svn|dvc|ipynb_checkpoints|snapshots?)"
    r"|\.(spark-staging|hive-staging|Trash).*"
)
_MARKER = re.compile(r"(\._|~\$|\.~|_started_|_committed_).*|_SUCCESS|_(common_)?metadata")
_LOGS = ("_delta_log", ".hoodie", "_spark_metadata")


# The status of each file, or None for a broken link.
Listing = dict[str, os.stat_result | None]
_Entry = tuple[str, os.stat_result | None]


def files_at(place: str) -> Listing:
    """The data files that a path, a folder or a glob stands for."""
    path = str(Path(place).expanduser())
    if os.path.isfile(path):
        return {path: status_of(path)}
    tops = [(path, status_of(path))] if os.path.isdir(path) else _matches(path)
    found = dict(_files_among(tops))
    _require_no_table_format({file[: file.rfind("/") + 1] for file in found})
    return found


def in_order(listing: Listing) -> list[str]:
    # A folder's files come before those of a folder whose name only starts alike.
    return sorted(listing, key=methodcaller("replace", "/", "\0"))


def status_of(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):
        return None


def _files_among(entries: Iterable[_Entry]) -> Iterator[_Entry]:
    for path, status in entries:
        if status and S_ISDIR(status.st_mode):
            yield from _files_among(_children(path))
        else:
            yield path, status


def _children(path: str) -> Iterator[_Entry]:
    with readable(path):
        names = os.listdir(path)
    folder = "" if path == "." else os.path.join(path, "")
    for name in names:
        status = status_of(folder + name)
        is_document = name.lower().endswith(_DOCUMENTS) and "=" not in name
        is_folder = status and S_ISDIR(status.st_mode)
        if not _is_leftover(folder + name, name, status) and (is_folder or not is_document):
            yield folder + name, status


def _is_leftover(path: str, name: str, status: os.stat_result | None) -> bool:
    if status and S_ISDIR(status.st_mode):
        return bool(_WORK_FOLDER.fullmatch(name))
    size = status.st_size if status and S_ISREG(status.st_mode) else math.inf
    if name[:1] not in "_.~":
        return size <= 64 and name.startswith("part-") and _holds_nothing(path)
    is_flag = name.startswith("_") and not size
    is_setting = name.startswith(".") and not is_table(name)
    return is_flag or is_setting or bool(_MARKER.fullmatch(name))


def _holds_nothing(path: str) -> bool:
    """Spark writes a file even for a partition that has no rows."""
    with readable(path), pa.input_stream(path, COMPRESSIONS.get(Path(path).suffix)) as stream:
        return not stream.read(1)


def is_passed_over(member: str) -> bool:
    """Whether a file in an archive is one that a folder's reading would leave out."""
    *folders, name = member.split("/")
    is_aside = name.lower().endswith(_DOCUMENTS) or (name.startswith(".") and not is_table(name))
    return is_aside or bool(_MARKER.fullmatch(name)) or any(map(_WORK_FOLDER.fullmatch, folders))


def _matches(pattern: str) -> Iterator[_Entry]:
    """Only what a wildcard matched can be a leftover: the rest was named on purpose."""
    named = set(pattern.split("/"))

    def is_kept(path: str, status: os.stat_result | None) -> bool:
        folder, _, name = path.rpartition("/")
        return (name in named or not _is_leftover(path, name, status)) and is_kept_folder(folder)

    @cache
    def is_kept_folder(folder: str) -> bool:
        return not folder or is_kept(folder, status_of(folder))

    for match in glob.iglob(pattern, recursive=True, include_hidden=True):
        path = match.rstrip("/") or match
        if is_kept(path, status := status_of(path)):
            yield path, status


def _require_no_table_format(folders: set[str]) -> None:
    homes = {Path(folder).absolute() for folder in folders}
    for folder in homes.union(*(home.parents for home in homes)):
        has_log = any(os.path.exists(folder / log) for log in _LOGS)
        if has_log or glob.glob("metadata/*.metadata.json", root_dir=folder):
            raise InputError(
                f"{printable(str(folder))} is a Delta, Hudi, Iceberg or Spark streaming table, "
                "whose folder also holds deleted rows or uncommitted ones. Load it with a reader "
                "that follows its log, such as Spark, and pass that table."
            )


@contextmanager
def readable(label: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        cause = printable(getattr(error, "strerror", None) or str(error))
        raise InputError(f"{printable(label)} cannot be read: {cause}") from None
    except UnicodeEncodeError:
        raise InputError(
            f"{printable(label)} cannot be read, as its path is not in UTF-8. Rename it."
        ) from None
