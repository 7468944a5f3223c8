"""A header of several rows: group names above the names, and units or questions below them."""

import re
from collections.abc import Sequence
from itertools import groupby

from .rows import Positions, Row, filled, has_names, has_units, is_comment, is_metadata, kind_of

_MOST_ROWS = 3  # on either side of the header
_RULE = re.compile(r"-+|[-=+: ]{3,}")


def count_subheadings(rows: Sequence[Row], top: int, columns: Positions) -> int:
    """How many rows below the header, which is `rows[top]`, are not yet data."""
    below = rows[top + 1 : -1][:_MOST_ROWS]
    # A survey tool puts each question's text below its name, and then an id for importing it.
    count = max((at + 1 for at, row in enumerate(below) if is_metadata(row)), default=0)
    data = [row for row in rows[top + 1 + len(below) :] if any(row)]
    while count < len(below) and _is_subheading(below[count], rows[top], data, columns, count > 0):
        count += 1
    return count


def header_labels(raw: Sequence[Row], top: int, first: int, columns: Positions) -> list[str]:
    """The header's cells, with those of the rows around it where they tell columns apart."""
    width = max(map(len, raw[max(top - 1, 0) : first]))
    start = max(top - _MOST_ROWS, 0)
    rows = [[*(cell.strip() for cell in row), *[""] * width][:width] for row in raw[start:first]]
    above, header, below = rows[: top - start], rows[top - start], rows[top - start + 1 :]
    stack = [header]
    for row in below:
        # Units tell two temperatures apart, but are no names for a column that has none.
        if (
            _is_rule(row, columns)
            or is_metadata(row)
            or (has_units(row, columns) and not _repeats(stack))
        ):
            continue
        if _count_names([*stack, row]) > _count_names(stack):
            stack.append(row)
    for row in reversed(above):
        if not _repeats(stack) or not _may_name_groups(row):
            break
        if _count_names([row, *stack]) > _count_names(stack):
            stack.insert(0, row)
    labels = _joined(stack) if len(stack) > 1 else list(raw[top])
    if above and has_several_names(above[-1], columns):
        # A name in cells merged across two header rows is stored in the upper one.
        labels = [label if label.strip() else above[-1][at] for at, label in enumerate(labels)]
    return labels


def has_several_names(row: Row, columns: Positions) -> bool:
    return filled(row) > 1 and has_names(row, columns)


def _is_subheading(
    row: Row, header: Row, data: Sequence[Row], columns: Positions, stacked: bool
) -> bool:
    if _is_rule(row, columns) or has_units(row, columns):
        return True
    if any(kind_of(cell) not in ("word", "gap") for cell in row) or is_comment(row):
        return False
    words = {at: cell for at, cell in enumerate(row) if kind_of(cell) == "word"}
    over_values = {at: cell for at, cell in words.items() if at in columns}
    if any(other[at : at + 1] == [cell] for other in data for at, cell in over_values.items()):
        return False  # "absent" and "pending" are remarks on the data
    if len(set(over_values.values())) > 1 or len(over_values) == len(row) > 1:
        return True
    if words and not any(name for at, name in enumerate(header) if at in words):
        # The names of the columns that label the rows, in a row of their own.
        return bool(over_values) or stacked or _repeats([header])
    # Below a name that is merged over two rows, the first cell is blank.
    blank = bool(over_values) and not row[0] and any(header[:1])
    return blank and bool(data) and all(other[0] for other in data)


def _is_rule(row: Row, columns: Positions) -> bool:
    """Short dashes over several values stand for "no unit"; among words they are answers."""
    plain = max(map(len, row), default=0) >= 3 or (filled(row) > 1 and bool(columns))
    return plain and all(_RULE.fullmatch(cell) for cell in row if cell)


def _may_name_groups(row: Row) -> bool:
    """Unlike a title, which stands alone at the left, or export details ("Key:, value")."""
    return any(row[1:]) and not is_comment(row) and not row[0].endswith(":")


def _joined(stack: Sequence[Row]) -> list[str]:
    """A group's name may be written once, over the first of its columns."""
    labels = []
    groups = [""] * len(stack)
    for cells in zip(*stack, strict=True):
        levels = [level for level, cell in enumerate(cells) if cell]
        inherited = groups[: levels[0]] if levels else []
        groups = [*inherited, *cells[len(inherited) :]]
        labels.append(" ".join(name for name, _ in groupby(filter(None, groups))))
    return labels


def _count_names(stack: Sequence[Row]) -> int:
    return len(set(_joined(stack)) - {""})


def _repeats(stack: Sequence[Row]) -> bool:
    return _count_names(stack) < filled(_joined(stack))
