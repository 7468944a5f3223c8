"""Results kept by key, within a memory budget."""

import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

T = TypeVar("T")

MOST_ENTRIES = 2000


@dataclass
class _Entry:
    value: Any
    sizes: dict[int, int]
    used: float


class Cache:
    """Drops the least recently used first. An array that entries share is counted once.

    What was used in the last `grace` seconds stays even past the budget: without the inputs of
    what is on screen, the page would compute them again and again.
    """

    def __init__(self, budget: int, grace: float = 5.0) -> None:
        self.size = 0
        self._budget = budget
        self._grace = grace
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._holders: Counter[int] = Counter()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        """Raises KeyError if there is no such entry."""
        with self._lock:
            self._entries.move_to_end(key)
            entry = self._entries[key]
            entry.used = time.monotonic()
            return entry.value

    def put(self, key: Hashable, value: Any) -> None:
        entry = _Entry(value, array_sizes(value), time.monotonic())
        with self._lock:
            if key in self._entries:
                self._drop(key)
            self._entries[key] = entry
            self.size += sum(size for at, size in entry.sizes.items() if at not in self._holders)
            self._holders.update(entry.sizes.keys())
            while self.size > self._budget or len(self._entries) > MOST_ENTRIES:
                oldest = next(iter(self._entries))
                if oldest == key or self._entries[oldest].used > entry.used - self._grace:
                    break
                self._drop(oldest)

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        try:
            return self.get(key)
        except KeyError:
            pass
        value = make()
        self.put(key, value)
        return value

    def _drop(self, key: Hashable) -> None:
        for at, size in self._entries.pop(key).sizes.items():
            self._holders[at] -= 1
            if not self._holders[at]:
                del self._holders[at]
                self.size -= size


def array_sizes(value: Any) -> dict[int, int]:
    """The size of every array and frame reachable from `value`, by identity."""
    sizes: dict[int, int] = {}
    seen = set()
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if id(item) in seen or isinstance(item, (str, int, float, type)) or callable(item):
            continue
        seen.add(id(item))
        if isinstance(item, (np.ndarray, pd.Series)):
            sizes[id(item)] = item.nbytes
        elif isinstance(item, pd.DataFrame):
            sizes[id(item)] = sum(column.nbytes for _, column in item.items())
        elif isinstance(item, Mapping):
            waiting.extend(item.values())
        elif isinstance(item, (list, tuple)):
            waiting.extend(item)
        else:
            waiting.extend(getattr(item, "__dict__", {}).values())
    return sizes
