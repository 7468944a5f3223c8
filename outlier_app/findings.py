"""What checks find: as arrays for a whole table, and as records for the rows that are read."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .arrays import Floats, Ints

WHOLE_ROW = "whole row"
ODD_FOR_CATEGORY = "odd for its category"  # a whole row's reason, where no cell is blamed


@dataclass(frozen=True, eq=False)
class Evidence:
    """One check's findings of one kind in one column, or in whole rows if `column` is None.

    The detector's strengths are its scores. For any other check, 1 is just worth a person's time,
    and less is a hint that orders the rows which are not flagged.
    """

    kind: str
    column: str | None
    rows: Ints
    strengths: Floats
    expected: np.ndarray | None = None  # values of the column's kind, NaN if unknown; or text
    beside: tuple[str, ...] = ()  # the other columns that the sentence quotes
    details: Any = None  # for the sentence: one for all rows, or an array
    always_flagged: bool = False  # even under a cut that left out stronger findings in training
    rule: str = ""  # that the rows break, such as "end ≥ start"
    twins: Ints | None = None  # the rows that they repeat


@dataclass(frozen=True, eq=False, kw_only=True)
class Finding:
    """What is odd about a cell, a whole row or a whole column."""

    row: int | None  # the position in the table
    column: str | None = None
    kind: str
    value: str | None = None  # as written
    expected: Any = None
    strength: float
    sentence: str = ""
    oddities: tuple[str, ...] = ()  # what rows of one pattern share, by column: "high amount"
    columns: tuple[str, ...] = ()  # those that the sentence is about
    evidence: Evidence | None = field(default=None, repr=False)  # unless it is the detector's
    entry: int = 0  # its place in the evidence

    @property
    def expected_value(self) -> float:
        """As a value of the column's kind; NaN if it is unknown, or text."""
        expected = self.evidence.expected if self.evidence else None
        if expected is None or expected.dtype.kind != "f":
            return np.nan
        return float(expected[self.entry])

    @property
    def rule(self) -> str:
        return self.evidence.rule if self.evidence else ""

    @property
    def twin(self) -> int | None:
        twins = self.evidence.twins if self.evidence else None
        return None if twins is None else int(twins[self.entry])
