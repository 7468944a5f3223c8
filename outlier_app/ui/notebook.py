"""The dashboard on a table in memory, for `show`.

It runs in a process of its own, so a busy notebook cannot stall it, nor it the notebook. That
process ends when its standard input closes, and so never outlives the caller.
"""

import atexit
import html
import os
import pickle
import signal
import sys
import threading
from contextlib import suppress

from outlier_app.errors import InputError
from outlier_app.jobs.worker import start_module
from outlier_app.table import Table

from .opening import RUNNING, open_in_browser

FRAME_HEIGHT = 720


class Dashboard:
    """A running dashboard. `url` is its address."""

    def __init__(
        self, table: Table, port: int | None, framed: bool, public_host: str | None
    ) -> None:
        self._process = start_module(__name__)
        assert self._process.stdin and self._process.stdout
        pickle.dump((table, port, framed, public_host), self._process.stdin, protocol=5)
        self._process.stdin.flush()
        line = self._process.stdout.readline().decode().strip()
        if not line.startswith(RUNNING):
            self.close()
            raise InputError(line or "The dashboard could not start.")
        self.url = line.removeprefix(RUNNING)

    def __repr__(self) -> str:
        return f"<Dashboard at {self.url}>"

    def frame_html(self) -> str:
        address = html.escape(self.url)
        return (
            f'<iframe src="{address}" title="Outlier App" width="100%" height="{FRAME_HEIGHT}" '
            f'style="border: 0"></iframe><a href="{address}" target="_blank">Open in a tab</a>'
        )

    def close(self) -> None:
        """Stop the dashboard."""
        if self._process.returncode is None:
            self._process.communicate()

    def _wait_for_ctrl_c(self) -> None:
        if self._process.poll() is None:
            print("Press Ctrl-C to stop the dashboard.", file=sys.stderr, flush=True)
            with suppress(KeyboardInterrupt):
                self._process.wait()
        self.close()


def show_table(
    table: Table, port: int | None, open_browser: bool, public_host: str | None
) -> Dashboard:
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    in_notebook = hasattr(shell, "kernel")
    dashboard = Dashboard(table, port, in_notebook, public_host)
    if ipython and in_notebook:
        ipython.display.display(
            {"text/html": dashboard.frame_html(), "text/plain": repr(dashboard)}, raw=True
        )
    else:
        print(RUNNING + dashboard.url, flush=True)
        if open_browser:
            open_in_browser(dashboard.url)
    # A script would otherwise end, and take the dashboard with it, before anyone had seen it.
    atexit.register(dashboard.close if shell or hasattr(sys, "ps1") else dashboard._wait_for_ctrl_c)
    return dashboard


def _stop_with_the_caller() -> None:
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)


def _serve() -> None:
    from .server import serve  # the caller's own process never needs Dash

    table, port, framed, public_host = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_stop_with_the_caller, daemon=True).start()
    try:
        serve(table, port=port, open_browser=False, framed=framed, public_host=public_host)
    except InputError as error:
        print(error, flush=True)


if __name__ == "__main__":
    _serve()
