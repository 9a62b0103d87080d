"""Which files a folder or a glob stands for."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from operator import attrgetter
from pathlib import Path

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


def files_at(place: str) -> list[Path]:
    """The data files that a path, a folder or a glob stands for."""
    path = Path(place).expanduser()
    if os.path.isfile(path):
        return [path]
    tops = [path] if os.path.isdir(path) else _matches(path)
    files = sorted({file for top in tops for file in _files_under(top)}, key=attrgetter("parts"))
    _require_no_table_format(files)
    return files


def _files_under(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    with readable(str(path)):
        children = list(path.iterdir())
    for child in children:
        is_document = child.suffix.lower() in _DOCUMENTS and "=" not in child.name
        if not _is_leftover(child) and (child.is_dir() or not is_document):
            yield from _files_under(child)


def _is_leftover(path: Path) -> bool:
    name = path.name
    if path.is_dir():
        return bool(_WORK_FOLDER.fullmatch(name))
    is_flag = name.startswith("_") and os.path.isfile(path) and not os.path.getsize(path)
    is_setting = name.startswith(".") and not is_table(name)
    return is_flag or is_setting or bool(_MARKER.fullmatch(name)) or _is_empty_part(path)


def _is_empty_part(path: Path) -> bool:
    """Spark writes a file even for a partition that has no rows."""
    if not path.name.startswith("part-") or not path.is_file() or path.stat().st_size > 64:
        return False
    with readable(str(path)), pa.input_stream(str(path), COMPRESSIONS.get(path.suffix)) as stream:
        return not stream.read(1)


def is_passed_over(member: str) -> bool:
    """Whether a file in an archive is one that a folder's reading would leave out."""
    *folders, name = member.split("/")
    is_aside = name.lower().endswith(_DOCUMENTS) or (name.startswith(".") and not is_table(name))
    return is_aside or bool(_MARKER.fullmatch(name)) or any(map(_WORK_FOLDER.fullmatch, folders))


def _matches(pattern: Path) -> Iterator[Path]:
    """Only what a wildcard matched can be a leftover: the rest was named on purpose."""
    named = set(pattern.parts)

    def is_kept(path: Path) -> bool:
        is_left = path.name not in named and _is_leftover(path)
        return not is_left and is_in_kept(path.parts[:-1])

    @cache
    def is_in_kept(folders: tuple[str, ...]) -> bool:
        return not folders or is_kept(Path(*folders))

    matches = glob.glob(str(pattern), recursive=True, include_hidden=True)
    return filter(is_kept, map(Path, matches))


def _require_no_table_format(files: Sequence[Path]) -> None:
    homes = {home.absolute() for home in {file.parent for file in files}}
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
