"""Leave out the rows that are not data: empty ones, comments, repeated headers and totals."""

import re

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools
from outlier_app.phrases import counted

from ..values.cells import cell_text, is_gap, is_value
from .layout import Layout
from .rows import Row, filled, is_comment, plain_numbers
from .source import Part

FOOTER_ROWS = 20  # how far from the end totals and footnotes are looked for
_ROUNDING = 0.9  # a true total is at least this share of its rounded terms

_TOTAL = re.compile(
    r"((grand|sub)[- ]?)?(totals?|totale|totaal|totaux|sum|summe|suma|summa|gesamt(summe)?"
    r"|insgesamt|(?P<mean>average|mean)|итого|всего|合计|总计|合計)"
    r"( général| general)?( \(.*\))?\W*",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(
    r"[*©`\x1a]|--|\(\d+ rows?|(sources?|notes?|quelle|generated|exported|printed|end of)\b",
    re.IGNORECASE,
)


def data_rows(cells: pd.DataFrame, layout: Layout, last: bool) -> Part:
    """`last` says that these rows end the file."""
    empty = _rows_equal_to(cells, [""] * cells.shape[1])
    headers = np.zeros_like(empty)
    if cells.shape[1] == 1:
        empty &= cells.iloc[:, 0].notna().to_numpy()  # in a single column, that is a gap
    elif filled(layout.labels) > 1:
        headers = _rows_equal_to(cells, layout.labels)
    comments = _comments(cells) & ~headers if layout.comments else np.zeros_like(empty)
    kept = np.flatnonzero(~(empty | headers | comments))
    footer = _footer(_texts(cells.iloc[kept[-FOOTER_ROWS:]]), layout) if last else []
    kept = kept[: len(kept) - len(footer)]

    skipped = {
        "empty row": empty[: kept.max(initial=0)],
        "comment": comments,
        "repeated header": headers,
    }
    notes = [
        f"Skipped {counted(rows.sum(), what)}." for what, rows in skipped.items() if rows.any()
    ]
    if footer:
        notes.append(f"Skipped the end of the table from {footer[0][:40]!r} on, as it is not data.")
    unbroken = kept.max(initial=-1) == len(kept) - 1  # a slice copies nothing
    return cells.iloc[slice(len(kept)) if unbroken else kept].reset_index(drop=True), notes


def closes_table(row: Row, layout: Layout) -> bool:
    """Whether a row with something in it reads like a total or a footnote."""
    at, label = _first_cell(row)
    words = [cell for cell in row if not is_gap(cell) and not is_value(cell)]
    if words == [label] and _TOTAL.fullmatch(label):
        return True
    if filled(row) > 1 or is_gap(label):
        return False
    misplaced = at in layout.value_columns or (at == 0 and len(label.split()) > 3)
    return bool(_FOOTNOTE.match(label) or (words and misplaced and len(layout.labels) > 1))


def _is_too_small_for_total(row: Row, above: list[Row], layout: Layout) -> bool:
    """Total is also a company: a complete row that falls short of the rows above it is data."""
    label = _TOTAL.fullmatch(_first_cell(row)[1])
    if not label or label["mean"] or filled(row) < max(map(filled, above)):
        return False
    own = plain_numbers(row, layout.value_columns)
    data = [one for one in above if any(one) and not closes_table(one, layout)]
    numbers = (plain_numbers(one, layout.value_columns) for one in data)
    terms = np.array([one for one in numbers if len(one) == len(own)])
    return bool(terms.size and terms.min() >= 0 and (own < _ROUNDING * terms.sum(axis=0)).all())


def _first_cell(row: Row) -> tuple[int, str]:
    return next((at, cell) for at, cell in enumerate(row) if cell)


def _texts(cells: pd.DataFrame) -> list[Row]:
    return [[(cell_text(cell) or "").strip() for cell in row] for row in cells.to_numpy(object)]


def _rows_equal_to(cells: pd.DataFrame, texts: Row) -> Bools:
    rows = np.arange(len(cells))
    for at, text in enumerate(texts):
        if not len(rows):
            break
        column = cells.iloc[:, at] if len(rows) == len(cells) else cells.iloc[rows, at]
        rows = rows[(column.astype("str").fillna("").str.strip() == text.strip()).to_numpy()]
    equal = np.zeros(len(cells), dtype=bool)
    equal[rows] = True
    return equal


def _comments(cells: pd.DataFrame) -> Bools:
    comments = cells.iloc[:, 0].astype("str").str.startswith("#").to_numpy(copy=True)
    if comments.any():
        comments[comments] = [is_comment(row) for row in _texts(cells[comments])]
    return comments


def _footer(rows: list[Row], layout: Layout) -> list[str]:
    """The first cell of each closing row that is not data."""
    footer: list[str] = []
    lone: list[str] = []  # single texts: footnotes below a total, but otherwise rows with gaps
    while len(rows) > 1 and any(row := rows.pop()):
        at, label = _first_cell(row)
        category = any(earlier[at] == label for earlier in rows)
        namesake = not footer and not lone and _is_too_small_for_total(row, rows, layout)
        if not category and not namesake and closes_table(row, layout):
            footer, lone = [label, *lone, *footer], []
        elif filled(row) == 1 < len(row) and not is_value(label):
            lone.insert(0, label)
        else:
            break
    return footer
