"""Comma-separated UTF-8."""

import gzip
import io
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outlier_app.read.names import written_labels
from outlier_app.read.values.cells import column_text, empty_as_null
from outlier_app.read.values.numbers import number_forms
from outlier_app.read.values.shapes import Shapes

_BLOCK_CELLS = 1_000_000


def write_csv(frames: Iterable[pd.DataFrame], path: Path, compressed: bool) -> None:
    with (
        path.open("wb") as file,
        gzip.GzipFile("", "wb", 4, file) if compressed else nullcontext(file) as stream,
    ):
        stream.writelines(csv_blocks(frames, guarded=True))


def csv_blocks(frames: Iterable[pd.DataFrame], guarded: bool) -> Iterator[bytes]:
    """UTF-8 lines, in blocks of bounded size. `guarded` escapes spreadsheet formulas."""
    for number, frame in enumerate(frames):
        if not number:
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
    return _without_formulas(text) if guarded and column.dtype.kind not in "iu" else text


def _without_formulas(text: pa.Array) -> pa.Array:
    """Put an apostrophe before what a spreadsheet would run, but not before a signed number."""
    risky = pc.match_substring_regex(text, r"^([\t\r]|\s*[-+=@].)")
    if not risky.true_count:
        return text
    suspects = text.filter(risky)
    shapes = Shapes.of(pc.utf8_trim(suspects, " "))
    numbers = pc.is_in(shapes.index, pa.array(list(number_forms(shapes)), pa.int32()))
    guarded = pc.utf8_replace_slice(suspects, 0, 0, "'")
    return pc.replace_with_mask(text, risky, pc.if_else(numbers, suspects, guarded))
