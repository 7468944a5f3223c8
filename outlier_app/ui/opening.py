"""Opens the dashboard in the user's browser, without showing its token to other accounts."""

import atexit
import html
import os
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path

RUNNING = "Outlier App is running at "  # and then the address


def open_in_browser(address: str) -> None:
    """Returns at once, though a browser in the terminal may run for long."""
    # Only Windows hides the arguments of one account's programs from the others.
    target = address if sys.platform == "win32" else _forwarding_page(address).as_uri()
    threading.Thread(target=webbrowser.open, args=(target,), daemon=True).start()


def _forwarding_page(address: str) -> Path:
    """A file that only its owner can read, and that lasts as long as this process."""
    link = html.escape(address)
    descriptor, name = tempfile.mkstemp(prefix="outlier-app-open-", suffix=".html")
    atexit.register(Path(name).unlink, missing_ok=True)
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(
            f'<!DOCTYPE html><meta charset="utf-8"><title>Outlier App</title>'
            f'<meta http-equiv="refresh" content="0;url={link}"><a href="{link}">Outlier App</a>'
        )
    return Path(name)
