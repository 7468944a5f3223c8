"""Work that would make a later click quicker, done while the user reads."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

REST_SECONDS = 0.7


class Idle:
    def __init__(self) -> None:
        self._steps: Iterator[Callable[[], object]] = iter(())
        self._due = 0.0
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def postpone(self) -> None:
        self._due = time.monotonic() + REST_SECONDS

    def offer(self, steps: Iterable[Callable[[], object]]) -> None:
        """In place of any earlier ones. Each is short, and keeps its own result."""
        self.postpone()
        with self._lock:
            self._steps = iter(steps)
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, daemon=True)
                self._thread.start()

    def _work(self) -> None:
        while step := self._next_step():
            with suppress(Exception):  # the click that needs it will show the error
                step()

    def _next_step(self) -> Callable[[], object] | None:
        while (rest := self._due - time.monotonic()) > 0:
            time.sleep(rest)
        with self._lock:
            if (step := next(self._steps, None)) is None:
                self._thread = None
            return step
