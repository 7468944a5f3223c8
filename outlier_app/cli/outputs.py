"""Where a command writes, checked before its work begins."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from outlier_app.batch.parts import Part
from outlier_app.errors import InputError
from outlier_app.export.writing import format_of

from .routine import Routine


@dataclass(frozen=True)
class Outputs:
    rows: str | None = None  # as typed: a slash at its end makes it a folder
    flagged_only: bool = False
    report: Path | None = None
    model: Path | None = None
    findings: Path | None = None
    routine: Routine = field(default_factory=Routine)

    @property
    def folder(self) -> Path | None:
        if self.rows is None or self.rows == "-":
            return None
        path = Path(self.rows).expanduser()
        named_so = self.rows.endswith(("/", os.sep)) or not (path.suffix or path.exists())
        return path if self.rows and (named_so or path.is_dir()) else None

    @property
    def file(self) -> Path | None:
        if self.rows is None or self.rows == "-" or self.folder:
            return None
        return Path(self.rows).expanduser()

    @property
    def all_in_excel(self) -> bool:
        some = self.flagged_only or self.routine.new_only
        return self.file is not None and format_of(self.file) == "xlsx" and not some

    def check(
        self, parts: Sequence[Part], in_folder: Iterable[Path] = (), model: Path | None = None
    ) -> None:
        """`in_folder` are the files planned for the folder; `model` is read, like the parts."""
        for path in filter(None, (self.file, self.findings)):
            format_of(path)
        if self.findings and self.folder:
            raise InputError(
                "--findings cannot go with a folder for -o, where a rerun skips finished files. "
                "Give -o one file, or read the outlier_reason column."
            )
        files = [path for path in (self.file, self.findings, self.report, self.model) if path]
        files += self.routine.files
        for path in files:
            _check_folder(path.parent, path)
        if self.folder:
            _check_folder(self.folder if self.folder.exists() else self.folder.parent, self.folder)
        read = (part.database.path if part.database else part.path for part in parts)
        inputs = {_identity(path) for path in (model, *read) if path}
        if any(part.name == "-" for part in parts):
            with suppress(OSError):  # a file may have been redirected to standard input
                inputs.add(_identity(sys.stdin.fileno()))
        taken = set()
        for path in (*files, *in_folder):
            if path.exists() and not path.is_file():
                raise InputError(f"Cannot write {path}: it is a folder or a device, not a file.")
            if path.exists() and _identity(path) in inputs:
                raise InputError(
                    f"{path} is an input, and is never replaced. Choose another output."
                )
            if path.resolve() in taken:
                raise InputError(f"Two outputs would both be written to {path}.")
            taken.add(path.resolve())


def _check_folder(folder: Path, output: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"Cannot write {output}: there is no folder {folder}.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {output}: {folder} is not open to you for writing.")


def _identity(file: Path | int) -> tuple[int, int]:
    """The same under every name and link."""
    status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    return status.st_dev, status.st_ino
