"""What checks find: as arrays for a whole table, and as records for the rows that are read."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Evidence:
    """One check's findings of one kind in one column, or in whole rows if `column` is None.

    The detector's strengths are its scores. Any other check reports only what is worth a look, with
    strengths from 1 upward.
    """

    kind: str
    column: str | None
    rows: Ints
    strengths: Floats
    expected: np.ndarray | None = None
    always_flagged: bool = False  # even under a cut that left out stronger findings in training


@dataclass(frozen=True, eq=False, kw_only=True)
class Finding:
    """What is odd about a cell, or about a whole row. `row` is a position in the table."""

    row: int
    column: str | None = None
    kind: str
    value: str | None = None  # as written
    expected: Any = None
    strength: float
    sentence: str = ""
    oddities: tuple[str, ...] = ()  # what rows of one pattern share, by column: "high amount"
    columns: tuple[str, ...] = ()  # those that the sentence is about
