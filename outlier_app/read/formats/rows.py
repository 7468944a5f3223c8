"""Classify a row of trimmed text: names, units, a comment or data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from ..values.cells import BOOLEANS, is_gap, is_value
from ..values.numbers import number_form
from ..values.times import TIME

Row = Sequence[str]
Positions = frozenset[int]  # of the columns that hold numbers or dates

_UNIT = re.compile(
    r"[(\[].*[)\]]|in \S+|.{0,4}[%°€$£/²³µ].{0,4}|[kmcnµ]?[glmsVAWJN]|h|min|k?Wh|[hkM]?Pa|[kM]?Hz"
    r"|K|ppm|rpm|bar|psi|lbs?|ft|in|dB|EUR|USD|GBP|CHF|pcs|units?|(?:second|hour|day|year)s"
)
_NINES = str.maketrans("12345678", "9" * 8)
_PLAIN_NUMBER = re.compile(r"-?\d+([.,]\d+)?")


def filled(row: Row) -> int:
    return sum(map(bool, row))


def kind_of(cell: str) -> Literal["gap", "boolean", "number", "quantity", "date", "word"]:
    if is_gap(cell):
        return "gap"
    if cell.lower() in BOOLEANS:
        return "boolean"
    shape = cell.translate(_NINES)  # there are few, so their forms are remembered
    if not is_value(shape):
        return "date" if TIME.fullmatch(cell) else "word"
    if form := number_form(shape):
        return "quantity" if form.unit or form.symbol == "%" else "number"
    return "date"


def is_comment(row: Row) -> bool:
    if not row or not row[0].startswith("#") or is_gap(row[0]):
        return False
    return filled(row) == 1 or (row[0][1:2] in " #" and not any(map(is_value, row)))


def is_metadata(row: Row) -> bool:
    """Whether every cell is a JSON object, as a survey tool's import ids are."""
    return filled(row) > 1 and all(cell[0] + cell[-1] == "{}" for cell in row if cell)


def has_names(row: Row, columns: Positions) -> bool:
    """Whether words stand where the data has values."""
    kinds = Counter(kind_of(cell) for at, cell in enumerate(row) if at in columns)
    return kinds["word"] > 0 and 2 * kinds["word"] > kinds.total() - kinds["gap"]


def has_units(row: Row, columns: Positions) -> bool:
    over = [cell for at, cell in enumerate(row) if at in columns and not is_gap(cell)]
    if not over or any(map(is_value, row)):
        return False
    return sum(bool(_UNIT.fullmatch(cell)) for cell in over) >= len(over) / 2


def has_values_as_names(row: Row, below: Sequence[Row], columns: Positions) -> bool:
    """Whether a first row of values names the columns, as dates, years or wavelengths do."""
    if not below:
        return False
    kinds = {at: kind_of(cell) for at, cell in enumerate(row) if at in columns and not is_gap(cell)}
    unlike = sum(
        all(at >= len(other) or kind_of(other[at]) != kind for other in below)
        for at, kind in kinds.items()
    )
    if unlike and unlike >= len(kinds) / 2:
        return True
    numbers, *data = [plain_numbers(one, columns) for one in (row, *below)]
    if not numbers:
        return False
    if all(map(_is_year, numbers)) and len(set(numbers)) == len(numbers):
        return sum(any(map(_is_year, other)) for other in data) <= len(data) / 4 and (
            len(numbers) > 1 or bool(unlike)
        )
    if len(row) > 1 and [cell for cell in row if cell] == list(map(str, range(filled(row)))):
        # The names that pandas gives an array's columns, unless the data could begin like that.
        return len(numbers) > 4 or not all(n.is_integer() for other in data for n in other)
    ordered = sum(map(_rises, data)) > len(data) / 2
    return _rises(numbers) and not ordered and len(numbers) >= (3 if unlike else 10)


def recurs(row: Row, below: Sequence[Row]) -> bool:
    """Whether most of its words come again in their own columns, as categories do."""
    others = [other for other in below if other != row]
    again = sum(
        any(other[at : at + 1] == [cell] for other in others) for at, cell in enumerate(row) if cell
    )
    return again > max(filled(row) / 2, 1)


def plain_numbers(row: Row, columns: Positions) -> list[float]:
    cells = (cell for at, cell in enumerate(row) if at in columns)
    return [float(cell.replace(",", ".")) for cell in cells if _PLAIN_NUMBER.fullmatch(cell)]


def _is_year(number: float) -> bool:
    return number.is_integer() and 1900 <= number <= 2100


def _rises(numbers: Sequence[float]) -> bool:
    return all(a < b for a, b in pairwise(numbers))
