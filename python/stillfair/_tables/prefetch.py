"""Reads the next batch while the current one is counted."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from stillfair._core import worker_count

Item = TypeVar("Item")
Read = TypeVar("Read")
# With more, they would mostly wait for the interpreter's lock.
_MOST_READERS = 4


def prefetched(items: Iterator[Item], is_worthwhile: Callable[[Item], bool]) -> Iterator[Item]:
    # The first comes on this thread, so that Ctrl-C reaches the checks made on opening a file.
    item = next(items, None)
    with ThreadPoolExecutor(1) as reader:
        while item is not None:
            following = reader.submit(next, items, None) if is_worthwhile(item) else None
            yield item
            item = following.result() if following else next(items, None)


def read_ahead(read: Callable[[Item], Read], items: Sequence[Item], threads: int) -> Iterator[Read]:
    """As `map`, on several threads that stay only a few items ahead."""
    readers = worker_count(threads, min(len(items), _MOST_READERS))
    if readers == 1:
        yield from map(read, items)
        return
    with ThreadPoolExecutor(readers) as pool:
        begun: deque[Future[Read]] = deque()
        for item in items:
            begun.append(pool.submit(read, item))
            if len(begun) > readers:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
