"""Find the table among a sheet's or a text file's first rows: titles, header, units, data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from outlier_app.errors import InputError
from outlier_app.notes import Note
from outlier_app.phrases import counted
from outlier_app.table import RowTag

from ..values.cells import is_value
from .header import count_subheadings, has_several_names, header_labels
from .rows import (
    Positions,
    Row,
    filled,
    has_names,
    has_units,
    has_values_as_names,
    is_comment,
    is_metadata,
    kind_of,
    recurs,
)

SAMPLE_ROWS = 200
_SAMPLE_COLUMNS = 200


@dataclass(frozen=True)
class Layout:
    labels: list[str]  # as the file has them; blank where it has none
    header_row: int  # counted from 1; 0 if there is none
    first_row: int  # of data, counted from 0
    value_columns: Positions
    comments: bool  # whether # opens a comment, rather than a ticket number or a colour
    notes: tuple[Note, ...]
    skipped: tuple[tuple[RowTag, Row], ...]  # the filled rows above the data, but for the header


def find_layout(raw: Sequence[Row], header_row: int | None, name: str) -> Layout:
    rows = [[cell.strip() for cell in row] for row in raw]
    if not any(map(any, rows)):
        raise InputError(f"{name} is empty.")
    if header_row and header_row > len(rows):
        raise InputError(f"{name} ends before row {header_row}, which was to be its header.")
    # The later rows are past any titles, and show what the data is like.
    body = [row for row in rows[header_row or 0 :] if any(row)]
    later = body[len(body) // 2 :]
    columns = _value_columns(later)
    comments = sum(row[0].startswith("#") for row in later) <= len(later) / 2
    if header_row:
        top = header_row - 1
    else:
        candidates = _table_rows(rows, later, columns, comments)
        found = _find_header(rows, candidates, columns) if header_row is None else None
        top = _first_with_values(rows, candidates[0], columns) if found is None else found
        above = rows[top - 1] if top and header_row is None else []
        if found is None and has_several_names(above, columns) and not is_comment(above):
            found = top = top - 1  # a header with many blank names
        header_row = 0 if found is None else found + 1

    notes = []
    skipped: list[tuple[RowTag, Row]] = [
        ("comment" if is_comment(row) else "title", written)
        for row, written in zip(rows[:top], raw, strict=False)
        if any(row) and not row[0].lower().startswith("sep=")
    ]
    if skipped:
        notes.append(Note("titles", f"Skipped {counted(len(skipped), 'line')} above the table."))
    if not header_row:
        notes.append(Note("no header", "There is no header row, so the columns are numbered."))
        return Layout(_labels([], raw[top:]), 0, top, columns, comments, (*notes,), (*skipped,))
    first = header_row + count_subheadings(rows, top, columns)
    skipped += [("subheading", row) for row in raw[header_row:first]]
    header = header_labels(raw, top, first, columns)
    if header != list(raw[top]):
        notes.append(Note("stacked header", "Joined the header's rows into one name a column."))
    elif count := first - header_row:
        which = (
            "row below the header, as it is"
            if count == 1
            else f"{count} rows below the header, as they are"
        )
        notes.append(Note("subheading", f"Skipped the {which} not data."))
    labels = _labels(header, raw[first:])
    return Layout(labels, header_row, first, columns, comments, (*notes,), (*skipped,))


def _value_columns(rows: Sequence[Row]) -> Positions:
    values: Counter[int] = Counter()
    words: Counter[int] = Counter()
    for row in rows[:30]:
        for at, kind in enumerate(map(kind_of, row[:_SAMPLE_COLUMNS])):
            if kind != "gap":
                (words if kind == "word" else values)[at] += 1
    return frozenset(at for at in values if values[at] >= words[at])


def _table_rows(
    rows: Sequence[Row], later: Sequence[Row], columns: Positions, comments: bool
) -> list[int]:
    """Positions of the rows that are as wide as the data, from where the table starts."""
    usual = sorted(map(filled, later))[len(later) // 2]
    used = [at for at, row in enumerate(rows) if any(row)]
    wide = [at for at in used if _is_wide(rows[at], usual)] or used
    # The last of the opening comments is the header, if data follows it directly.
    while comments and len(wide) > 1 and rows[wide[0]][0].startswith("#"):
        row, following = rows[wide[0]], rows[wide[1]]
        fits = len(row) - (row[0] == "#" and len(row) > len(following)) == len(following)
        headed = has_names(following, columns) and not has_units(following, columns)
        if fits and not headed and not is_comment(following):
            break
        wide = wide[1:]
    return _after_details(rows, wide, columns)


def _is_wide(row: Row, usual: int) -> bool:
    """Titles are narrower than the table, and export details read "Key:, value"."""
    first = next(filter(None, row))
    if re.match(r"```|sep=", first, re.IGNORECASE):
        return False
    if first.endswith(":") and filled(row) == 2 and not row[-1].endswith(":"):
        return False
    # A header may leave the first column unnamed.
    return filled(row) > usual / 2 or (not row[0] and filled(row) >= usual - 1)


def _after_details(rows: Sequence[Row], wide: list[int], columns: Positions) -> list[int]:
    """Skip export details (author, date) that are nearly as wide as the table."""
    for count, at in enumerate(wide[1:-1][: min(30, len(wide) // 2 + 3)], 1):
        before, row = [rows[earlier] for earlier in wide[:count]], rows[at]
        words = filled(row) > 1 and all(kind_of(cell) == "word" for cell in row if cell)
        if words and row not in before and has_names(row, columns) and not has_units(row, columns):
            after_blank = not any(rows[at - 1]) and len(set(filter(None, row))) == filled(row)
            narrower = all(_extent(earlier) < _extent(row) for earlier in before)
            keyed = 0 in columns and all(kind_of(earlier[0]) == "word" for earlier in before)
            if after_blank or narrower or (keyed and any(is_value(one[-1]) for one in before)):
                return wide[count:]
    return wide


def _extent(row: Row) -> int:
    return max((at + 1 for at, cell in enumerate(row) if cell), default=0)


def _find_header(rows: Sequence[Row], candidates: list[int], columns: Positions) -> int | None:
    start = candidates[0]
    if not columns:
        return None if recurs(rows[start], rows[start + 1 :]) else start
    heads: list[int] = []
    for at in candidates[:4]:
        below_names = has_units(rows[at], columns) or is_metadata(rows[at])
        if not has_names(rows[at], columns) or (heads and below_names):
            break
        heads.append(at)
    if not heads:
        below = [rows[at] for at in candidates[1:21]]
        return start if has_values_as_names(rows[start], below, columns) else None
    if all(filled(rows[at]) == 1 for at in heads):
        return heads[-1]  # a title looks like a single name, but the name is nearer the data
    if columns == {0, 1} and all(filled(rows[at]) == _extent(rows[at]) == 2 for at in heads):
        return heads[-1]  # and "Report,Prices" looks like two names
    # Group names may stand above the column names, which are the more varied row.
    return max(heads, key=lambda at: _variety(rows[at], columns))


def _variety(row: Row, columns: Positions) -> tuple[int, int, bool]:
    over_values = {cell for at, cell in enumerate(row) if at in columns}
    lettered = 2 < filled(row) == len("".join(row)) and "".join(row) in ascii_uppercase  # A, B, C
    return len(over_values - {""}), len(set(row) - {""}), not lettered


def _first_with_values(rows: Sequence[Row], start: int, columns: Positions) -> int:
    """With no header in between, narrow rows of values above `start` are rows with gaps."""
    while start and any(is_value(cell) for at, cell in enumerate(rows[start - 1]) if at in columns):
        start -= 1
    return start


def _labels(header: Row, below: Sequence[Row]) -> list[str]:
    labels = list(header)
    data = [row for row in below if any(cell.strip() for cell in row)]
    usual = Counter(map(len, data)).most_common(1)[0][0] if data else 0
    if not labels:
        return [""] * max(map(len, data))
    if labels[0] == "#" and len(labels) == usual + 1:  # a header written as a comment
        return labels[1:]
    if len(labels) == usual - 1 and _has_row_names(data):  # R leaves them without a label
        return ["", *labels]
    return labels + [""] * (usual - len(labels))


def _has_row_names(data: Sequence[Row]) -> bool:
    return len({row[0] for row in data}) == len(data) and all(row[-1].strip() for row in data)
