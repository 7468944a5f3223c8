"""Where the work on each part is done: in this process, or on a Dask cluster."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Protocol, TypeVar

from outlier_app.errors import InputError

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


class Runner(Protocol):
    def __call__(
        self, work: Callable[[Shared, Task], Outcome], shared: Shared, tasks: Sequence[Task], /
    ) -> Iterator[Outcome]:
        """`work(shared, task)` for each task, in order. A task may be run more than once."""


def run_here(
    work: Callable[[Shared, Task], Outcome], shared: Shared, tasks: Sequence[Task], /
) -> Iterator[Outcome]:
    return (work(shared, task) for task in tasks)


@contextmanager
def open_runner(scheduler: str | None) -> Iterator[Runner]:
    """`scheduler` is a Dask scheduler's address, "local", or None for this process."""
    if scheduler is None:
        yield run_here
        return
    if scheduler != "local" and not re.fullmatch(r"\S+:\d+", scheduler):
        raise InputError(f"--scheduler takes `local` or an address with a port; got {scheduler!r}.")
    if find_spec("distributed") is None:
        raise InputError(
            "--scheduler needs Dask: install Outlier App with its dask extra, or run "
            "pip install 'dask[distributed]'."
        )
    from .cluster import connect

    with connect(scheduler) as runner:
        yield runner
