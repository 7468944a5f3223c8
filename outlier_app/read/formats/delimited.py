"""CSV and its relatives, a block at a time.

Arrow reads regular blocks, at speed; Python's csv module reads those with rows of other lengths
or with quoting that Arrow lacks. Every cell stays text.
"""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from typing import IO, NoReturn, cast

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from outlier_app.errors import InputError
from outlier_app.progress import report
from outlier_app.settings import ReadOptions
from outlier_app.table import AmbiguousFile

from .. import limits
from ..values.spelling import Custom
from .body import FOOTER_ROWS, closes_table, data_rows
from .dialect import MAX_CELL, ONE_COLUMN, Dialect, detect_dialect
from .layout import SAMPLE_ROWS, Layout, find_layout
from .rows import is_comment
from .source import Part, Source
from .stored import Stored
from .text import encoding_notes, open_text

BLOCK_CHARACTERS = 1 << 23
_SAMPLE_CHARACTERS = 1 << 22
_CUSTOMS: dict[str, Custom] = {",": "point", ";": "comma"}


def open_delimited(stored: Stored, encoding: str, options: ReadOptions) -> Source:
    dialect, rows = first_rows(stored, encoding, options)
    limits.check_columns(max(map(len, rows)), stored.name)
    layout = find_layout(rows, options.header_row, stored.name)
    if dialect.separator == "," and layout.header_row:
        layout = _without_split_numbers(layout, rows)
    one_column = dialect.separator == ONE_COLUMN
    row_bytes = sum(len(row) + sum(map(len, row)) for row in rows) / len(rows)
    cells = len(layout.labels) * stored.size / row_bytes
    return Source(
        _Reader(stored, encoding, dialect, layout).parts,
        replace(
            options,
            encoding=encoding,
            separator=None if one_column else dialect.separator,
            header_row=layout.header_row,
        ),
        (*encoding_notes(encoding), *layout.notes),
        custom=_CUSTOMS.get(dialect.separator, "unknown"),
        memory=stored.size / 2 + 8 * cells,
    )


def _without_split_numbers(layout: Layout, rows: list[list[str]]) -> Layout:
    """Rows longer than their header, with no decimal point anywhere, may hold unquoted decimal
    commas. Holding them to the header's width has them refused rather than misread.
    """
    header, data = rows[layout.header_row - 1], rows[layout.first_row :]
    pointed = any(re.search(r"\d\.\d", cell) for row in data for cell in row)
    surplus = any(len(row) > len(header) and row[-1].isdigit() for row in data)
    return replace(layout, labels=header) if surplus and not pointed else layout


def first_rows(
    stored: Stored, encoding: str, options: ReadOptions, errors: str = "strict"
) -> tuple[Dialect, list[list[str]]]:
    skipped = max((options.header_row or 0) - 1, 0)
    lines: list[str] = []
    size = 0
    with open_text(stored, encoding, errors) as stream:
        while len(lines) < skipped + SAMPLE_ROWS and (size < _SAMPLE_CHARACTERS or len(lines) < 5):
            if not (line := _read_line(stream, stored.name)):
                break
            lines.append(line)
            size += len(line)
        start = "".join(lines[:5]).lstrip().lower()
        if not "".join(lines).strip():
            raise InputError(f"{stored.name} is empty.")
        if start.startswith(("<!doctype", "<html", "<?xml", "<table")):
            raise InputError(f"{stored.name} is an HTML or XML page; save it as CSV or Excel.")
        dialect = detect_dialect(lines[skipped:] or lines, options.separator)
        # Should the sample end inside a quoted cell, its last row is incomplete but still there.
        return dialect, list(dialect.records(lines))


def _read_line(stream: io.TextIOWrapper, name: str) -> str:
    line = stream.readline(MAX_CELL)
    if len(line) == MAX_CELL:
        raise InputError(f"{name} has a line of over {MAX_CELL:,} characters; it is not a table.")
    return line


