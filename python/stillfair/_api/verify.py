"""Does this record follow from these rows?"""

from dataclasses import replace
from typing import Any

from stillfair import _core
from stillfair._arguments import path_of
from stillfair._call import Call, command
from stillfair._request import request_of
from stillfair._results.verify import VerifyResult


@command(
    "record data group decision update truth within count weight id cluster group_probability "
    "shifted trust_pickle columns delimiter encoding decimal sheet policy threads"
)
def verify(call: Call) -> VerifyResult:
    """Recomputes a saved audit or check from `data`, and names what differs.

    The record says which columns and model files to read. Give one again only if it was renamed or
    moved, or was a Python object. A `policy` can give each test its `group` and `within` again.
    """

    def reread(reading: dict[str, Any]) -> _core.Request:
        untold = {name: value for name, value in reading.items() if getattr(call, name) is None}
        return request_of(replace(call, **untold))

    return VerifyResult.of(_core.verify(path_of("record", call.record), request_of(call), reread))
