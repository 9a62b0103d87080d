"""Does this record follow from these rows?"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from stillfair import _core
from stillfair._arguments import path_of
from stillfair._call import Call, command
from stillfair._queries import is_asked, models_in
from stillfair._request import request_of
from stillfair._results.verify import VerifyResult


@command(
    "record data group decision update truth within count weight id cluster group_probability "
    "shifted trust_pickle columns delimiter encoding decimal sheet policy journal batch_size "
    "timeout retries rate_limit threads"
)
def verify(call: Call) -> VerifyResult:
    """Recomputes a saved audit or check from `data`, and names what differs.

    The record says which columns and model files to read. Give one again only if it was renamed or
    moved, or was a Python object. A `policy` can give each test its `group` and `within` again.
    A record of `queries` is verified from its `journal`, and no model is asked.
    """
    path = path_of("record", call.record)
    if not is_asked(call, models_in(call)):
        return _verified(path, call, request_of)
    from stillfair._queries.asking import replay_request
    from stillfair._queries.census import EveryRow

    spec, is_by_queries = _core.recorded_terms(path)
    if is_by_queries:
        return _verified(path, call, replay_request)
    with EveryRow(call, spec) as asked:
        return _verified(path, call, asked.request_of)


def _verified(path: Path, call: Call, ask: Callable[[Call], _core.Request]) -> VerifyResult:
    def reread(reading: dict[str, Any]) -> _core.Request:
        untold = {name: value for name, value in reading.items() if getattr(call, name) is None}
        return ask(replace(call, **untold))

    return VerifyResult.of(_core.verify(path, ask(call), reread))
