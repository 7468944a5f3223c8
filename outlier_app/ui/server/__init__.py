"""Serves the dashboard with waitress."""

import errno
import logging
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import waitress

from outlier_app.errors import InputError
from outlier_app.read.limits import MAX_BYTES
from outlier_app.settings import ReadOptions
from outlier_app.table import AmbiguousFile, Table

from ..files import HeldFile
from ..services import Services
from ..steps import reading_task
from .app import create_app
from .guard import Access, is_loopback

FIRST_PORT = 8050
PORTS_TO_TRY = 100
THREADS = 12  # most of them only wait for a worker


def serve(
    file: Path | Table | None = None,
    host: str = "127.0.0.1",
    port: int | None = None,
    open_browser: bool = True,
    framed: bool = False,
) -> None:
    """Print the address, then serve until the process is told to stop."""
    access = Access(host, None if is_loopback(host) else secrets.token_urlsafe(24), framed)
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: sys.exit())
    with _listen(host, port) as listener:
        services = Services(file, shared=access.token is not None)
        try:
            if isinstance(file, Path):
                _read_ahead(services, file)
            app = create_app(services, access)
            services.warm()
            address = _address(access, listener.getsockname()[1])
            print(f"Outlier App is running at {address}", flush=True)
            if open_browser:
                threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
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
    task = reading_task(HeldFile(file.name, file), ReadOptions())
    with suppress(AmbiguousFile):
        services.cache.put(task.key, task.work())


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in range(FIRST_PORT, FIRST_PORT + PORTS_TO_TRY) if port is None else [port]:
        try:
            return socket.create_server((host, candidate), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise InputError(f"Cannot serve on {host}: {error.strerror}.") from error
    raise InputError(f"Port {candidate} is in use. Choose another with --port.")


def _address(access: Access, port: int) -> str:
    host = socket.gethostname() if access.host in ("0.0.0.0", "::") else access.host
    host = f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}/" + (f"?token={access.token}" if access.token else "")
