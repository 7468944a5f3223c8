"""What one running server owns."""

import threading
from collections.abc import Collection, Hashable
from pathlib import Path

from outlier_app.jobs.cache import Cache
from outlier_app.jobs.idle import Idle
from outlier_app.jobs.runner import Runner
from outlier_app.jobs.warming import warm_next
from outlier_app.memory import total_memory
from outlier_app.store.choices import ChoiceStore
from outlier_app.table import Table

from .browser import Browser
from .files import Files

CACHE_SHARE_OF_MEMORY = 0.25


class Services:
    def __init__(
        self, opened: Path | Table | None = None, shared: bool = False, review: Path | None = None
    ) -> None:
        """A `shared` server is one that other machines can reach. `review` is for `opened`."""
        self.shared = shared
        self.files = Files(opened)
        self.review = review
        self.choices = ChoiceStore()
        self.cache = Cache(int(total_memory() * CACHE_SHARE_OF_MEMORY))
        self.runner = Runner(self.cache, self.files.folder, warm_next)
        self.idle = Idle()
        self.visited = False
        self._wanted: dict[Hashable, tuple[int, Collection[str]]] = {}
        self._lock = threading.Lock()

    def note_request(self) -> None:
        self.visited = True
        self.idle.postpone()

    def keep_jobs(self, tab: Hashable, number: int, keys: Collection[str]) -> None:
        """Stop the jobs that a tab's newest request does not need. Requests end in any order."""
        with self._lock:
            if tab not in self._wanted or number >= self._wanted[tab][0]:
                self._wanted[tab] = (number, keys)
            self.runner.keep_only(tab, self._wanted[tab][1])

    @property
    def has_answered(self) -> bool:
        return bool(self._wanted)

    def wanted(self, tab: Hashable) -> Collection[str]:
        """The jobs that a tab's newest finished request asked for."""
        return self._wanted.get(tab, (0, ()))[1]

    def owner(self, browser: Browser) -> str | None:
        """Whose reviews a browser sees. On one's own machine, the token is one person's."""
        if not browser.has_token:
            return None
        return browser.id if self.shared else "local"

    def close(self) -> None:
        self.idle.offer(())
        self.runner.close()
        self.files.close()
