"""Comma-separated UTF-8."""

import codecs
import gzip
import io
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from outlier_app.read import guards
from outlier_app.read.names import written_labels
from outlier_app.read.values.cells import column_text, empty_as_null

BYTE_ORDER_MARK = "outlier_app.byte_order_mark"  # in a frame's `attrs`, it asks for one
_BLOCK_CELLS = 1_000_000


def write_csv(frames: Iterable[pd.DataFrame], path: Path, compressed: bool) -> None:
    with (
        path.open("wb") as file,
        gzip.GzipFile("", "wb", 4, file) if compressed else nullcontext(file) as stream,
    ):
        stream.writelines(csv_blocks(frames, guarded=True))


def csv_blocks(frames: Iterable[pd.DataFrame], guarded: bool) -> Iterator[bytes]:
    """UTF-8 lines, in blocks of bounded size. `guarded` is for files, which spreadsheets open."""
    for number, frame in enumerate(frames):
        if not number:
            if guarded and frame.attrs.get(BYTE_ORDER_MARK):
                yield codecs.BOM_UTF8
            yield _csv_lines(pd.DataFrame([written_labels(frame.columns)], dtype="str"), guarded)
        step = max(_BLOCK_CELLS // max(frame.shape[1], 1), 1)
        for start in range(0, len(frame), step):
            yield _csv_lines(frame.iloc[start : start + step], guarded)


def _csv_lines(frame: pd.DataFrame, guarded: bool) -> bytes:
    # Arrow's writer quotes every text cell, and pandas' takes over twice as long.
    import polars  # slow to import

    cells = {str(at): _csv_cells(column, guarded) for at, (_, column) in enumerate(frame.items())}
    lines = io.BytesIO()
    polars.DataFrame(cells).write_csv(lines, include_header=False)
    return lines.getvalue()


def _csv_cells(column: pd.Series, guarded: bool) -> pa.Array:
    if column.dtype.kind == "f":
        return pa.array(column.to_numpy(na_value=np.nan), from_pandas=True)
    text = column_text(column.astype("str") if column.dtype.kind in "bM" else column)
    text = empty_as_null(text).combine_chunks()  # Polars would write an empty string as ""
    return guards.guarded(text) if guarded and column.dtype.kind not in "iu" else text
