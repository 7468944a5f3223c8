"""One request from a page, and the answer to it.

The page sends its address and its view. The server works out the whole page from them, taking what
is cached and starting what is not, and returns only the parts that changed. While any job runs the
page asks again, so there is no other state to keep in step.
"""

import hashlib
import json
import time
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any, ParamSpec, TypeVar

import numpy as np
from dash import no_update
from dash.development.base_component import Component

from outlier_app.errors import InputError
from outlier_app.figures.theme import DARK, LIGHT, for_browser
from outlier_app.jobs.runner import Interrupted, Pending, Task
from outlier_app.progress import Progress
from outlier_app.settings import ReadOptions
from outlier_app.table import AmbiguousFile

from .address import NEW_FILE_PREFIX, Address
from .browser import Browser
from .choices import reading_in, store_choices, with_stored_choices
from .messages import for_page
from .services import Services
from .state import Message, PageRequest, Reply, Trial

P = ParamSpec("P")
T = TypeVar("T")

PATIENCE_SECONDS = 0.3  # what finishes within this time arrives with no progress bar
MOST_REMEDIES = 14


class Cancelled(Interrupted):
    """The user stopped the job, and it stays stopped until they ask for it again."""


def key_of(*values: object, default: Callable[[Any], object] | None = None) -> str:
    """A digest of the values. What it cannot see all of, such as a closure, is a TypeError."""
    text = json.dumps(values, default=default or _content)
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def _content(value: Any) -> object:
    if isinstance(value, Component):
        return value.to_plotly_json()
    if isinstance(value, MethodType):
        return value.__self__, value.__name__
    if isinstance(value, type) or (isinstance(value, FunctionType) and not value.__closure__):
        return value.__module__, value.__qualname__
    if isinstance(value, np.ndarray | np.generic):
        return value.shape, value.dtype.str, hashlib.blake2b(value.tobytes()).hexdigest()
    if isinstance(value, Path | Address | Message):
        return str(value)
    if is_dataclass(value):
        return [getattr(value, field.name) for field in fields(value)]
    raise TypeError(f"{value!r} has no key.")


