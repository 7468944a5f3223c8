"""Which of a review's verdicts, corrections and sightings still hold for today's rows."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from outlier_app.findings import WHOLE_ROW, Finding
from outlier_app.store.marks import NO_MARK, Mark
from outlier_app.store.reviews import CELL_HASH, Basis, Decision, Records

from .matching import Match

VERDICTS: dict[str | None, bool] = {"outlier": True, "fine": False}  # by a mark's action


class Pattern(NamedTuple):
    """A kind of finding, in one column or in any. For whole rows, an oddity: "high amount"."""

    kind: str
    column: str | None = None

    @classmethod
    def of(cls, finding: Finding) -> list[Self]:
        if finding.kind == WHOLE_ROW:
            return [cls(oddity) for oddity in finding.oddities]
        return [cls(finding.kind, finding.column)]


def is_covered(finding: Finding, patterns: Collection[Pattern]) -> bool:
    if finding.kind == WHOLE_ROW and Pattern(WHOLE_ROW) in patterns:
        return True
    return all(each in patterns or Pattern(each.kind) in patterns for each in Pattern.of(finding))


@dataclass(frozen=True, eq=False)
class Grounds:
    """Why today's rows are flagged, which says what a verdict on each of them rests on."""

    match: Match
    findings: Mapping[int, Sequence[Finding]]  # of the flagged rows
    scored: Sequence[str]  # the cells behind a verdict where no finding names any

    def twin(self, row: int) -> int | None:
        return next((x.twin for x in self.findings.get(row, ()) if x.twin is not None), None)

    @cached_property
    def in_repeats(self) -> set[int]:
        twins = {row: twin for row in self.findings if (twin := self.twin(row)) is not None}
        return {*twins, *twins.values()}

    def bases(self, rows: Sequence[int], seen: Mapping[int, Basis]) -> dict[int, Basis]:
        """A row that is not flagged today was judged for what it was `seen` with, if anything."""
        hashes, bases = self.match.hashes, {}
        for row, cells in zip(rows, hashes.packed(rows), strict=True):
            behind = [name for x in self.findings.get(row, ()) for name in x.columns or self.scored]
            repeats = self.twin(row) is not None
            if not behind and row in seen:
                behind, repeats = list(self.match.names(seen[row].behind)), seen[row].repeats
            names = tuple(dict.fromkeys(behind or self.scored))
            bases[row] = Basis(hashes.layout, cells, names, repeats)
        return bases

    def changed(self, row: int, basis: Basis) -> set[str]:
        """The columns in which the row differs from then, or that it did not have."""
        stored = np.frombuffer(basis.cells, CELL_HASH).tolist()
        then = dict(zip(self.match.names(basis.layout.columns), stored, strict=True))
        return {name for name, own in self.match.hashes.cells.items() if then.get(name) != own[row]}

    def holding(self, bases: Mapping[int, Basis]) -> set[int]:
        """The rows in which no cell has changed that was behind them then, or is wrong now."""
        hashes, held = self.match.hashes, set()
        for (row, basis), cells in zip(bases.items(), hashes.packed(list(bases)), strict=True):
            if (basis.layout.columns, basis.cells) != (hashes.layout.columns, cells):
                found = self.findings.get(row, ())
                wrong = {x for own in found for x in ([own.column] if own.column else own.columns)}
                if self.changed(row, basis) & {*self.match.names(basis.behind), *wrong}:
                    continue
            held.add(row)
        return held


@dataclass
class Standing:
    """By position in the table."""

    marks: dict[int, Mark] = field(default_factory=dict)
    reopened: set[int] = field(default_factory=set)  # they had a verdict, and have changed
    seen: dict[int, Basis] = field(default_factory=dict)
    # Rows that are flagged in place of their twin, since the two changed places; and that twin.
    stand_ins: dict[int, int] = field(default_factory=dict)
    patterns: set[Pattern] = field(default_factory=set)
    corrections: list[Decision] = field(default_factory=list)  # also those that have lapsed
    past_marks: set[tuple[int, Mark]] = field(default_factory=set)
    # On a page, the rows and patterns that were judged since these rows were first shown.
    recent: set[int | Pattern] = field(default_factory=set)

    @classmethod
    def read(cls, records: Records, grounds: Grounds) -> Self:
        match, standing = grounds.match, cls()
        places = match.locate(records.rows())
        decisions = list(_in_table(records.decisions(), places, match))
        latest = {(x.subject, x.row, x.column, x.row is None and x.value): x for x in decisions}
        marks: dict[int, Decision] = {}
        for each in latest.values():
            if each.row is not None and each.subject == "mark":
                marks[each.row] = each
                standing.recent.update([each.row] * match.is_recent(each.made))
            elif each.action and each.subject == "pattern":
                standing.patterns.add(pattern := Pattern(each.value, each.column))
                standing.recent.update([pattern] * match.is_recent(each.made))
            elif each.action:
                standing.corrections.append(each)
        standing.past_marks = {
            (x.row, mark_of(x)) for x in decisions if x.subject == "mark" and x.row is not None
        }
        seen = records.seen(match.seen_until)
        seen = {places[number]: basis for number, basis in seen.items() if number in places}
        judged = {row: each.basis for row, each in marks.items() if each.action and each.basis}
        standing._settle(grounds, seen, judged)
        for row, each in marks.items():
            mark = Mark(None, each.value) if row in standing.reopened else mark_of(each)
            if mark != NO_MARK:
                standing.marks[row] = mark
        return standing

    def _settle(
        self,
        grounds: Grounds,
        seen: Mapping[int, Basis],
        judged: Mapping[int, Basis],
    ) -> None:
        seen_rows, judged_rows = grounds.holding(seen), grounds.holding(judged)
        as_repeats = {row for row in seen_rows if seen[row].repeats}
        as_repeats |= {row for row in judged_rows if judged[row].repeats}
        for row in grounds.findings:
            if (twin := grounds.twin(row)) is None or row in as_repeats:
                continue
            if twin in as_repeats and grounds.twin(twin) is None:
                self.stand_ins[row] = twin
                as_repeats.remove(twin)  # a third copy is news
            else:
                seen_rows.discard(row)
                if row not in self.recent:  # or trying another detector would reopen it
                    judged_rows.discard(row)
        self.seen = {row: seen[row] for row in seen_rows}
        self.reopened = judged.keys() - judged_rows


def mark_of(decision: Decision) -> Mark:
    return Mark(VERDICTS.get(decision.action), decision.value)


def marking(marks: Mapping[int, Mark], bases: Mapping[int, Basis]) -> list[Decision]:
    return [
        Decision("mark", row, action=mark.verdict or None, value=mark.note, basis=bases[row])
        for row, mark in marks.items()
    ]


def add_steps(records: Records, match: Match, steps: Sequence[Sequence[Decision]]) -> None:
    """Store decisions on rows of the table. Those of one step are undone together."""
    rows = dict.fromkeys(each.row for step in steps for each in step if each.row is not None)
    numbers = match.store_rows(records, rows, all=False)
    for step in steps:
        records.add_step(x if x.row is None else replace(x, row=numbers[x.row]) for x in step)


def _in_table(
    decisions: Iterable[Decision], places: Mapping[int, int], match: Match
) -> Iterable[Decision]:
    for each in decisions:
        if each.row is None or each.row in places:
            row = None if each.row is None else places[each.row]
            yield replace(each, row=row, column=each.column and match.names([each.column])[0])
