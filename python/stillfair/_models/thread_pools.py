"""A library's threads spin long after a call, on cores that the next batch needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

# The limits are the whole process's. A second caller would take ours for those to put back.
_limiting = Lock()


@contextmanager
def on_one_thread(model: Any) -> Iterator[None]:
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _pools(type(model).__module__).limit(limits=1):
            yield
    finally:
        _limiting.release()


@cache
def _pools(_library: str) -> Any:
    """Those loaded by the time that a model of that library is first met. Finding them is slow."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
