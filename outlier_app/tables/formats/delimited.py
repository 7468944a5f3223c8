"""CSV and its relatives, a block at a time.

Arrow reads regular blocks, at speed; Python's csv module reads those with rows of other lengths
or with quoting that Arrow lacks. Every cell stays text.
"""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from outlier_app.errors import InputError
from outlier_app.progress import report

from .. import limits
from ..table import AmbiguousFile, ReadOptions
from .body import FOOTER_ROWS, data_rows
from .dialect import MAX_CELL, ONE_COLUMN, Dialect, detect_dialect
from .layout import SAMPLE_ROWS, Layout, find_layout
from .source import Part, Source
from .stored import Stored
from .text import encoding_notes, open_text

BLOCK_CHARACTERS = 1 << 23
_SAMPLE_CHARACTERS = 1 << 22


def open_delimited(stored: Stored, encoding: str, options: ReadOptions) -> Source:
    dialect, rows = first_rows(stored, encoding, options)
    limits.check_columns(max(map(len, rows)), stored.name)
    layout = find_layout(rows, options.header_row, stored.name)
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
        custom="point"
        if dialect.separator == ","
        else "comma"
        if dialect.separator == ";"
        else "unknown",
        memory=stored.size / 2 + 8 * cells,
    )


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
                row += len(block)
                report("Reading", stream.buffer.tell() / self.stored.size)
                yield block

    def _regular_block(self, text: str) -> pa.Table | None:
        dialect, schema = self.dialect, self._schema
        if dialect.padded or dialect.separator == " " or not dialect.separator.isascii():
            return None
        if text.startswith("# ") or ("#" in text and "\n# " in text):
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
        name, width = self.stored.name, len(self.layout.labels)
        records = self.dialect.records(chain(lines, iter(stream.readline, ""), self._unclosed()))
        rows, lengths = [], []
        try:
            while lines.tell() < len(text):
                record = next(records)
                if record and not _is_comment(record, width):
                    if any(cell.strip() for cell in record[width:]):
                        raise self._too_long(record, row + len(rows) + 1)
                    rows.append(record[:width] + [""] * (width - len(record)))
                    lengths.append(len(record))
        except csv.Error as error:
            raise InputError(f"{name} has a quotation mark that is never closed.") from error
        if not text.endswith(("\n", "\r")) and _is_cut_off(lengths, width):
            raise InputError(
                f"{name} is cut short: its last line has {lengths[-1]} of {width} cells and no end."
            )
        columns = [[cell or None for cell in column] for column in zip(*rows, strict=True)]
        return pa.table(columns or [[]] * width, schema=self._schema)

    def _unclosed(self) -> Iterator[str]:
        """Reached only by a row that is still inside quotes when the file ends."""
        yield from ()
        raise InputError(f"{self.stored.name} is cut short, or a quotation mark is never closed.")

    def _too_long(self, record: list[str], row: int) -> AmbiguousFile:
        start = self.dialect.separator.join(record)[:40]
        return AmbiguousFile(
            f"Row {row:,} of {self.stored.name} ({start!r}) has {len(record)} cells, but the table "
            f"has {len(self.layout.labels)} columns: put quotes around cells that hold the "
            "separator, or correct --separator or --header-row.",
            "separator",
        )


def _is_comment(record: list[str], width: int) -> bool:
    return record[0].startswith("# ") or (record[0].startswith("#") and len(record) != width)


def _is_cut_off(lengths: list[int], width: int) -> bool:
    """A short last row is a fault only where rows are not short by habit, and it is no footnote."""
    return bool(lengths) and 1 < lengths[-1] < width <= min(lengths[:-1], default=width)
