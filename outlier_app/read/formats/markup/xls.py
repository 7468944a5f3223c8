"""The markup of an .xls sheet."""

import io
from pathlib import Path

import xlrd

from .sheet import Markup, formats_by_style


def xls_markup(path: Path, name: str) -> Markup:
    with xlrd.open_workbook(
        path,
        logfile=io.StringIO(),  # its warnings would go to standard output, among the rows
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,
    ) as book:
        sheet = book.sheet_by_name(name)
        custom = {key: each.format_str for key, each in book.format_map.items()}
        formats = formats_by_style([style.format_key for style in book.xf_list], custom)
        cells = ((at, pair) for at in range(sheet.nrows) for pair in enumerate(sheet.row(at)))
        columns, rows = sheet.colinfo_map.items(), sheet.rowinfo_map.items()
        return Markup(
            [range(at, at + 1) for at, column in columns if column.hidden or not column.width],
            [range(at, at + 1) for at, row in rows if row.hidden],
            [(y, x, formats[cell.xf_index]) for y, (x, cell) in cells if cell.xf_index in formats],
        )
