"""Stores what the user decides on the page, as assets/marks.js sends it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from outlier_app.arrays import Ints
from outlier_app.errors import InputError
from outlier_app.figures.patterns import OTHERS, in_pattern
from outlier_app.findings import WHOLE_ROW, Finding
from outlier_app.jobs.reasons import column_pattern
from outlier_app.jobs.runner import Pending
from outlier_app.review.corrections import proposed_values
from outlier_app.review.reviewed import Review
from outlier_app.review.standing import Pattern
from outlier_app.store.marks import NO_MARK

from ..browser import Browser
from ..reviews import method_of, review_of
from ..services import Services
from ..state import MarkChange, PageRequest
from ..steps import Analysis
from ..update import Update
from .analysis import load_unmarked

LONGEST_TEXT = 2000
MOST_ROWS_AT_ONCE = 50_000  # every decision reads all the earlier ones


def decide(services: Services, browser: Browser, change: MarkChange) -> list[int]:
    """Returns the rows that an undo was about."""
    if max(len(change.note), len(change.value)) > LONGEST_TEXT:
        raise InputError(f"A note or a value holds at most {LONGEST_TEXT:,} characters.")
    rows = [change.row] if change.rows is None else _held_rows(services, browser, change.rows)
    review = _review_on_screen(services, browser, change)
    match change.do:
        case "set":
            review.mark(dict.fromkeys(rows, change.outlier))
        case "note":
            review.note(change.row, change.note)
        case "undo":
            return review.undo_step()
        case "clear":
            review.mark(dict.fromkeys(review.standing.marks, NO_MARK))
        case "dismiss" | "restore":
            review.set_patterns([Pattern(*x) for x in change.patterns], change.do == "dismiss")
        case "keep":
            with review.match.file.writing() as records:
                records.keep_settings(method_of(review.first.settings))
        case "revert":
            review.revert(rows)
        case _:
            _correct(review, rows if change.rows is None else not_fine(review, rows), change)
    return []


def hold_rows(update: Update, rows: Ints, *identity: object) -> str:
    """Keeps rows for a decision on them all, and returns the key that the page names them by."""
    key = update.key(*identity)
    update.services.cache.remember(("rows", update.browser, key), lambda: rows)
    return key


def not_fine(review: Review, rows: Iterable[int]) -> list[int]:
    """A correction of many rows passes over those that were found to be fine."""
    return [row for row in rows if review.marks.get(row, NO_MARK).outlier is not False]


def findings_of_row(review: Review, row: int, pattern: str) -> list[Finding]:
    """Also of a row under the cut. First those for which it is listed under that pattern."""
    wanted = np.arange(len(review.first)) == row
    found = review.grounds.findings.get(row) or review.first.findings_in(wanted).get(row, [])
    return sorted(found, key=lambda each: not _is_listed(each, pattern))


def listed_findings(review: Review, rows: Iterable[int], pattern: str) -> list[Finding]:
    """Under a pattern, only its own."""
    found = (each for row in rows for each in review.grounds.findings.get(row, ()))
    return [each for each in found if pattern in ("", OTHERS) or _is_listed(each, pattern)]


def correctable(review: Review, findings: Iterable[Finding]) -> list[Finding]:
    """Those on a cell. Another file name would not mend a picture."""
    pictures = review.first.prepared.pictures
    return [each for each in findings if each.column and each.column not in pictures]


def _is_listed(finding: Finding, pattern: str) -> bool:
    if finding.kind == WHOLE_ROW and any(oddity in pattern for oddity in finding.oddities):
        return True
    return in_pattern(finding, pattern) or pattern == column_pattern(finding.column or "")


def _correct(review: Review, rows: list[int], change: MarkChange) -> None:
    if change.do == "drop":
        review.drop(rows)
        return
    if change.rows is None:
        findings = findings_of_row(review, review.first.position(change.row), change.pattern)
    else:
        findings = listed_findings(review, rows, change.pattern)
    if change.do == "accept":
        if not (values := proposed_values(findings, review.first.prepared)):
            raise InputError("No value is proposed there.")
        review.set_cells("accept", values)
        return
    cells = [(each.row or 0, each.column or "") for each in correctable(review, findings)]
    if change.rows is None:
        cells = [(change.row, change.column)] if change.column else cells[:1]
    if not cells or any(column not in review.match.hashes.cells for _, column in cells):
        raise InputError("Choose the column to change.")
    review.set_cells(change.do, dict.fromkeys(cells, change.value if change.do == "type" else None))


def _review_on_screen(services: Services, browser: Browser, change: MarkChange) -> Review:
    """Worked out from the address, so that a decision is stored whatever the cache has dropped."""
    while True:
        update = Update(services, browser, PageRequest(tab="", number=0, query=change.query), {})
        with suppress(Pending):
            found = load_unmarked(update)
            if not isinstance(found, Analysis) or found.result.table.fingerprint != change.table:
                raise InputError("The table has changed since it was shown.")
            review = review_of(update, found, wait=True)
            assert review is not None
            return replace(review, only_stores=True)


def _held_rows(services: Services, browser: Browser, key: str) -> list[int]:
    try:
        rows = services.cache.get(("rows", browser, key))
    except KeyError:
        raise InputError("The list was out of date: please try again.") from None
    if len(rows) > MOST_ROWS_AT_ONCE:
        raise InputError(f"One decision takes at most {MOST_ROWS_AT_ONCE:,} rows.")
    return rows.tolist()
