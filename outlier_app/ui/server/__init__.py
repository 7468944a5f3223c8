"""Starts the dashboard. Its address is printed before the pages and Dash are imported."""

import errno
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

from outlier_app.errors import InputError
from outlier_app.importing import import_quickly
from outlier_app.settings import ReadOptions
from outlier_app.store.reviews import ReviewFile
from outlier_app.table import AmbiguousFile, Table

from ..files import opened_file
from ..opening import RUNNING, open_in_browser
from ..services import Services
from .access import Access, origin_of

FIRST_PORT = 8050
PORTS_TO_TRY = 100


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
            table = _read_if_small(file)
            port = listener.getsockname()[1]
            print(RUNNING + access.address(port), flush=True)
            if access.public_origin:
                print(f"Let the proxy forward to {access.own_origin(port)}", file=sys.stderr)
            if open_browser:
                open_in_browser(access.address(port))
            # Meanwhile the browser and the first worker start, and requests wait at the socket.
            import_quickly(f"{__name__}.running").run(services, access, listener, table)
        finally:
            services.close()


def _read_if_small(file: Path | Table | None) -> Table | None:
    """A bad one is refused before any browser opens; the page settles an ambiguous one."""
    if isinstance(file, Path) and (held := opened_file(file)).small:
        import_quickly("outlier_app.read.reading")
        with suppress(AmbiguousFile):
            return held.read(ReadOptions())
    return None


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
