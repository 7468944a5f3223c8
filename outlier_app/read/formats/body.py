"""Separate the data from empty rows, comments, repeated headers, totals and footnotes."""

import re

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools
from outlier_app.notes import Note
from outlier_app.phrases import counted
from outlier_app.table import RowTag, TaggedRow, cell_text, written_text

from ..names import unique_names
from ..values.cells import is_gap, is_value
from .layout import Layout
from .rows import Row, filled, is_comment, plain_numbers
from .source import RawChunk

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


def data_rows(cells: pd.DataFrame, layout: Layout, last: bool) -> RawChunk:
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
    kept, footer_rows = np.split(kept, [len(kept) - len(footer)])

    notes = skipped_notes("empty row", empty[: kept.max(initial=0)].sum())
    tags: dict[int, RowTag] = {}
    masks: dict[RowTag, Bools] = {"comment": comments, "repeated header": headers}
    for tag, mask in masks.items():
        notes += skipped_notes(tag, mask.sum())
        tags |= dict.fromkeys(np.flatnonzero(mask).tolist(), tag)
    for row, label in zip(footer_rows.tolist(), footer, strict=True):
        tags[row] = "total" if _TOTAL.fullmatch(label) else "footnote"
    if footer:
        text = f"Skipped the end of the table from {footer[0][:40]!r} on, as it is not data."
        notes += (Note("footer", text),)
    rows = sorted(tags)
    set_aside = tuple(
        TaggedRow(tags[row], int(kept.searchsorted(row)), written)
        for row, written in zip(rows, filled_cells(cells.iloc[rows]), strict=True)
    )
    contiguous = kept.max(initial=-1) == len(kept) - 1  # a slice copies nothing
    data = cells.iloc[slice(len(kept)) if contiguous else kept]
    return RawChunk(data.reset_index(drop=True), notes, set_aside)


def skipped_notes(kind: str, count: int) -> tuple[Note, ...]:
    return (Note(kind, f"Skipped {counted(count, kind)}."),) if count else ()


def filled_cells(rows: pd.DataFrame) -> list[dict[str, str]]:
    """Each row's filled cells as written, by column name."""
    names = unique_names(rows.columns)
    pairs = (zip(names, map(written_text, row), strict=True) for row in rows.to_numpy(object))
    return [{name: text for name, text in row if text} for row in pairs]


def is_footer(row: Row, layout: Layout) -> bool:
    """Whether a row that is not empty looks like a total or a footnote."""
    at, label = _first_cell(row)
    words = [cell for cell in row if not is_gap(cell) and not is_value(cell)]
    if words == [label] and _TOTAL.fullmatch(label):
        return True
    if filled(row) > 1 or is_gap(label):
        return False
    misplaced = at in layout.value_columns or (at == 0 and len(label.split()) > 3)
    return bool(_FOOTNOTE.match(label) or (words and misplaced and len(layout.labels) > 1))


def _is_too_small_for_total(row: Row, above: list[Row], layout: Layout) -> bool:
    """Total can be a name: a complete row whose numbers are too small to be sums is data."""
    label = _TOTAL.fullmatch(_first_cell(row)[1])
    if not label or label["mean"] or filled(row) < max(map(filled, above)):
        return False
    own = plain_numbers(row, layout.value_columns)
    data = [one for one in above if any(one) and not is_footer(one, layout)]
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
        too_small = not footer and not lone and _is_too_small_for_total(row, rows, layout)
        if not category and not too_small and is_footer(row, layout):
            footer, lone = [label, *lone, *footer], []
        elif filled(row) == 1 < len(row) and not is_value(label):
            lone.insert(0, label)
        else:
            break
    return footer
