"""Leave out the rows that are not data: empty ones, repeated headers, totals and footnotes."""

import re

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools

from ..phrases import counted
from ..values.cells import cell_text, is_gap, is_value
from .layout import Layout
from .source import Part

FOOTER_ROWS = 20  # how far from the end totals and footnotes are looked for

_TOTAL = re.compile(
    r"((grand|sub)[- ]?)?(totals?|totale|totaal|totaux|sum|summe|suma|summa|gesamt(summe)?"
    r"|insgesamt|average|mean|итого|всего|合计|总计|合計)( général| general)?( \(.*\))?\W*",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(
    r"[#*©(`\x1a]|--|(sources?|notes?|quelle|generated|exported|printed|end of)\b", re.IGNORECASE
)


def data_rows(cells: pd.DataFrame, layout: Layout, last: bool) -> Part:
    """`last` says that these rows end the file."""
    notes = []
    empty = _rows_equal_to(cells, [""] * cells.shape[1])
    named = sum(bool(label.strip()) for label in layout.labels) > 1
    headers = _rows_equal_to(cells, layout.labels) & ~empty if named else np.zeros_like(empty)
    kept = np.flatnonzero(~empty & ~headers)
    if len(kept) and (count := int(empty[: kept[-1]].sum())):
        notes.append(f"Skipped {counted(count, 'empty row')}.")
    if headers.any():
        notes.append("Skipped repeats of the header among the rows.")
    if last and (footer := _footer(cells.iloc[kept[-FOOTER_ROWS:]], layout)):
        notes.append(f"Skipped the end of the table from {footer[0][:40]!r} on, as it is not data.")
        kept = kept[: -len(footer)]
    unbroken = not len(kept) or kept[-1] == len(kept) - 1  # a slice copies nothing
    return cells.iloc[slice(len(kept)) if unbroken else kept].reset_index(drop=True), notes


def _rows_equal_to(cells: pd.DataFrame, texts: list[str]) -> Bools:
    rows = np.arange(len(cells))
    for at, text in enumerate(texts):
        if not len(rows):
            break
        column = cells.iloc[:, at] if len(rows) == len(cells) else cells.iloc[rows, at]
        rows = rows[(column.astype("str").fillna("").str.strip() == text.strip()).to_numpy()]
    equal = np.zeros(len(cells), dtype=bool)
    equal[rows] = True
    return equal


def _footer(tail: pd.DataFrame, layout: Layout) -> list[str]:
    """The first cell of each closing row that is a total or a footnote."""
    rows = [[(cell_text(cell) or "").strip() for cell in row] for row in tail.to_numpy(object)]
    footer: list[str] = []
    lone: list[str] = []  # single texts: footnotes below a total, but otherwise rows with gaps
    while len(rows) > 1:
        row = rows.pop()
        at, label = next((at, cell) for at, cell in enumerate(row) if cell)
        alone = sum(map(bool, row)) == 1 and not is_value(label) and not is_gap(label)
        category = any(earlier[at] == label for earlier in rows)
        if not category and (_is_total(row) or (alone and _is_footnote(row, at, layout))):
            footer, lone = [label, *lone, *footer], []
        elif alone and len(row) > 1:
            lone.insert(0, label)
        else:
            break
    return footer


def _is_total(row: list[str]) -> bool:
    words = [cell for cell in row if not is_gap(cell) and not is_value(cell)]
    return (
        len(words) == 1 and bool(_TOTAL.fullmatch(words[0])) and words[0] == next(filter(None, row))
    )


def _is_footnote(row: list[str], at: int, layout: Layout) -> bool:
    if _FOOTNOTE.match(row[at]):
        return True
    return len(row) > 1 and (at in layout.value_columns or (at == 0 and len(row[0].split()) > 3))
