"""The bytes of pictures, from a zip or from paths."""

import os
import re
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from outlier_app.errors import InputError

MAX_BYTES = 512 * 1024**2  # of one picture
_BACKSLASH = re.compile(r"\\(?!x[89a-f][0-9a-f])")
_ESCAPED_BYTE = re.compile(rb"\\x([89a-f][0-9a-f])")


class BadPicture(Exception):
    """`kind` is that of the finding, and `why` completes a sentence that starts with the name."""

    def __init__(self, kind: str, why: str) -> None:
        super().__init__(kind, why)
        self.kind, self.why = kind, why


def shown_name(name: str) -> str:
    """Text that a table can hold, also for a name that is in no valid encoding."""
    return os.fsencode(name).decode(errors="backslashreplace")


def folder_of(name: str) -> str | None:
    """With slashes, however the path was written."""
    return _BACKSLASH.sub("/", name).rpartition("/")[0] or None


@contextmanager
def open_files(places: tuple[Path, ...]) -> Iterator["OpenFiles"]:
    """`places` are one zip, or the folders from which relative paths are tried in turn."""
    try:
        archive = zipfile.ZipFile(places[0]) if places[0].is_file() else None
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{places[0].name} can no longer be read.") from error
    with archive or nullcontext():
        yield OpenFiles(places, archive)


@dataclass(frozen=True)
class OpenFiles:
    """Safe across threads. A file that cannot be read raises `BadPicture`."""

    places: tuple[Path, ...]
    archive: zipfile.ZipFile | None

    def exists(self, name: str) -> bool:
        try:
            return bool(self.stamp(name))
        except BadPicture:
            return False

    def stamp(self, name: str) -> tuple[object, ...]:
        """Changes whenever the content does."""
        with _as_bad_picture():
            if self.archive:
                path, member = self.places[0], (name, self.archive.getinfo(name).CRC)
            else:
                path, member = self._path(name), None
            status = path.stat()
            return str(path), member, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def read(self, name: str) -> bytes:
        with _as_bad_picture():
            if self.archive:
                entry = self.archive.getinfo(name)
                # For the other methods, zipfile inflates without a bound.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise BadPicture("unreadable", "has an unusual compression; unpack it first")
                with self.archive.open(entry) as file:
                    return file.read(_within_limit(entry.file_size))
            status = (path := self._path(name)).stat()
            if not stat.S_ISREG(status.st_mode):  # a pipe or a device might never end
                raise BadPicture("unreadable", "is not a file")
            _within_limit(status.st_size)
            return path.read_bytes()

    def _path(self, name: str) -> Path:
        raw = _ESCAPED_BYTE.sub(lambda found: bytes([int(found[1], 16)]), name.encode())
        # A table that was written on Windows has backslashes.
        spellings = (name, os.fsdecode(raw), name.replace("\\", "/"), os.path.expanduser(name))  # noqa: PTH111
        paths = (place / spelling for place in self.places for spelling in spellings)
        return next(filter(Path.exists, paths), self.places[0] / name)


def _within_limit(size: int) -> int:
    if size > MAX_BYTES:
        limit = f"the limit of {MAX_BYTES // 1024**2} MB"
        raise BadPicture("too large", f"is larger than {limit}, and was not read")
    return size


@contextmanager
def _as_bad_picture() -> Iterator[None]:
    try:
        yield
    except (BadPicture, MemoryError):
        raise
    except (FileNotFoundError, NotADirectoryError, KeyError):
        raise BadPicture("missing file", "does not exist") from None
    except OSError as error:
        raise BadPicture("unreadable", f"cannot be read: {error.strerror}".lower()) from None
    except Exception:  # zipfile has several for a member that is damaged or encrypted
        raise BadPicture("unreadable", "cannot be read") from None
