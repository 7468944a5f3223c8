"""The SQLite file that holds what the user did on the pages: marks, and each file's column choices.

docs/auto.md describes the format. A change needs a further entry in `_MIGRATIONS`.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .sqlite_file import SqliteFile, data_folder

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

# Runs a statement in a transaction. Its first two parameters are the owner and the fingerprint.
Execute = Callable[..., sqlite3.Cursor]


class Database(SqliteFile):
    application_id = int.from_bytes(b"Outl")
    migrations = _MIGRATIONS
    noun = "file of marks"

    def __init__(self, path: Path | str | None = None) -> None:
        super().__init__(Path(path) if path else data_folder() / "marks.sqlite")

    @contextmanager
    def _transaction(self, owner: str, *fingerprints: str) -> Iterator[tuple[Execute, ...]]:
        with self.connected() as database:
            yield tuple(_executor(database, owner, each) for each in fingerprints)

    def _prepare_file(self) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        super()._prepare_file()
        if self.path.is_file() and (mode := self.path.stat().st_mode) & 0o077:  # as 0.1 left it
            with suppress(OSError):  # another's file, or a file system without permissions
                self.path.chmod(mode & 0o700)


def _executor(database: sqlite3.Connection, owner: str, fingerprint: str) -> Execute:
    return lambda query, *values: database.execute(query, (owner, fingerprint, *values))
