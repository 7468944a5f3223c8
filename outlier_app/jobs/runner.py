"""Runs the pages' tasks on a few workers, and stops those that no page is waiting for."""

import threading
import time
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from outlier_app.errors import InputError
from outlier_app.progress import Progress

from .cache import Cache
from .sharing import SharedFiles
from .worker import Worker, WorkerLost

T = TypeVar("T")

WORKERS = 3
# A replaced job may finish within this time: starting a new worker would cost more.
GRACE_SECONDS = 0.6
LOST = "The worker stopped before it finished, perhaps for lack of memory. A new one is ready."


@dataclass(frozen=True)
class Task(Generic[T]):
    """`work` must pickle, and `key` must name everything that its result depends on."""

    key: str
    work: Callable[[], T]
    stage: str
    heavy: bool = False  # heavy tasks never take the last worker, so small ones stay instant


class Interrupted(InputError):
    """The task did not finish, though nothing was wrong with it: it is worth another try."""


class Pending(Exception):
    """The task is still running."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress


@dataclass(eq=False)
class _Job:
    task: Task[Any]
    progress: Progress
    clients: set[Hashable] = field(default_factory=set)
    worker: Worker | None = None
    started: float = 0.0
    error: InputError | None = None
    done: threading.Event = field(default_factory=threading.Event)

    def record(self, report: Progress) -> None:
        preview = self.progress.preview if report.preview is None else report.preview
        self.progress = Progress(report.stage, report.fraction, preview)


class Runner:
    def __init__(self, cache: Cache, folder: Path, warm_up: Callable[[], Any]) -> None:
        """`folder` is private and temporary. `warm_up` runs in each new worker before any job."""
        self._cache = cache
        self._files = SharedFiles(folder)
        self._warm_up = warm_up
        self._jobs: dict[Hashable, _Job] = {}
        self._workers: set[Worker] = set()
        self._changed = threading.Condition()
        self._closed = False
        self._one_warm = threading.Event()
        for number in range(WORKERS):
            threading.Thread(target=self._supervise, args=(number,), daemon=True).start()

    def result(self, task: Task[T], client: Hashable, wait: float = 0.0) -> T:
        """The task's result, starting it if need be; `Pending` if it takes longer than `wait`."""
        with self._changed:
            try:
                return self._cache.get(task.key)
            except KeyError:
                pass
            job = self._jobs.setdefault(task.key, _Job(task, Progress(task.stage)))
            job.clients.add(client)
            self._changed.notify_all()
        if not job.done.wait(wait):
            raise Pending(job.progress)
        if job.error:
            raise job.error.with_traceback(None)
        return self.result(task, client)

    def keep_only(self, client: Hashable, keys: Collection[Hashable] = ()) -> None:
        """Withdraw this client from its other jobs."""
        with self._changed:
            for key, job in list(self._jobs.items()):
                if key in keys or client not in job.clients:
                    continue
                job.clients.remove(client)
                grace = max(0.0, job.started + GRACE_SECONDS - time.monotonic())
                if job.worker and grace:
                    timer = threading.Timer(grace, self._stop_if_unwanted, (job,))
                    timer.daemon = True
                    timer.start()
                else:
                    self._stop_if_unwanted(job)

    def forget_failures(self, client: Hashable) -> None:
        """Let this client's failed jobs run again."""
        with self._changed:
            for key, job in list(self._jobs.items()):
                if job.error and job.done.is_set() and client in job.clients:
                    del self._jobs[key]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for worker in self._workers:
                worker.kill()
            self._changed.notify_all()

    def _stop_if_unwanted(self, job: _Job) -> None:
        with self._changed:
            if not job.clients and self._jobs.get(job.task.key) is job:
                del self._jobs[job.task.key]
                if job.worker:
                    job.worker.kill()

    def _supervise(self, number: int) -> None:
        if number:
            self._one_warm.wait()  # the first result comes sooner when one worker starts alone
        while worker := self._new_worker():
            try:
                worker.call(self._warm_up)
            except (WorkerLost, InputError):
                time.sleep(1)  # a job will show the cause; do not respawn in a tight loop
            self._one_warm.set()
            while job := self._next_job(worker):
                self._run(job, worker)
                del job  # or an idle worker would pin a large table in memory
            with self._changed:
                self._workers.discard(worker)
            worker.close()

    def _new_worker(self) -> Worker | None:
        with self._changed:
            if self._closed:
                return None
            worker = Worker(self._files)
            self._workers.add(worker)
            return worker

    def _next_job(self, worker: Worker) -> _Job | None:
        with self._changed:
            while worker.alive:
                if job := self._startable():
                    job.worker, job.started = worker, time.monotonic()
                    return job
                self._changed.wait(1)
        return None

    def _startable(self) -> _Job | None:
        jobs = [job for job in self._jobs.values() if not job.done.is_set()]
        room = sum(job.task.heavy for job in jobs if job.worker) < WORKERS - 1
        return next((job for job in jobs if not job.worker and (room or not job.task.heavy)), None)

    def _run(self, job: _Job, worker: Worker) -> None:
        try:
            self._cache.put(job.task.key, worker.call(job.task.work, job.record))
        except InputError as error:
            job.error = error
        except WorkerLost:
            job.error = Interrupted(LOST)
        with self._changed:
            job.worker = None
            # A failure stays while it is wanted, so that polling does not run it again and again.
            if self._jobs.get(job.task.key) is job and not (job.error and job.clients):
                del self._jobs[job.task.key]
            job.done.set()
            self._changed.notify_all()
