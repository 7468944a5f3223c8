"""Find the table among a sheet's or a text file's first rows: titles, header, units, data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from outlier_app.errors import InputError

from ..phrases import counted
from ..values.cells import BOOLEANS, is_gap, is_value
from ..values.dates import date_form
from ..values.numbers import number_form

SAMPLE_ROWS = 200

Row = Sequence[str]

_UNIT = re.compile(
    r"[(\[].*[)\]]|in \S+|.{0,4}[%°€$£/²³µ].{0,4}|[kmcnµ]?[glmsVAWJN]|h|min|k?Wh|[hkM]?Pa|[kM]?Hz"
    r"|K|ppm|rpm|bar|psi|lbs?|ft|in|dB|EUR|USD|GBP|CHF|pcs|units?|count|(?:second|hour|day|year)s"
)


@dataclass(frozen=True)
class Layout:
    labels: list[str]  # as the file has them; blank where it has none
    header_row: int  # counted from 1; 0 if there is none
    first_row: int  # of data, counted from 0
    value_columns: frozenset[int]  # those that hold numbers or dates
    notes: tuple[str, ...]


def find_layout(raw: Sequence[Row], header_row: int | None, name: str) -> Layout:
    rows = [[cell.strip() for cell in row] for row in raw]
    used = [at for at, row in enumerate(rows) if any(row)]
    if not used:
        raise InputError(f"{name} is empty.")
    if header_row and header_row > len(rows):
        raise InputError(f"{name} ends before row {header_row}, which was to be its header.")
    body = [rows[at] for at in used if at >= (header_row or 0)]
    columns = _value_columns(body)
    if header_row:
        header, first = header_row - 1, header_row
    else:
        header, first = _find_header(rows, used, columns, detect=header_row is None)

    notes = []
    top = first if header is None else header
    if above := [at for at in used if at < top and not rows[at][0].lower().startswith("sep=")]:
        notes.append(f"Skipped {counted(len(above), 'line')} above the table.")
    if header is None:
        notes.append("There is no header row, so the columns are numbered.")
    elif first < len(rows) and _is_units(rows[first], columns):
        notes.append("Skipped the row of units below the header.")
        first += 1
    labels = _labels(raw, header, first)
    return Layout(labels, 0 if header is None else header + 1, first, columns, tuple(notes))


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _kind(cell: str) -> str:
    if is_gap(cell):
        return "gap"
    if cell.lower() in BOOLEANS:
        return "boolean"
    if not is_value(cell):
        return "word"
    return "number" if number_form(cell) else "date"


def _value_columns(rows: Sequence[Row]) -> frozenset[int]:
    """Judged on the later rows, which are past any titles."""
    values: Counter[int] = Counter()
    words: Counter[int] = Counter()
    for row in rows[len(rows) // 2 :][:30]:
        for at, kind in enumerate(map(_kind, row)):
            if kind != "gap":
                (words if kind == "word" else values)[at] += 1
    return frozenset(at for at in values if values[at] >= words[at])


def _find_header(
    rows: Sequence[Row], used: list[int], columns: frozenset[int], detect: bool
) -> tuple[int | None, int]:
    """The header's position, if there is one, and that of the first row of data."""
    later = [rows[at] for at in used[len(used) // 2 :]]
    usual = sorted(map(_filled, later))[len(later) // 2]
    wide = [at for at in used if _may_start_table(rows[at], usual)] or used
    wide = _after_preamble(rows, wide, columns)
    start = wide[0]
    if not detect:
        return None, start
    if not columns:
        return start, start + 1
    # Group names stand above the column names, units below: the names are the most varied row.
    heads = []
    for at in wide[:4]:
        if not _names_columns(rows[at], columns):
            break
        heads.append(at)
    if usual == 1 and heads:  # a title and a name look alike, but only the name touches the data
        header = [at for at in heads if at == heads[0] or not _is_units(rows[at], columns)][-1]
    elif heads:
        header = max(heads, key=lambda at: len(set(filter(None, rows[at]))))
    elif _is_value_header(rows[start], [rows[at] for at in wide[1:21]], columns):
        header = start
    else:
        return None, start
    return header, header + 1


def _may_start_table(row: Row, usual: int) -> bool:
    """Titles and comments are narrower than the table; export details read "Key:, value"."""
    first = next(filter(None, row))
    if re.match(r"```|sep=", first, re.IGNORECASE) or (first.endswith(":") and _filled(row) <= 2):
        return False
    if first.startswith("#") and (len(row) != usual or (usual < 3 and " " in first)):
        return len(first) == 1 and len(row) > usual
    # A header may leave the first column unnamed.
    return _filled(row) > usual / 2 or (not row[0] and _filled(row) >= usual - 1)


def _after_preamble(rows: Sequence[Row], wide: list[int], columns: frozenset[int]) -> list[int]:
    """Passes over export details that are as wide as the table but end before its header."""
    for count, at in enumerate(wide[1:30], 1):
        before, row = [rows[earlier] for earlier in wide[:count]], rows[at]
        if count > len(wide) / 2 + 3 or row in before or not _names_columns(row, columns):
            continue
        parted = not any(rows[at - 1])
        narrower = all(_extent(earlier) < _extent(row) for earlier in before)
        plain = _filled(row) == sum(_kind(cell) == "word" for cell in row) > 1
        if plain and (parted or narrower) and at != wide[-1]:
            return wide[count:]
    return wide


def _extent(row: Row) -> int:
    return max((at + 1 for at, cell in enumerate(row) if cell), default=0)


def _names_columns(row: Row, columns: frozenset[int]) -> bool:
    kinds = Counter(_kind(cell) for at, cell in enumerate(row) if at in columns)
    return kinds["word"] > kinds.total() - kinds["word"] - kinds["gap"]


def _is_value_header(row: Row, below: Sequence[Row], columns: frozenset[int]) -> bool:
    """Whether a first row with values in it names the columns, as years or wavelengths do."""
    if not below:
        return False
    over = [(at, _kind(cell)) for at, cell in enumerate(row) if at in columns]
    unlike = [
        kind
        for at, kind in over
        if kind != "gap" and all(at >= len(other) or _kind(other[at]) != kind for other in below)
    ]
    if unlike and len(unlike) >= len(over) / 2:
        return True
    numbers = _plain_numbers(row, columns)
    if (
        len(numbers) < 2
        or sum(_rises(_plain_numbers(r, columns)) for r in below) > len(below) * 0.9
    ):
        return bool(numbers) and all(1900 <= n <= 2100 for n in numbers) and bool(unlike)
    counting = numbers == list(range(len(numbers))) and all(cell.isdigit() for cell in row if cell)
    years = all(n.is_integer() and 1900 <= n <= 2100 for n in numbers)
    others = [n for other in below for n in _plain_numbers(other, columns)]
    return (
        (counting and (len(numbers) > 3 or not all(n.is_integer() for n in others)))
        or (years and _rises(sorted(numbers)) and not any(1900 <= n <= 2100 for n in others[:4]))
        or (_rises(numbers) and len(numbers) >= (3 if unlike else 8))
    )


def _plain_numbers(row: Row, columns: frozenset[int]) -> list[float]:
    cells = (cell for at, cell in enumerate(row) if at in columns and not date_form(cell))
    return [float(c.replace(",", ".")) for c in cells if re.fullmatch(r"-?\d+([.,]\d+)?", c)]


def _rises(numbers: Sequence[float]) -> bool:
    return all(a < b for a, b in pairwise(numbers))


def _is_units(row: Row, columns: frozenset[int]) -> bool:
    over = [cell for at, cell in enumerate(row) if at in columns and not is_gap(cell)]
    if not over or any(is_value(cell) for cell in row):
        return False
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in over)
    return units >= len(over) / 2 or len(set(over)) > 1


def _labels(raw: Sequence[Row], header: int | None, first: int) -> list[str]:
    data = [row for row in raw[first:] if any(cell.strip() for cell in row)]
    usual = Counter(map(len, data)).most_common(1)[0][0] if data else 0
    labels = [] if header is None else list(raw[header])
    if header is None:
        return [""] * usual
    if labels[:1] == ["#"] and len(labels) == usual + 1:  # a header written as a comment
        return labels[1:]
    if len(labels) == usual - 1 and _has_row_names(data):  # R leaves them without a label
        return ["", *labels]
    return labels + [""] * (usual - len(labels))


def _has_row_names(data: Sequence[Row]) -> bool:
    return len({row[0] for row in data}) == len(data) and all(row[-1].strip() for row in data)
