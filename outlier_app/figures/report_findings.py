"""A report's findings with their evidence, by incident and by pattern."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from outlier_app.arrays import Ints
from outlier_app.checks.check import expected_text
from outlier_app.explain.patterns import Pattern
from outlier_app.findings import Finding
from outlier_app.incidents import Incident
from outlier_app.notes import Note
from outlier_app.phrases import counted, listing, number, quoted, shortened
from outlier_app.result import Result
from outlier_app.review.corrections import APPLIED
from outlier_app.store.marks import NO_MARK

from .hidden import WITHHELD, Hidden, shown_columns
from .markup import bullets, element, figure_html, heading, paragraph, worded
from .money import Money
from .patterns import OTHERS, in_pattern, patterns_of
from .proof import Sample, can_be_drawn, predicting, proof_figure
from .theme import LIGHT, Figure
from .time_chart import MOST_TRACKS, is_in_time, is_series, series_figure, time_proof
from .timeline import Lines, Timeline

MOST_OPEN, MOST_MARKED, MOST_DISMISSED, MOST_INCIDENTS = 60, 60, 30, 50
MOST_OF_A_PATTERN = 15  # where not all rows fit
MOST_PROOFS, MOST_PROOFS_OF_A_PATTERN = 16, 3
MOST_CELLS, MOST_REMARKS = 16, 6
LONGEST_CELL, LONGEST_SENTENCE, LONGEST_NOTE = 160, 600, 2_000
_STATUS_ORDER = ("new", "confirmed", "open", "dismissed", "")


@dataclass(frozen=True, eq=False)
class _Entry:
    """A row, or an incident by its strongest row."""

    row: int
    findings: Sequence[Finding]  # those that may be shown, first the one that it is listed for
    sentences: Sequence[str]
    rows: Ints
    has_proof: bool = False


@dataclass(frozen=True, eq=False)
class Findings:
    hidden: Hidden
    money: Money | None
    map_html: str = ""  # where the table is narrow enough for its map to be the evidence
    _proved: set[int] = field(default_factory=set)

    @property
    def result(self) -> Result:
        return self.hidden.result

    def sections(self) -> Iterator[str]:
        result, patterns = self.result, self._patterns()
        remarks = [Note(x.kind, x.sentence, x.columns) for x in result.checked.remarks if x.column]
        on_columns = list(filter(None, map(self.hidden.note, remarks)))
        has_findings = result.flags.any() or on_columns
        if has_findings or self.map_html or self._timeline:
            yield heading("Findings" if has_findings else "The data") + self.map_html
        if timeline := self._timeline:
            yield figure_html(series_figure(result, timeline), 120 + 100 * len(timeline.tracks[:4]))
            if (count := len(timeline.tracks)) > MOST_TRACKS:
                yield worded("p", f"The oddest {MOST_TRACKS} of {count:,} series.", "aside")
        if len(patterns) > 1:
            yield self._contents(patterns)
        if on_columns:
            yield worded("h3", "In whole columns") + bullets(on_columns)
        if self._incidents:
            yield self._incident_section(MOST_PROOFS // 2)
        for place, (pattern, rows) in enumerate(zip(patterns, self._listed(patterns), strict=True)):
            spare = MOST_PROOFS - len(self._proved) - len(patterns[place + 1 :])
            entries = [self._entry(row, pattern.title) for row in rows]
            entries = self._with_proofs(entries, min(max(spare, 1), MOST_PROOFS_OF_A_PATTERN))
            yield self._section(pattern.title, pattern.rows, entries, f"pattern-{place}")
        yield from self._unflagged()

    @cached_property
    def _incidents(self) -> list[Incident]:
        return self.hidden.incidents()

    @cached_property
    def _timeline(self) -> Timeline | None:
        result = self.result
        if not is_series(result) or self.hidden.scored_columns:
            return None
        lines = Lines.of(result.prepared, left_out=result.table.hidden_rows)
        return Timeline.of(result, lines, self._incidents)

    def _patterns(self) -> list[Pattern]:
        """By their strongest rows, and without the rows of a series that an incident covers."""
        result, told = self.result, np.zeros(len(self.result), bool)
        for each in self._incidents if is_series(result) else ():
            told[each.rows] = True
        for row in np.flatnonzero(told & result.flags).tolist():
            told[row] = all(map(_is_of_incident, result.cell_findings.get(row, ())))
        patterns = [
            Pattern(each.title if self.hidden.allows(each) else WITHHELD, rows)
            for each in patterns_of(result)
            if len(rows := each.rows[~told[each.rows]])
        ]
        return sorted(patterns, key=lambda x: (x.title == OTHERS, result.ranks[x.rows].min()))

    def _contents(self, patterns: list[Pattern]) -> str:
        links = (
            f'<a href="#pattern-{place}">{worded("span", f"{len(x.rows):,}: {x.title}")}</a>'
            for place, x in enumerate(patterns)
        )
        rows = np.concatenate([each.rows for each in patterns])
        overlap = "A row with several faults counts under each."
        return element("nav", links) + worded("p", overlap, "aside") * (len(set(rows)) < len(rows))

    def _listed(self, patterns: list[Pattern]) -> Iterator[list[int]]:
        """Each pattern gets its share, and rows with a mark have a share of their own."""
        ordered = [self._in_order(each.rows) for each in patterns]
        is_marked = [np.isin(rows, list(self.result.marks)) for rows in ordered]
        most_open = _fair_share([int((~own).sum()) for own in is_marked], MOST_OPEN)
        most_marked = _fair_share([int(own.sum()) for own in is_marked], MOST_MARKED)
        for rows, own in zip(ordered, is_marked, strict=True):
            chosen = [*rows[~own][:most_open], *self._noted_first(rows[own])[:most_marked]]
            yield self._in_order(np.array(chosen)).tolist()

    def _in_order(self, rows: Ints) -> Ints:
        places = np.array([_STATUS_ORDER.index(self._status(row)) for row in rows.tolist()])
        return rows[np.lexsort((self.result.first.ranks[rows], places))]

    def _noted_first(self, rows: Ints) -> list[int]:
        return sorted(rows.tolist(), key=lambda row: not self.result.marks[row].note)

    def _status(self, row: int) -> str:
        result = self.result
        if row in result.verdicts:
            return "confirmed" if result.verdicts[row] else "dismissed"
        return "new" if result.statuses.get(row) == "new" else "open" * bool(result.flags[row])

    def _entry(self, row: int, pattern: str = "", reason: Finding | None = None) -> _Entry:
        reason = reason or self.result.reasons.get(row)
        found = self.result.cell_findings.get(row, [reason] if reason else [])
        found = sorted(found, key=lambda each: not in_pattern(each, pattern))
        shown = [each for each in found if not self.hidden.withholds(each)]
        sentences = [each.sentence for each in shown] + [WITHHELD] * (len(shown) < len(found))
        return _Entry(row, shown, sentences, np.array([row]))

    def _incident_section(self, proofs: int) -> str:
        result, entries = self.result, []
        fresh = [
            any(self._status(x) == "new" for x in own.rows.tolist()) for own in self._incidents
        ]
        for at in np.argsort(np.logical_not(fresh), kind="stable")[:MOST_INCIDENTS]:
            incident = self._incidents[at]
            rows = incident.rows[np.argsort(result.ranks[incident.rows], kind="stable")]
            entry = self._entry(int(rows[0]))
            found = [x for x in entry.findings if x.column == incident.column]
            entries.append(_Entry(entry.row, found, [incident.sentence], rows))
        if is_series(result):
            entries = self._with_proofs(entries, proofs)
        parts = [worded("h3", counted(len(self._incidents), "incident"))]
        parts += [
            worded("p", "Each with its strongest row, and the number of its others.", "aside"),
            self._table(entries),
        ]
        if unlisted := len(self._incidents) - len(entries):
            parts.append(worded("p", f"And {unlisted:,} more.", "aside"))
        return element("section", parts)

    def _unflagged(self) -> Iterator[str]:
        result, review = self.result, self.result.review
        marked = self._in_order(
            np.array([x for x in result.marks if not result.flags[x]], np.int64)
        )
        is_dismissed = np.array([result.verdicts.get(x) is False for x in marked.tolist()], bool)
        patterns = [
            each.kind + f" in {each.column}" * bool(each.column)
            for each in (review.standing.patterns if review else ())
            if each.column not in result.table.hidden_columns
            if not self.hidden.is_named_in(each.kind)
        ]
        if len(marked) or patterns:
            yield heading("Not flagged after review")
        if patterns:
            yield paragraph(f"Dismissed as a pattern: {listing(sorted(patterns), 20)}.")
        for title, rows in (("dismissed", marked[is_dismissed]), ("noted", marked[~is_dismissed])):
            if listed := self._noted_first(rows)[:MOST_DISMISSED]:
                reasons = self._earlier_reasons(listed)
                entries = [self._entry(row, reason=reasons.get(row)) for row in listed]
                yield self._section(title, rows, entries, title)

    def _earlier_reasons(self, rows: list[int]) -> dict[int, Finding]:
        """Why they were flagged before their verdicts."""
        if self.result.review:
            return self.result.review.first.reasons
        first = self.result.first
        flagged = np.array([row for row in rows if first.flags[row]], np.int64)
        return {each.row: each for each in first.explain_rows(flagged)}

    def _section(self, title: str, rows: Ints, entries: list[_Entry], anchor: str) -> str:
        facts = [counted(len(rows), "row")]
        if len(statuses := self._statuses(rows)) > 1:
            facts[0] += f" ({', '.join(f'{count:,} {name}' for name, count in statuses.items())})"
        if self.money and len(rows) > 1 and (total := self.money.total(rows)):
            facts.append(f"{quoted(self.money.column)} adds up to {total}")
        about = worded("span", " · ".join(facts), "aside")
        head = element("h3", [worded("span", shortened(title, 200)), " ", about])
        rest = len(rows) - len(entries)
        more = worded("p", f"And {rest:,} more, which an export of the rows has.", "aside")
        return f'<section id="{anchor}">{head}{self._table(entries)}{more * bool(rest)}</section>'

    def _statuses(self, rows: Ints) -> dict[str, int]:
        counts = Counter(map(self._status, rows.tolist()))
        return {name: counts[name] for name in _STATUS_ORDER if name and counts[name]}

    def _table(self, entries: list[_Entry]) -> str:
        """The odd cell has a column where all entries share it. The other cells wrap below."""
        odd = {each.findings[0].column if each.findings else None for each in entries}
        column = odd.pop() if len(odd) == 1 else None
        amount = self.money.column if self.money and self.money.column != column else None
        expects = bool(column) and any(x.findings[0].expected is not None for x in entries)
        names = [column, "Expected" if expects else None, amount]
        head = [worded("th", "Row"), worded("th", "What is odd", "sentence")]
        head += [worded("th", shortened(name, 40)) for name in names if name]
        head.append(worded("th", "Status", "status"))
        lines = (self._line(each, column, expects, amount) for each in entries)
        parts = element("thead", element("tr", head)), element("tbody", lines)
        return element("table", parts, "findings" + " of-one-column" * bool(column))

    def _line(self, entry: _Entry, column: str | None, expects: bool, amount: str | None) -> str:
        sentences = (worded("p", shortened(text, LONGEST_SENTENCE)) for text in entry.sentences)
        others = worded("p", f"+{len(entry.rows) - 1:,}", "aside") * (len(entry.rows) > 1)
        cells = [element("td", [f"{entry.row + 1:,}", others], "row")]
        cells.append(element("td", sentences, "sentence"))
        if column:
            cells.append(worded("td", self._cell(entry.row, column)))
        if expects:
            expected = expected_text(entry.findings[0], self.result.prepared)
            cells.append(worded("td", shortened(expected, LONGEST_CELL), "expected"))
        if amount:
            cells.append(worded("td", self._cell(entry.row, amount), "amount"))
        statuses = self._statuses(entry.rows)
        labels = (
            worded("span", f"{count:,} " * (len(statuses) > 1) + name, name)
            for name, count in statuses.items()
        )
        cells.append(element("td", labels, "status"))
        about = element("div", [self._record(entry, column, amount), *self._decisions(entry)])
        cells.append(element("td", [about, *self._evidence(entry)], "evidence"))
        return element("tr", cells)

    def _evidence(self, entry: _Entry) -> Iterator[str]:
        """The pictures beside a finding's cells."""
        if entry.has_proof:
            yield figure_html(self._proof(entry.findings[0]), 170, small=True)

    def _cell(self, row: int, name: str) -> str:
        table = self.result.table
        if table.hidden_rows[row]:
            return ""
        text, value = table.written(name, np.array([row]))[0], table.frame[name].iloc[row]
        if text and len(text) > 15 and isinstance(value, float) and text == str(value):
            return number(value, 8)  # computed, and not typed
        return shortened(text or "(empty)", LONGEST_CELL)

    def _record(self, entry: _Entry, column: str | None, amount: str | None) -> str:
        """Of a wide table, the cells that name the row or are quoted, and then the first."""
        result, shape = self.result, self.result.preparation.shape
        if result.table.hidden_rows[entry.row]:
            return ""
        odd = {name: each for each in reversed(entry.findings) for name in _odd_columns(each)}
        keys = result.review.match.key.columns if result.review else ()
        naming = [*keys, *result.preparation.names_with("identifier")[:1], shape.time, shape.group]
        naming.append(self.money.currency_column if self.money else None)
        cited = [name for each in entry.findings for name in each.columns]
        shown = shown_columns(result.table).difference([column], sort=False)
        shown = shown if amount in odd else shown.difference([amount], sort=False)
        wanted = dict.fromkeys([*odd, *naming, *cited, *shown[:MOST_CELLS]])
        chosen = shown[shown.isin([name for name in wanted if name in shown][:MOST_CELLS])]
        cells = []
        for name in chosen:
            parts = [worded("dt", shortened(name, 40)), worded("dd", self._cell(entry.row, name))]
            if name in odd and (expected := expected_text(odd[name], result.prepared)):
                parts.append(worded("dd", f"expected {shortened(expected, 80)}", "expected"))
            cells.append(element("div", parts, "odd" * (name in odd)))
        if rest := len(shown) - len(chosen):
            cells.append(element("div", worded("dt", f"and {counted(rest, 'more column')}")))
        return element("dl", cells)

    def _decisions(self, entry: _Entry) -> Iterator[str]:
        result, rows = self.result, entry.rows.tolist()
        notes = dict.fromkeys(result.marks.get(row, NO_MARK).note for row in rows)
        lines = [("Note", text) for text in notes if text]
        lines += [("Correction", text) for row in rows for text in self._corrections.get(row, ())]
        if result.review and entry.row in result.review.standing.reopened:
            lines.append(("Reopened", "its cells have changed since the verdict"))
        for label, text in lines[:MOST_REMARKS]:
            said = worded("span", shortened(text, LONGEST_NOTE))
            yield element("p", [worded("b", label), " ", said], "decision")
        if lines[MOST_REMARKS:]:
            yield worded("p", f"And {len(lines) - MOST_REMARKS:,} more.", "aside")

    @cached_property
    def _corrections(self) -> dict[int, list[str]]:
        table, found = self.result.table, dict[int, list[str]]()
        log = self.result.review.log() if self.result.review else pd.DataFrame()
        for each in log.fillna("").itertuples():
            if table.hidden_rows[each.row] or each.column in table.hidden_columns:
                continue
            text = f"{each.column} from {each.old or '(empty)'} to {each.new or '(empty)'}"
            text = text if each.column else "the row is left out"
            lapse = f" ({each.outcome})" * (each.outcome != APPLIED)
            found.setdefault(each.row, []).append(text + lapse)
        return found

    def _with_proofs(self, entries: list[_Entry], count: int) -> list[_Entry]:
        """The first of each incident or kind of finding: a second would look the same."""
        firsts: dict[object, _Entry] = {}
        for each in (x for x in entries if x.findings and x.row not in self._proved):
            if self._has_proof(finding := each.findings[0]):
                is_timed = is_in_time(self.result, finding)
                firsts.setdefault(
                    each.row if is_timed else (finding.kind, finding.columns[0]), each
                )
        drawn = list(firsts.values())[:count]
        self._proved.update(each.row for each in drawn)
        return [replace(each, has_proof=each in drawn) for each in entries]

    def _has_proof(self, finding: Finding) -> bool:
        result, hidden = self.result, self.hidden
        is_on_map = self.map_html and len(result.preparation.numeric) == 2
        if is_on_map or hidden.scored_columns or not finding.columns:
            return False
        if is_in_time(result, finding):
            return True
        return can_be_drawn(result, finding) and not hidden.has_cells_of_its_own(finding.columns[0])

    def _proof(self, finding: Finding) -> Figure:
        if self._timeline and is_in_time(self.result, finding):
            return time_proof(self.result, self._timeline, finding, LIGHT)
        work = predicting(self.result, finding, self._sample)
        return proof_figure(self.result, finding, self._sample, work() if work else None, LIGHT)

    @cached_property
    def _sample(self) -> Sample:
        sample, hidden = Sample.of(self.result.prepared), self.result.table.hidden_rows
        return Sample(sample.rows[~hidden[sample.rows]], sample.few[~hidden[sample.few]])


def _fair_share(sizes: list[int], total: int) -> int:
    """The most that each may have, where what the small ones leave goes to the others."""
    most = total if sum(sizes) <= total or len(sizes) == 1 else MOST_OF_A_PATTERN
    fitting = (x for x in range(most, 0, -1) if sum(min(x, size) for size in sizes) <= total)
    return next(fitting, 1)


def _is_of_incident(finding: Finding) -> bool:
    details = finding.evidence.details if finding.evidence else None
    return isinstance(details, np.ndarray) and isinstance(details[finding.entry], Incident)


def _odd_columns(finding: Finding) -> Sequence[str]:
    if finding.column:
        return [finding.column]
    return finding.columns if finding.twin is None else ()
