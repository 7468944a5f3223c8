"""Runs the pages' tasks on a few workers, and stops those that no page is waiting for."""

import threading
import time
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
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
QUIET_SECONDS = 2.0  # without a job or a request, after which warming up disturbs nobody
QUEUE_SECONDS = 0.5  # that a job waits for a busy worker before another is started
LOST = "The worker stopped before it finished, perhaps for lack of memory. A new one is ready."


class Step(Enum):
    """When a worker takes the next step of its warm-up. The first comes before any job."""

    WHEN_FREE = auto()  # unless a job is waiting
    WHEN_QUIET = auto()  # one worker at a time, while nothing else happens


@dataclass(frozen=True)
class Task(Generic[T]):
    """`work` must pickle, and `key` must name everything that its result depends on."""

    key: str
    work: Callable[[], T]
    stage: str
    heavy: bool = False  # heavy tasks never take the last worker, so small ones stay instant
    grace: float = GRACE_SECONDS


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
    asked: float = field(default_factory=time.monotonic)
    started: float = 0.0
    error: InputError | None = None
    done: threading.Event = field(default_factory=threading.Event)

    def record(self, report: Progress) -> None:
        preview = self.progress.preview if report.preview is None else report.preview
        self.progress = Progress(report.stage, report.fraction, preview)


class Runner:
    def __init__(self, cache: Cache, folder: Path, warm_up: Callable[[], Step | None]) -> None:
        """`folder` is private and temporary. Each new worker calls `warm_up` while steps remain."""
        self._cache = cache
        self._files = SharedFiles(folder)
        self._warm_up = warm_up
        self._jobs: dict[Hashable, _Job] = {}
        self._workers: set[Worker] = set()
        self._changed = threading.Condition()
        self._closed = False
        self._unstarted = WORKERS
        self._warming: set[Worker] = set()
        self._last_active = time.monotonic()
        for _ in range(WORKERS):
            threading.Thread(target=self._supervise, daemon=True).start()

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
            self._last_active = time.monotonic()
            for key, job in list(self._jobs.items()):
                if key in keys or client not in job.clients:
                    continue
                job.clients.remove(client)
                grace = max(0.0, job.started + job.task.grace - time.monotonic())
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

    def _supervise(self) -> None:
        with self._changed:
            while not (self._closed or self._needs_another_worker()):
                self._changed.wait(QUEUE_SECONDS / 2)
            self._unstarted -= 1
            worker = self._new_worker()
        while worker:
            step = self._warm(worker)
            while work := self._next_work(worker, step):
                if isinstance(work, Step):
                    step = self._warm(worker)
                else:
                    self._run(work, worker)
                del work  # or an idle worker would pin a large table in memory
            worker.close()
            with self._changed:
                self._workers.discard(worker)
                worker = self._new_worker()

    def _needs_another_worker(self) -> bool:
        """Starting one takes a core for a second, which the first result must not wait for."""
        if self._warming:
            return False
        overdue = (job := self._startable()) and time.monotonic() - job.asked > QUEUE_SECONDS
        return overdue or self._unstarted == WORKERS or self._is_quiet()

    def _is_quiet(self) -> bool:
        busy = self._warming or not all(job.done.is_set() for job in self._jobs.values())
        return not busy and time.monotonic() - self._last_active > QUIET_SECONDS

    def _new_worker(self) -> Worker | None:
        if self._closed:
            return None
        worker = Worker(self._files)
        self._workers.add(worker)
        self._warming.add(worker)
        return worker

    def _warm(self, worker: Worker) -> Step | None:
        try:
            return worker.call(self._warm_up)
        except (WorkerLost, InputError):
            time.sleep(1)  # a job will show the cause; do not respawn in a tight loop
            return None

    def _next_work(self, worker: Worker, step: Step | None) -> _Job | Step | None:
        """A job, or the step once it is due. None for a worker that has ended."""
        with self._changed:
            self._warming.discard(worker)
            while worker.alive:
                if job := self._startable():
                    job.worker, job.started = worker, time.monotonic()
                    return job
                if step is Step.WHEN_FREE or (step and not self._unstarted and self._is_quiet()):
                    self._warming.add(worker)
                    return step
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
            job.worker, self._last_active = None, time.monotonic()
            # A failure stays while it is wanted, so that polling does not run it again and again.
            if self._jobs.get(job.task.key) is job and not (job.error and job.clients):
                del self._jobs[job.task.key]
            job.done.set()
            self._changed.notify_all()
