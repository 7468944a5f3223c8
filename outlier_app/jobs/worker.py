"""One worker process: the server's handle on it, and the loop that runs inside it.

A plain child process rather than `multiprocessing`, whose children import the main script again:
`show()` must work from a script that has no `__main__` guard.
"""

import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from outlier_app import progress
from outlier_app.errors import InputError

from .sharing import SharedFiles

SECONDS_BETWEEN_REPORTS = 0.1


class WorkerLost(Exception):
    """The process ended before it answered."""


def unexpected(error: Exception) -> InputError:
    """A failure that no check foresaw, as a line for the user."""
    if isinstance(error, MemoryError):
        return InputError("This needs more memory than the machine has free.")
    return InputError(f"That failed unexpectedly ({type(error).__name__}: {error}).")


def start_module(name: str, *arguments: str) -> subprocess.Popen[bytes]:
    """Run a module in a child process that imports what this one does, with pipes to it."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", name, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        start_new_session=True,  # Ctrl-C is for the parent, which then ends its children
    )


class Worker:
    def __init__(self, files: SharedFiles) -> None:
        self._files = files
        self._process = start_module(__name__, str(files.folder))

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, work: Callable[[], Any], listener: progress.Listener | None = None) -> Any:
        """Run `work` in the process. Whatever it raises arrives as an `InputError`."""
        assert self._process.stdin and self._process.stdout
        held: list[object] = []
        try:
            _send(self._files.dumps(work, held), self._process.stdin)
            while isinstance(answer := self._files.load(self._process.stdout), progress.Progress):
                if listener:
                    listener(answer)
        except (OSError, EOFError, MemoryError, pickle.UnpicklingError) as error:
            self.kill()
            raise WorkerLost from error
        if isinstance(answer, InputError):
            raise answer
        return answer

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()
        self._files.remove_unused(self._process.pid)


def _send(message: bytes, pipe: IO[bytes]) -> None:
    pipe.write(message)
    pipe.flush()


def _answer(pipe: IO[bytes], files: SharedFiles, work: Callable[[], Any]) -> bytes:
    last_stage, last_time = "", 0.0

    def forward(report: progress.Progress) -> None:
        nonlocal last_stage, last_time
        due = time.monotonic() - last_time > SECONDS_BETWEEN_REPORTS
        if due or report.stage != last_stage or report.preview is not None:
            last_stage, last_time = report.stage, time.monotonic()
            _send(pickle.dumps(report), pipe)

    try:
        with progress.listening(forward):
            return files.dumps(work(), [])
    except InputError as error:
        return pickle.dumps(error)
    except Exception as error:
        traceback.print_exc()
        return pickle.dumps(unexpected(error))


def _receive(jobs: queue.Queue[Any], folder: Path) -> None:
    """Reads while a job runs, so that the process ends with the server, however that ends."""
    try:
        while True:
            # A new one for each job, as the server may remove an earlier job's files.
            files = SharedFiles(folder, owner=False)
            jobs.put((files, files.load(sys.stdin.buffer)))
    except EOFError:
        SharedFiles(folder).remove_unused()  # a server that was killed could not
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def _serve(folder: Path) -> None:
    if hasattr(os, "nice"):
        os.nice(5)  # the page answers first
    tempfile.tempdir = str(folder)  # a killed worker cannot remove its temporary files
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must stay out of the answers
    jobs: queue.Queue[Any] = queue.Queue()
    threading.Thread(target=_receive, args=(jobs, folder), daemon=True).start()
    while True:
        _send(_answer(answers, *jobs.get()), answers)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
