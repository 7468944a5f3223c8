"""`result.review`: a result's standing in its review, and all that a user can decide there."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from outlier_app.errors import InputError
from outlier_app.export.cleaned import Cleaning
from outlier_app.findings import Finding
from outlier_app.notes import Note
from outlier_app.options import as_tuple
from outlier_app.phrases import listing, quoted
from outlier_app.prepare.roles import check_names
from outlier_app.store.marks import NO_MARK, Mark, verdicts_of
from outlier_app.store.reviews import Basis, Decision

from .corrections import Cell, cleaning_of, proposed_values, stored_texts
from .matching import Match
from .run import PendingRun
from .standing import Grounds, Pattern, Standing, add_steps, is_covered, marking
from .summary import Summary

if TYPE_CHECKING:
    from outlier_app.result import Result

Rows = int | Iterable[int] | None


@dataclass(frozen=True, eq=False, repr=False)
class Review:
    """Each method that decides something stores it at once, as one step that `undo` takes back,
    and returns the result as it then stands.

    Rows are positions. In their place, `kind` and `column` choose the findings of a pattern.
    """

    first: "Result"  # before any verdict
    run: PendingRun
    standing: Standing = field(default_factory=Standing)
    found: Mapping[int, Sequence[Finding]] | None = (
        None  # `row_findings`, if they come from a worker
    )
    only_stores: bool = False  # for a page, whose next request works out the result

    def __repr__(self) -> str:
        return f"<Review: {self.summary}>"

    @property
    def match(self) -> Match:
        return self.run.match

    @property
    def path(self) -> Path:
        return self.match.file.path

    @cached_property
    def grounds(self) -> Grounds:
        scored = [name for name in self.first.preparation.scored if name in self.match.hashes.cells]
        found = row_findings(self.first) if self.found is None else self.found
        rows = sorted(found.keys() - set(self.run.steady))
        return Grounds(self.match, {row: found[row] for row in rows}, scored)

    @cached_property
    def marks(self) -> dict[int, Mark]:
        """A row's own verdict goes before that on its pattern."""
        marks, patterns = dict(self.standing.marks), self.standing.patterns
        for row, findings in self.grounds.findings.items() if patterns else ():
            mark = marks.get(row, NO_MARK)
            if mark.outlier is None and all(is_covered(each, patterns) for each in findings):
                marks[row] = replace(mark, outlier=False)
        return marks

    @cached_property
    def unflagged(self) -> list[int]:
        """The rows that go under the cut without a verdict of their own."""
        marks, stand_ins = self.marks, self.standing.stand_ins
        repeats = [
            row
            for row, twin in stand_ins.items()
            if marks.get(twin, NO_MARK).outlier is False and len(self.grounds.findings[row]) == 1
        ]
        return [*repeats, *self.run.steady]

    @cached_property
    def result(self) -> "Result":
        """Verdicts move their own rows only. Re-ranking would flag others, each week anew."""
        return self.first.with_marks(self.marks, self.unflagged, self)

    @cached_property
    def arrivals(self) -> list[int]:
        """On a page, the rows that were new when the table was first shown, judged since or not."""
        standing = self.standing
        known = standing.seen.keys() | standing.stand_ins.keys()
        known |= verdicts_of(standing.marks).keys() - standing.recent
        patterns = standing.patterns - standing.recent
        return [
            row
            for row, findings in self.grounds.findings.items()
            if row not in known
            and not (patterns and all(is_covered(each, patterns) for each in findings))
        ]

    @cached_property
    def corrected(self) -> tuple[Cleaning, pd.DataFrame]:
        """The corrections as they were last read, and their log."""
        return cleaning_of(self.standing.corrections, self.grounds, self.standing.marks)

    @cached_property
    def summary(self) -> Summary:
        statuses = self.statuses(self.result)
        return self.run.summary(statuses, self.standing.reopened)

    @property
    def notes(self) -> list[Note]:
        return self.run.notes

    def statuses(self, result: "Result") -> dict[int, str]:
        """Of the rows that are flagged or have a verdict."""
        seen = self.standing.seen.keys() | self.standing.stand_ins.keys()
        flagged = np.flatnonzero(result.flags).tolist()
        statuses = {row: "seen" if row in seen else "new" for row in flagged}
        return statuses | {
            row: "confirmed" if outlier else "dismissed" for row, outlier in result.verdicts.items()
        }

    def refreshed(self) -> "Review":
        """With what has been decided since, by any process."""
        with self.match.file.reading() as records:
            return replace(self, standing=Standing.read(records, self.grounds))

    def record(self) -> None:
        """Make this the last run, whose flags count as seen. Call it once they have been shown."""
        standing, flags = self.standing, self.result.flags
        told = [row for row in self.grounds.findings if flags[row]]
        unseen = [row for row in told if row not in standing.seen and row not in standing.stand_ins]
        self.run.record(self.grounds.bases(sorted(unseen), {}), self.summary)

    def mark(self, marks: Mapping[int, bool | Mark | None]) -> "Result":
        """True confirms a row, False dismisses it and None takes its verdict away; its note stays.

        A `Mark` sets both. Unlike `Result.refine`, this leaves the other rows' ranks alone.
        """
        given = {self.first.position(row): mark for row, mark in marks.items()}

        def decide(standing: Standing, bases: Mapping[int, Basis]) -> list[Decision]:
            changed = {}
            for row, mark in given.items():
                own = standing.marks.get(row, NO_MARK)
                new = replace(own, outlier=None) if mark is None else Mark.of(mark, own.note)
                if new != own:
                    changed[row] = new
            return marking(changed, bases)

        return self._decide(list(given), decide)

    def note(self, row: int, text: str) -> "Result":
        row = self.first.position(row)
        return self._decide(
            [row],
            lambda standing, bases: marking(
                {row: replace(standing.marks.get(row, NO_MARK), note=str(text))}, bases
            ),
        )

    def dismiss(self, kind: str, column: str | None = None) -> "Result":
        """Stop flagging this kind of finding, in one column or in all, now and in later runs."""
        self._chosen(None, kind, column)
        return self.set_patterns([Pattern(kind, column)], dismissed=True)

    def restore(self, kind: str, column: str | None = None) -> "Result":
        """Flag a dismissed pattern again."""
        if Pattern(kind, column) not in self.refreshed().standing.patterns:
            raise InputError(f"The pattern {quoted(kind)} is not dismissed in {column or 'all'}.")
        return self.set_patterns([Pattern(kind, column)], dismissed=False)

    def set_patterns(self, patterns: Iterable[Pattern], dismissed: bool) -> "Result":
        action = "dismiss" if dismissed else None
        decisions = [Decision("pattern", None, x.column, action, x.kind) for x in patterns]
        return self._decide([], lambda *_: decisions)

    def accept(
        self, rows: Rows = None, column: str | None = None, *, kind: str | None = None
    ) -> "Result":
        """Put the expected value in each of the chosen findings' cells that has one."""
        values = proposed_values(self._chosen(rows, kind, column), self.first.prepared)
        if not values:
            raise InputError("No value is proposed there. Give one with `correct`.")
        return self.set_cells("accept", values)

    def correct(self, rows: Rows, column: str, value: Any, *, kind: str | None = None) -> "Result":
        """Put a value of one's own in the cells."""
        return self.set_cells("type", dict.fromkeys(self._cells(rows, kind, column), value))

    def blank(
        self, rows: Rows = None, column: str | None = None, *, kind: str | None = None
    ) -> "Result":
        """Empty the cells. Without a column, those that the findings name."""
        return self.set_cells("blank", dict.fromkeys(self._cells(rows, kind, column)))

    def drop(
        self, rows: Rows = None, column: str | None = None, *, kind: str | None = None
    ) -> "Result":
        """Leave the rows out of the cleaned table."""
        if rows is not None and kind is None:
            chosen = self._positions(rows)
        else:
            chosen = list(dict.fromkeys(x.row or 0 for x in self._chosen(rows, kind, column)))

        def decide(standing: Standing, bases: Mapping[int, Basis]) -> list[Decision]:
            drops = [Decision("drop", row, action="drop", basis=bases[row]) for row in chosen]
            return drops + _confirming(standing, bases)

        return self._decide(chosen, decide)

    def revert(self, rows: int | Iterable[int]) -> "Result":
        """Take back these rows' corrections, whenever they were made."""
        chosen = set(self._positions(rows))
        return self._decide(
            [],
            lambda standing, _: [
                replace(each, action=None) for each in standing.corrections if each.row in chosen
            ],
        )

    def undo(self) -> "Result":
        """Take back the latest step that concerns this table."""
        self.undo_step()
        return self.refreshed().result

    def undo_step(self) -> list[int]:
        """Returns the rows that the step was about."""
        with self.match.file.reading() as records:
            places = self.match.locate(records.rows())
            return list({places[x.row] for x in records.undo(places) if x.row in places})

    def log(self) -> pd.DataFrame:
        """Each correction of a row in this table, and whether it still applies."""
        return self.cleaning()[1]

    def cleaning(self) -> tuple[Cleaning, pd.DataFrame]:
        return self.refreshed().corrected

    def _positions(self, rows: int | Iterable[int]) -> list[int]:
        return list(dict.fromkeys(map(self.first.position, as_tuple(rows))))

    def _chosen(self, rows: Rows, kind: str | None, column: str | None) -> list[Finding]:
        if rows is None and kind is None and column is None:
            raise InputError("Name some rows, a column or a kind of finding.")
        by_row = self.grounds.findings
        if rows is None:  # a pattern's corrections pass over the rows that were found to be fine
            wanted = [
                row for row in by_row if self.standing.marks.get(row, NO_MARK).outlier is not False
            ]
        else:
            wanted = self._positions(rows)
        chosen = [
            each
            for row in wanted
            for each in by_row.get(row, ())
            if column in (None, each.column)
            if kind is None or is_covered(each, [Pattern(kind)])
        ]
        if not chosen:
            kinds = sorted({quoted(x.kind) for own in by_row.values() for x in own})
            raise InputError(
                f"No finding fits that. Today's kinds: {listing(kinds, 12) or 'none'}."
            )
        return chosen

    def _cells(self, rows: Rows, kind: str | None, column: str | None) -> list[Cell]:
        if column is not None:
            check_names([column], pd.Index(self.match.hashes.cells), "to correct")
            if rows is not None and kind is None:
                return [(row, column) for row in self._positions(rows)]
        cells = [(x.row or 0, x.column) for x in self._chosen(rows, kind, column) if x.column]
        if not cells:
            raise InputError("Those findings are about whole rows: name the column to change.")
        return cells

    def set_cells(self, action: str, values: Mapping[Cell, Any]) -> "Result":
        """By row and column. `action` is the log's word for it."""
        table = self.match.table
        changes = {
            (row, column): {"old": table.written(column, np.array([row]))[0], "new": text}
            for (row, column), text in stored_texts(values, table).items()
        }

        def decide(standing: Standing, bases: Mapping[int, Basis]) -> list[Decision]:
            return [
                Decision("cell", row, column, action, change, bases[row]._replace(behind=(column,)))
                for (row, column), change in changes.items()
            ] + _confirming(standing, bases)

        return self._decide(list(dict.fromkeys(row for row, _ in values)), decide)

    def _decide(
        self, rows: Sequence[int], decide: Callable[[Standing, Mapping[int, Basis]], list[Decision]]
    ) -> "Result":
        """Against the file as it is now, as another process may have decided too."""
        with self.match.file.writing() as records:
            standing = Standing.read(records, self.grounds)
            bases = self.grounds.bases(rows, standing.seen)
            add_steps(records, self.match, [decide(standing, bases)])
        return self.first if self.only_stores else self.refreshed().result


def row_findings(result: "Result") -> dict[int, list[Finding]]:
    """For each flagged row, what the checks found, or else the detector's reason."""
    return {row: [reason] for row, reason in result.reasons.items()} | result.cell_findings


def _confirming(standing: Standing, bases: Mapping[int, Basis]) -> list[Decision]:
    """To correct a row is to confirm that it was wrong."""
    marks = {row: standing.marks.get(row, NO_MARK) for row in bases}
    return marking(
        {row: replace(x, outlier=True) for row, x in marks.items() if not x.outlier}, bases
    )
