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

from outlier_app.read import guards
from outlier_app.read.names import written_labels
from outlier_app.read.values.cells import column_text
from outlier_app.read.values.texts import TEXT, holds_any, text_bytes

from .blocks import joined, text_blocks

BYTE_ORDER_MARK = "outlier_app.byte_order_mark"  # in a frame's `attrs`, it asks for one
_QUOTED = ',"\r\n'


def write_csv(frames: Iterable[pd.DataFrame | bytes], path: Path, compressed: bool) -> None:
    with (
        path.open("wb") as file,
        gzip.GzipFile("", "wb", 4, file) if compressed else nullcontext(file) as stream,
    ):
        stream.writelines(csv_blocks(frames, guarded=True))


def csv_blocks(frames: Iterable[pd.DataFrame | bytes], guarded: bool) -> Iterator[bytes]:
    """UTF-8 lines, in blocks of bounded size. `guarded` is for files, which spreadsheets open.

    After the first frame, rows may also come as they do from `csv_lines`.
    """
    for number, frame in enumerate(frames):
        if isinstance(frame, bytes):
            yield frame
            continue
        if not number:
            if guarded and frame.attrs.get(BYTE_ORDER_MARK):
                yield codecs.BOM_UTF8
            labels = _csv_cells(pd.Series(written_labels(frame.columns), dtype=object), guarded)
            yield ",".join(labels.to_pylist()).encode() + b"\n"
        yield from csv_lines(frame, guarded)


def csv_lines(frame: pd.DataFrame, guarded: bool) -> Iterator[bytes]:
    for _, (*columns, last) in text_blocks(frame, partial(_csv_cells, guarded=guarded)):
        lines = joined(*columns, joined(last, "\n", null=""), separator=",", null="")
        yield text_bytes(lines)[0].tobytes()


def _csv_cells(cells: pd.Series, guarded: bool) -> pa.Array:
    if cells.dtype.kind == "f":
        return _float_text(cells.to_numpy(na_value=np.nan))
    text = column_text(cells.astype("str") if cells.dtype.kind in "bM" else cells).combine_chunks()
    if cells.dtype.kind in "iu":
        return text
    text = guards.guarded(text) if guarded else text
    if not holds_any(text_bytes(text)[0], _QUOTED.encode()):
        return text
    needy = pc.match_substring_regex(text, f"[{_QUOTED}]")
    quoted = joined('"', pc.replace_substring(text.filter(needy), '"', '""'), '"')
    return pc.replace_with_mask(text, needy, quoted)


def _float_text(values: NDArray) -> pa.Array:
    """The fewest digits that read back the same, with a point to show that it is no integer."""
    values = values.astype(np.promote_types(values.dtype, np.float32), copy=False)
    text, size = pa.array(values, from_pandas=True).cast(TEXT), np.abs(values)
    if (whole := (values == np.trunc(values)) & (size < 1e10)).any():
        text = pc.replace_with_mask(text, whole, joined(text.filter(whole), ".0"))
    if (large := (size >= 1e10) & (size < 1e16)).any():  # Arrow gives these an exponent
        text = pc.replace_with_mask(text, large, pa.array(map(str, values[large]), TEXT))
    return text
