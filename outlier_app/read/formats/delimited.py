"""CSV and other delimited text, a block at a time. Every cell stays text."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc

from outlier_app.errors import InputError
from outlier_app.progress import report
from outlier_app.settings import ReadOptions
from outlier_app.table import AmbiguousFile

from ..earlier import earlier_results
from ..guards import unguarded
from ..values.cells import empty_as_null
from ..values.spelling import Convention
from .body import data_rows
from .dialect import ONE_COLUMN, Dialect, detect_dialect
from .footer import FOOTER_ROWS, is_footer
from .layout import SAMPLE_ROWS, Layout, find_layout
from .rows import is_comment
from .source import RawChunk, Source
from .text import open_text
from .unpacking import UnpackedFile

BLOCK_CHARACTERS = 1 << 22
_SAMPLE_CHARACTERS = 1 << 22
_LONGEST_ROW = 1 << 24  # characters
_END = "\x03"  # a line added to each block
_CONVENTIONS: dict[str, Convention] = {",": "point", ";": "comma"}


def open_delimited(file: UnpackedFile, encoding: str, options: ReadOptions) -> Source:
    dialect, rows = first_rows(file, encoding, options)
    layout = find_layout(rows, options.header_row, file.name)
    if dialect.separator == "," and layout.header_row:
        # Unquoted decimal commas make rows longer than the header. Held to the header's width,
        # such rows are refused instead of misread.
        header, data = rows[layout.header_row - 1], rows[layout.first_row :]
        points = any(re.search(r"\d\.\d", cell) for row in data for cell in row)
        if header and not points and any(len(x) > len(header) and x[-1].isdigit() for x in data):
            layout = replace(layout, labels=header)
    if exported := bool(earlier_results(layout.labels)):
        labels = unguarded(pa.chunked_array([layout.labels]))
        layout = replace(layout, labels=labels.to_pylist())
    separator = None if dialect.separator == ONE_COLUMN else dialect.separator
    row_bytes = sum(len(row) + sum(map(len, row)) for row in rows) / len(rows)
    lines_above = sum(map(_line_count, rows[: layout.first_row]))
    return Source(
        _DelimitedReader(file, encoding, dialect, layout, lines_above, exported).chunks,
        replace(options, encoding=encoding, separator=separator, header_row=layout.header_row),
        layout.notes,
        convention=_CONVENTIONS.get(dialect.separator, "unknown"),
        columns=len(layout.labels),
        memory=file.size / 2 + 8 * len(layout.labels) * file.size / row_bytes,
    )


def first_rows(
    file: UnpackedFile, encoding: str, options: ReadOptions, errors: str = "strict"
) -> tuple[Dialect, list[list[str]]]:
    skipped = max((options.header_row or 0) - 1, 0)
    lines: list[str] = []
    size = 0
    with open_text(file, encoding, errors) as stream:
        while len(lines) < skipped + SAMPLE_ROWS and (size < _SAMPLE_CHARACTERS or len(lines) < 5):
            if not (line := _read_line(stream, file.name)):
                break
            lines.append(line)
            size += len(line)
    if not (text := "".join(lines)).strip():
        raise InputError(f"{file.name} is empty.")
    if re.match(r"\s*<(!doctype|html|\?xml|table)", text, re.IGNORECASE):
        raise InputError(f"{file.name} is an HTML or XML page; save it as CSV or Excel.")
    dialect = detect_dialect(lines[skipped:] or lines, options.separator)
    rows = _rows(dialect.parse(text.removesuffix("\n"), file.name, blank_lines=True))
    return dialect, [row if any(row) else [] for row in rows]


def _read_line(stream: TextIO, name: str) -> str:
    if len(line := stream.readline(_LONGEST_ROW)) == _LONGEST_ROW:
        raise InputError(f"{name} has a line of over {len(line):,} characters; it is not a table.")
    return line


def _rows(table: pa.Table) -> list[list[str]]:
    return [[cell for cell in row.values() if cell is not None] for row in table.to_pylist()]


def _line_count(row: list[str]) -> int:
    return 1 + len(re.findall("\r\n?|\n", " ".join(row)))


@dataclass(frozen=True)
class _DelimitedReader:
    file: UnpackedFile
    encoding: str
    dialect: Dialect
    layout: Layout
    lines_above: int
    exported: bool  # by this program, which guards text that looks like a formula

    def chunks(self, rows: int) -> Iterator[RawChunk]:
        def chunk(table: pa.Table, last: bool) -> RawChunk:
            columns = map(unguarded, table) if self.exported else table
            table = pa.table(list(map(empty_as_null, columns)), table.column_names)
            cells = table.to_pandas().set_axis(self.layout.labels, axis=1)
            return data_rows(cells, self.layout, last, first)

        first = True
        pending = self.dialect.parse("", self.file.name, len(self.layout.labels))
        for block in self._blocks():
            pending = pa.concat_tables([pending, block])
            while len(pending) > rows + FOOTER_ROWS:
                yield chunk(pending[:rows], last=False)
                pending, first = pending[rows:], False
        yield chunk(pending, last=True)

    def _blocks(self) -> Iterator[pa.Table]:
        name, rows_above, unfinished = self.file.name, self.layout.first_row, ""
        with open_text(self.file, self.encoding) as stream:
            for _ in range(self.lines_above):
                stream.readline()
            while more := stream.read(BLOCK_CHARACTERS) + _read_line(stream, name):
                text, unfinished = unfinished + more, ""
                # Arrow accepts an unclosed quote. The added line then lands inside that cell.
                block = self.dialect.parse(f"{text}\n{_END}", name, len(self.layout.labels))
                block, last = block[:-1], _rows(block[-1:])[0]
                if last != [_END]:
                    lines = io.StringIO(f"{text}\n", newline="").readlines()
                    unfinished = "".join(lines[2 - _line_count(last) :])[:-1]
                elif not text.endswith(("\n", "\r")):
                    self._check_last_row(block)
                if len(unfinished) > _LONGEST_ROW or self.dialect.has_stray_quote(text, block):
                    break
                yield self._fitted(block, rows_above)
                rows_above += len(block)
                report("Reading", stream.buffer.tell() / self.file.size)
        if more or unfinished:
            raise InputError(f"{name} is cut short, or a quotation mark is never closed.")

    def _fitted(self, block: pa.Table, rows_above: int) -> pa.Table:
        """The block with the table's number of columns; a longer row is refused."""
        width, separator = len(self.layout.labels), self.dialect.separator
        columns, blank = block.columns, pa.scalar("", pa.large_string())
        if self.layout.comments and (len(columns) > width or columns[-1].null_count):
            # A comment is one cell, whatever separators it holds.
            lengths = sum(cells.is_valid().to_numpy().astype(int) for cells in columns)
            comments = pc.and_(pc.starts_with(columns[0], "#"), lengths != width)
            between = pa.scalar(separator, blank.type)
            lines = pc.binary_join_element_wise(*columns, between, null_handling="skip")
            joined = [lines, *[blank] * (len(columns) - 1)]
            columns = [pc.if_else(comments, *pair) for pair in zip(joined, columns, strict=True)]
        surplus = (pc.match_substring_regex(cells, r"[^\s\pZ]") for cells in columns[width:])
        if too_long := {pc.index(filled, True).as_py() for filled in surplus} - {-1}:
            at = min(too_long)
            row = _rows(block[at : at + 1])[0]
            raise AmbiguousFile(
                f"Row {rows_above + at + 1:,} of {self.file.name} ({separator.join(row)[:40]!r}) "
                f"has {len(row)} cells, but the table has {width} columns: put quotes around cells "
                "that hold the separator (decimal commas too), or correct --separator or "
                "--header-row.",
                "separator",
            )
        return pa.table(columns[:width], block.column_names[:width])

    def _check_last_row(self, block: pa.Table) -> None:
        """A short last row without a line end was cut off, unless other rows are short too."""
        width = len(self.layout.labels)
        if width == 1 or not len(block) or block[width - 1][-1].is_valid:
            return
        last, others = [cell.strip() for cell in _rows(block[-1:])[0]], block[:-1]
        others_short = others[width - 1].null_count > others[1].null_count
        if others_short or not any(last) or is_comment(last):
            return
        if not is_footer(last, _rows(others[-FOOTER_ROWS:]), self.layout):
            raise InputError(
                f"{self.file.name} is cut short: its last line has {len(last)} of {width} cells."
            )
