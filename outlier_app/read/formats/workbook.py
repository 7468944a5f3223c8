"""Excel and OpenDocument workbooks."""

import datetime as dt
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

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
from outlier_app.phrases import counted
from outlier_app.progress import report
from outlier_app.settings import ReadOptions
from outlier_app.table import AmbiguousFile

from .. import limits
from ..values.cells import cell_text, is_value
from .body import data_rows
from .layout import SAMPLE_ROWS, find_layout
from .source import Source
from .stored import Stored, damaged, protected

_CELL_BYTES = 40  # of a cell as a Python object in a list


def open_workbook(stored: Stored, options: ReadOptions) -> Source:
    limits.check_memory(stored.size, stored.name)
    report("Reading")
    with _opened(stored) as book:
        sheet, sheets = _choose_sheet(book, stored, options.sheet), _sheet_names(book)
    limits.check_columns(sheet.width, stored.name)
    limits.check_memory(sheet.total_height * sheet.total_width * _CELL_BYTES, stored.name)
    title = f"Sheet {sheet.name!r} of {stored.name}"
    sample = _texts(sheet, (options.header_row or 0) + SAMPLE_ROWS)
    layout = find_layout(sample, options.header_row, title)
    labels = layout.labels + [""] * (len(sample[0]) - len(layout.labels))
    grid = sheet.to_python(skip_empty_area=False, empty_as_none=True)[layout.first_row :]
    # One stray cell far below the table makes a million empty rows.
    rows = [list(map(_cell, row)) for row in grid if len(row) == 1 or row.count(None) < len(row)]
    cells = pd.DataFrame(rows, columns=labels, dtype=object)
    part = data_rows(cells, layout, last=True)
    others = ", ".join(repr(name) for name in sheets if name != sheet.name)
    notes = [f"Read the sheet {sheet.name!r}; the workbook also has {others}."] if others else []
    if len(rows) < len(grid):
        notes.append(f"Skipped {counted(len(grid) - len(rows), 'empty row')}.")
    return Source(
        lambda _: iter([part]),
        replace(
            options,
            sheet=options.sheet if stored.members else sheet.name,
            header_row=layout.header_row,
        ),
        (*notes, *layout.notes),
        sheets,
        custom="unknown",
    )


def first_cells(stored: Stored, options: ReadOptions, count: int) -> list[list[str]]:
    with _opened(stored) as book:
        return _texts(_choose_sheet(book, stored, options.sheet), count)


@contextmanager
def _opened(stored: Stored) -> Iterator[CalamineWorkbook]:
    try:
        # Given a path, calamine would trust its suffix.
        with stored.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            yield book
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise InputError(
                f"A sheet of {stored.name} spans too many cells to fit in memory: "
                "clear any stray cell far outside the table, or save it as CSV."
            ) from error
        raise (protected if _is_locked(stored.path) else damaged)(stored.name) from error


def _is_locked(path: Path) -> bool:
    """Calamine tells a password from damage only when a suffix names the format."""
    with TemporaryDirectory(prefix="outlier-app-") as folder:
        copy = Path(shutil.copyfile(path, Path(folder, "book")))
        for suffix in (".xlsx", ".xls", ".ods"):
            copy = copy.rename(copy.with_suffix(suffix))
            try:
                CalamineWorkbook.from_path(copy).close()
            except PasswordError:
                return True
            except CalamineError:
                continue
    return False


def _sheet_names(book: CalamineWorkbook) -> tuple[str, ...]:
    """Hidden sheets come last."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
    return tuple(sheet.name for sheet in sheets)


def _choose_sheet(book: CalamineWorkbook, stored: Stored, wanted: str | None) -> CalamineSheet:
    """By default the first that holds a table, rather than a cover or a page of notes."""
    names = _sheet_names(book)
    if wanted is not None and not stored.members:
        name = _named_sheet(names, str(wanted), stored.name)
        return book.get_sheet_by_name(name, load_merged_cells=False)
    filled = []
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = _texts(sheet, SAMPLE_ROWS)
        valued = sum(any(is_value(cell.strip()) for cell in row) for row in rows)
        if valued >= 5:
            return sheet
        filled.append((valued, sheet.height, sheet))
    if not filled:
        raise InputError(f"{stored.name} has no worksheet.")
    return max(filled, key=lambda entry: entry[:2])[2]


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
