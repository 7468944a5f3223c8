"""Run tasks on Dask distributed. Only this module needs the `dask` extra."""

import asyncio
import logging
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any

import dask
from distributed import Client, Future, KilledWorker, LocalCluster, Security, rpc

from outlier_app.errors import InputError

CONNECT_SECONDS = 5
WAIT_FOR_WORKERS_SECONDS = 30

_LOOPBACK = "127.0.0.1"
_GRAPH_WARNING = "distributed.admin.large-graph-warning-threshold"
_LOCAL_SETTINGS = {
    # Dask has glibc give every freed array back to the system, which doubles the time of scoring.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 1 << 27,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 1 << 25,
    "distributed.worker.profile.enabled": False,  # it is only for the dashboard
}


@contextmanager
def connect(scheduler: str) -> Iterator[Callable[..., Iterator[Any]]]:
    with ExitStack() as stack:
        # Dask logs tracebacks for what it recovers from, and for what we report in one line.
        logger = logging.getLogger("distributed")
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        stack.enter_context(dask.config.set({_GRAPH_WARNING: "4GB"}))
        if scheduler == "local":
            scheduler = stack.enter_context(local_cluster()).scheduler_address
        elif not asyncio.run(_answers(scheduler)):
            raise InputError(
                f"No Dask scheduler answers at {scheduler!r}. Give the address that "
                "`dask scheduler` prints, such as tcp://127.0.0.1:8786, or `local`."
            )
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        stack.callback(client.close)
        yield partial(_run, client)


async def _answers(address: str) -> bool:
    """A client's own timeout does not cover a port that accepts it and then says nothing."""
    try:
        peer = rpc(address, connection_args=Security().get_connection_args("client"))
        async with asyncio.timeout(CONNECT_SECONDS), peer:
            return bool((await peer.identity())["type"] == "Scheduler")
    except Exception:  # another program's reply can break the protocol in any way
        return False


@contextmanager
def local_cluster(**options: Any) -> Iterator[LocalCluster]:
    # Unless given a host, the scheduler's status pages listen on every interface.
    with (
        dask.config.set(_LOCAL_SETTINGS),
        LocalCluster(
            host=_LOOPBACK,
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            threads_per_worker=1,
            # Ctrl-C reaches the workers too, and each would print a traceback. We end them.
            preload=["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"],
            silence_logs=logging.CRITICAL,
            **options,
        ) as cluster,
    ):
        yield cluster


def _run(client: Client, work: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
    # The scheduler opens whatever it is sent, and would stand still while it imported the
    # detectors. So the work travels as bytes, and this nested function by value.
    def call(packed_work: bytes, packed_task: bytes) -> Any:
        return pickle.loads(packed_work)(pickle.loads(packed_task))

    with _connected(client):
        # As a task of its own it is sent once and outlives any worker; scattered data would not.
        held = client.submit(bytes, pickle.dumps(work), pure=False)
        _wait(client, held)  # tasks that are released together start in any order
    waiting = enumerate(map(pickle.dumps, tasks))
    running: deque[Future] = deque()
    try:
        while True:
            with _connected(client):
                threads = _threads(client)
            # Results are taken in order, so running far ahead would pile them up.
            for number, task in islice(waiting, max(4 * max(len(threads), 1) - len(running), 0)):
                # Dask would queue them all where the work is held. It may still move one.
                own = threads[number % len(threads)] if threads else None
                placing = {"workers": own, "allow_other_workers": bool(own), "priority": -number}
                with _connected(client):
                    running.append(client.submit(call, held, task, pure=False, **placing))
            if not running:
                return
            with _connected(client):
                failure = _wait(client, running[0])
                outcome = None if failure else running.popleft().result()
            if isinstance(failure, KilledWorker):
                raise InputError(
                    "One part ended every Dask worker that tried it; they may lack memory."
                )
            if isinstance(failure, ImportError):
                raise InputError(f"Install this release of Outlier App on the workers: {failure}.")
            if failure:
                raise failure
            yield outcome
    finally:
        with suppress(InputError), _connected(client):
            client.cancel(list(running))


@contextmanager
def _connected(client: Client) -> Iterator[None]:
    """What Dask raises for a lost scheduler depends on how far the client is in closing."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError | CancelledError) or client.status != "running":
            raise InputError("The connection to the Dask scheduler was lost.") from error
        raise


def _threads(client: Client) -> list[str]:
    """Each worker's address, once for each of its threads."""
    return [address for address, count in client.nthreads().items() for _ in range(count)]


def _wait(client: Client, future: Future) -> BaseException | None:
    """What the task raised, if anything. Dask would wait for ever on a cluster without workers."""
    last_seen = time.monotonic()
    while time.monotonic() - last_seen < WAIT_FOR_WORKERS_SECONDS:
        with suppress(TimeoutError):
            return future.exception(timeout=1)
        if _threads(client):
            last_seen = time.monotonic()
    raise InputError(
        f"The Dask scheduler has had no workers for {WAIT_FOR_WORKERS_SECONDS} seconds. "
        "Start some with `dask worker ADDRESS`."
    )
