"""The user's verdicts on rows, kept in SQLite so that they outlive the process.

Marks belong to an owner (one browser on a shared server) and to a table's fingerprint. Every
change is one transaction that also records what it replaced, which is what `undo` puts back.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from outlier_app.errors import InputError

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"Outl")
LOCK_WAIT_SECONDS = 30

_SCHEMA = (
    """CREATE TABLE marks (
        owner TEXT, fingerprint TEXT, row INTEGER, outlier INTEGER NOT NULL, note TEXT NOT NULL,
        PRIMARY KEY (owner, fingerprint, row))""",
    # What each step replaced; `outlier` is NULL where the row had no mark.
    """CREATE TABLE history (
        owner TEXT, fingerprint TEXT, step INTEGER, row INTEGER, outlier INTEGER, note TEXT,
        PRIMARY KEY (owner, fingerprint, step, row))""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_OF_TABLE = "owner = ? AND fingerprint = ?"

# Runs a statement in a transaction. Its first two parameters are the owner and the fingerprint.
_Execute = Callable[..., sqlite3.Cursor]


@dataclass(frozen=True)
class Mark:
    outlier: bool  # True: a real outlier; False: fine
    note: str = ""

    @classmethod
    def of(cls, verdict: object) -> "Mark":
        if not isinstance(verdict, Mark) and verdict not in (True, False):
            raise InputError(f"A mark is True (a real outlier) or False (fine); got {verdict!r}.")
        return verdict if isinstance(verdict, Mark) else cls(bool(verdict))

    @property
    def verdict(self) -> str:
        """The word for it in tables and exports."""
        return "outlier" if self.outlier else "fine"


class MarkStore:
    """Safe across threads and processes. A file it cannot use raises InputError and is kept."""

    def __init__(self, path: Path | str | None = None) -> None:
        folder = os.environ.get("OUTLIER_APP_DATA") or platformdirs.user_data_dir(
            "outlier-app", appauthor=False
        )
        self.path = Path(path) if path else Path(folder) / "marks.sqlite"

    def marks(self, owner: str, fingerprint: str) -> dict[int, Mark]:
        """The marks by row position."""
        if not self.path.exists():
            return {}
        with self._transaction(owner, fingerprint) as execute:
            return _marks(execute)

    def set(self, owner: str, fingerprint: str, row: int, mark: Mark | None) -> None:
        """Mark a row, or with None take its mark away."""
        with self._transaction(owner, fingerprint) as execute:
            _change(execute, {int(row): mark})

    def clear(self, owner: str, fingerprint: str) -> None:
        """Take every mark away, in one step that can be undone."""
        with self._transaction(owner, fingerprint) as execute:
            _change(execute, dict.fromkeys(_marks(execute)))

    def undo(self, owner: str, fingerprint: str) -> bool:
        """Take back the latest change; False if there is none."""
        with self._transaction(owner, fingerprint) as execute:
            history, step = f"history WHERE {_OF_TABLE} AND step = ?", _latest_step(execute)
            replaced = execute(f"SELECT row, outlier, note FROM {history}", step).fetchall()
            for row, outlier, note in replaced:
                _write(execute, row, None if outlier is None else Mark(bool(outlier), note))
            execute(f"DELETE FROM {history}", step)
            return bool(replaced)

    @contextmanager
    def _transaction(self, owner: str, fingerprint: str) -> Iterator[_Execute]:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _make_private(self.path)
            database = sqlite3.connect(self.path, timeout=LOCK_WAIT_SECONDS)
            with closing(database), database:
                database.execute("BEGIN IMMEDIATE")
                self._ensure_format(database)
                yield lambda query, *values: database.execute(query, (owner, fingerprint, *values))
        except (sqlite3.OperationalError, OSError) as error:
            raise InputError(f"The marks in {self.path} cannot be used: {error}.") from error
        except sqlite3.DatabaseError as error:
            raise self._unreadable() from error

    def _ensure_format(self, database: sqlite3.Connection) -> None:
        if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            for statement in _SCHEMA:
                database.execute(statement)
        if database.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
            raise self._unreadable()
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise InputError(
                f"The marks in {self.path} are in format {version}, from a newer Outlier App; "
                "upgrade to use them."
            )

    def _unreadable(self) -> InputError:
        return InputError(
            f"{self.path} is damaged or is not a file of marks. It was left as it is: "
            "restore it from a backup, or move it away to start afresh."
        )


def _make_private(path: Path) -> None:
    """SQLite would let every account read a new file. Its journal gets the file's permissions."""
    if not path.exists():  # closing a file would release this process's locks on it
        path.touch(mode=0o600)
    elif path.is_file() and (mode := path.stat().st_mode) & 0o077:
        with suppress(OSError):  # another's file, or a file system without permissions
            path.chmod(mode & 0o700)


def _marks(execute: _Execute) -> dict[int, Mark]:
    found = execute(f"SELECT row, outlier, note FROM marks WHERE {_OF_TABLE} ORDER BY row")
    return {row: Mark(bool(outlier), note) for row, outlier, note in found}


def _change(execute: _Execute, marks: Mapping[int, Mark | None]) -> None:
    before, step = _marks(execute), _latest_step(execute) + 1
    for row, mark in marks.items():
        if mark != (old := before.get(row)):
            replaced = (old.outlier, old.note) if old else (None, None)
            execute("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?)", step, row, *replaced)
            _write(execute, row, mark)


def _latest_step(execute: _Execute) -> int:
    return execute(f"SELECT max(step) FROM history WHERE {_OF_TABLE}").fetchone()[0] or 0


def _write(execute: _Execute, row: int, mark: Mark | None) -> None:
    if mark is None:
        execute(f"DELETE FROM marks WHERE {_OF_TABLE} AND row = ?", row)
    else:
        execute("REPLACE INTO marks VALUES (?, ?, ?, ?, ?)", row, bool(mark.outlier), mark.note)
