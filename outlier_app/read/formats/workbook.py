"""Excel and OpenDocument workbooks."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from outlier_app.errors import InputError
from outlier_app.notes import Note
from outlier_app.progress import report
from outlier_app.settings import ReadOptions
from outlier_app.table import AmbiguousFile, cell_text

from .. import limits
from ..values.cells import is_value
from .body import data_rows, skipped_notes
from .layout import SAMPLE_ROWS, find_layout
from .source import Source
from .unpacking import UnpackedFile, damaged, protected

_CELL_BYTES = 40  # of a cell as a Python object in a list


def open_workbook(file: UnpackedFile, options: ReadOptions) -> Source:
    limits.check_memory(file.size, file.name)
    report("Reading")
    sheet, sheets = _load_sheet(file, options.sheet)
    limits.check_columns(sheet.width, file.name)
    limits.check_memory(sheet.total_height * sheet.total_width * _CELL_BYTES, file.name)
    title = f"Sheet {sheet.name!r} of {file.name}"
    sample = _texts(sheet, (options.header_row or 0) + SAMPLE_ROWS)
    layout = find_layout(sample, options.header_row, title)
    labels = layout.labels + [""] * (len(sample[0]) - len(layout.labels))
    grid = sheet.to_python(skip_empty_area=False, empty_as_none=True)[layout.first_row :]
    # One stray cell far below the table makes a million empty rows.
    rows = [list(map(_cell, row)) for row in grid if len(row) == 1 or row.count(None) < len(row)]
    chunk = data_rows(pd.DataFrame(rows, columns=labels, dtype=object), layout, last=True)
    notes = skipped_notes("empty row", len(grid) - len(rows)) + layout.notes
    if others := ", ".join(repr(name) for name in sheets if name != sheet.name):
        text = f"Read the sheet {sheet.name!r}; the workbook also has {others}."
        notes = (Note("sheet", text), *notes)
    chosen = options.sheet if file.members else sheet.name
    options = replace(options, sheet=chosen, header_row=layout.header_row)
    return Source(lambda _: iter([chunk]), options, notes, sheets, convention="unknown")


def first_cells(file: UnpackedFile, options: ReadOptions, count: int) -> list[list[str]]:
    return _texts(_load_sheet(file, options.sheet)[0], count)


def _load_sheet(file: UnpackedFile, wanted: str | None) -> tuple[CalamineSheet, tuple[str, ...]]:
    """The chosen sheet, and the names of all, with hidden ones last."""
    try:
        with CalamineWorkbook.from_path(file.path) as book:
            sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
            sheets.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
            names = tuple(sheet.name for sheet in sheets)
            load = partial(book.get_sheet_by_name, load_merged_cells=False)
            if wanted is None or file.members:
                return _first_table(map(load, names), file.name), names
            return load(_named_sheet(names, str(wanted), file.name)), names
    except PasswordError as error:
        raise protected(file.name) from error
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise InputError(
                f"A sheet of {file.name} spans too many cells to fit in memory: "
                "clear any stray cell far outside the table, or save it as CSV."
            ) from error
        raise damaged(file.name) from error


def _first_table(sheets: Iterator[CalamineSheet], file: str) -> CalamineSheet:
    """The first sheet that holds a table, rather than a cover or a page of notes."""
    candidates = []
    for sheet in sheets:
        rows = _texts(sheet, SAMPLE_ROWS)
        valued = sum(any(is_value(cell.strip()) for cell in row) for row in rows)
        if valued >= 5:
            return sheet
        candidates.append((valued, sheet.height, sheet))
    if not candidates:
        raise InputError(f"{file} has no worksheet.")
    return max(candidates, key=lambda entry: entry[:2])[2]


def _named_sheet(names: tuple[str, ...], wanted: str, file: str) -> str:
    alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    if alike:
        return wanted if wanted in alike else alike[0]
    listed = ", ".join(map(repr, names))
    message = f"{file} has no sheet {wanted!r}: choose one of {listed} with --sheet."
    raise AmbiguousFile(message, "sheet", names)


def _texts(sheet: CalamineSheet, count: int) -> list[list[str]]:
    rows = sheet.to_python(skip_empty_area=False, nrows=count, empty_as_none=True)
    return [[cell_text(_cell(value)) or "" for value in row] for row in rows]


def _cell(value: object) -> object:
    """A workbook stores every number as a float, and drops the time from a date at midnight."""
    if type(value) is float and value.is_integer() and abs(value) < 1e15:
        return int(value)
    if type(value) is dt.date:
        return dt.datetime.combine(value, dt.time())
    return value
