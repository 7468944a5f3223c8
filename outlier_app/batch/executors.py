"""Where the work on each part is done: in this process, or on a Dask cluster."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from outlier_app.errors import InputError
from outlier_app.read.splitting import Executor


@contextmanager
def open_executor(scheduler: str | None) -> Iterator[Executor]:
    """`scheduler` is a Dask scheduler's address, "local", or None for this process."""
    if scheduler is None:
        yield map
        return
    if scheduler != "local" and not re.fullmatch(r"\S+:\d+", scheduler):
        raise InputError(f"--scheduler takes `local` or an address with a port; got {scheduler!r}.")
    if find_spec("distributed") is None:
        raise InputError(
            "--scheduler needs Dask: install Outlier App with its dask extra, or run "
            "pip install 'dask[distributed]'."
        )
    from .cluster import connect

    with connect(scheduler) as executor:
        yield executor
