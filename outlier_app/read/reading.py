"""Read a file into a table. The page, the terminal and Python all come through here."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from outlier_app.errors import InputError
from outlier_app.memory import collector_paused
from outlier_app.notes import Note
from outlier_app.phrases import listing
from outlier_app.progress import listening, report
from outlier_app.settings import ReadOptions, Selection
from outlier_app.table import AmbiguousFile, Kind, Table, TaggedRow, cell_text

from . import limits
from .changes import Version, unchanged
from .formats.body import filled_cells
from .formats.databases import Database, as_database, open_database
from .formats.delimited import first_rows, open_delimited
from .formats.records import is_json, open_json
from .formats.source import RawChunk, Source
from .formats.text import detect_encoding, has_byte_order_mark, is_utf8, open_text
from .formats.unpacking import UnpackedFile, unpack
from .names import tidy_name
from .pictures.folders import picture_table
from .remembered import Remembered
from .totals import RunningTotals
from .values.parsing import Columns
from .values.spelling import CellCounts, added_counts, decide

NOTES_ATTRIBUTE = "outlier_app.reader_notes"
CHUNK_ROWS, CHUNK_CELLS = 100_000, 10_000_000
_PREVIEW_ROWS, _PREVIEW_COLUMNS, _PREVIEW_CHARACTERS = 12, 30, 200


@ReadOptions.as_keywords
def read_table(
    source: Path | str, *, table: str | None = None, query: str | None = None, **options: Any
) -> pd.DataFrame:
    """Read a CSV, Excel, ODS, Parquet or JSON file, or a database, into numbers, dates and text.

    Options that are left out are detected.

    Parameters
    ----------
    source
        The file's path, "-" for standard input, or a database's address.
    table, query
        The table to read from a database, or the SELECT to run on it.
    {settings}

    Returns
    -------
    The table. When it is analysed, its notes reach `result.notes`, and cells that did not parse
    are still findings.

    Examples
    --------
    >>> _ = Path("prices.csv").write_text("item;price\\ntea;1,5\\njam;2,25\\n")
    >>> oa.read_table("prices.csv")["price"].tolist()
    [1.5, 2.25]
    """
    opened = as_database(source, Selection.of(table=table, query=query))
    try:
        read = read_file(opened, ReadOptions.of(**options))
    except AmbiguousFile as error:
        message = f"{error} In Python, that is read_table(..., {error.option}=...)."
        raise AmbiguousFile(message, error.option, error.choices) from None
    # One JSON string, because pandas copies `attrs` at every operation and saves them as JSON.
    notes = {"rows": len(read), "notes": list(map(asdict, read.notes))}
    read.frame.attrs[NOTES_ATTRIBUTE] = Remembered.of(json.dumps(notes), read)
    return read.frame


@collector_paused()
def read_file(
    path: Path | str | Database,
    options: ReadOptions | None = None,
    name: str | None = None,
    kinds: Mapping[str, Kind] | None = None,
) -> Table:
    """The path - is standard input. Messages use `name`, if given, in place of the path."""
    if (pictures := _as_pictures(path, options, name)) is not None:
        return pictures
    with open_file(path, options, name, limited=True) as (file, _):
        limits.check_rows(file.source.rows, file.name)
        limits.check_memory(file.source.memory, file.name)
        chunks = file.source.chunks(limits.MAX_ROWS)
        chunk, overflows = next(chunks), next(chunks, None) is not None
        limits.check_rows(limits.MAX_ROWS + 1 if overflows else len(chunk.cells), file.name)
        if chunk.cells.empty:
            raise InputError(f"{file.name} has no rows of data.")
        report("Recognising numbers and dates")
        return file.table(chunk, kinds, None, RunningTotals())


def read_chunks(
    path: Path | str | Database,
    options: ReadOptions | None = None,
    rows: int = CHUNK_ROWS,
    kinds: Mapping[str, Kind] | None = None,
    version: Version | None = None,
) -> Iterator[Table]:
    """Tables of about `rows` rows, with the values that `read_file` gives, free of its limits.

    The file is read twice, because its last row can settle what a date in its first row means.
    Workbooks and JSON come as one table, and a file without rows as none. A wide table's chunks
    have fewer rows. The file is refused if it is no longer the `version` that was seen earlier.
    """
    if (pictures := _as_pictures(path, options)) is not None:
        yield pictures
        return
    with open_file(path, options, None, limited=False, version=version) as (file, check):
        counts: dict[str, CellCounts] = {}
        rows_left, totals = 0, RunningTotals()
        report("Recognising numbers and dates")
        with listening(None):
            for chunk in file.chunks(rows, check):
                counts = added_counts(counts, Columns(chunk.cells).tally())
                rows_left += len(chunk.cells)
        for chunk in file.chunks(rows, check):
            if not len(chunk.cells):
                continue
            rows_left -= len(chunk.cells)
            table = file.table(chunk, kinds, counts, None if rows_left else totals)
            if rows_left and not file.source.typed:
                totals += RunningTotals.of(table)
            if len(table):
                yield table


def count_rows(path: Path | str, options: ReadOptions, most: int) -> int:
    """Without parsing any cell. It stops once it is past `most`."""
    if (pictures := _as_pictures(path, options)) is not None:
        return len(pictures)
    with open_file(path, options, None, limited=False) as (file, check):
        if file.source.rows:
            return file.source.rows
        count = 0
        for chunk in file.chunks(CHUNK_ROWS, check):
            if (count := count + len(chunk.cells)) > most:
                break
        return count


def preview(
    path: Path | str, options: ReadOptions | None = None, name: str | None = None
) -> list[list[str]]:
    """The first rows as they stand in the file, titles included, from which to correct options."""
    options = options or ReadOptions()
    if (pictures := _as_pictures(path, options, name)) is not None:
        return [[file] for file in pictures.frame.iloc[:_PREVIEW_ROWS, 0]]
    with unpack(path, name or "The file", options.sheet, limited=True) as file:
        rows = _raw_rows(file, options)[:_PREVIEW_ROWS]
        return [[cell[:_PREVIEW_CHARACTERS] for cell in row[:_PREVIEW_COLUMNS]] for row in rows]


def _as_pictures(
    path: Path | str | Database, options: ReadOptions | None, name: str | None = None
) -> Table | None:
    """A zip of pictures may also hold a table, which `sheet` then names."""
    if isinstance(path, Database) or (options and options.sheet):
        return None
    return picture_table(path, name)


@dataclass(frozen=True)
class OpenFile:
    """Turns the chunks of a file into tables."""

    name: str
    source: Source
    origin: dict[str, Any]  # the fields of `Table` that say where it came from

    def fitting(self, rows: int) -> int:
        return min(rows, max(CHUNK_CELLS // max(self.source.columns, 1), 1))

    def chunks(self, rows: int, check_unchanged: Callable[[], None]) -> Iterator[RawChunk]:
        for chunk in self.source.chunks(self.fitting(rows)):
            check_unchanged()
            yield chunk

    @collector_paused()
    def table(
        self,
        chunk: RawChunk,
        kinds: Mapping[str, Kind] | None,
        counts: Mapping[str, CellCounts] | None,
        totals: RunningTotals | None,
    ) -> Table:
        """`counts` describe the whole file, and are needed if it has several chunks.

        The chunk that ends the file comes with the `totals` of those before it.
        """
        table = self._parsed(chunk, kinds, counts)
        if totals and not self.source.typed and totals.ends_in_totals(table):
            # Parsed again, as an average or a label would have made whole numbers fractions.
            return self._parsed(_total_set_aside(chunk), kinds, counts)
        return table

    def _parsed(
        self,
        chunk: RawChunk,
        kinds: Mapping[str, Kind] | None,
        counts: Mapping[str, CellCounts] | None,
    ) -> Table:
        source, columns = self.source, Columns(chunk.cells)
        counts = counts or columns.tally()
        labels = dict(zip(counts, map(tidy_name, chunk.cells.columns), strict=True))
        # Margins and trailing separators make columns with neither name nor content.
        used = {name: c for name, c in counts.items() if labels[name] or c.filled or c.textual}
        spellings, options = decide(used, source.options, kinds or {}, source.convention)
        frame, value_notes, unparsed = columns.parse(spellings)
        renamed = tuple(name for name in used if name != labels[name])
        notes = [*source.notes, *chunk.notes, *_file_notes(options, renamed), *value_notes]
        lossless = frozenset(name for name, spelling in spellings.items() if spelling.lossless)
        original = chunk.cells.loc[:, [name in used for name in counts]]
        if options.header_row == 0:
            original.columns = frame.columns
        return Table(
            frame,
            name=Path(self.name).name,
            notes=tuple(notes),
            original=original,
            unparsed=unparsed,
            set_aside=chunk.set_aside,
            retyped=frozenset() if source.typed else lossless,
            unproven=frozenset(name for name, spelling in spellings.items() if spelling.unproven),
            options=options,
            byte_order_mark=source.byte_order_mark,
            **self.origin,
        )


def _total_set_aside(chunk: RawChunk) -> RawChunk:
    """The chunk with its last row moved to `set_aside`."""
    last = len(chunk.cells) - 1
    above = [row for row in chunk.set_aside if row.position <= last]
    below = [replace(row, position=last) for row in chunk.set_aside[len(above) :]]
    total = TaggedRow("total", last, filled_cells(chunk.cells[-1:])[0])
    note = Note("total", "Skipped the last row, which adds up or averages the others.")
    notes, set_aside = (*chunk.notes, note), (*above, total, *below)
    return replace(chunk, cells=chunk.cells[:-1], notes=notes, set_aside=set_aside)


def _file_notes(options: ReadOptions, renamed: tuple[str, ...]) -> Iterator[Note]:
    if renamed and options.header_row != 0:
        text = f"Columns with a blank or repeated name became {listing(renamed)}."
        yield Note("renamed", text, renamed)
    if options.decimal == ",":
        yield Note("decimal comma", "Read numbers with a decimal comma.")
    if options.date_order:
        first = "day" if options.date_order == "dmy" else "month"
        yield Note("date order", f"Read dates with the {first} first.")


@contextmanager
def open_file(
    path: Path | str | Database,
    options: ReadOptions | None,
    name: str | None,
    limited: bool,
    version: Version | None = None,
) -> Iterator[tuple[OpenFile, Callable[[], None]]]:
    """The file, and a check that it is unchanged."""
    options = options or ReadOptions()
    if isinstance(path, Database):
        with open_database(path, options, limited) as source:
            origin: dict[str, Any] = {"path": path.path, "database": (path.address, path.selection)}
            yield OpenFile(path.name, source, origin), lambda: None
        return
    piped = str(path) == "-"
    name = name or ("standard input" if piped else str(path))
    with (
        unchanged(path, name, version) as check,
        unpack(path, name, options.sheet, limited) as file,
    ):
        own, source = None if piped else Path(path).expanduser(), _source(file, options)
        if file.path != own:  # no other process can count on a temporary copy
            source = replace(source, split=None)
        yield (
            OpenFile(file.name, source, {"path": own, "sheets": file.members or source.sheets}),
            check,
        )


def _source(file: UnpackedFile, options: ReadOptions) -> Source:
    """A format's libraries are imported only for a file in that format."""
    if file.format == "parquet":
        from .formats.parquet import open_parquet

        return open_parquet(file, options)
    if file.format == "workbook":
        from .formats.workbook import open_workbook

        return open_workbook(file, options)
    encoding = options.encoding or detect_encoding(file)
    source = (open_json if is_json(file, encoding) else open_delimited)(file, encoding, options)
    notes = () if is_utf8(encoding) else (Note("encoding", f"Read the text as {encoding}."),)
    return replace(source, notes=notes + source.notes, byte_order_mark=has_byte_order_mark(file))


def _raw_rows(file: UnpackedFile, options: ReadOptions) -> list[list[str]]:
    if file.format == "workbook":
        from .formats.workbook import first_cells

        return first_cells(file, options, _PREVIEW_ROWS)
    if file.format == "parquet":
        cells = next(_source(file, options).chunks(_PREVIEW_ROWS)).cells
        rows = [cells.columns, *cells.to_numpy(object)]
        return [[cell_text(cell) or "" for cell in row] for row in rows]
    encoding = options.encoding or detect_encoding(file)
    if is_json(file, encoding):
        with open_text(file, encoding, "replace") as stream:
            return [[line] for line in stream.read(1 << 14).splitlines()]
    return first_rows(file, encoding, options, "replace")[1]
