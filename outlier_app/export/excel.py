"""Excel workbooks of one sheet."""

import datetime as dt
import io
import math
import re
import traceback
from collections.abc import Iterable
from contextlib import closing, suppress
from decimal import Decimal
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format

from outlier_app.arrays import Bools, Ints
from outlier_app.errors import InputError
from outlier_app.progress import report
from outlier_app.read.names import written_labels
from outlier_app.read.values.numbers import EXACT_DIGITS
from outlier_app.table import Table, cell_text

from .sheet_cells import time_format

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767

SHEET_NAME = "outlier_app.sheet_name"  # in a frame's attrs
_HIDDEN_LABELS = "outlier_app.hidden_labels"  # in a frame's attrs
_HIDDEN_ROW = "\0hidden"  # the label of a column that is not written
_REASON = "outlier_reason"
_DAY, _TIMESTAMP = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"


class _AllDigits(float):
    """XlsxWriter formats 16 digits, and a float can need 17 to be read back the same."""

    def __format__(self, spec: str) -> str:
        return repr(self)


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
    frame = frame.assign(**{_HIDDEN_ROW: table.hidden_rows[rows]})
    frame.attrs[_HIDDEN_LABELS] = hidden
    return frame


def write_excel(frames: Iterable[pd.DataFrame], path: Path) -> None:
    # In memory, as XlsxWriter leaves its archive open if writing fails.
    archive = io.BytesIO()
    with TemporaryDirectory(prefix="outlier-app-", ignore_cleanup_errors=True) as folder:
        settings = {"constant_memory": True, "use_zip64": True, "tmpdir": folder}
        with closing(_Sheet(xlsxwriter.Workbook(archive, settings))) as sheet:
            for frame in frames:
                sheet.append(frame)
            sheet.save()
    path.write_bytes(archive.getbuffer())


class _Sheet:
    def __init__(self, book: xlsxwriter.Workbook) -> None:
        self._book, self._sheet = book, book.add_worksheet()
        self._format = cache(lambda code: code and book.add_format({"num_format": code}))
        self._labels: list[str] = []
        self._widths: list[int] = []
        self._hidden: set[str] = set()
        self._rows = 0

    def append(self, frame: pd.DataFrame) -> None:
        self._hidden.update(frame.attrs.get(_HIDDEN_LABELS, ()))
        hidden_rows = frame.get(_HIDDEN_ROW, [False] * len(frame))
        frame = frame.loc[:, [label != _HIDDEN_ROW for label in frame.columns]]
        check_excel_size(total := self._rows + len(frame), frame.shape[1])
        if not self._labels:
            self._write_header(frame)
            if re.fullmatch(r"(?!')[^][:*?/\\]{1,31}(?<!')", frame.attrs.get(SHEET_NAME) or ""):
                self._sheet.name = frame.attrs[SHEET_NAME]
        for cells, hidden in zip(frame.itertuples(False, None), hidden_rows, strict=True):
            self._rows = row = self._rows + 1
            if row % 10_000 == 0:
                report("Writing", row / total)
            if hidden:
                self._sheet.set_row(row, options={"hidden": True})
            for at, cell in enumerate(cells):
                self._write_cell((row, at), cell)

    def save(self) -> None:
        for at, (label, width) in enumerate(zip(self._labels, self._widths, strict=True)):
            self._sheet.set_column(at, at, width, options={"hidden": label in self._hidden})
        try:
            self._book.close()
        except FileCreateError as error:
            cause = error.args[0]
            traceback.clear_frames(cause.__traceback__)  # closes the archive while it can be
            raise cause from None

    def close(self) -> None:
        """XlsxWriter closes its temporary files only when all goes well."""
        for file in (self._sheet.fh, self._sheet.row_data_fh):
            with suppress(OSError):
                file.close()

    def _write_header(self, frame: pd.DataFrame) -> None:
        bold = self._book.add_format({"bold": True})
        self._sheet.freeze_panes(1, 0)
        self._labels = written_labels(frame.columns)
        for at, (label, dtype) in enumerate(zip(self._labels, frame.dtypes, strict=True)):
            # A formatted number or a date that is wider than its column shows as ####.
            least = 19 if dtype.kind in "MO" and dtype != "str" else 11
            self._widths.append(min(max(len(label) + 2, least), 40))
            self._write_text((0, at), label, bold)

    def _write_cell(self, place: tuple[int, int], cell: object) -> None:
        """What Excel has no exact type for is written as text, and text is never a formula."""
        sheet, style = self._sheet, self._format
        cell = cell.item() if isinstance(cell, np.number | np.bool_) else cell
        match cell:
            case bool():
                sheet.write_boolean(*place, cell)
            case float() if math.isfinite(cell):
                sheet.write_number(*place, _AllDigits(cell), style(_number_format(cell)))
            case int() | Decimal() if _fits_a_float(cell):
                sheet.write_number(*place, cell, style(_number_format(cell)))
            case dt.datetime(tzinfo=None) if cell.year > 1900:
                shown = _DAY if cell.time() == dt.time() else _TIMESTAMP
                sheet.write_datetime(*place, cell, style(shown))
            case dt.date() if type(cell) is dt.date and cell.year > 1900:
                sheet.write_datetime(*place, cell, style(_DAY))
            case dt.time(tzinfo=None):
                shown = time_format(True, bool(cell.microsecond), elapsed=False)
                sheet.write_datetime(*place, cell, style(shown))
            case dt.timedelta() if cell >= dt.timedelta(0):
                shown = time_format(True, bool(cell.microseconds), elapsed=True)
                sheet.write_number(*place, _AllDigits(cell / dt.timedelta(days=1)), style(shown))
            case _ if text := cell_text(cell):
                self._write_text(place, text)

    def _write_text(self, place: tuple[int, int], text: str, *style: Format) -> None:
        if len(text) > EXCEL_CHARACTERS:
            raise InputError(
                f"Row {place[0]:,} has a cell of over {EXCEL_CHARACTERS:,} characters, which "
                "Excel cannot hold: export as CSV or Parquet."
            )
        text = text.encode(errors="replace").decode()
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own rich-text markup and write it unescaped.
            self._sheet.write_rich_string(*place, text[0], text[1], text[2:], *style)
        else:
            self._sheet.write_string(*place, text, *style)


def _number_format(cell: float | Decimal) -> str | None:
    if isinstance(cell, Decimal) and (places := -int(cell.as_tuple().exponent)) > 0:
        return "0." + "0" * min(places, EXACT_DIGITS)
    return getattr(cell, "number_format", None)


def _fits_a_float(cell: int | Decimal) -> bool:
    if isinstance(cell, int):
        return abs(cell) < 10**EXACT_DIGITS
    exact = cell.is_finite() and Decimal(f"{float(cell):.{EXACT_DIGITS}g}") == cell
    return exact and abs(cell) < 10**EXACT_DIGITS
