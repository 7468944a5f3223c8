"""The SQLite file that holds what the user did on the pages: marks, and each file's column choices.

docs/auto.md describes the format. A change needs a further entry in `_MIGRATIONS`.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import platformdirs

from outlier_app.errors import InputError

APPLICATION_ID = int.from_bytes(b"Outl")
LOCK_WAIT_SECONDS = 30
OF_TABLE = "owner = ? AND fingerprint = ?"

# From an empty file to format 1, and on.
_MIGRATIONS = (
    (
        """CREATE TABLE marks (
            owner TEXT, fingerprint TEXT, row INTEGER, outlier INTEGER NOT NULL, note TEXT NOT NULL,
            PRIMARY KEY (owner, fingerprint, row))""",
        # What each step replaced; `note` is NULL where the row had no mark.
        """CREATE TABLE history (
            owner TEXT, fingerprint TEXT, step INTEGER, row INTEGER, outlier INTEGER, note TEXT,
            PRIMARY KEY (owner, fingerprint, step, row))""",
        f"PRAGMA application_id = {APPLICATION_ID}",
    ),
    (
        # A note needs no verdict. SQLite cannot drop a constraint in place.
        "ALTER TABLE marks RENAME TO earlier_marks",
        """CREATE TABLE marks (
            owner TEXT, fingerprint TEXT, row INTEGER, outlier INTEGER, note TEXT NOT NULL,
            PRIMARY KEY (owner, fingerprint, row))""",
        "INSERT INTO marks SELECT * FROM earlier_marks",
        "DROP TABLE earlier_marks",
        """CREATE TABLE uncopied (
            owner TEXT, fingerprint TEXT, PRIMARY KEY (owner, fingerprint))""",
        "INSERT INTO uncopied SELECT DISTINCT owner, fingerprint FROM marks",
        """CREATE TABLE choices (
            owner TEXT, fingerprint TEXT, query TEXT NOT NULL, PRIMARY KEY (owner, fingerprint))""",
    ),
)
FORMAT_VERSION = len(_MIGRATIONS)

# Runs a statement in a transaction. Its first two parameters are the owner and the fingerprint.
Execute = Callable[..., sqlite3.Cursor]


class Database:
    """Safe across threads and processes. A file it cannot use raises InputError and is kept."""

    def __init__(self, path: Path | str | None = None) -> None:
        folder = os.environ.get("OUTLIER_APP_DATA") or platformdirs.user_data_dir(
            "outlier-app", appauthor=False
        )
        self.path = Path(path) if path else Path(folder) / "marks.sqlite"

    @contextmanager
    def _transaction(self, owner: str, *fingerprints: str) -> Iterator[tuple[Execute, ...]]:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _make_private(self.path)
            database = sqlite3.connect(self.path, timeout=LOCK_WAIT_SECONDS)
            with closing(database), database:
                database.execute("BEGIN IMMEDIATE")
                self._ensure_format(database)
                yield tuple(_executor(database, owner, each) for each in fingerprints)
        except (sqlite3.OperationalError, OSError) as error:
            raise InputError(f"The marks in {self.path} cannot be used: {error}.") from error
        except sqlite3.DatabaseError as error:
            raise self._unreadable() from error

    def _ensure_format(self, database: sqlite3.Connection) -> None:
        empty = not database.execute("SELECT 1 FROM sqlite_master").fetchone()
        if not empty and database.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
            raise self._unreadable()
        (version,) = (0,) if empty else database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise InputError(
                f"The marks in {self.path} are in format {version}, from a newer Outlier App; "
                "upgrade to use them."
            )
        for reached, statements in enumerate(_MIGRATIONS[version:], version + 1):
            for statement in (*statements, f"PRAGMA user_version = {reached}"):
                database.execute(statement)

    def _unreadable(self) -> InputError:
        return InputError(
            f"{self.path} is damaged or is not a file of marks. It was left as it is: "
            "restore it from a backup, or move it away to start afresh."
        )


def _executor(database: sqlite3.Connection, owner: str, fingerprint: str) -> Execute:
    return lambda query, *values: database.execute(query, (owner, fingerprint, *values))


def _make_private(path: Path) -> None:
    """SQLite would let every account read a new file. Its journal gets the file's permissions."""
    if not path.exists():  # closing a file would release this process's locks on it
        path.touch(mode=0o600)
    elif path.is_file() and (mode := path.stat().st_mode) & 0o077:
        with suppress(OSError):  # another's file, or a file system without permissions
            path.chmod(mode & 0o700)
