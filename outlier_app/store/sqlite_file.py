"""A SQLite file of ours: known by its application id, versioned, and changed in transactions."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import ClassVar

import platformdirs

from outlier_app.errors import InputError

LOCK_WAIT_SECONDS = 60


def data_folder() -> Path:
    own = platformdirs.user_data_dir("outlier-app", appauthor=False)
    return Path(os.environ.get("OUTLIER_APP_DATA") or own)


class SqliteFile:
    """Safe across threads and processes. A file it cannot use raises InputError and is kept."""

    application_id: ClassVar[int]
    migrations: ClassVar[tuple[tuple[str, ...], ...]]  # from an empty file to format 1, and on
    noun: ClassVar[str]  # what messages call such a file

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def connected(self) -> Iterator[sqlite3.Connection]:
        """One transaction, during which no other can change the file."""
        try:
            self._prepare_file()
            database = sqlite3.connect(self.path, timeout=LOCK_WAIT_SECONDS)
            with closing(database), database:
                database.execute("BEGIN IMMEDIATE")
                self._ensure_format(database)
                yield database
        except (sqlite3.OperationalError, OSError) as error:
            raise InputError(f"The {self.noun} {self.path} cannot be used: {error}.") from error
        except sqlite3.DatabaseError as error:
            raise self.unreadable() from error

    def _prepare_file(self) -> None:
        """SQLite would let every account read a new file. Its journal gets the same permissions."""
        if not self.path.exists():  # closing a file would release this process's locks on it
            self.path.touch(mode=0o600)

    def _ensure_format(self, database: sqlite3.Connection) -> None:
        empty = not database.execute("SELECT 1 FROM sqlite_master").fetchone()
        (owner,) = database.execute("PRAGMA application_id").fetchone()
        if not empty and owner != self.application_id:
            raise self.unreadable()
        (version,) = (0,) if empty else database.execute("PRAGMA user_version").fetchone()
        if version > len(self.migrations):
            raise InputError(
                f"The {self.noun} {self.path} is in format {version}, from a newer Outlier App; "
                "upgrade to use it."
            )
        if empty:
            database.execute(f"PRAGMA application_id = {self.application_id}")
        for reached, statements in enumerate(self.migrations[version:], version + 1):
            for statement in (*statements, f"PRAGMA user_version = {reached}"):
                database.execute(statement)

    def unreadable(self) -> InputError:
        return InputError(
            f"{self.path} is damaged or is not a {self.noun}. It was left as it is: "
            "restore it from a backup, or move it away to start afresh."
        )
