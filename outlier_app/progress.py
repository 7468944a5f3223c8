"""Slow code says how far it is; whoever started it decides where that is shown."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """`fraction` is the share of this stage that is done; `preview` is a result so far."""

    stage: str
    fraction: float | None = None
    preview: object = None


Listener = Callable[[Progress], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(stage: str, fraction: float | None = None, preview: object = None) -> None:
    if listener := _listener.get():
        listener(Progress(stage, fraction, preview))


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the reports made inside the block to `listener`, or nowhere."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
