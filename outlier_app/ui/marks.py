"""Between the rows on a page and their stored marks."""

from collections.abc import Mapping

from outlier_app.arrays import Ints
from outlier_app.errors import InputError
from outlier_app.store.drawings import point_ids
from outlier_app.store.marks import NO_MARK, Mark

from .browser import Browser
from .services import Services
from .state import Drawn, MarkChange, MarkedTable
from .steps import Data
from .update import Update

LONGEST_NOTE = 2000
MOST_ROWS_AT_ONCE = 50_000  # every update of the page reads all the marks


def marked_table(data: Data) -> MarkedTable:
    """A drawing's marks are kept with the table that it started from, and so outlast its edits."""
    drawn = Drawn(edits=data.drawing, rows=len(data.start)) if data.drawing else None
    return MarkedTable(table=data.start.fingerprint, drawn=drawn)


def marks_of(update: Update, data: Data) -> Mapping[int, Mark]:
    if (owner := update.services.owner(update.browser)) is None:
        return {}
    store, marked = update.services.marks, marked_table(data)
    if (points := _points(marked)) is None:
        stored = store.marks(owner, marked.table)
        return {row: mark for row, mark in stored.items() if row < len(data.table)}
    store.copy_format_1(owner, data.table.fingerprint, marked.table, points)
    stored = store.marks(owner, marked.table)
    return {row: stored[point] for row, point in enumerate(points) if point in stored}


def hold_rows(update: Update, rows: Ints, *identity: object) -> str:
    """Keeps rows for a verdict on them all, and returns the key that the page names them by."""
    key = update.key(*identity)
    update.services.cache.remember(("rows", update.browser, key), lambda: rows)
    return key


def change_marks(services: Services, browser: Browser, owner: str, change: MarkChange) -> list[int]:
    """Returns the rows whose marks an undo brought back."""
    store, table, points = services.marks, (owner, change.table), _points(change)
    places = None if points is None else {point: row for row, point in enumerate(points)}
    if change.do == "undo":
        undone = store.undo(*table, places)
        return undone if places is None else [places[each] for each in undone if each in places]
    if change.do == "clear":
        store.clear(*table, places)
        return []
    rows = [change.row] if change.rows is None else _held_rows(services, browser, change.rows)
    if points is not None:
        rows = [points[row] for row in rows if row < len(points)]
    if change.do == "set":
        store.judge(*table, rows, change.outlier)
    elif len(change.note) > LONGEST_NOTE:
        raise InputError(f"A note holds at most {LONGEST_NOTE:,} characters.")
    else:
        for row in rows[:1]:
            verdict = store.marks(*table).get(row, NO_MARK).outlier
            store.set(*table, row, Mark(verdict, change.note))
    return []


def _points(marked: MarkedTable) -> list[int] | None:
    return point_ids(marked.drawn.edits, marked.drawn.rows) if marked.drawn else None


def _held_rows(services: Services, browser: Browser, key: str) -> list[int]:
    try:
        rows = services.cache.get(("rows", browser, key))
    except KeyError:
        raise InputError("The list was out of date: please try again.") from None
    if len(rows) > MOST_ROWS_AT_ONCE:
        raise InputError(f"One verdict takes at most {MOST_ROWS_AT_ONCE:,} rows.")
    return rows.tolist()
