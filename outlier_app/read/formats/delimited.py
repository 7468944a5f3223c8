"""CSV and other delimited text, a block at a time. Every cell stays text."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from outlier_app.errors import InputError
from outlier_app.kernels.pipeline import map_ahead
from outlier_app.progress import report
from outlier_app.settings import ReadOptions
from outlier_app.table import AmbiguousFile

from ..earlier import earlier_results
from ..guards import unguarded
from ..values.cells import empty_as_null
from ..values.spelling import Convention
from .body import data_rows
from .dialect import ONE_COLUMN, Dialect, Utf8, detect_dialect
from .footer import FOOTER_ROWS, is_footer
from .layout import SAMPLE_ROWS, Layout, find_layout
from .rows import is_comment
from .source import ChunkReader, RawChunk, Source, rechunked
from .text import Offset, open_text, utf8_blocks, utf8_length
from .unpacking import UnpackedFile

BLOCK_BYTES = 1 << 20
_BLOCK_COLUMNS = 50  # a wider table has larger blocks, as each block costs time for each column
_SAMPLE_CHARACTERS = 1 << 22
_LONGEST_ROW = 1 << 24  # characters
_END = "\x03"  # a line added to each block
_END_LINE = f"\n{_END}\n".encode()
_CONVENTIONS: dict[str, Convention] = {",": "point", ";": "comma"}


def open_delimited(file: UnpackedFile, encoding: str, options: ReadOptions) -> Source:
    dialect, rows = first_rows(file, encoding, options)
    layout = find_layout(rows, options.header_row, file.name)
    if dialect.separator == "," and layout.header_row:
        # Unquoted decimal commas make rows longer than the header. Held to the header's width,
        # such rows are refused instead of misread.
        header, data = rows[layout.header_row - 1], rows[layout.first_row :]
        longer = header and any(len(x) > len(header) and x[-1].isdigit() for x in data)
        if longer and not any(re.search(r"\d\.\d", cell) for row in data for cell in row):
            layout = replace(layout, labels=header)
    if exported := bool(earlier_results(layout.labels)):
        labels = unguarded(pa.chunked_array([layout.labels]))
        layout = replace(layout, labels=labels.to_pylist())
    separator = None if dialect.separator == ONE_COLUMN else dialect.separator
    row_bytes = sum(len(row) + sum(map(len, row)) for row in rows) / len(rows)
    lines_above = sum(map(_line_count, rows[: layout.first_row]))
    top = _Bookmark(Offset(), layout.first_row, skipped=utf8_length(file, encoding, lines_above))
    reader = _DelimitedReader(file, encoding, dialect, layout, top, exported)
    return Source(
        reader.chunks,
        replace(options, encoding=encoding, separator=separator, header_row=layout.header_row),
        layout.notes,
        convention=_CONVENTIONS.get(dialect.separator, "unknown"),
        columns=len(layout.labels),
        memory=file.size / 2 + 8 * len(layout.labels) * file.size / row_bytes,
        split=reader.split,
    )


def first_rows(
    file: UnpackedFile, encoding: str, options: ReadOptions, errors: str = "strict"
) -> tuple[Dialect, list[list[str]]]:
    skipped = max((options.header_row or 0) - 1, 0)
    lines: list[str] = []
    size = 0
    with open_text(file, encoding, errors) as stream:
        while len(lines) < skipped + SAMPLE_ROWS and (size < _SAMPLE_CHARACTERS or len(lines) < 5):
            if not (line := stream.readline(_LONGEST_ROW)):
                break
            _check_line(len(line), file.name)
            lines.append(line)
            size += len(line)
    if not (text := "".join(lines)).strip():
        raise InputError(f"{file.name} is empty.")
    if re.match(r"\s*<(!doctype|html|\?xml|table)", text, re.IGNORECASE):
        raise InputError(f"{file.name} is an HTML or XML page; save it as CSV or Excel.")
    dialect = detect_dialect(lines[skipped:] or lines, options.separator)
    whole_lines = text.removesuffix("\n").encode() + b"\n"
    rows = _rows(dialect.parse(whole_lines, file.name, blank_lines=True))
    return dialect, [row if any(row) else [] for row in rows]


def _check_line(length: int, name: str) -> None:
    if length >= _LONGEST_ROW:
        raise InputError(
            f"{name} has a line of over {_LONGEST_ROW:,} characters; it is not a table."
        )


def _rows(table: pa.Table) -> list[list[str]]:
    rows = zip(*(cells.to_pylist() for cells in table.columns), strict=True)
    # The cells that a row lacks are its last.
    return [list(row if row[-1] is not None else row[: row.index(None)]) for row in rows]


def _line_count(row: list[str]) -> int:
    return 1 + len(re.findall("\r\n?|\n", " ".join(row)))


@dataclass(frozen=True)
class _Bookmark:
    """All that is needed to read on from between two blocks."""

    offset: Offset
    rows_above: int  # in the file, those of the header included
    unfinished: bytes = b""  # the row that was begun before `offset`
    skipped: int = 0  # of the bytes from `offset` on, those that stand above the data


class _Piece(NamedTuple):
    lines: bytearray  # closed by `_END_LINE`
    well_quoted: bool
    at_end: bool
    after: _Bookmark  # without the rows above, and as if the lines ended a row


class _Parsed(NamedTuple):
    rows: pa.Table
    begun: bytes  # a last row whose quote is still open
    has_stray_quote: bool


@dataclass(frozen=True)
class _DelimitedReader:
    file: UnpackedFile
    encoding: str
    dialect: Dialect
    layout: Layout
    top: _Bookmark
    exported: bool  # by this program, which guards text that looks like a formula

    def chunks(
        self, rows: int, start: _Bookmark | None = None, skipped: int = 0
    ) -> Iterator[RawChunk]:
        """From `skipped` rows past `start`, or else from the top."""
        blocks = (block for _, block in self._blocks(start or self.top))
        for number, (table, last) in enumerate(rechunked(blocks, rows, skipped, FOOTER_ROWS + 1)):
            columns = map(unguarded, table) if self.exported else table
            table = pa.table(list(map(empty_as_null, columns)), table.column_names)
            cells = table.to_pandas().set_axis(self.layout.labels, axis=1)
            yield data_rows(cells, self.layout, last, first=not (start or number))

    def split(self, rows: int) -> Iterator[ChunkReader]:
        """Only parsing from the top can tell a line break within quotes from the end of a row."""
        yield partial(self.chunks, rows)
        found: deque[tuple[int, ChunkReader]] = deque()
        wanted = self.top.rows_above + rows
        for start, block in self._blocks(self.top):
            end = start.rows_above + len(block)
            while wanted < end:
                found.append((wanted, partial(self.chunks, rows, start, wanted - start.rows_above)))
                wanted += rows
            while found and found[0][0] + FOOTER_ROWS < end:  # or the chunk before takes them
                yield found.popleft()[1]

    def _blocks(self, start: _Bookmark) -> Iterator[tuple[_Bookmark, pa.Table]]:
        """Whole rows, each block with the place where it begins."""
        name, begun = self.file.name, b""
        above = self.dialect.parse(b"\n", name, len(self.layout.labels))
        for piece, parsed in map_ahead(self._parsed_ahead, self._pieces(start)):
            if begun or not parsed:
                parsed = self._parsed(begun + piece.lines, well_quoted=False)
            block, begun, has_stray_quote = parsed
            if piece.at_end and not begun:
                self._check_last_row(block, above)
            if len(begun) > _LONGEST_ROW or (begun and piece.at_end) or has_stray_quote:
                raise InputError(f"{name} is cut short, or a quotation mark is never closed.")
            yield start, self._fitted(block, start.rows_above)
            rows_above, unfinished = start.rows_above + len(block), begun + piece.after.unfinished
            start, above = replace(piece.after, rows_above=rows_above, unfinished=unfinished), block
            report("Reading", start.offset.byte / self.file.size)

    def _pieces(self, start: _Bookmark) -> Iterator[_Piece]:
        """Whole lines, which nearly always are whole rows."""
        size = BLOCK_BYTES * min(len(self.layout.labels) // _BLOCK_COLUMNS + 1, 32)
        unfinished, skipped, byte = start.unfinished, start.skipped, start.offset.byte
        for more, offset in utf8_blocks(self.file, self.encoding, size, start.offset):
            at_end, byte = offset.byte == byte, offset.byte
            more, skipped = more[skipped:], max(skipped - len(more), 0)
            text = bytearray().join([unfinished, more])
            cut, well_quoted = self.dialect.last_row_end(text)
            if not cut and not at_end:
                _check_line(len(unfinished := bytes(text)), self.file.name)
                continue
            cut = len(text) if at_end else cut
            unfinished, text[cut:] = bytes(text[cut:]), _END_LINE
            yield _Piece(text, well_quoted, at_end, _Bookmark(offset, 0, unfinished, skipped))

    def _parsed_ahead(self, piece: _Piece) -> tuple[_Piece, _Parsed | None]:
        """It may yet turn out to begin within a row, so it is too early to refuse it."""
        try:
            return piece, self._parsed(piece.lines, piece.well_quoted)
        except InputError:
            return piece, None

    def _parsed(self, lines: Utf8, well_quoted: bool) -> _Parsed:
        dialect, width = self.dialect, len(self.layout.labels)
        block = dialect.parse(lines, self.file.name, width, well_quoted=well_quoted)
        rows, begun = block[:-1], b""
        # Arrow accepts an unclosed quote. The added line then lands inside that cell.
        if (last := _rows(block[-1:])[0]) != [_END]:
            begun = b"".join(lines.splitlines(True)[1 - _line_count(last) :])
        stray = not well_quoted and dialect.has_stray_quote(lines.removesuffix(_END_LINE), rows)
        return _Parsed(rows, begun.removesuffix(_END_LINE), stray)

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

    def _check_last_row(self, block: pa.Table, above: pa.Table) -> None:
        """A short last row without a line end was cut off, unless other rows are short too."""
        width = len(self.layout.labels)
        if width == 1 or not len(block) or block[width - 1][-1].is_valid:
            return
        last, others = [cell.strip() for cell in _rows(block[-1:])[0]], block[:-1]
        others = pa.concat_tables([above, others], promote_options="default")
        others_short = others[width - 1].null_count > others[1].null_count
        if others_short or not any(last) or is_comment(last):
            return
        if not is_footer(last, _rows(others[-FOOTER_ROWS:]), self.layout):
            raise InputError(
                f"{self.file.name} is cut short: its last line has {len(last)} of {width} cells."
            )
