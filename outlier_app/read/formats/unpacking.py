"""Unpack a file, an archive or a pipe, and identify its format by content."""

import bz2
import gzip
import lzma
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import IO, Literal

from outlier_app.errors import InputError
from outlier_app.progress import report
from outlier_app.table import AmbiguousFile

from .. import limits
from .partitions import is_parquet_folder

_COMPRESSIONS: dict[bytes, Callable[[Path], BufferedIOBase]] = {
    rb"\x1f\x8b": gzip.GzipFile,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.BZ2File,
    rb"\xfd7zXZ": lzma.LZMAFile,
}
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # .xls, and any encrypted Excel file
_ENCRYPTED_XLSX = "EncryptedPackage".encode("utf-16-le")
_WORKBOOK_SUFFIXES = {"xl/workbook.xml": ".xlsx", "xl/workbook.bin": ".xlsb", "content.xml": ".ods"}
TABLE_SUFFIXES = {".csv", ".tsv", ".gz", ".json", ".jsonl", ".parquet", ".xlsx", ".xls", ".ods"}
_MAX_LAYERS = 3


@dataclass(frozen=True)
class UnpackedFile:
    path: Path  # of the unpacked bytes
    name: str  # what messages call the file
    format: Literal["text", "workbook", "parquet"] = "text"
    size: int = 0
    members: tuple[str, ...] = ()  # of an archive that holds several tables
    limited: bool = True  # it is to be held whole, and not streamed


@contextmanager
def unpack(path: Path | str, name: str, sheet: str | None, limited: bool) -> Iterator[UnpackedFile]:
    """A failure to read, also inside the block, becomes an InputError."""
    with reading_errors(name), TemporaryDirectory(prefix="outlier-app-") as folder:
        yield _Unpacker(Path(folder), name, limited).unpack(path, sheet)


@contextmanager
def reading_errors(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"There is no file {name}.") from None
    except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile) as error:
        raise damaged(name) from error
    except OSError as error:
        if not error.strerror:  # how bz2 and Arrow report bad data
            raise damaged(name) from error
        raise InputError(f"Cannot read {name}: {error.strerror.lower()}.") from error
    except MemoryError:
        raise InputError(f"{name} does not fit in the free memory.") from None


def damaged(name: str) -> InputError:
    return InputError(f"{name} is damaged or cut short.")


def protected(name: str) -> InputError:
    return InputError(f"{name} is password-protected; save a copy without the password.")


