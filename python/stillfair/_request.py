"""A call as the engine takes it."""

import numbers
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from stillfair import _arguments as arguments
from stillfair._call import Call
from stillfair._core import InputError, Request, Source
from stillfair._models.mlflow_folders import mlflow_model, require_outside
from stillfair._origin import data_path
from stillfair._tables import Attached, Reading, open_table
from stillfair._tables.arrays import is_array, is_instance
from stillfair._tables.folders import files_at, in_order
from stillfair._tables.opened import Opened
from stillfair._text import quoted

_OUTPUTS = ("save_model", "report", "junit", "markdown", "csv", "write")


def request_of(call: Call) -> Request:
    request = Request()
    request.spec, request.threads = call.spec, call.thread_count
    request.tests, request.about = [test.spec for test in call.tests], dict(call.about)
    shifted = None if call.shifted is None else data_of(call.shifted, call.reading)
    request.read(data_of(call.data, call.reading), shifted)
    sources = [] if call.decision is None else [source_of(call.decision, "decision", call.positive)]
    request.decision = sources[0] if sources else None
    request.updates = updates = list(_updates_of(call))
    # A record or a state may name a model's file.
    is_stored = not sources or call.state or call.record
    if is_stored or any(each.column is None for each in sources + updates):
        from stillfair._models.host import host_models

        request.host_models = host_models(call)

    request.fresh, request.force = bool(call.fresh), bool(call.force)
    if call.against is not None:
        request.against = arguments.path_of("against", call.against)
    if call.save is not None:
        request.save = arguments.path_of("save", call.save)
    asked = [(name, getattr(call, name)) for name in _OUTPUTS if getattr(call, name) is not None]
    request.outputs = [(name, arguments.path_of(name, place)) for name, place in asked]
    request.hashed = call.report is not None
    if asked or call.save or call.state or call.journal:
        files = [*files_of(call.data), *files_of(call.shifted)]
        if isinstance(call.policy, str | os.PathLike):
            files.append(arguments.path_of("policy", call.policy))
        request.data_files = files
        models = [call.decision, *(model for _, model in named_updates(call.update))]
        written = [request.save, *(path for _, path in request.outputs)]
        if call.state is not None:
            written.append(arguments.path_of("state", call.state))
        journals = arguments.repeated(call.journal)
        written += [arguments.path_of("journal", each) for each in journals if each is not None]
        require_outside(models, filter(None, written))
    told = {k: v for k, v in vars(call.reading).items() if v and k not in ("missing", "threads")}
    versions = {
        "python": sys.version.split()[0],
        "numpy": np.__version__,
        "pyarrow": pa.__version__,
    }
    request.describe(call.origin.command, data_path(call.data), told, versions)
    return request


def data_of(data: Any, reading: Reading) -> Callable[[list[str], Sequence[str], int, int], Opened]:
    """The engine calls it once it knows the columns, and the values that are missing."""
    return partial(_open, data, reading)


def _open(
    data: Any, reading: Reading, columns: list[str], missing: Sequence[str], rows: int, joins: int
) -> Opened:
    reading = replace(reading, missing=tuple(missing), joins_under=joins)
    return Opened(open_table(data, reading, columns), columns, rows)


def files_of(data: Any) -> Iterable[Path]:
    if not isinstance(data, str | os.PathLike):
        return []
    place = os.fspath(data)
    return [Path("/dev/stdin")] if place == "-" else map(Path, in_order(files_at(place)))


def source_of(value: Any, fallback: str, positive: Any, name: str | None = None) -> Source:
    """A column, an array, a model or a model's file."""
    if arguments.is_address(value):
        raise InputError(
            "This command takes no endpoint here. Save its decisions with stillfair.decide, and "
            "give them as a column."
        )
    source = Source()
    if saved := mlflow_model(value):
        source, fallback = Source.live(saved), saved.name
    elif isinstance(value, str):
        source = Source.named(value)
        fallback = value
    elif isinstance(value, os.PathLike):
        source.file = Path(value)
        fallback = os.fspath(value)
    elif isinstance(value, numbers.Number) or is_array(value):
        if (second := arguments.second_probability(value)) is not None:
            if positive is not None:
                raise InputError(
                    f"{quoted(name or fallback)} has two columns of probabilities, which name no "
                    "class. Give the column of the --positive one."
                )
            value, fallback = second, f"{fallback} (second column)"
        named = Attached(name, value) if name and is_array(value) else None
        source.column = fallback = named or arguments.column(fallback, value)
    else:
        source = Source.live(value)
    source.name = name or fallback
    return source


def _updates_of(call: Call) -> Iterator[Source]:
    update = call.update
    # Without a table, a list of texts that are not files can only be one update's labels.
    is_list = isinstance(update, list | tuple) and update and call.data is None
    if is_list and all(isinstance(v, str) and Source.named(v).file is None for v in update):
        update = [update]
    updates = named_updates(update)
    for number, (name, value) in enumerate(updates, 1):
        fallback = f"update {number}" if len(updates) > 1 else "update"
        yield source_of(value, fallback, call.positive, name)


def named_updates(update: Any) -> list[tuple[str | None, Any]]:
    if update is None:
        return []
    if isinstance(update, Mapping):
        return [(str(name), value) for name, value in update.items()]
    if is_instance(update, "pandas", "DataFrame") or is_instance(update, "polars", "DataFrame"):
        return [(str(name), update[name]) for name in update.columns]
    if is_instance(update, "pandas", "Index"):
        update = list(update)
    if isinstance(update, np.ndarray):
        several = update.ndim == 2 and update.shape[1] > 1
        several = several and arguments.second_probability(update) is None
    else:
        several = isinstance(update, list | tuple) and not any(
            item is None or isinstance(item, int | float | np.number | np.bool_)
            for item in update[:1]
        )
    return [(None, value) for value in update] if several else [(None, update)]
