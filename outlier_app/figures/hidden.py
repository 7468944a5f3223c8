"""What a report leaves out, because the workbook that was read hides it."""

import re
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from outlier_app.explain.patterns import Pattern
from outlier_app.findings import Finding
from outlier_app.incidents import Incident
from outlier_app.notes import Note
from outlier_app.phrases import counted
from outlier_app.result import Result
from outlier_app.rules import columns_in, parse_rule
from outlier_app.table import HIDDEN_COLUMNS, HIDDEN_ROWS, Table

WITHHELD = "(hidden in the workbook)"


def shown_columns(table: Table) -> pd.Index:
    return table.frame.columns.drop(list(table.hidden_columns), errors="ignore")


@dataclass(frozen=True)
class Hidden:
    result: Result

    @cached_property
    def scored_columns(self) -> list[str]:
        """Only a model or a setting has them scored. A plot of the rows would show them."""
        hidden = self.result.table.hidden_columns
        return [name for name in self.result.preparation.scored if name in hidden]

    @cached_property
    def used_columns(self) -> set[str]:
        """Those that are scored, or that a rule names."""
        in_rules = (x for rule in self.result.settings.rules for x in columns_in(parse_rule(rule)))
        return {*self.scored_columns, *self.result.table.hidden_columns.intersection(in_rules)}

    def is_named_in(self, text: str) -> bool:
        """A sentence can also quote the columns from which it expects a value."""
        patterns = (rf"(?<!\w){re.escape(name)}(?!\w)" for name in self.used_columns)
        return any(re.search(pattern, text) for pattern in patterns)

    def reason(self, row: int) -> str:
        if (finding := self.result.reasons.get(row)) is None:
            return ""
        return WITHHELD if self.withholds(finding) else finding.sentence

    def withholds(self, finding: Finding) -> bool:
        table = self.result.table
        cited = table.hidden_columns.intersection([finding.column, *finding.columns])
        in_hidden_row = finding.row is not None and table.hidden_rows[finding.row]
        return bool(in_hidden_row or cited or self.is_named_in(finding.sentence))

    def has_cells_of_its_own(self, column: str | None) -> bool:
        """Whether a list of the column's categories would name one that only hidden rows have."""
        table, kind = self.result.table, self.result.preparation.kinds.get(column or "")
        if not (kind and kind.discrete and table.hidden_rows.any()):
            return False
        cells = table.frame[column]
        return not cells[table.hidden_rows].dropna().isin(cells[~table.hidden_rows]).all()

    def allows(self, pattern: Pattern) -> bool:
        only_hidden_rows = self.result.table.hidden_rows[pattern.rows].all()
        return not (only_hidden_rows or self.is_named_in(pattern.title))

    def incidents(self) -> list[Incident]:
        """Those whose sentence tells nothing that is hidden."""
        table, shape = self.result.table, self.result.preparation.shape
        if table.hidden_columns & {shape.time, shape.group}:
            return []
        return [
            each
            for each in self.result.incident_records
            if not (table.hidden_rows[each.rows].any() or self.is_named_in(each.sentence))
        ]

    def notes(self) -> list[str]:
        return list(filter(None, map(self.note, self.result.note_records)))

    def note(self, note: Note) -> str:
        """Empty for a note that may quote what is hidden."""
        table = self.result.table
        if note.kind == HIDDEN_COLUMNS:
            return f"This report leaves out {counted(len(note.columns), 'hidden column')}."
        if note.kind == HIDDEN_ROWS:
            rows = counted(len(note.rows), "hidden row")
            return f"This report leaves out the cells of {rows}." if note.rows else ""
        if note.kind == "footer" and (table.hidden_columns or table.hidden_rows.any()):
            return "Skipped the end of the table, as it is not data."  # the note quotes a cell
        if note.kind == "review" and any(name in note.text for name in table.hidden_columns):
            return ""  # its key
        cited = table.hidden_columns.intersection(note.columns) or self.is_named_in(note.text)
        return "" if cited or table.hidden_rows[list(note.rows)].any() else str(note)
