"""Serves the dashboard with waitress."""

import errno
import logging
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

import waitress

from outlier_app.errors import InputError
from outlier_app.read.limits import MAX_BYTES
from outlier_app.settings import ReadOptions
from outlier_app.store.reviews import ReviewFile
from outlier_app.table import AmbiguousFile, Table

from ..files import opened_file
from ..opening import RUNNING, open_in_browser
from ..services import Services
from ..steps import reading_task
from .access import Access, origin_of
from .app import create_app

FIRST_PORT = 8050
PORTS_TO_TRY = 100
THREADS = 12  # most of them only wait for a worker


def serve(
    file: Path | Table | None = None,
    host: str = "127.0.0.1",
    port: int | None = None,
    open_browser: bool = True,
    framed: bool = False,
    public_host: str | None = None,
    review: Path | None = None,
) -> None:
    """Print the address, then serve until the process is told to stop."""
    access = Access(host, None if public_host is None else origin_of(public_host), framed)
    if review:
        with (kept := ReviewFile(review)).reading():  # a file that is no review is refused here
            review = kept.path
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: sys.exit())
    with _listen(host, port) as listener:
        services = Services(file, shared=access.shared, review=review)
        try:
            if isinstance(file, Path):
                _read_ahead(services, file)
            app = create_app(services, access)
            services.warm()
            port = listener.getsockname()[1]
            print(RUNNING + access.address(port), flush=True)
            if access.public_origin:
                print(f"Let the proxy forward to {access.own_origin(port)}", file=sys.stderr)
            if open_browser:
                open_in_browser(access.address(port))
            logging.getLogger("waitress.queue").setLevel(logging.ERROR)
            waitress.create_server(
                app.server,
                sockets=[listener],
                threads=THREADS,
                max_request_body_size=MAX_BYTES + 1,
            ).run()
        finally:
            services.close()


def _read_ahead(services: Services, file: Path) -> None:
    """A file that cannot be read is refused in the terminal; the page settles an ambiguous one."""
    task = reading_task(opened_file(file), ReadOptions())
    with suppress(AmbiguousFile):
        services.cache.put(task.key, task.work())


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Windows reserves ports by the hundred, so the system may have to choose: port 0.
    usual = [*range(FIRST_PORT, FIRST_PORT + PORTS_TO_TRY), 0]
    for candidate in usual if port is None else [port]:
        try:
            return socket.create_server((host, candidate), family=family)
        except OSError as error:
            if error.errno not in (errno.EADDRINUSE, errno.EACCES) or not candidate:
                raise InputError(f"Cannot serve on {host}: {error.strerror}.") from error
            state = "in use" if error.errno == errno.EADDRINUSE else "reserved"
    raise InputError(f"Port {port} is {state}. Choose another with --port.")
