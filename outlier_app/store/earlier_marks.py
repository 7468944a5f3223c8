"""Reads the marks that release 0.1 kept in marks.sqlite, without changing them."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress

from outlier_app.errors import InputError

from .marks import NO_MARK, Mark
from .sqlite_file import LOCK_WAIT_SECONDS, data_folder

OF_TABLE = "owner = ? AND fingerprint = ?"


def earlier_steps(owner: str, fingerprint: Callable[[], str]) -> list[dict[int, Mark]]:
    """The changes that made one table's marks, the first one first, so that each can be undone.

    A large table's fingerprint takes time, and is asked for only if the owner has any marks.
    """
    if not (path := data_folder() / "marks.sqlite").is_file():
        return []
    with suppress(OSError):  # 0.1 let every account read it
        path.chmod(path.stat().st_mode & 0o700)
    address = f"{path.absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, LOCK_WAIT_SECONDS, uri=True)) as database:
            if not database.execute("SELECT 1 FROM marks WHERE owner = ?", [owner]).fetchall():
                return []
            table = (owner, fingerprint())
            database.execute("BEGIN")
            found = database.execute(
                f"SELECT row, outlier, note FROM marks WHERE {OF_TABLE}", table
            )
            marks = {row: _mark(outlier, note) for row, outlier, note in found}
            history = database.execute(
                f"SELECT step, row, outlier, note FROM history WHERE {OF_TABLE} ORDER BY step DESC",
                table,
            ).fetchall()
    except sqlite3.Error as error:
        raise InputError(f"The earlier marks in {path} could not be read: {error}.") from error
    steps: dict[int, dict[int, Mark]] = {}
    for step, row, outlier, note in history:  # it holds what each step replaced
        steps.setdefault(step, {})[row] = marks.get(row, NO_MARK)
        marks[row] = _mark(outlier, note)
    start = {row: mark for row, mark in marks.items() if mark != NO_MARK}
    return [step for step in (start, *reversed(steps.values())) if step]


def _mark(outlier: int | None, note: str | None) -> Mark:
    return Mark(None if outlier is None else bool(outlier), note or "")
