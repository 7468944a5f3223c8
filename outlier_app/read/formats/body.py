"""Separate the data from empty rows, comments, repeated headers, totals and footnotes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outlier_app.arrays import Bools, Ints
from outlier_app.notes import Note
from outlier_app.phrases import counted
from outlier_app.table import RowTag, TaggedRow, cell_text, written_text

from ..names import unique_names
from ..values.cells import column_text
from ..values.texts import TEXT, trimmed
from .footer import FOOTER_ROWS, TOTAL_LABEL, footer_labels
from .layout import Layout
from .rows import Row, filled, is_comment
from .source import RawChunk

_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001))))  # what `str.strip` removes


def data_rows(cells: pd.DataFrame, layout: Layout, last: bool, first: bool = True) -> RawChunk:
    """`first` and `last` say that these rows begin and end the file."""
    empty = _rows_equal_to(cells, [""] * cells.shape[1])
    headers = np.zeros_like(empty)
    if cells.shape[1] == 1:
        empty &= cells.iloc[:, 0].notna().to_numpy()  # in a single column, that is a gap
    elif filled(layout.labels) > 1:
        headers = _rows_equal_to(cells, layout.labels)
    comments = _comments(cells) & ~headers if layout.comments else np.zeros_like(empty)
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
    set_aside += tuple(
        TaggedRow(tags[row], int(kept.searchsorted(row)), written)
        for row, written in zip(rows, filled_cells(_taken(cells, np.array(rows, int))), strict=True)
    )
    contiguous = kept.max(initial=-1) == len(kept) - 1  # a slice copies nothing
    data = cells.iloc[slice(len(kept)) if contiguous else kept]
    return RawChunk(data.reset_index(drop=True), notes, set_aside, kept)


def _taken(cells: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """Sliced first, since to take any rows Arrow joins all the chunks of a column."""
    first = rows.min(initial=len(cells))
    return cells.iloc[first:].iloc[rows - first]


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


def _rows_equal_to(cells: pd.DataFrame, texts: Row) -> Bools:
    rows = np.arange(len(cells))
    for at, text in enumerate(texts):
        if not len(rows):
            break
        column = cells.iloc[:, at] if len(rows) == len(cells) else cells.iloc[rows, at]
        chunks = column_text(column).fill_null("").chunks
        texts = pa.chunked_array([trimmed(chunk, _BLANKS) for chunk in chunks], TEXT)
        rows = rows[pc.equal(texts, text.strip()).to_numpy()]
    equal = np.zeros(len(cells), dtype=bool)
    equal[rows] = True
    return equal


def _comments(cells: pd.DataFrame) -> Bools:
    comments = cells.iloc[:, 0].astype("str").str.startswith("#").to_numpy(copy=True)
    if comments.any():
        comments[comments] = [is_comment(row) for row in _texts(cells[comments])]
    return comments
