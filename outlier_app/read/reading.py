"""Read a file into a table. The page, the terminal and Python all come through here."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from outlier_app.errors import InputError
from outlier_app.phrases import listing
from outlier_app.progress import report
from outlier_app.settings import ReadOptions
from outlier_app.table import AmbiguousFile, Kind, Table

from . import limits
from .formats.delimited import first_rows, open_delimited
from .formats.parquet import open_parquet
from .formats.records import is_json, open_json
from .formats.source import Part, Source
from .formats.stored import Stored, open_stored
from .formats.text import detect_encoding, open_text
from .formats.workbook import first_cells, open_workbook
from .names import tidy_name, unique_names
from .totals import RunningTotals
from .values.cells import cell_text
from .values.parsing import Columns
from .values.spelling import Tally, decide

__all__ = ["AmbiguousFile", "OpenFile", "open_file", "preview", "read_file", "read_table"]

NOTES_ATTRIBUTE = "outlier_app.notes"
_PREVIEW_ROWS, _PREVIEW_COLUMNS, _PREVIEW_CHARACTERS = 12, 30, 200


@ReadOptions.as_keywords
def read_table(source: Path | str, **options: Any) -> pd.DataFrame:
    """Read a CSV, Excel, ODS, Parquet or JSON file into numbers, dates and text.

    Options that are left out are detected.

    Parameters
    ----------
    source
        The file's path, or "-" for standard input.
    {settings}

    Returns
    -------
    The table. Its notes reach `result.notes` when it is analysed.

    Examples
    --------
    >>> _ = Path("prices.csv").write_text("item;price\\ntea;1,5\\njam;2,25\\n")
    >>> oa.read_table("prices.csv")["price"].tolist()
    [1.5, 2.25]
    """
    try:
        table = read_file(source, ReadOptions.of(**options))
    except AmbiguousFile as error:
        message = f"{error} In Python, that is read_table(..., {error.option}=...)."
        raise AmbiguousFile(message, error.option, error.choices) from None
    table.frame.attrs[NOTES_ATTRIBUTE] = table.notes
    return table.frame


def read_file(
    path: Path | str,
    options: ReadOptions | None = None,
    name: str | None = None,
    kinds: Mapping[str, Kind] | None = None,
) -> Table:
    """The path - is standard input. Messages use `name`, if given, in place of the path."""
    with open_file(path, options, name, limited=True) as file:
        limits.check_rows(file.source.rows, file.name)
        limits.check_memory(file.source.memory, file.name)
        parts = file.source.parts(limits.MAX_ROWS)
        part = next(parts)
        overflows = next(parts, None) is not None
        limits.check_rows(limits.MAX_ROWS + 1 if overflows else len(part[0]), file.name)
        if part[0].empty:
            raise InputError(f"{file.name} has no rows of data.")
        report("Recognising numbers and dates")
        columns = file.columns(part)
        return file.table(part, columns, columns.tally(), kinds)


def preview(
    path: Path | str, options: ReadOptions | None = None, name: str | None = None
) -> list[list[str]]:
    """The first rows as they stand in the file, titles included, from which to correct options."""
    options = options or ReadOptions()
    with open_stored(path, name or "The file", options.sheet, limited=True) as stored:
        rows = islice(_raw_rows(stored, options), _PREVIEW_ROWS)
        return [[cell[:_PREVIEW_CHARACTERS] for cell in row[:_PREVIEW_COLUMNS]] for row in rows]


class OpenFile:
    """Turns the parts of a file into tables, in their order."""

    def __init__(self, stored: Stored, source: Source, path: Path | None) -> None:
        self.name, self.source = stored.name, source
        self._sheets, self._path = stored.members or source.sheets, path
        self._rows_read, self._totals = 0, RunningTotals()

    def columns(self, part: Part) -> Columns:
        return Columns(part[0], unique_names(part[0].columns))

    def table(
        self,
        part: Part,
        columns: Columns,
        tallies: Mapping[str, Tally],
        kinds: Mapping[str, Kind] | None,
    ) -> Table:
        """`tallies` describe the whole file, of which `part` may be a piece."""
        cells, row_notes = part
        labels = dict(zip(tallies, map(tidy_name, cells.columns), strict=True))
        # Margins and trailing separators make columns with neither name nor content.
        used = {
            n: tally for n, tally in tallies.items() if labels[n] or tally.filled or tally.textual
        }
        spellings, options = decide(used, self.source.options, kinds or {}, self.source.custom)
        frame, value_notes = columns.parse(spellings)
        renamed = [name for name in used if name != labels[name]]
        notes = [*self.source.notes, *row_notes, *_file_notes(options, renamed), *value_notes]
        lossless = frozenset(name for name, spelling in spellings.items() if spelling.lossless)
        original = cells.loc[:, [name in used for name in tallies]]
        if not self.source.typed and self._ends_in_totals(frame, original, tallies):
            frame, original = frame[:-1], original[:-1]
            notes.append("Skipped the last row, which adds up the others.")
        if options.header_row == 0:
            original.columns = frame.columns
        return Table(
            frame,
            name=Path(self.name).name,
            notes=tuple(notes),
            original=original,
            retyped=frozenset() if self.source.typed else lossless,
            unproven=frozenset(name for name, spelling in spellings.items() if spelling.unproven),
            path=self._path,
            options=options,
            sheets=self._sheets,
        )

    def _ends_in_totals(
        self, frame: pd.DataFrame, cells: pd.DataFrame, tallies: Mapping[str, Tally]
    ) -> bool:
        self._rows_read += len(cells)
        if all(tally.rows == self._rows_read for tally in tallies.values()):
            return self._totals.ends_in_totals(frame, cells)
        self._totals.add(frame, cells)
        return False


def _file_notes(options: ReadOptions, renamed: list[str]) -> Iterator[str]:
    if renamed and options.header_row != 0:
        yield f"Columns with a blank or repeated name became {listing(renamed)}."
    if options.decimal == ",":
        yield "Read numbers with a decimal comma."
    if options.date_order:
        yield f"Read dates with the {'day' if options.date_order == 'dmy' else 'month'} first."


@contextmanager
def open_file(
    path: Path | str, options: ReadOptions | None, name: str | None, limited: bool
) -> Iterator[OpenFile]:
    options = options or ReadOptions()
    piped = str(path) == "-"
    name = name or ("standard input" if piped else str(path))
    with open_stored(path, name, options.sheet, limited) as stored:
        yield OpenFile(stored, _source(stored, options), None if piped else Path(path).expanduser())


def _source(stored: Stored, options: ReadOptions) -> Source:
    if stored.format == "parquet":
        return open_parquet(stored, options)
    if stored.format == "workbook":
        return open_workbook(stored, options)
    encoding = options.encoding or detect_encoding(stored)
    return (open_json if is_json(stored, encoding) else open_delimited)(stored, encoding, options)


def _raw_rows(stored: Stored, options: ReadOptions) -> list[list[str]]:
    if stored.format == "workbook":
        return first_cells(stored, options, _PREVIEW_ROWS)
    if stored.format == "parquet":
        cells, _ = next(open_parquet(stored, options).parts(_PREVIEW_ROWS))
        rows = [cells.columns, *cells.to_numpy(object)]
        return [[cell_text(cell) or "" for cell in row] for row in rows]
    encoding = options.encoding or detect_encoding(stored)
    if is_json(stored, encoding):
        with open_text(stored, encoding, "replace") as stream:
            return [[line] for line in stream.read(1 << 14).splitlines()]
    return first_rows(stored, encoding, options, "replace")[1]