class Update:
    def __init__(
        self, services: Services, browser: Browser, request: PageRequest, slots: Mapping[str, Any]
    ) -> None:
        """`slots` names the page's parts, each with the content that `clear_others` gives it."""
        self.services = services
        self.browser = browser
        self.address = Address(request.query)
        self.shown = self.address  # the address of the result on screen
        self.view = request.view
        self.theme = DARK if self.view.dark else LIGHT
        self.reply = Reply(number=request.number, sent=request.sent, good=request.query)
        self.parts: dict[str, Any] = {}
        self.running: dict[str, Progress] = {}
        self._trying: dict[str, Progress] = {}  # the jobs of the request's trial
        self._request = request
        self._unfilled = dict(slots)
        self._keys: dict[int, tuple[str, object]] = {}  # by id, with the object so the id lasts
        self._tab = (browser, request.tab)
        self._wanted: dict[str, str] = {}  # the name of each task's job, by its key
        self._deadline = time.monotonic() + PATIENCE_SECONDS
        if request.cancelled:  # now, as a large page takes a while to work out
            kept = set(services.wanted(self._tab)) - set(request.cancelled)
            services.keep_jobs(self._tab, request.number, kept)
        if request.retry:
            services.runner.forget_failures(self._tab)

    def key(self, *values: object) -> str:
        """Like `key_of`, but an object that came from the cache is represented by its cache key."""

        def stand_in(value: object) -> object:
            return self._keys[id(value)][0] if id(value) in self._keys else _content(value)

        known = (self._keys.get(id(value), (value,))[0] for value in values)
        return key_of(*known, default=stand_in)

    def register(self, key: str, value: T) -> T:
        """Let `key` represent this object from here on."""
        if not isinstance(value, bool | None):
            self._keys.setdefault(id(value), (key, value))
        return value

    def cached(self, key: str) -> Any:
        try:
            return self.register(key, self.services.cache.get(key))
        except KeyError:
            return None

    def remember(self, key: str, work: Callable[[], T]) -> T:
        """For work that is too quick to send to a worker."""
        return self.register(key, self.services.cache.remember(key, work))

    def compute(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """`remember` a call under a key made from the function and its arguments."""
        return self.remember(self.key(function, *args, kwargs), partial(function, *args, **kwargs))

    def need(self, task: Task[T], wait: bool = True, name: str = "") -> T:
        """The task's result. Raises `Pending` while it runs and `InputError` if it failed.

        Tasks of one `name` are one job to Cancel, so that a change of settings does not restart it.
        """
        if (found := self.cached(task.key)) is not None:
            return found
        if (name := name or task.key) in self._request.cancelled:
            self.reply.cancelled.append(name)
            raise Cancelled(f"Cancelled: {task.stage}.")
        self._wanted[task.key] = name
        # A click is not kept waiting for a job that was already running.
        wait &= self._request.polling or task.key not in self.services.wanted(self._tab)
        seconds = max(0.0, self._deadline - time.monotonic()) if wait else 0.0
        try:
            return self.register(task.key, self.services.runner.result(task, self._tab, seconds))
        except Pending as pending:
            self.running[task.key] = pending.progress
            raise

    def want(self, task: Task[T], name: str = "") -> T | None:
        return self.attempt(self.need, task, name=name)

    @property
    def waiting(self) -> bool:
        """Whether the result on screen is about to give way to another."""
        return self.reply.stale and bool(self.running)

    def attempt(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
        """None if the call waits for a job, or fails with an error, which the page then shows."""
        try:
            return function(*args, **kwargs)
        except Pending:
            return None
        except InputError as error:
            self.report(error)
            return None

    def load(self, function: Callable[["Update"], T]) -> T | None:
        """Call `function` on `shown`: the address or, while that is slow or wrong, the last good.

        A page that was opened on a wrong address falls back on its dataset with default settings,
        and then on the default dataset. After Cancel, the address goes back to what is shown.
        """
        if self._request.trial is not None:
            self._try(function, Address(self._request.trial))
        if self.changed("dataset", self.address.get("dataset")):
            self.take_address(self._with_choices(self.address))
        if (found := self.attempt(function, self)) is not None:
            self._note_result()
            return found
        good = self.reply.good = self._request.good
        cancelled, self.reply.cancelled = self.reply.cancelled, []
        self.reply.stale = True
        defaults = [] if self.running or cancelled else [self.address.only("dataset"), Address()]
        for self.shown in defaults if good is None else [Address(good)]:
            if (found := self.attempt(function, self)) is not None:
                self.reply.good = str(self.shown)
            if found is not None or self.running:
                break
        if cancelled and found is not None:
            self.take_address(self.shown)
            self.reply.stale = False
        else:
            self.reply.cancelled += cancelled
        return found

    def _try(self, function: Callable[["Update"], object], address: Address) -> None:
        """Work out another address beside this one, and tell the page only how that ends."""
        request = PageRequest(tab=self._request.tab, number=self._request.number, query="")
        trial = Update(self.services, self.browser, request, {})
        trial.address = trial.shown = self._with_choices(address)
        trial._wanted, trial._deadline = self._wanted, self._deadline
        if trial.attempt(function, trial) is not None:
            self.reply.trial = Trial(address=str(trial.shown))
        elif trial.running:
            self._trying = trial.running
        else:
            error, remedies = trial.reply.error, trial.reply.remedies
            self.reply.trial = Trial(address=str(trial.shown), error=error, remedies=remedies)

    def _with_choices(self, address: Address) -> Address:
        return self.attempt(with_stored_choices, self.services, self.browser, address) or address

    def take_address(self, address: Address) -> None:
        if address is not self.address:
            self.address = self.shown = address
            self.reply.address = self.reply.good = str(address)

    def _note_result(self) -> None:
        for name in ("dataset", "new"):
            self.services.files.note_scored(self.address.get(name), self.browser)
        if self.changed("choices", self.address.source, reading_in(self.address)):
            self.attempt(store_choices, self.services, self.browser, self.address)

    def changed(self, name: str, *values: object) -> bool:
        """Whether the values differ from those that this tab last had under this name."""
        before, self.reply.sent[name] = self.reply.sent.get(name), self.key(*values)
        return before != self.reply.sent[name]

    def show(self, part: str, content: Any) -> None:
        """Send a part's content, unless the page has the same already."""
        if part not in self._unfilled:
            raise KeyError(f"The layout has no slot {part}.")
        self._unfilled[part] = no_update
        self.reply.sent.pop(f"{part}:call", None)
        if self.changed(part, content):
            self.parts[part] = for_browser(content) if part.endswith(".figure") else content

    def draw(self, part: str, function: Callable[P, Any], *args: P.args, **more: P.kwargs) -> None:
        """Like `show`, for a costly part: `function` is called only if its arguments changed."""
        if self.reply.sent.get(f"{part}:call") != (key := self.key(function, *args, more)):
            self.show(part, function(*args, **more))
            self.reply.sent[f"{part}:call"] = key
        self._unfilled[part] = no_update

    def clear_others(self) -> None:
        """Where there is no result, nothing of an earlier one may stay on screen."""
        for part, content in self._unfilled.items():
            if content is not no_update:
                self.show(part, content)

    def report(self, error: InputError) -> None:
        """The page shows the first error only."""
        if self.reply.error is not None:
            return
        self.reply.error = for_page(str(error))
        self.reply.interrupted = isinstance(error, Interrupted)
        if isinstance(error, AmbiguousFile):
            name = NEW_FILE_PREFIX * ("new" in self.address) + error.option
            declared = ReadOptions.options()[error.option].param.choices
            choices = [(each, each) for each in error.choices] or list(declared.items())
            self.reply.remedies = [(text, {name: value}) for value, text in choices[:MOST_REMEDIES]]

    def finish(self) -> Reply:
        self.services.keep_jobs(self._tab, self._request.number, set(self._wanted))
        self.reply.running = [self._wanted[key] for key in self.running]
        if first := next(iter((self._trying | self.running).values()), None):
            self.reply.again, self.reply.progress = True, (first.stage, first.fraction)
        return self.reply
