"""A sheet's cells as it shows them: calamine's values, with the sheet's markup applied."""

import datetime as dt
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import numpy as np
from python_calamine import CalamineSheet, CellError
from xlrd import XLRDError
from xlrd.compdoc import CompDocError

from outlier_app.arrays import Bools
from outlier_app.notes import Note
from outlier_app.phrases import counted

from ..values.formatted import currency_of, with_format
from .markup.ods import ods_markup
from .markup.sheet import Markup
from .markup.xls import xls_markup
from .markup.xlsb import xlsb_markup
from .markup.xlsx import xlsx_markup
from .unpacking import UnpackedFile, damaged

Grid = list[list[Any]]

_READERS = {".xlsx": xlsx_markup, ".xlsb": xlsb_markup, ".xls": xls_markup, ".ods": ods_markup}
_BAD_MARKUP = (
    *(ExpatError, ParseError, struct.error, LookupError, ValueError),
    *(XLRDError, CompDocError, AssertionError),  # xlrd asserts what it expects of a file
)


def read_markup(file: UnpackedFile, sheet: CalamineSheet) -> Markup:
    try:
        markup = _READERS[file.path.suffix](file.path, sheet.name)
    except _BAD_MARKUP as error:
        raise damaged(file.name) from error
    if file.path.suffix != ".ods":
        markup.merged = sheet.merged_cell_ranges
    return markup


def read_values(sheet: CalamineSheet, count: int | None = None) -> Grid:
    """From the sheet's first row and column on."""
    rows = sheet.to_python(False, count, preserve_errors=True, empty_as_none=True)
    # One stray cell far below the table makes a million empty rows.
    return [row if is_empty(row) else list(map(_cell, row)) for row in rows]


def is_empty(row: list[Any]) -> bool:
    return row.count(None) == len(row)


def apply_markup(grid: Grid, markup: Markup) -> Iterator[Note]:
    """Gives numbers their formats, and formulas without a result their text, in place."""
    height, width = len(grid), len(grid[0]) if grid else 0
    results = {(y, x): grid[y][x] if y < height and x < width else None for y, x in markup.formulas}
    # A program that cannot calculate stores no result, or else 0 for every formula.
    placeholders = markup.stale and all(each in (0, None) for each in results.values())
    missing = {at: markup.formulas[at] for at in results if placeholders or results[at] is None}
    for (y, x), text in (missing | markup.texts).items():
        if y < height and x < width and not is_empty(grid[y]):
            grid[y][x] = text
    signs = {(x, currency_of(each)) for _, x, each in markup.number_formats}
    currencies = Counter(x for x, sign in signs if sign)
    for y, x, number_format in markup.number_formats:
        if y < height and x < width and type(grid[y][x]) in (int, float):
            grid[y][x] = with_format(grid[y][x], number_format, currencies[x] > 1)
    if missing:
        text = f"The file has no result for {counted(len(missing), 'formula')}. "
        yield Note("formulas", text + "To calculate them, open it in a spreadsheet and save it.")


def fill_merged(grid: Grid, markup: Markup, first_row: int) -> Iterator[Note]:
    """A cell that is merged down several rows of data holds for each of them."""
    count = 0
    for (top, x), (bottom, _) in markup.merged:
        if first_row <= top < len(grid) and x < len(grid[top]) and grid[top][x] is not None:
            # A tall footnote is merged over rows that hold nothing else.
            below = [row for row in grid[top + 1 : bottom + 1] if not is_empty(row)]
            for row in below:
                row[x] = grid[top][x]
            count += bool(below)
    if count:
        yield Note("merged", f"Repeated {counted(count, 'merged cell')} in each row covered.")


def mask(ranges: Iterable[range], length: int) -> Bools:
    covered = np.zeros(length, dtype=bool)
    for each in ranges:
        covered[each.start : each.stop] = True
    return covered


def _cell(value: Any) -> object:
    """A workbook stores every number as a float, and drops the time from a date at midnight."""
    kind = type(value)
    if kind is float:
        return int(value) if value.is_integer() and abs(value) < 1e15 else value
    if kind is str or value is None:
        return value
    match value:
        case CellError():
            return value.value
        case dt.date() if kind is dt.date:
            return dt.datetime.combine(value, dt.time())
    return value
