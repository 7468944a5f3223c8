"""Comma-separated UTF-8. Arrow's own writer quotes every text cell, and pandas' is slow."""

import codecs
import gzip
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from outlier_app.arrays import Ints
from outlier_app.kernels.pipeline import map_ahead
from outlier_app.kernels.texts import SPARE_BYTES, Bytes, fill_csv
from outlier_app.read import guards
from outlier_app.read.names import written_labels
from outlier_app.read.values.cells import column_text
from outlier_app.read.values.texts import TEXT, text_bytes, without_nulls

from .blocks import Block, blocks_of, joined

Lines = list[Bytes]  # blocks of them; Dask sends arrays without copying

BYTE_ORDER_MARK = "outlier_app.byte_order_mark"  # in a frame's `attrs`, it asks for one


def write_csv(frames: Iterable[pd.DataFrame | Lines], path: Path, compressed: bool) -> None:
    with (
        path.open("wb") as file,
        gzip.GzipFile("", "wb", 4, file) if compressed else nullcontext(file) as stream,
    ):
        stream.writelines(csv_blocks(frames, guarded=True))


def csv_blocks(frames: Iterable[pd.DataFrame | Lines], guarded: bool) -> Iterator[memoryview]:
    """UTF-8 lines, in blocks of bounded size. `guarded` is for files, which spreadsheets open.

    After the first frame, rows may also come as they do from `csv_lines`.
    """
    for number, frame in enumerate(frames):
        if isinstance(frame, list):
            yield from (lines.data for lines in frame)
            continue
        if not number:
            if guarded and frame.attrs.get(BYTE_ORDER_MARK):
                yield memoryview(codecs.BOM_UTF8)
            labels = _csv_cells(pd.Series(written_labels(frame.columns), dtype=object), guarded)
            yield _lines(labels, np.arange(len(labels)), 1).data
        yield from (lines.data for lines in csv_lines(frame, guarded))


def csv_lines(frame: pd.DataFrame, guarded: bool) -> Iterator[Bytes]:
    def lines(block: Block) -> Bytes:
        return _lines(*block.text(partial(_csv_cells, guarded=guarded)), len(block.rows))

    return map_ahead(lines, blocks_of(frame))


def _lines(cells: pa.Array, firsts: Ints, rows: int) -> Bytes:
    data, offsets = text_bytes(without_nulls(cells))
    lines = np.empty(2 * len(data) + 3 * len(cells) + SPARE_BYTES, np.uint8)  # if all were quotes
    return lines[: fill_csv(data, offsets, firsts, rows, lines)]


def _csv_cells(cells: pd.Series, guarded: bool) -> pa.Array:
    if cells.dtype.kind == "f":
        return _float_text(cells.to_numpy(na_value=np.nan))
    text = column_text(cells.astype("str") if cells.dtype.kind in "bM" else cells).combine_chunks()
    return guards.guarded(text) if guarded and cells.dtype.kind not in "iu" else text


def _float_text(values: NDArray) -> pa.Array:
    """The fewest digits that read back the same, with a point to show that it is no integer."""
    values = values.astype(np.promote_types(values.dtype, np.float32), copy=False)
    text, size = pa.array(values, from_pandas=True).cast(TEXT), np.abs(values)
    if (whole := (values == np.trunc(values)) & (size < 1e10)).any():
        text = pc.replace_with_mask(text, whole, joined(text.filter(whole), ".0"))
    if (large := (size >= 1e10) & (size < 1e16)).any():  # Arrow gives these an exponent
        text = pc.replace_with_mask(text, large, pa.array(map(str, values[large]), TEXT))
    return text
