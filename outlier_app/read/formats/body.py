"""Separate the data from empty rows, comments, repeated headers, totals and footnotes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from outlier_app.arrays import Bools, Ints
from outlier_app.kernels.texts import Bytes
from outlier_app.notes import Note
from outlier_app.phrases import counted
from outlier_app.table import RowTag, TaggedRow, cell_text, written_text

from ..names import unique_names
from ..values.cells import column_text
from ..values.texts import first_bytes, is_any, without_nulls
from .footer import FOOTER_ROWS, TOTAL_LABEL, footer_labels
from .layout import Layout
from .rows import Row, filled, is_comment
from .source import RawChunk

_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001))))  # what `str.strip` removes
_BLANK_OPENINGS = frozenset(each.encode()[0] for each in "\0" + _BLANKS)


def data_rows(cells: pd.DataFrame, layout: Layout, last: bool, first: bool = True) -> RawChunk:
    """`first` and `last` say that these rows begin and end the file."""
    firsts = column_text(cells.iloc[:, 0]).chunks
    openings = np.concatenate(
        [np.empty(0, np.uint8), *map(first_bytes, map(without_nulls, firsts))]
    )
    empty = _rows_equal_to(cells, [""] * cells.shape[1], openings)
    headers = np.zeros_like(empty)
    if cells.shape[1] == 1:
        empty &= cells.iloc[:, 0].notna().to_numpy()  # in a single column, that is a gap
    elif filled(layout.labels) > 1:
        headers = _rows_equal_to(cells, layout.labels, openings)
    comments = _comments(cells, openings) & ~headers if layout.comments else np.zeros_like(empty)
    kept = np.flatnonzero(~(empty | headers | comments))
    footer = footer_labels(_texts(_taken(cells, kept[-FOOTER_ROWS:])), layout) if last else []
    kept, footer_rows = np.split(kept, [len(kept) - len(footer)])

    notes = skipped_notes("empty row", empty[: kept.max(initial=0)].sum())
    tags: dict[int, RowTag] = {}
    masks: dict[RowTag, Bools] = {"comment": comments, "repeated header": headers}
    for tag, mask in masks.items():
        notes += skipped_notes(tag, mask.sum())
        tags |= dict.fromkeys(np.flatnonzero(mask).tolist(), tag)
    for row, label in zip(footer_rows.tolist(), footer, strict=True):
        tags[row] = "total" if TOTAL_LABEL.fullmatch(label) else "footnote"
    if footer:
        text = f"Skipped the end of the table from {footer[0][:40]!r} on, as it is not data."
        notes += (Note("footer", text),)
    rows = sorted(tags)
    set_aside = tuple(_above_the_data(layout, unique_names(cells.columns))) if first else ()
    written = filled_cells(_taken(cells, np.array(rows))) if rows else []
    set_aside += tuple(
        TaggedRow(tags[row], int(kept.searchsorted(row)), own)
        for row, own in zip(rows, written, strict=True)
    )
    data = cells if len(kept) == len(cells) else _taken(cells, kept)
    return RawChunk(data.reset_index(drop=True), notes, set_aside, kept)


def _taken(cells: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """Sliced first, since to take any rows Arrow joins all the chunks of a column."""
    span = cells.iloc[rows[0] : rows[-1] + 1] if len(rows) else cells.iloc[:0]
    return span if len(span) == len(rows) else span.iloc[rows - rows[0]]


def skipped_notes(kind: str, count: int) -> tuple[Note, ...]:
    return (Note(kind, f"Skipped {counted(count, kind)}."),) if count else ()


def filled_cells(rows: pd.DataFrame) -> list[dict[str, str]]:
    """Each row's filled cells as written, by column name."""
    names = unique_names(rows.columns)
    pairs = (zip(names, map(written_text, row), strict=True) for row in rows.to_numpy(object))
    return [{name: text for name, text in row if text} for row in pairs]


def _above_the_data(layout: Layout, names: list[str]) -> Iterator[TaggedRow]:
    for tag, row in layout.skipped:
        # A title may have more cells than the table has columns.
        cells = [*row[: len(names) - 1], " ".join(filter(None, row[len(names) - 1 :]))]
        yield TaggedRow(tag, 0, {name: x for name, x in zip(names, cells, strict=False) if x})


def _texts(cells: pd.DataFrame) -> list[Row]:
    return [[(cell_text(cell) or "").strip() for cell in row] for row in cells.to_numpy(object)]


def _rows_equal_to(cells: pd.DataFrame, texts: Row, openings: Bytes) -> Bools:
    """`openings` has each row's first byte, which rules out most."""
    equal = is_any(openings, _BLANK_OPENINGS.union(texts[0].strip().encode(errors="replace")[:1]))
    for at, text in enumerate(texts):
        if not equal.any():
            break
        column = column_text(cells.iloc[:, at].loc[equal]).fill_null("")
        equal[equal] = pc.equal(pc.utf8_trim(column, _BLANKS), text.strip()).to_numpy()
    return equal


def _comments(cells: pd.DataFrame, openings: Bytes) -> Bools:
    comments = openings == ord("#")
    if comments.any():
        comments[comments] = [is_comment(row) for row in _texts(cells[comments])]
    return comments
