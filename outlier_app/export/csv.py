"""Comma-separated UTF-8."""

import gzip
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outlier_app.read.names import written_labels
from outlier_app.read.values.cells import column_text
from outlier_app.read.values.numbers import number_forms
from outlier_app.read.values.shapes import Shapes

_BLOCK_CELLS = 1_000_000


class CsvSink:
    def __init__(self, path: Path, compressed: bool) -> None:
        self._file = path.open("wb")
        self._stream = gzip.GzipFile("", "wb", 4, self._file) if compressed else self._file
        self._started = False

    def write(self, frame: pd.DataFrame) -> None:
        for block in csv_blocks(frame, header=not self._started, guarded=True):
            self._stream.write(block)
        self._started = True

    def close(self) -> None:
        with self._file:
            self._stream.close()


def csv_blocks(frame: pd.DataFrame, *, header: bool, guarded: bool) -> Iterator[pa.Buffer]:
    """UTF-8 lines. If `guarded`, text that a spreadsheet would run begins with an apostrophe."""
    if header:
        yield _csv_lines(pd.DataFrame([written_labels(frame.columns)], dtype="str"), guarded)
    step = max(_BLOCK_CELLS // max(frame.shape[1], 1), 1)
    for start in range(0, len(frame), step):
        yield _csv_lines(frame.iloc[start : start + step], guarded)


def _csv_lines(frame: pd.DataFrame, guarded: bool) -> pa.Buffer:
    # Arrow's own writer quotes every text cell, and pandas' is several times slower than this.
    cells = [_csv_cells(column, guarded) for _, column in frame.items()]
    lines = _joined(_joined(*cells, between=","), "\n")
    offsets = pa.Array.from_buffers(pa.int64(), len(lines) + 1, [None, lines.buffers()[1]])
    return lines.buffers()[2][: offsets[-1].as_py()]


def _joined(*pieces: pa.Array | str, between: str = "") -> pa.Array:
    texts = [
        pa.scalar(p, pa.large_string()) if isinstance(p, str) else p for p in (*pieces, between)
    ]
    return pc.binary_join_element_wise(*texts)


def _csv_cells(column: pd.Series, guarded: bool) -> pa.Array:
    if column.dtype.kind == "f":
        return _floats(column)
    if column.dtype.kind in "bM":
        column = column.astype("str")
    text = column_text(column).fill_null("").combine_chunks()
    if column.dtype.kind in "iu":
        return text
    if guarded:
        text = _without_formulas(text)
    special = pc.match_substring_regex(text, r'[",\r\n]')
    if not special.true_count:
        return text
    return pc.if_else(special, _joined('"', pc.replace_substring(text, '"', '""'), '"'), text)


def _floats(column: pd.Series) -> pa.Array:
    """The shortest text that reads back as the same number, and still as a float."""
    text = pa.array(column.to_numpy(na_value=np.nan), from_pandas=True).cast(pa.large_string())
    whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
    return (pc.if_else(whole, _joined(text, ".0"), text) if whole.true_count else text).fill_null(
        ""
    )


def _without_formulas(text: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(text, r"^([\t\r]|\s*[-+=@].)")
    if not risky.true_count:
        return text
    suspects = text.filter(risky)
    shapes = Shapes.of(pc.utf8_trim(suspects, " "))
    numbers = pc.is_in(shapes.index, pa.array(list(number_forms(shapes)), pa.int32()))
    if numbers.false_count == 0:
        return text
    return pc.replace_with_mask(text, risky, pc.if_else(numbers, suspects, _joined("'", suspects)))
