"""Where a result came from: when, from which rows, and the command that gives it again."""

import os
import shlex
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from stillfair import _arguments as arguments
from stillfair._tables.arrays import is_array
from stillfair._text import printable

# Options that change no verdict. A check that was fresh is repeated without saying so.
_NOT_REPEATED = {
    "save",
    "save_model",
    "checks",
    "force",
    "report",
    "junit",
    "markdown",
    "csv",
    "min_cell",
    "threads",
    "fresh",
    "plan_rows",
}
# Where true and false are values of a column, and no switch.
_LABELS = {"positive", "truth_positive", "reference", "unknown", "missing"}
_COMMA_LISTS = {"columns", "features", "categorical"}


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


@dataclass(frozen=True)
class Origin:
    # What was passed as a Python object stands in it as a word in capitals.
    command: str
    created: str = field(default_factory=now)
    # By what each covers.
    hashes: dict[str, str] = field(default_factory=dict)
    # Pages to share hide groups of fewer people. None leaves it to the kind of result.
    min_cell: int | None = None
    # In a copy made for sharing: what it hides, and why.
    notice: str = ""


def command_line(command: str, keywords: Mapping[str, Any]) -> str:
    words = ["stillfair", command, data_path(keywords.get("data")) or "DATA"]
    for name, value in keywords.items():
        if name not in _NOT_REPEATED and name != "data":
            words += option_words(name, value, has_table="data" in keywords)
    return printable(shlex.join(words))


def data_path(data: Any) -> str | None:
    return printable(os.fspath(data)) if isinstance(data, str | os.PathLike) else None


def option_words(name: str, value: Any, *, has_table: bool) -> Iterator[str]:
    option = f"--{name.replace('_', '-')}"
    if isinstance(value, bool) and name not in _LABELS:
        yield from [option] * value
    elif value is not None:
        for text in _texts(name, value, has_table=has_table):
            yield from [f"{option}={text}"] if text.startswith("-") else [option, text]


def _texts(name: str, value: Any, *, has_table: bool) -> list[str]:
    def text(item: Any) -> str:
        # A query string may hold a key.
        if name in ("decision", "update") and arguments.is_address(item):
            return str(item).partition("?")[0].partition("#")[0]
        if isinstance(item, str | os.PathLike | int | float) or not (
            is_array(item)
            or name in ("decision", "update", "shifted", "family", "parameters", "policy")
        ):
            return "(missing)" if item is None else str(item)
        return name.upper()

    if name == "bins" and isinstance(value, Mapping):
        return [f"{column}={_with_commas(edges)}" for column, edges in value.items()]
    if name == "group_probability" and isinstance(value, Mapping):
        return [f"{group}={text(column)}" for group, column in value.items()]
    if name in _COMMA_LISTS:
        return [_with_commas(value)]
    if name in ("group", "within") and isinstance(value, Mapping):
        return [name.upper()]
    if name == "update" and isinstance(value, Mapping):
        value = list(value.values())
    if not isinstance(value, list | tuple | set):
        return [text(value)]
    takes_several = name not in ("decision", "truth", "count", "weight", "id")
    if name in ("group", "within", "update"):
        takes_several = has_table and not any(isinstance(v, int | float) for v in list(value)[:1])
    return list(map(text, value)) if takes_several else [name.upper()]


def _with_commas(value: Any) -> str:
    return ",".join(map(str, arguments.comma_list(value)))
