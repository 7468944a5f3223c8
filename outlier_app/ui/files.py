"""The files that a server holds. Requests know them by random keys, never by path."""

import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

import psutil

from outlier_app.errors import InputError
from outlier_app.settings import ReadOptions
from outlier_app.table import Table

from .browser import Browser

if TYPE_CHECKING:
    from outlier_app.model import Model

OPENED_KEY = "opened"
UPLOAD_PREFIX = "upload-"
FOLDER_PREFIX = "outlier-app-server-"
FINGERPRINT_BYTES = 1 << 20
SMALL_BYTES = 500_000

Writer = Callable[[IO[bytes], IO[bytes]], None]  # from a request into a file


@dataclass(frozen=True)
class HeldFile:
    name: str
    path: Path
    from_disk: bool = False  # named by whoever started the server, so its paths may be followed

    @property
    def small(self) -> bool:
        """Whether it is read in a moment. A folder may hold anything."""
        return self.path.is_file() and self.path.stat().st_size <= SMALL_BYTES

    def read(self, options: ReadOptions, model: "Model | None" = None) -> Table:
        from outlier_app.read.pictures.folders import opened_from_disk  # slow to import
        from outlier_app.read.reading import read_file

        reader = partial(read_file, self.path, name=self.name)
        if model:
            table = model.read(partial(reader, kinds=model.preparation.cell_types), options)
        else:
            table = reader(options)
        table = opened_from_disk(table) if self.from_disk else table
        _ = table.written_fingerprint  # slow on a large table, so it too belongs in the worker
        return table

    def fingerprint(self) -> str | None:
        """Of its size and its beginning, which holds the columns' names. Quick for any file."""
        try:
            with self.path.open("rb") as file:
                start = file.read(FINGERPRINT_BYTES)
            return f"{self.path.stat().st_size}-{hashlib.sha256(start).hexdigest()[:32]}"
        except OSError:
            return None


def opened_file(path: Path) -> HeldFile:
    return HeldFile(path.name or path.resolve().name, path, from_disk=True)


class Files:
    def __init__(self, opened: Path | Table | None = None) -> None:
        """`opened` is what the server was started on."""
        _remove_abandoned_folders()
        self._folder = tempfile.TemporaryDirectory(
            prefix=f"{FOLDER_PREFIX}{os.getpid()}-", ignore_cleanup_errors=True
        )
        self.folder = Path(self._folder.name)
        self._opened = opened_file(opened) if isinstance(opened, Path) else opened
        self._uploads: dict[str, dict[str, HeldFile]] = {}  # by the browser's id, then by key
        self._scored: dict[str, dict[str, None]] = {}  # by the browser's id
        self._exports: dict[tuple[Browser, str], HeldFile] = {}

    def receive(
        self, stream: IO[bytes], name: str, browser: Browser, write: Writer | None = None
    ) -> str:
        key = UPLOAD_PREFIX + secrets.token_hex(8)
        path = self.folder / key
        try:
            with path.open("wb") as file:
                (write or partial(shutil.copyfileobj, length=1 << 20))(stream, file)
        except InputError:
            path.unlink()
            raise
        except OSError as error:
            path.unlink(missing_ok=True)
            raise InputError(f"{name} could not be stored: {error.strerror}.") from error
        self._uploads.setdefault(browser.id, {})[key] = HeldFile(name, path)
        return key

    def sources(self, browser: Browser) -> dict[str, HeldFile | Table]:
        """What this browser may open, besides the bundled datasets."""
        uploads = self._uploads.get(browser.id, {})
        if self._opened is None or not browser.has_token:
            return {**uploads}
        return {OPENED_KEY: self._opened, **uploads}

    def note_scored(self, key: str, browser: Browser) -> None:
        self._scored.setdefault(browser.id, {})[key] = None

    def scored(self, browser: Browser) -> list[str]:
        """The datasets' keys that have given this browser a result, which no refused file has."""
        return list(self._scored.get(browser.id, ()))

    def withheld_from(self, browser: Browser) -> bool:
        """Whether the server was started on data that this browser may not see."""
        return self._opened is not None and not browser.has_token

    def export(self, key: str, name: str, browser: Browser) -> Path:
        """Where to write a download. `key` is the server's own, and ends in the file's suffix."""
        path = self.folder / key
        return self._exports.setdefault((browser, key), HeldFile(name, path)).path

    def exported(self, key: str, browser: Browser) -> HeldFile | None:
        held = self._exports.get((browser, key))
        return held if held and held.path.exists() else None

    def close(self) -> None:
        self._folder.cleanup()


def _remove_abandoned_folders() -> None:
    """A server that was killed had no chance to remove its uploads."""
    for folder in Path(tempfile.gettempdir()).glob(f"{FOLDER_PREFIX}*"):
        owner = folder.name.removeprefix(FOLDER_PREFIX).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(folder, ignore_errors=True)
