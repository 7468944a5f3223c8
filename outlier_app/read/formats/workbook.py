"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Mapping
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

from outlier_app.arrays import Bools
from outlier_app.errors import InputError
from outlier_app.notes import Note
from outlier_app.phrases import counted
from outlier_app.progress import report
from outlier_app.settings import ReadOptions
from outlier_app.table import AmbiguousFile, cell_text, hidden_notes

from .. import limits
from ..names import unique_names
from ..values.cells import is_value
from .body import data_rows, skipped_notes
from .grid import Grid, apply_markup, fill_merged, is_empty, mask, read_markup, read_values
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
    markup, grid = read_markup(file, sheet), read_values(sheet)
    formula_notes = tuple(apply_markup(grid, markup))
    sample = _texts(grid[: (options.header_row or 0) + SAMPLE_ROWS])
    layout = find_layout(sample, options.header_row, title)
    labels = layout.labels + [""] * (len(sample[0]) - len(layout.labels))
    merge_notes = tuple(fill_merged(grid, markup, layout.first_row))
    below = range(layout.first_row, len(grid))
    rows = [at for at in below if len(labels) == 1 or not is_empty(grid[at])]
    cells = pd.DataFrame([grid[at] for at in rows], columns=labels, dtype=object)
    chunk = data_rows(cells, layout, last=True)
    hidden_columns = _filled_names(chunk.cells, mask(markup.hidden_columns, len(labels)))
    hidden_rows = mask(markup.hidden_rows, len(grid))[rows][chunk.kept]
    notes = (
        *_sheet_notes(sheet.name, sheets),
        *skipped_notes("empty row", len(below) - len(rows)),
        *layout.notes,
        *formula_notes,
        *merge_notes,
        *hidden_notes(hidden_columns, hidden_rows),
    )
    chosen = options.sheet if file.members else sheet.name
    options = replace(options, sheet=chosen, header_row=layout.header_row)
    return Source(lambda _: iter([chunk]), options, notes, tuple(sheets), convention="unknown")


def first_cells(file: UnpackedFile, options: ReadOptions, count: int) -> list[list[str]]:
    return _texts(read_values(_load_sheet(file, options.sheet)[0], count))


def _sheet_notes(name: str, sheets: Mapping[str, bool]) -> Iterator[Note]:
    others = [repr(other) for other, visible in sheets.items() if visible and other != name]
    if hidden := len(sheets) - len(others) - 1:
        others.append(counted(hidden, "hidden sheet"))
    if others:
        yield Note("sheet", f"Read the sheet {name!r}; the workbook also has {', '.join(others)}.")


def _filled_names(cells: pd.DataFrame, chosen: Bools) -> list[str]:
    named = zip(unique_names(cells.columns), cells.items(), chosen, strict=True)
    return [name for name, (label, own), wanted in named if wanted and (label or own.notna().any())]


def _load_sheet(file: UnpackedFile, wanted: str | None) -> tuple[CalamineSheet, dict[str, bool]]:
    """The chosen sheet, and whether each sheet is visible, with the hidden ones last."""
    try:
        with CalamineWorkbook.from_path(file.path) as book:
            found = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
            found.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
            sheets = {each.name: each.visible == SheetVisibleEnum.Visible for each in found}
            load = partial(book.get_sheet_by_name, load_merged_cells=file.path.suffix != ".ods")
            if wanted is not None and not file.members:
                return load(_named_sheet(tuple(sheets), str(wanted), file.name)), sheets
            if not sheets:
                raise InputError(f"{file.name} has no worksheet.")
            sheet = _first_table(map(load, filter(sheets.get, sheets)))
            if sheet is None or (sheet.height < 2 and not all(sheets.values())):
                message = f"{file.name} shows no table: choose a hidden sheet with --sheet."
                raise AmbiguousFile(message, "sheet", tuple(sheets))
            return sheet, sheets
    except PasswordError as error:
        raise protected(file.name) from error
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise InputError(
                f"A sheet of {file.name} spans too many cells to fit in memory: "
                "clear any stray cell far outside the table, or save it as CSV."
            ) from error
        raise damaged(file.name) from error


def _first_table(sheets: Iterator[CalamineSheet]) -> CalamineSheet | None:
    """The first sheet that holds a table, rather than a cover or a page of notes."""
    candidates = []
    for sheet in sheets:
        rows = _texts(read_values(sheet, SAMPLE_ROWS))
        valued = sum(any(is_value(cell.strip()) for cell in row) for row in rows)
        if valued >= 5:
            return sheet
        candidates.append((valued, sheet.height, sheet))
    return max(candidates, key=lambda entry: entry[:2])[2] if candidates else None


def _named_sheet(names: tuple[str, ...], wanted: str, file: str) -> str:
    alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    if alike:
        return wanted if wanted in alike else alike[0]
    listed = ", ".join(map(repr, names))
    message = f"{file} has no sheet {wanted!r}: choose one of {listed} with --sheet."
    raise AmbiguousFile(message, "sheet", names)


def _texts(rows: Grid) -> list[list[str]]:
    return [[cell_text(cell) or "" for cell in row] for row in rows]
