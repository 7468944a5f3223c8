"""Results kept by key, within a memory budget."""

import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from .sizes import sizes_in

T = TypeVar("T")

MOST_ENTRIES = 2000
# A table's page needs a few entries of about the table's size. Keeping many more would only make
# the server grow with every file that was ever opened.
LARGEST_ENTRIES_KEPT = 5
LEAST_BUDGET = 128 * 2**20


@dataclass
class _Entry:
    value: Any
    parts: list[int]  # the ids of the arrays and texts in it
    total: int
    used: float


class Cache:
    """Drops the least recently used first. An array that entries share is counted once.

    It holds a few times its largest entry or `LEAST_BUDGET`, and no more than `limit` bytes.
    What was used in the last `grace` seconds stays even past the budget: without the inputs of
    what is on screen, the page would compute them again and again.
    """

    def __init__(self, limit: int, grace: float = 5.0) -> None:
        self.size = 0
        self._limit = limit
        self._grace = grace
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._holders: Counter[int] = Counter()
        self._sizes: dict[int, int] = {}
        self._walked: dict[int, dict[int, int]] = {}  # the sizes in each entry, by its value's id
        self._lock = threading.Lock()
        self._making: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()

    def get(self, key: Hashable) -> Any:
        """Raises KeyError if there is no such entry."""
        with self._lock:
            self._entries.move_to_end(key)
            entry = self._entries[key]
            entry.used = time.monotonic()
            return entry.value

    def put(self, key: Hashable, value: Any) -> None:
        sizes = sizes_in(value, self._sizes, self._walked)
        entry = _Entry(value, list(sizes), sum(sizes.values()), time.monotonic())
        with self._lock:
            if key in self._entries:
                self._drop(key)
            self._entries[key], self._walked[id(value)] = entry, sizes
            self.size += sum(size for at, size in sizes.items() if at not in self._sizes)
            self._sizes |= sizes
            self._holders.update(entry.parts)
            while self.size > self._budget() or len(self._entries) > MOST_ENTRIES:
                oldest = next(iter(self._entries))
                if oldest == key or self._entries[oldest].used > entry.used - self._grace:
                    break
                self._drop(oldest)

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        """Of several threads that ask at once, one makes the value."""
        with self._lock:
            making = self._making.setdefault(key, threading.Lock())
        with making:
            try:
                return self.get(key)
            except KeyError:
                pass
            value = make()
            self.put(key, value)
            return value

    def _budget(self) -> int:
        largest = max(entry.total for entry in self._entries.values())
        return min(self._limit, max(LEAST_BUDGET, LARGEST_ENTRIES_KEPT * largest))

    def _drop(self, key: Hashable) -> None:
        entry = self._entries.pop(key)
        self._walked.pop(id(entry.value), None)
        for at in entry.parts:
            self._holders[at] -= 1
            if not self._holders[at]:
                del self._holders[at]
                self.size -= self._sizes.pop(at)
