"""Excel workbooks of one sheet. Libraries write a cell at a time, which takes ten times as long."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outlier_app.arrays import Bools, Ints, batches
from outlier_app.errors import InputError
from outlier_app.memory import collector_paused
from outlier_app.progress import report
from outlier_app.read.names import written_labels
from outlier_app.read.values.texts import TEXT, from_bytes, text_bytes, without_nulls
from outlier_app.table import Table

from .blocks import blocks_of, joined
from .sheet_xml import HEADER_STYLE, CellWriter, text_cells
from .workbook_parts import SHEET_END, SHEET_PART, other_parts, sheet_start

EXCEL_ROWS, EXCEL_COLUMNS = 1_048_575, 16_384

SHEET_NAME = "outlier_app.sheet_name"  # in a frame's attrs
_HIDDEN_LABELS = "outlier_app.hidden_labels"  # in a frame's attrs
_HIDDEN_ROW = "\0hidden"  # the label of a column that is not written
_REASON = "outlier_reason"
_CELLS_PER_WRITE = 50_000  # few enough to stay in the cache
_COMPRESSION = 2  # the usual 6 takes three times as long, for a fifth less


def check_excel_size(rows: int, columns: int = 0) -> None:
    if rows > EXCEL_ROWS or columns > EXCEL_COLUMNS:
        raise InputError(
            f"An Excel sheet holds {EXCEL_ROWS:,} rows of {EXCEL_COLUMNS:,} columns, and this "
            "table has more: export as CSV or Parquet."
        )


def with_hidden(frame: pd.DataFrame, table: Table, rows: Ints | Bools | slice) -> pd.DataFrame:
    """The export of these rows, marked so that `write_excel` hides what the table's sheet did."""
    labels = (table.frame if table.original is None else table.original).columns
    hidden = written_labels(labels[table.frame.columns.isin(table.hidden_columns)])
    if hidden and _REASON in frame:  # a model may score a hidden column, and reasons then quote it
        quoting = "|".join(rf'(?:^|\W){re.escape(x)} (?:is |[-\d"])' for x in table.hidden_columns)
        hidden += [_REASON] if frame[_REASON].str.contains(quoting).any() else []
    marks = pd.Series(table.hidden_rows[rows], frame.index, name=_HIDDEN_ROW)
    frame = pd.concat([frame, marks], axis=1)
    frame.attrs[_HIDDEN_LABELS] = hidden
    return frame


def write_excel(frames: Iterable[pd.DataFrame], path: Path) -> None:
    # The rows wait in a file: what stands above them, such as a hidden column, is known only last.
    with TemporaryFile(prefix="outlier-app-") as rows:
        sheet = _Sheet(rows)
        for frame in frames:
            sheet.append(frame)
        sheet.save(path)


class _Sheet:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._writer, self._name = file, CellWriter(), "Sheet1"
        self._labels: list[str] = []
        self._widths: list[int] = []
        self._hidden: set[str] = set()
        self._rows = 0  # below the header

    @collector_paused()
    def append(self, frame: pd.DataFrame) -> None:
        self._hidden.update(frame.attrs.get(_HIDDEN_LABELS, ()))
        hidden = np.asarray(frame.get(_HIDDEN_ROW, np.zeros(len(frame))), bool)
        frame = frame.loc[:, [label != _HIDDEN_ROW for label in frame.columns]]
        check_excel_size(total := self._rows + len(frame), frame.shape[1])
        if not self._labels:
            self._write_header(frame)
        before = self._rows
        for block in blocks_of(frame):
            cells, firsts = block.text(self._writer.cells, before)
            self._write_rows(
                cells, firsts, self._rows + 2, hidden[block.rows.start : block.rows.stop]
            )
            self._rows += len(block.rows)
            report("Writing", self._rows / total)

    def save(self, path: Path) -> None:
        hidden = map(self._hidden.__contains__, self._labels)
        last_cell = f"{_letters(max(len(self._labels), 1))}{self._rows + 1}"
        start = sheet_start(last_cell, zip(self._widths, hidden, strict=True))
        large = len(start) + self._file.tell() > 0.9 * ZIP64_LIMIT
        self._file.seek(0)
        with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=_COMPRESSION) as archive:
            for name, content in other_parts(self._name, list(self._writer.styles)).items():
                archive.writestr(name, content)
            with archive.open(SHEET_PART, "w", force_zip64=large) as part:
                part.write(start)
                shutil.copyfileobj(self._file, part, 1 << 20)
                part.write(SHEET_END)

    def _write_header(self, frame: pd.DataFrame) -> None:
        name = frame.attrs.get(SHEET_NAME) or ""
        if re.fullmatch(r"(?!')[^][:*?/\\\0-\x1f]{1,31}(?<!')", name):
            self._name = name
        self._labels = written_labels(frame.columns)
        for label, dtype in zip(self._labels, frame.dtypes, strict=True):
            # A formatted number or a date that is wider than its column shows as ####.
            least = 19 if dtype.kind in "MO" and dtype != "str" else 11
            self._widths.append(min(max(len(label) + 2, least), 40))
        cells = text_cells(pd.Series(self._labels, [-1] * len(self._labels), object), HEADER_STYLE)
        self._write_rows(cells, np.arange(len(cells)), 1, np.array([False]))

    def _write_rows(self, cells: pa.Array, firsts: Ints, first: int, hidden: Bools) -> None:
        """`cells` has the columns end to end, and `firsts` says where each begins."""
        numbers = pa.array(np.arange(first, first + len(hidden))).cast(TEXT)
        openings = joined('<row r="', numbers, pc.if_else(hidden, '" hidden="1">', '">').cast(TEXT))
        width = len(firsts)
        starts = pa.array([f'<c r="{_letters(at + 1)}' for at in range(width)], TEXT)
        for part in batches(len(hidden), max(_CELLS_PER_WRITE // width, 1)):
            own = np.arange(len(hidden))[part]
            rows, columns = own.repeat(width), np.tile(np.arange(width), len(own))
            parts = starts.take(columns), numbers.take(rows), cells.take(firsts[columns] + rows)
            data, offsets = text_bytes(without_nulls(joined(*parts)))
            lines = joined(openings[part], from_bytes(data, offsets[::width].copy()), "</row>")
            self._file.write(text_bytes(lines)[0].data)


def _letters(column: int) -> str:
    """A for 1, and AA for 27."""
    return _letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""