@dataclass(frozen=True)
class _Reader:
    stored: Stored
    encoding: str
    dialect: Dialect
    layout: Layout

    def parts(self, rows: int) -> Iterator[Part]:
        pending = self._schema.empty_table()
        for block in self._blocks():
            pending = pa.concat_tables([pending, block])
            while len(pending) > rows + FOOTER_ROWS:
                yield data_rows(self._frame(pending[:rows]), self.layout, last=False)
                pending = pending[rows:]
        yield data_rows(self._frame(pending), self.layout, last=True)

    @property
    def _schema(self) -> pa.Schema:
        return pa.schema([(str(at), pa.large_string()) for at in range(len(self.layout.labels))])

    def _frame(self, cells: pa.Table) -> pd.DataFrame:
        return cells.to_pandas().set_axis(self.layout.labels, axis=1)

    def _blocks(self) -> Iterator[pa.Table]:
        with open_text(self.stored, self.encoding) as stream:
            above = self.dialect.records(iter(stream.readline, ""))
            row = len(list(islice(above, self.layout.first_row)))
            while text := stream.read(BLOCK_CHARACTERS) + _read_line(stream, self.stored.name):
                block = self._regular_block(text) or self._irregular_block(text, stream, row)
                self._check_quotes(text, block)
                row += len(block)
                report("Reading", cast(IO[bytes], stream.buffer).tell() / self.stored.size)
                yield block

    def _regular_block(self, text: str) -> pa.Table | None:
        dialect, schema = self.dialect, self._schema
        if dialect.padded or dialect.separator == " " or not dialect.separator.isascii():
            return None
        # The added line end lands in the last cell if the block stops inside quotes.
        data = text.encode() + b"\n"
        try:
            block = pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(column_names=schema.names, block_size=len(data) + 1),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.separator,
                    quote_char=dialect.quote,
                    escape_char=dialect.escape or False,
                    newlines_in_values=True,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=schema,
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        return None if len(block) and (block[-1][-1].as_py() or "").endswith("\n") else block

    def _irregular_block(self, text: str, stream: io.TextIOWrapper, row: int) -> pa.Table:
        """Reads on from `stream` to finish a row that `text` only begins."""
        lines = io.StringIO(text, newline="")
        # Only a row that is still inside quotes at the end of the file asks for a further line.
        beyond = chain(iter(stream.readline, ""), iter(self._refuse_open_quote, None))
        records = self.dialect.records(chain(lines, beyond))
        width = len(self.layout.labels)
        rows: list[list[str]] = []
        try:
            while lines.tell() < len(text):
                if record := next(records):
                    rows.append(self._fitted(record, row + len(rows) + 1))
        except csv.Error:
            self._refuse_open_quote()
        if rows and not text.endswith(("\n", "\r")):
            self._check_last_row(rows)
        columns = [[cell or None for cell in column] for column in zip_longest(*rows)]
        columns += [[None] * len(rows)] * (width - len(columns))
        return pa.table(columns, schema=self._schema)

    def _fitted(self, record: list[str], row: int) -> list[str]:
        width = len(self.layout.labels)
        if len(record) != width and record[0].startswith("#") and self.layout.comments:
            return [self.dialect.separator.join(record)]
        if not any(cell.strip() for cell in record[width:]):
            return record[:width]
        start = self.dialect.separator.join(record)[:40]
        raise AmbiguousFile(
            f"Row {row:,} of {self.stored.name} ({start!r}) has {len(record)} cells, but the table "
            f"has {width} columns: put quotes around cells that hold the separator (decimal "
            "commas too), or correct "
            "--separator or --header-row.",
            "separator",
        )

    def _check_last_row(self, rows: list[list[str]]) -> None:
        """Short and without a line end, it was cut off, unless rows are short by habit."""
        width, last = len(self.layout.labels), [cell.strip() for cell in rows[-1]]
        if len(last) == width or any(1 < len(row) < width for row in rows[:-1]):
            return
        if any(last) and not is_comment(last) and not closes_table(last, self.layout):
            raise InputError(
                f"{self.stored.name} is cut short: its last line has {len(last)} of {width} cells."
            )

    def _check_quotes(self, text: str, block: pa.Table) -> None:
        """A stray quotation mark pairs with the next one, and swallows the rows in between."""
        if self.dialect.quote not in text or len(block) >= text.count("\n"):
            return
        swallowed = rf"(?s)\n.*{self.dialect.quote}$"
        if any(
            pc.any(pc.match_substring_regex(cells, swallowed)).as_py() for cells in block.columns
        ):
            try:
                list(self.dialect.records(io.StringIO(text, newline=""), strict=True))
            except csv.Error as error:
                if "end of data" not in str(error):  # a block may well stop inside quotes
                    self._refuse_open_quote()

    def _refuse_open_quote(self) -> NoReturn:
        raise InputError(f"{self.stored.name} is cut short, or a quotation mark is never closed.")
