"""The review's file: a table's settings, its last run, and what was seen and decided in its rows.

docs/review-format.md describes it. A change needs a further entry in `_MIGRATIONS`.
"""

import json
import sqlite3
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from outlier_app.errors import InputError

from .sqlite_file import LOCK_WAIT_SECONDS, SqliteFile

CELL_HASH, KEY_HASH = np.dtype("<u4"), np.dtype("<u8")

_BASIS = "layout INTEGER REFERENCES layouts, cells BLOB, behind TEXT, repeats INTEGER"
_MIGRATIONS = (
    (
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE layouts (
            layout INTEGER PRIMARY KEY, columns TEXT NOT NULL, key TEXT NOT NULL,
            UNIQUE (columns, key))""",
        """CREATE TABLE runs (
            run INTEGER PRIMARY KEY, made TEXT NOT NULL, layout INTEGER NOT NULL REFERENCES layouts,
            digest TEXT NOT NULL, summary TEXT NOT NULL)""",
        "CREATE TABLE last_hashes (name TEXT, hashes BLOB NOT NULL)",
        "CREATE TABLE last_profile (profile TEXT NOT NULL)",
        """CREATE TABLE rows (
            row INTEGER PRIMARY KEY, layout INTEGER NOT NULL REFERENCES layouts,
            cells BLOB NOT NULL, copy INTEGER NOT NULL, key_hash BLOB, key TEXT)""",
        f"""CREATE TABLE seen (
            row INTEGER PRIMARY KEY REFERENCES rows, run INTEGER NOT NULL REFERENCES runs,
            {_BASIS})""",
        f"""CREATE TABLE decisions (
            step INTEGER NOT NULL, made TEXT NOT NULL, subject TEXT NOT NULL,
            row INTEGER REFERENCES rows, column_name TEXT, action TEXT, value TEXT NOT NULL,
            {_BASIS})""",
        "CREATE TABLE imports (digest TEXT PRIMARY KEY)",
    ),
)


class Layout(NamedTuple):
    columns: tuple[str, ...]
    key: tuple[str, ...]


class Basis(NamedTuple):
    """A row as it was when it was seen or judged, and the cells that this was about."""

    layout: Layout
    cells: bytes  # a hash for each of the layout's columns
    behind: tuple[str, ...]
    repeats: bool  # whether it was found to repeat another row


class StoredRow(NamedTuple):
    """What finds a row again: its cells as they last were."""

    layout: Layout
    cells: bytes
    copy: int  # how many identical rows stood above it
    key_hash: bytes | None  # None unless its key was its own
    key: str | None  # as written, for people


@dataclass(frozen=True)
class Decision:
    """The latest one on a subject holds. Without an action, it takes the earlier one back."""

    subject: Literal["mark", "cell", "drop", "pattern"]
    row: int | None  # in the file, a key of `rows`; elsewhere, a position in the table
    column: str | None = None
    action: str | None = None
    value: Any = None  # a mark's note, a cell's new value or a pattern's kind
    basis: Basis | None = None
    made: str = ""


@dataclass(frozen=True)
class Run:
    number: int
    made: str
    layout: Layout
    digest: str  # of its rows, in any order
    summary: dict[str, Any]


class Tally(NamedTuple):
    """Of the decisions. It differs after any step and any undo."""

    decisions: int
    latest: str | None
    beyond_marks: bool  # whether any is a correction, or about a pattern


class ReviewFile(SqliteFile):
    application_id = int.from_bytes(b"OutR")
    migrations = _MIGRATIONS
    noun = "review"

    def __init__(self, path: Path | str) -> None:
        super().__init__(Path(path).expanduser().absolute())
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"Cannot keep a review in {path}: it is a folder or a device.")
        if not self.path.parent.is_dir():
            raise InputError(f"Cannot keep a review in {path}: its folder does not exist.")

    @contextmanager
    def writing(self) -> Iterator["Records"]:
        with self.connected() as database:
            # Some builds would overwrite, and so journal, the megabytes of last week's hashes.
            database.execute("PRAGMA secure_delete = FAST")
            try:
                yield Records(database)
            except json.JSONDecodeError as error:
                raise self.unreadable() from error

    @contextmanager
    def reading(self) -> Iterator["Records"]:
        """A review that does not exist is empty, and is not made."""
        if self.path.exists():
            with self.writing() as records:
                yield records
            return
        with closing(sqlite3.connect(":memory:")) as database:
            self._ensure_format(database)
            yield Records(database)

    def copy_to(self, path: Path) -> None:
        """Without the free pages, which may hold notes that were taken back."""
        with closing(sqlite3.connect(self.path, LOCK_WAIT_SECONDS)) as database:
            database.execute("VACUUM INTO ?", [str(path)])


class Records:
    """The file's content, during one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._execute, self._execute_many = database.execute, database.executemany
        self._layouts = {
            number: Layout(_names(columns), _names(key))
            for number, columns, key in self._execute("SELECT * FROM layouts")
        }
        self._numbers = {layout: number for number, layout in self._layouts.items()}

    def settings(self) -> dict[str, Any]:
        found = self._execute("SELECT * FROM settings")
        return {name: json.loads(value) for name, value in found}

    def keep_settings(self, settings: Mapping[str, Any]) -> None:
        """Others stay as they are."""
        values = [(name, json.dumps(value)) for name, value in settings.items()]
        self._execute_many("REPLACE INTO settings VALUES (?, ?)", values)

    def runs(self, most: int) -> list[Run]:
        """The latest first."""
        found = self._execute("SELECT * FROM runs ORDER BY run DESC LIMIT ?", [most])
        return [
            Run(number, made, self._layouts[layout], digest, json.loads(summary))
            for number, made, layout, digest, summary in found
        ]

    def add_run(self, layout: Layout, digest: str, summary: Mapping[str, Any]) -> int:
        values = now(), self._number(layout), digest, json.dumps(summary)
        return self._execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?)", values).lastrowid or 0

    def amend_run(self, run: int, layout: Layout, summary: Mapping[str, Any]) -> None:
        values = self._number(layout), json.dumps(summary), run
        self._execute("UPDATE runs SET layout = ?, summary = ? WHERE run = ?", values)

    def last_hashes(self) -> dict[str | None, np.ndarray]:
        """Of the last run's cells by column, and under None of its keys."""
        return {
            name: np.frombuffer(hashes, KEY_HASH if name is None else CELL_HASH)
            for name, hashes in self._execute("SELECT * FROM last_hashes ORDER BY rowid")
        }

    def last_profile(self) -> dict[str, Any] | None:
        found = self._execute("SELECT * FROM last_profile").fetchone()
        return json.loads(found[0]) if found else None

    def keep_last_hashes(self, hashes: Mapping[str | None, np.ndarray]) -> None:
        # Deleted afterwards: pages that are used again within a transaction would be journalled.
        (last,) = self._execute("SELECT max(rowid) FROM last_hashes").fetchone()
        values = ((name, own.data) for name, own in hashes.items())
        self._execute_many("INSERT INTO last_hashes VALUES (?, ?)", values)
        self._execute("DELETE FROM last_hashes WHERE rowid <= ?", [last])

    def keep_last_profile(self, profile: Mapping[str, Any]) -> None:
        self._execute("DELETE FROM last_profile")
        self._execute("INSERT INTO last_profile VALUES (?)", [json.dumps(profile)])

    def rows(self) -> dict[int, StoredRow]:
        return {
            row: StoredRow(self._layouts[layout], *rest)
            for row, layout, *rest in self._execute("SELECT * FROM rows")
        }

    def keep_row(self, number: int | None, row: StoredRow) -> int:
        """Under None it is added. Returns its number."""
        values = number, self._number(row.layout), *row[1:]
        return self._execute("REPLACE INTO rows VALUES (?, ?, ?, ?, ?, ?)", values).lastrowid or 0

    def seen(self, until_run: int) -> dict[int, Basis]:
        found = self._execute("SELECT * FROM seen WHERE run <= ? ORDER BY run", [until_run])
        return {row: self._basis(*basis) for row, _, *basis in found}

    def keep_seen(self, run: int, rows: Mapping[int, Basis]) -> None:
        values = [(row, run, *self._stored(basis)) for row, basis in rows.items()]
        self._execute_many("REPLACE INTO seen VALUES (?, ?, ?, ?, ?, ?)", values)

    def replace_seen(self, run: int, rows: Mapping[int, Basis], since_run: int) -> None:
        """In place of this run's sightings. Those of other runs after `since_run` stay."""
        self._execute("DELETE FROM seen WHERE run = ?", [run])
        told = {row for (row,) in self._execute("SELECT row FROM seen WHERE run > ?", [since_run])}
        self.keep_seen(run, {row: basis for row, basis in rows.items() if row not in told})

    def tally(self) -> Tally:
        query = "SELECT count(*), max(made), max(subject != 'mark') FROM decisions"
        count, latest, beyond_marks = self._execute(query).fetchone()
        return Tally(count, latest, bool(beyond_marks))

    def decisions(self, step: int | None = None) -> list[Decision]:
        """The earliest first."""
        query = "SELECT * FROM decisions WHERE step = coalesce(?, step) ORDER BY step, rowid"
        decisions = []
        for _, made, subject, row, column, action, value, *basis in self._execute(query, [step]):
            decision = Decision(subject, row, column, action, json.loads(value), made=made)
            decisions.append(replace(decision, basis=self._basis(*basis)) if row else decision)
        return decisions

    def add_step(self, decisions: Iterable[Decision]) -> None:
        """Decisions that are undone together."""
        step, made = self._last_step() + 1, now()
        values = [
            (
                *(step, made, each.subject, each.row, each.column, each.action),
                json.dumps(each.value),
                *(self._stored(each.basis) if each.basis else [None] * 4),
            )
            for each in decisions
        ]
        self._execute_many(f"INSERT INTO decisions VALUES ({', '.join('?' * 11)})", values)

    def undo(self, rows: Container[int]) -> list[Decision]:
        """Forget the latest step on a pattern or on any of these rows, and return it."""
        steps = self._execute("SELECT step, row FROM decisions ORDER BY step DESC").fetchall()
        step = next((step for step, row in steps if row is None or row in rows), 0)
        undone = self.decisions(step)
        self._execute("DELETE FROM decisions WHERE step = ?", [step])
        return undone

    def first_import(self, digest: str) -> bool:
        """True once for each digest."""
        return bool(self._execute("INSERT OR IGNORE INTO imports VALUES (?)", [digest]).rowcount)

    def _last_step(self) -> int:
        return self._execute("SELECT coalesce(max(step), 0) FROM decisions").fetchone()[0]

    def _number(self, layout: Layout) -> int:
        if layout not in self._numbers:
            added = self._execute(
                "INSERT INTO layouts VALUES (NULL, ?, ?)", [*map(json.dumps, layout)]
            )
            self._numbers[layout] = added.lastrowid or 0
            self._layouts[self._numbers[layout]] = layout
        return self._numbers[layout]

    def _basis(self, *stored: Any) -> Basis:
        layout, cells, behind, repeats = stored
        return Basis(self._layouts[layout], cells, _names(behind), bool(repeats))

    def _stored(self, basis: Basis) -> tuple[Any, ...]:
        return self._number(basis.layout), basis.cells, json.dumps(basis.behind), basis.repeats


@lru_cache(maxsize=1024)
def _names(text: str) -> tuple[str, ...]:
    return tuple(json.loads(text))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