@dataclass
class _Unpacker:
    folder: Path
    name: str
    limited: bool

    def unpack(self, source: Path | str, member: str | None) -> UnpackedFile:
        if str(source) not in ("", "-") and is_parquet_folder(folder := Path(source).expanduser()):
            return UnpackedFile(folder, self.name, "parquet", limited=self.limited)
        file = UnpackedFile(self._seekable(source), self.name, limited=self.limited)
        for _ in range(_MAX_LAYERS):
            file = replace(file, size=self._checked(file.path.stat().st_size))
            if not file.size:
                raise InputError(f"{self.name} is empty.")
            with file.path.open("rb") as stream:
                head = stream.read(16)
            if head.startswith(_ZIP):
                file = self._unzip(file, member)
                if file.format == "workbook":
                    return file
            elif openers := [how for magic, how in _COMPRESSIONS.items() if re.match(magic, head)]:
                with openers[0](file.path) as unpacked:
                    file = replace(file, path=self._copy(unpacked))
            elif head.startswith(_OLD_OFFICE):
                encrypted = _ENCRYPTED_XLSX in file.path.read_bytes()
                copy = self._workbook_path(".xlsx" if encrypted else ".xls")
                return replace(file, path=shutil.copyfile(file.path, copy), format="workbook")
            elif head.startswith(b"%PDF"):
                raise InputError(f"{self.name} is a PDF document, not a table.")
            else:  # the fifth byte is tested too, as a CSV header could begin with PAR1
                return replace(file, format="parquet" if head.startswith(b"PAR1\x15") else "text")
        raise InputError(f"{self.name} holds archives within archives; unpack it first.")

    def _workbook_path(self, suffix: str) -> Path:
        """Calamine takes the format from the suffix, and without it calls a locked file damaged."""
        return self.folder / f"book{suffix}"

    def _repacked(self, archive: zipfile.ZipFile, suffix: str) -> Path:
        """Calamine refuses an archive whose headers disagree in trifles, such as a time stamp.

        The copy is not compressed, which also spares unpacking a sheet again for its markup.
        """
        with zipfile.ZipFile(path := self._workbook_path(suffix), "w") as copy:
            for name in dict.fromkeys(archive.namelist()):
                large = archive.getinfo(name).file_size > zipfile.ZIP64_LIMIT
                with (
                    self._member(archive, name) as stream,
                    copy.open(name.replace("\\", "/"), "w", force_zip64=large) as target,
                ):
                    shutil.copyfileobj(stream, target, 1 << 20)
        return path

    def _member(self, archive: zipfile.ZipFile, name: str) -> IO[bytes]:
        if archive.getinfo(name).flag_bits & 1:
            raise protected(self.name)
        try:
            return archive.open(name)
        except NotImplementedError:
            raise InputError(f"{self.name} has an unusual compression; unpack it first.") from None

    def _seekable(self, path: Path | str) -> Path:
        if str(path) == "-":
            return self._copy(sys.stdin.buffer)
        path = Path(path).expanduser()
        if path.is_dir():
            raise InputError(f"{self.name} is a folder, and not one of Parquet files alone.")
        if path.is_file():
            return path
        with path.open("rb") as pipe:
            return self._copy(pipe)

    def _unzip(self, file: UnpackedFile, member: str | None) -> UnpackedFile:
        with zipfile.ZipFile(file.path) as archive:
            names = {name.replace("\\", "/") for name in archive.namelist()}
            if found := _WORKBOOK_SUFFIXES.keys() & names:
                size = sum(entry.file_size for entry in archive.infolist())
                self._checked(size, unpacked=True)
                path = self._repacked(archive, _WORKBOOK_SUFFIXES[max(found)])
                return replace(file, path=path, size=size, format="workbook")
            if "encrypted-package" in archive.namelist():  # LibreOffice's encryption
                raise protected(self.name)
            if "[Content_Types].xml" in archive.namelist():
                raise InputError(f"{self.name} is an Office document, but not a workbook.")
            members = _tables_in(archive)
            entry = archive.getinfo(self._choose(members, member))
            self._checked(entry.file_size, unpacked=True)
            with self._member(archive, entry.filename) as stream:
                path = self._copy(stream)
        return replace(file, path=path, members=members if len(members) > 1 else ())

    def _choose(self, members: tuple[str, ...], wanted: str | None) -> str:
        if not members:
            raise InputError(f"{self.name} is an empty archive.")
        if len(members) == 1:
            return members[0]
        if wanted in members:
            return wanted
        listed = ", ".join(map(repr, members[:8]))
        message = f"{self.name} holds several files ({listed}): choose one with --sheet NAME."
        raise AmbiguousFile(message, "sheet", members)

    def _copy(self, stream: IO[bytes] | BufferedIOBase) -> Path:
        report("Unpacking")
        with NamedTemporaryFile(dir=self.folder, delete=False) as file:
            while block := stream.read(1 << 22):
                self._checked(file.tell() + len(block), unpacked=True)
                file.write(block)
        return Path(file.name)

    def _checked(self, size: int, unpacked: bool = False) -> int:
        if self.limited:
            limits.check_bytes(size, self.name, " once unpacked" if unpacked else "")
        return size


def _tables_in(archive: zipfile.ZipFile) -> tuple[str, ...]:
    """Leaves out what macOS adds, and a read-me or licence beside the tables."""
    files = [
        entry.filename
        for entry in archive.infolist()
        if not entry.is_dir() and not re.search(r"(^|/)(\.[^./]|__MACOSX)", entry.filename)
    ]
    tables = [file for file in files if PurePosixPath(file).suffix.lower() in TABLE_SUFFIXES]
    return tuple(tables or files)
