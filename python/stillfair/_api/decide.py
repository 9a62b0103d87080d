"""The decisions of many models on the same rows."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stillfair import _core
from stillfair._arguments import is_address
from stillfair._call import Call, command
from stillfair._core import Request, Source
from stillfair._models.host import host_models
from stillfair._models.mlflow_folders import mlflow_model
from stillfair._queries import is_asked
from stillfair._tables import Table, open_table
from stillfair._tables.features import columns_to_read
from stillfair._tables.opened import Opened


@command("""models data * features categorical positive threshold missing trust_pickle columns
    delimiter encoding decimal sheet journal batch_size timeout retries rate_limit seed threads""")
def decide(call: Call) -> NDArray[np.bool_]:
    """Each model's decision on each row, as a boolean array with a row for each model.

    `models` are fitted models, model files, functions of the rows or endpoints. One that does not
    name its features reads `features`, or else, unless it is an endpoint or has a `journal`, every
    column. The decisions are those of its own `predict`,
    or with `threshold`, whether its probability is that or more. The logger "stillfair" says, at
    level INFO, which models could not be imported and ran through their own `predict`, and at
    level WARNING what came from a journal or went into one.
    """
    tables: list[Table] = []

    def header(named: list[str]) -> list[str]:
        tables.append(open_table(call.data, call.reading, named))
        return tables[0].names

    def opened(columns: list[str], _: Sequence[str], rows: int, _joins: int) -> Opened:
        return Opened(tables[0], columns_to_read(tables[0], columns), rows)

    request = Request()
    request.spec, request.threads = call.spec, call.thread_count
    named = _named(call.models)
    request.updates = [_source(name, model) for name, model in named]
    request.host_models = host_models(call)
    request.read(opened, None)
    by_position = isinstance(call.data, np.ndarray) and call.data.ndim == 2 and call.columns is None
    if is_asked(call, models := [model for _, model in named]):
        from stillfair._queries.census import EveryRow

        with EveryRow(call) as asked:
            asked.add_to_updates(request, models)
            decisions, notes = _core.decide(request, header, by_position)
            # Old answers may be another model's, and a plain array cannot say so.
            for note in asked.notes():
                logging.getLogger("stillfair").warning(note)
    else:
        decisions, notes = _core.decide(request, header, by_position)
    for note in notes:
        logging.getLogger("stillfair").info(note)
    return np.asarray(decisions)


def _named(models: Any) -> list[tuple[str, Any]]:
    if isinstance(models, Mapping):
        return [(str(name), model) for name, model in models.items()]
    several = isinstance(models, list | tuple | Iterator)
    return [
        (os.fspath(model) if isinstance(model, str | os.PathLike) else f"model {number}", model)
        for number, model in enumerate(models if several else [models], 1)
    ]


def _source(name: str, model: Any) -> Source:
    if is_address(model):
        # It goes by its address, without the query string.
        source, name = Source(), "" if name == model else name
    elif saved := mlflow_model(model):
        source = Source.live(saved)
    elif isinstance(model, str | os.PathLike):
        source = Source()
        source.file = Path(model)
    else:
        source = Source.live(model)
    source.name = name
    return source
