"""Excel workbooks of one sheet."""

import datetime as dt
import math
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from outlier_app.errors import InputError
from outlier_app.progress import report
from outlier_app.read.names import written_labels
from outlier_app.read.values.numbers import EXACT_DIGITS
from outlier_app.table import cell_text

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767


class _AllDigits(float):
    """XlsxWriter formats 16 digits, and a float can need 17 to be read back the same."""

    def __format__(self, spec: str) -> str:
        return repr(self)


def write_excel(frame: pd.DataFrame, path: Path) -> None:
    if len(frame) > EXCEL_ROWS or frame.shape[1] > EXCEL_COLUMNS:
        raise InputError(
            f"An Excel sheet holds {EXCEL_ROWS:,} rows of {EXCEL_COLUMNS:,} columns, and this "
            f"table has {len(frame):,} of {frame.shape[1]:,}: export as CSV or Parquet."
        )
    settings = {"constant_memory": True, "use_zip64": True}
    with path.open("wb") as file, xlsxwriter.Workbook(file, settings) as book:
        sheet = book.add_worksheet()
        day = book.add_format({"num_format": "yyyy-mm-dd"})
        timestamp = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        bold = book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for at, label in enumerate(written_labels(frame.columns)):
            width = 19 if frame.dtypes.iloc[at].kind == "M" else min(max(len(label) + 2, 11), 40)
            sheet.set_column(at, at, width)
            sheet.write_string(0, at, label, bold)
        for row, cells in enumerate(frame.itertuples(index=False, name=None), 1):
            if row % 10_000 == 0:
                report("Writing", row / len(frame))
            for at, cell in enumerate(cells):
                _write_cell(sheet, (row, at), cell, day, timestamp)


def _write_cell(
    sheet: Worksheet, place: tuple[int, int], cell: object, day: Format, timestamp: Format
) -> None:
    """What Excel has no exact type for is written as text, and text is never a formula."""
    cell = cell.item() if isinstance(cell, np.number | np.bool_) else cell
    match cell:
        case bool():
            sheet.write_boolean(*place, cell)
        case float() if math.isfinite(cell):
            sheet.write_number(*place, _AllDigits(cell))
        case int() | Decimal() if len(str(cell).strip("-")) <= EXACT_DIGITS and cell == cell:
            sheet.write_number(*place, cell)
        case dt.datetime(tzinfo=None) if cell.year > 1900:
            sheet.write_datetime(*place, cell, day if cell.time() == dt.time() else timestamp)
        case dt.date() if type(cell) is dt.date and cell.year > 1900:
            sheet.write_datetime(*place, cell, day)
        case _ if text := cell_text(cell):
            if len(text) > EXCEL_CHARACTERS:
                raise InputError(
                    f"Row {place[0]:,} has a cell of over {EXCEL_CHARACTERS:,} characters, which "
                    "Excel cannot hold: export as CSV or Parquet."
                )
            text = text.encode(errors="replace").decode()
            if text.startswith("<r>") and text.endswith("</r>"):
                # XlsxWriter would take this for its own rich-text markup and write it unescaped.
                sheet.write_rich_string(*place, text[0], text[1], text[2:])
            else:
                sheet.write_string(*place, text)
