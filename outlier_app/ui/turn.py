"""One exchange between a page and the server.

The page sends its address and its view (zoom, selection, theme). The server works out the whole
page from them, taking what is cached and starting what is not, and returns only the parts that
changed. While any job runs the page asks again, so there is no other state to keep in step.
"""

import hashlib
import time
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar

from outlier_app.errors import InputError
from outlier_app.figures.theme import DARK, LIGHT
from outlier_app.jobs.runner import Interrupted, Pending, Task
from outlier_app.progress import Progress

from .address import Address
from .services import Services

T = TypeVar("T")

PATIENCE_SECONDS = 0.3  # what finishes within this time arrives with no progress bar


def stamp_of(value: object) -> str:
    return hashlib.blake2b(repr(value).encode(), digest_size=12).hexdigest()


class Turn:
    def __init__(self, services: Services, browser: str, ask: dict[str, Any]) -> None:
        self.services = services
        self.browser = browser
        self.address = Address(ask["query"])
        self.view: dict[str, Any] = ask.get("view", {})
        self.theme = DARK if self.view.get("dark") else LIGHT
        self.parts: dict[str, Any] = {}
        self.tell: dict[str, Any] = {}  # for the page's scripts
        self.stale = False  # whether what is on show belongs to an earlier address
        self._ask = ask
        self._good: str | None = ask["query"]  # the last address that gave a result
        self._tab = (browser, ask["tab"])
        self._sent: dict[str, str] = dict(ask.get("sent", {}))
        self._wanted: set[Hashable] = set()
        self._running: dict[Hashable, Progress] = {}
        self._error: InputError | None = None
        self._again = False
        self._deadline = time.monotonic() + PATIENCE_SECONDS
        if cancelled := ask.get("cancelled"):  # now, as a large page takes a while to work out
            kept = [key for key in services.wanted(self._tab) if stamp_of(key) not in cancelled]
            services.settle(self._tab, ask["number"], kept)
        if ask.get("retry"):
            services.runner.forget_failures(self._tab)

    def need(self, task: Task[T], patient: bool = True) -> T:
        """The task's result. Raises `Pending` while it runs and `InputError` if it failed."""
        if (found := self.cached(task.key)) is not None:
            return found
        if stamp_of(task.key) in self._ask.get("cancelled", ()):
            raise Interrupted("Cancelled.")
        self._wanted.add(task.key)
        wait = max(0.0, self._deadline - time.monotonic()) if patient else 0.0
        try:
            return self.services.runner.result(task, self._tab, wait)
        except Pending as pending:
            self._running[task.key] = pending.progress
            raise

    def attempt(self, make: Callable[[], T]) -> T | None:
        """What `make` gives; None if it is waiting for a job, or failed, which the page says."""
        try:
            return make()
        except Pending:
            return None
        except InputError as error:
            self.complain(error)
            return None

    def fall_back(self, make: Callable[[Address], T]) -> T | None:
        """While the address is slow or wrong, show the last one that gave a result.

        A page that was opened on a wrong address shows its dataset with default settings, or
        failing that the default dataset, beside the message.
        """
        self.stale, self._good = True, self._ask.get("good")
        if self._good is not None:
            return self.attempt(lambda: make(Address(self._good or "")))
        for address in (self.address.only("dataset"), Address()):
            if not self.busy and (found := self.attempt(partial(make, address))) is not None:
                self._good = str(address)
                return found
        return None

    def want(self, task: Task[T]) -> T | None:
        return self.attempt(lambda: self.need(task))

    def preview(self, key: Hashable) -> Any:
        """The result so far of a task that this turn found running."""
        return self._running[key].preview if key in self._running else None

    def cached(self, key: Hashable) -> Any:
        try:
            return self.services.cache.get(key)
        except KeyError:
            return None

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        """For quick work, done here rather than in a worker."""
        return self.services.cache.remember(key, make)

    def changed(self, name: str, inputs: object) -> bool:
        """Whether these inputs differ from those last seen under this name."""
        before, self._sent[name] = self._sent.get(name), stamp_of(inputs)
        return before != self._sent[name]

    def show(self, part: str, inputs: object, make: Callable[[], Any]) -> bool:
        """Send a part of the page, unless it already shows these inputs. True if it was sent."""
        stamp = stamp_of(inputs)
        if self._sent.get(part) == stamp:
            return False
        self.parts[part] = make()
        self._sent[part] = stamp
        return True

    def complain(self, error: InputError) -> None:
        """The first error of a turn is the one that the page shows."""
        self._error = self._error or error

    @property
    def error(self) -> InputError | None:
        return self._error

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def again(self) -> None:
        """Have the page ask once more, for parts that should not delay this answer."""
        self._again = True

    def finish(self) -> dict[str, Any]:
        self.services.settle(self._tab, self._ask["number"], self._wanted)
        first = next(iter(self._running.values()), None)
        return self.tell | {
            "number": self._ask["number"],
            "sent": self._sent,
            "good": self._good,
            "stale": self.stale,
            "again": self._again or self.busy,
            "running": [stamp_of(key) for key in self._running],
            "progress": first and {"stage": first.stage, "fraction": first.fraction},
            "error": self._error and str(self._error),
            "interrupted": isinstance(self._error, Interrupted),
        }
