"""Work through a stream on all cores, in order and in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import chain, islice
from typing import TypeVar

from . import threads

Item = TypeVar("Item")
T = TypeVar("T")

_MOST_THREADS = 8  # one thread feeds them all, and each holds an item and its result


def map_ahead(work: Callable[[Item], T], items: Iterable[Item]) -> Iterator[T]:
    """Like `map`, but other threads work on the next few items meanwhile."""
    items = iter(items)
    count = 1 if threads.in_pool() else min(threads.CORES, _MOST_THREADS)
    first = list(islice(items, 2 if count > 1 else 0))
    if len(first) < 2:
        yield from map(work, chain(first, items))
        return
    running: deque[Future[T]] = deque()
    pool = threads.pool_of(count)
    try:
        for item in chain(first, items):
            running.append(pool.submit(work, item))
            if len(running) > count:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
