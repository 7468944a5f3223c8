"""Marks from outside the review: those in an export of ours, and those of earlier releases."""

from collections.abc import Mapping, Sequence

import numpy as np

from outlier_app.errors import InputError
from outlier_app.read.earlier import MARKED, STATUS, VERDICT_WORDS, exported_columns
from outlier_app.store.earlier_marks import earlier_steps
from outlier_app.store.marks import NO_MARK, Mark
from outlier_app.store.reviews import Records
from outlier_app.table import Table

from .hashes import digest_of
from .matching import Match
from .standing import Grounds, Standing, add_steps, marking

LOCAL_OWNER = "local"  # of the marks that were made on one's own machine


def exported_marks(table: Table, keep_other_words: bool = False) -> dict[int, Mark]:
    """A word that is no verdict can be kept in the note."""
    added = exported_columns(table)
    words, notes, statuses = (
        _filled(table, name) if name in added else {} for name in (*MARKED, STATUS)
    )
    marks = {}
    for row in sorted({*words, *notes, *statuses}):
        word, note = words.get(row, ""), notes.get(row, "")
        verdict = VERDICT_WORDS.get(word.casefold() or statuses.get(row, "").casefold())
        if word and verdict is None and keep_other_words:
            note = f"{word}: {note}" if note else word
        if (mark := Mark(verdict, note)) != NO_MARK:
            marks[row] = mark
    return marks


def has_marks_to_import(table: Table, owner: str) -> bool:
    """Also if earlier marks cannot be read, as importing them says so."""
    try:
        earlier = earlier_steps(owner, lambda: table.fingerprint)
    except InputError:
        return True
    return bool(earlier or exported_marks(table, keep_other_words=True))


def is_extract(match: Match) -> bool:
    """Whether the table is a part of an export, brought back for its marks, and no new period."""
    table = match.table
    if "outlier_flag" not in exported_columns(table):
        return False
    if match.earlier is not None and len(table) >= len(match.earlier):
        return False
    return bool(table.frame["outlier_flag"].eq(1).all()) or not len(match.pairing.added)


def import_exported_marks(grounds: Grounds) -> int:
    """An old export never undoes what was decided since. Returns how many marks it brought."""
    match, table = grounds.match, grounds.match.table
    if not (marks := exported_marks(table, keep_other_words=True)):
        return 0
    statuses = _filled(table, STATUS) if STATUS in exported_columns(table) else {}
    cells = match.hashes.packed(list(marks))
    content = sorted(
        repr((x, marks[row], statuses.get(row))) for x, row in zip(cells, marks, strict=True)
    )

    def was_edited(row: int) -> bool:
        """The status shows the verdict that the row was exported with."""
        return row in statuses and VERDICT_WORDS.get(statuses[row]) != marks[row].outlier

    with match.file.writing() as records:
        if not records.first_import(digest_of(content)):
            return 0
        standing = Standing.read(records, grounds)
        fresh = {
            row: mark
            for row, mark in marks.items()
            if was_edited(row) or (row, mark) not in standing.past_marks
        }
        for row, mark in fresh.items():
            own = standing.marks.get(row, NO_MARK)
            outlier = own.outlier if mark.outlier is None else mark.outlier
            fresh[row] = Mark(outlier, mark.note or own.note)
        fresh = {row: mark for row, mark in fresh.items() if mark != standing.marks.get(row)}
        _add_marks(records, grounds, standing, [fresh])
    return len(fresh)


def import_earlier_marks(grounds: Grounds, owner: str = LOCAL_OWNER) -> int:
    """Copy what marks.sqlite has on this very table, once, with its notes and its steps to undo."""
    match = grounds.match
    steps = earlier_steps(owner, lambda: match.table.fingerprint)
    steps = [{row: step[row] for row in step if row < len(match.table)} for step in steps]
    if not any(steps):
        return 0
    with match.file.writing() as records:
        if not records.first_import(digest_of([match.digest, steps])):
            return 0
        standing = Standing.read(records, grounds)
        decided = {row for row, _ in standing.past_marks}
        steps = [{row: step[row] for row in step if row not in decided} for step in steps]
        _add_marks(records, grounds, standing, steps)
    final = {row: mark for step in steps for row, mark in step.items()}
    return sum(mark != NO_MARK for mark in final.values())


def _add_marks(
    records: Records, grounds: Grounds, standing: Standing, steps: Sequence[Mapping[int, Mark]]
) -> None:
    bases = grounds.bases(list({row for step in steps for row in step}), standing.seen)
    add_steps(records, grounds.match, [marking(step, bases) for step in steps])


def _filled(table: Table, name: str) -> dict[int, str]:
    cells = table.frame[name]
    rows = np.union1d(np.flatnonzero(cells.notna()), table.unparsed.get(name, [])).astype(int)
    texts = zip(rows.tolist(), table.written(name, rows), strict=True)
    return {row: text.strip() for row, text in texts if text and text.strip()}
