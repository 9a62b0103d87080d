"""Auditing a model that can only be asked. The modules are loaded only for a call that does."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from stillfair._arguments import is_address
from stillfair._call import Call
from stillfair._core import InputError, Request
from stillfair._request import named_updates, request_of

ENDPOINT_OPTIONS = ("timeout", "retries", "rate_limit")
_ASKING_OPTIONS = ("journal", "batch_size", *ENDPOINT_OPTIONS)


def wants_queries(call: Call) -> bool:
    """Refuses the options that mean nothing without a budget."""
    for option in ("scope", *_ASKING_OPTIONS * (call.command == "prospect")):
        if call.queries is None and getattr(call, option) is not None:
            raise InputError(f"--{option.replace('_', '-')} needs --queries, the most rows to ask.")
    if call.queries is not None and call.tests:
        raise InputError("--queries chooses its rows for one test. Give a policy without [[test]].")
    return call.queries is not None


def is_asked(call: Call, models: list[Any]) -> bool:
    """Whether there is an endpoint among them, or an option that only a black box takes."""
    options = (getattr(call, name) for name in _ASKING_OPTIONS)
    return any(map(is_address, models)) or any(option is not None for option in options)


def models_in(call: Call) -> list[Any]:
    return [call.decision, *(model for _, model in named_updates(call.update))]


@contextmanager
def full_request(call: Call) -> Iterator[Request]:
    """One in which any black box answers every row. Its journal is held until the block ends."""
    if not is_asked(call, models_in(call)):
        yield request_of(call)
        return
    from stillfair._queries.census import EveryRow

    with EveryRow(call) as asked:
        yield asked.request_of(call)
