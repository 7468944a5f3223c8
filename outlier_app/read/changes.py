"""Notice a file that changes while it is read: half of one version would pass for a whole table."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from outlier_app.errors import InputError

from .formats.partitions import files_in

Version = tuple[tuple[int, int, int], ...]


def version_of(path: Path | str) -> Version:
    """Of a file or a folder's files; empty for a pipe. The path - is standard input."""
    try:
        if str(path) == "-":
            found = [os.fstat(sys.stdin.fileno())]
        else:
            own = Path(path).expanduser()
            found = [file.stat() for file in (files_in(own) if path and own.is_dir() else [own])]
    except (OSError, ValueError, AttributeError):  # the last two: standard input is no file
        return ()
    # A copy can restore the size and the time of modification, but not the time of change.
    return tuple(
        (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        for status in found
        if stat.S_ISREG(status.st_mode)
    )


@contextmanager
def unchanged(
    path: Path | str, name: str, version: Version | None = None
) -> Iterator[Callable[[], None]]:
    """Checks the file as the block ends, against `version` or else as it was at the start.

    Yields that check, for use in between.
    """
    version = version or version_of(path)

    def check() -> None:
        if version and version_of(path) != version:
            raise InputError(f"{name} changed while it was being read. Try again once it is saved.")

    check()
    try:
        yield check
    except Exception:
        check()  # the change is then the cause
        raise
    check()
