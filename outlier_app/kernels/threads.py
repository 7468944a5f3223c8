"""Compile a kernel, and run it on all cores.

Kernels release the GIL and run on plain threads. Numba's own parallel back ends would abort when
two requests enter them at once, or after a fork, and they compile several times more slowly.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numba
import numpy as np
from threadpoolctl import ThreadpoolController

from outlier_app import progress

from .caching import cache_for

T = TypeVar("T")
Item = TypeVar("Item")

CORES: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
# NumPy gives up the GIL for each operation, and on fewer rows threads mostly wait to get it back.
FEWEST_SHARED_ROWS = 4_000

_thread = threading.local()
_limiting_blas = threading.Lock()


def kernel(**options: Any) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """`numba.njit`, cached on disk and free of the GIL."""
    options["no_cfunc_wrapper"] = True  # no C code calls a kernel, and it takes time to compile

    def compiled(function: Callable[..., T]) -> Callable[..., T]:
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        dispatcher._cache = cache_for(function)  # all that `cache=True` does
        return dispatcher

    return compiled


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For many small products, after each of which idle BLAS threads would spin or be waited for.

    Their number is set for the whole process, so only the first caller sets and restores it.
    """
    if not _limiting_blas.acquire(blocking=False):
        yield
        return
    try:
        with _thread_pools().limit(limits=1, user_api="blas"):
            yield
    finally:
        _limiting_blas.release()


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def pool_of(cores: int) -> ThreadPoolExecutor:
    """Its threads start no pools of their own."""
    return ThreadPoolExecutor(cores, initializer=setattr, initargs=(_thread, "in_pool", True))


def in_pool() -> bool:
    """Whether an outer call has all the cores already."""
    return getattr(_thread, "in_pool", False)


@contextmanager
def one_core() -> Iterator[None]:
    """For a task of a scheduler that runs one on each core."""
    before, _thread.in_pool = in_pool(), True
    try:
        yield
    finally:
        _thread.in_pool = before


def in_blocks(
    work: Callable[[int, int], T], total: int, block: int, stage: str | None = None
) -> list[T]:
    """Call `work(start, stop)` over `range(total)` on all cores; the results keep their order.

    Blocks do not depend on the number of cores, so neither do sums over them.
    """
    if total <= block:
        return [work(0, total)]
    starts = range(0, total, block)
    if in_pool():
        return [work(start, min(start + block, total)) for start in starts]
    awaited = getattr(_thread, "awaited", None)
    cores = CORES - bool(awaited and not awaited.is_set())
    pool = pool_of(cores)
    try:
        results = []
        for result in pool.map(lambda start: work(start, min(start + block, total)), starts):
            results.append(result)
            if stage:
                progress.report(stage, len(results) / len(starts))
        return results
    finally:
        pool.shutdown(cancel_futures=True)


def map_items(
    work: Callable[[Item], T], items: Sequence[Item], rows: int, stage: str | None = None
) -> list[T]:
    """Call `work` with each item, such as a column. With so many `rows`, on all cores."""
    if rows >= FEWEST_SHARED_ROWS and items:
        return in_blocks(lambda at, _: work(items[at]), len(items), 1, stage)
    results = []
    for item in items:
        results.append(work(item))
        if stage:
            progress.report(stage, len(results) / len(items))
    return results


@contextmanager
def meanwhile(work: Callable[[], T], worthwhile: bool) -> Iterator[Callable[[], T]]:
    """Do `work` beside the block if `worthwhile`, or else first. Gives a call for its result.

    It leaves the block a core until then. Beside the block its progress is not shown, and it stops
    at its next report once the block ends.
    """
    if not worthwhile or CORES == 1:
        result = work()
        yield lambda: result
        return

    def stop_if_ended(_: progress.Progress) -> None:
        if ended.is_set():
            raise CancelledError

    def waiting() -> T:
        awaited.set()
        return future.result()

    ended, awaited = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1, initializer=setattr, initargs=(_thread, "awaited", awaited)) as pool:
        try:
            future = pool.submit(progress.listening(stop_if_ended)(work))
            yield waiting
        finally:
            ended.set()


def map_rows(work: Callable[..., Any], block: int, *tables: Any, stage: str | None = None) -> Any:
    """Call `work` with each block of rows of the `tables` on all cores, and join the results."""
    rows = len(tables[0])
    parts = in_blocks(lambda a, b: work(*(table[a:b] for table in tables)), rows, block, stage)
    return np.concatenate(parts)
