"""Serves the pages with waitress, and starts on the first result while the browser loads them."""

import gc
import logging
import signal
import socket
import threading
from contextlib import suppress

import waitress

from outlier_app.errors import InputError
from outlier_app.jobs.runner import Interrupted, Pending
from outlier_app.read.limits import MAX_BYTES
from outlier_app.settings import ReadOptions, Settings
from outlier_app.table import AmbiguousFile, Table

from ..browser import Browser
from ..components.controls import known_detectors
from ..files import OPENED_KEY, HeldFile
from ..services import Services
from ..state import PageRequest
from ..steps import Data, analysis_of, reading_task, table_of
from ..update import Update
from .access import Access
from .app import create_app

THREADS = 12  # most of them only wait for a worker
AHEAD = Browser("ahead", has_token=True)


def run(services: Services, access: Access, listener: socket.socket, read: Table | None) -> None:
    """Until the process is told to stop. `read` is the opened file, if it has been read."""
    if isinstance(file := services.files.sources(AHEAD).get(OPENED_KEY), HeldFile) and read:
        services.cache.put(reading_task(file, ReadOptions()).key, read)
    refusals: list[InputError] = []

    def work_ahead() -> None:
        try:
            _start_first_result(services)
        except InputError as error:
            if not services.visited:  # or else the page says so, and offers other ways to read it
                refusals.append(error)
                signal.raise_signal(signal.SIGTERM)
        services.runner.keep_only((AHEAD, ""))

    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    app = create_app(services, access).server
    server = waitress.create_server(
        app, sockets=[listener], threads=THREADS, max_request_body_size=MAX_BYTES + 1
    )
    gc.freeze()  # or some click would wait while the collector searches every module
    with suppress(SystemExit):
        threading.Thread(target=work_ahead, daemon=True).start()
        server.run()
    if refusals:
        raise refusals[0]


def _start_first_result(services: Services) -> None:
    """Until a page takes over. Raises the error of a file that cannot be read before then."""
    known_detectors()
    while not services.has_answered:
        update = Update(services, AHEAD, PageRequest(tab="", number=0, query=""), {})
        try:
            data = Data(table_of(update, update.address))
        except Pending:
            continue
        except (AmbiguousFile, Interrupted):
            break
        with suppress(Pending):
            with suppress(InputError):  # on the page, other settings may mend that
                analysis_of(update, data, Settings())
            break
