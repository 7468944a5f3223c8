"""The files that a server holds. Requests know them by random keys, never by path."""

import os
import secrets
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from outlier_app.errors import InputError
from outlier_app.table import Table

OPENED_KEY = "opened"
UPLOAD_PREFIX = "upload-"
FOLDER_PREFIX = "outlier-app-server-"


@dataclass(frozen=True)
class HeldFile:
    name: str
    path: Path
    browser: str | None = None  # None: every browser that may use the server


class Files:
    def __init__(self, opened: Path | Table | None = None) -> None:
        """`opened` is what the server was started on."""
        _remove_abandoned_folders()
        self._folder = tempfile.TemporaryDirectory(
            prefix=f"{FOLDER_PREFIX}{os.getpid()}-", ignore_cleanup_errors=True
        )
        self.folder = Path(self._folder.name)
        self._sources: dict[str, HeldFile | Table] = {}
        self._exports: dict[str, HeldFile] = {}
        if isinstance(opened, Path):
            self._sources[OPENED_KEY] = HeldFile(opened.name, opened)
        elif opened is not None:
            self._sources[OPENED_KEY] = opened

    def receive(self, stream: IO[bytes], name: str, browser: str) -> str:
        key = UPLOAD_PREFIX + secrets.token_hex(8)
        path = self.folder / key
        try:
            with path.open("wb") as file:
                shutil.copyfileobj(stream, file, 1 << 20)
        except OSError as error:
            path.unlink(missing_ok=True)
            raise InputError(f"{name} could not be stored: {error.strerror}.") from error
        self._sources[key] = HeldFile(name, path, browser)
        return key

    def sources(self, browser: str) -> dict[str, HeldFile | Table]:
        """What this browser may open, besides the bundled datasets."""
        return {
            key: source
            for key, source in list(self._sources.items())
            if isinstance(source, Table) or source.browser in (None, browser)
        }

    def export(self, key: str, name: str, browser: str) -> Path:
        """Where to write a download. `key` is the server's own, and ends in the file's suffix."""
        path = self.folder / key
        return self._exports.setdefault(key, HeldFile(name, path, browser)).path

    def exported(self, key: str, browser: str) -> HeldFile | None:
        held = self._exports.get(key)
        return held if held and held.browser == browser and held.path.exists() else None

    def close(self) -> None:
        self._folder.cleanup()


def _remove_abandoned_folders() -> None:
    """A server that was killed had no chance to remove its uploads."""
    for folder in Path(tempfile.gettempdir()).glob(f"{FOLDER_PREFIX}*"):
        owner = folder.name.removeprefix(FOLDER_PREFIX).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(folder, ignore_errors=True)
