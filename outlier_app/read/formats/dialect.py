"""Detect a text file's separator and quoting, and parse text in that dialect."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from outlier_app.kernels.texts import follow_quotes

from .. import limits
from ..earlier import earlier_results
from ..values.cells import is_gap, is_value
from ..values.texts import TEXT
from .aligned import Alignment, find_alignment

Utf8 = bytes | bytearray

ONE_COLUMN = "\x1f"  # a separator that does not occur

_QUOTED = re.compile(r'"(?<![^\n\t;|, ]")(?:[^"\\]++|""|\\.)*"', re.DOTALL)
_LINE_END = re.compile(r"\r\n?|\n")
_SAMPLE_CHARACTERS = 1 << 15


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of blanks
    quote: str = '"'
    escape: str | None = None
    padded: bool = False  # blanks stand between a separator and an opening quote
    alignment: Alignment | None = None  # of columns that are told apart by their places

    def parse(
        self,
        lines: Utf8,
        name: str,
        width: int = 1,
        blank_lines: bool = False,
        well_quoted: bool = False,
    ) -> pa.Table:
        """Whole lines of UTF-8 as at least `width` columns; only cells a row lacks are null.

        A caller who knows that they are `well_quoted` spares the search for other quotes.
        """
        widths = []

        def too_long(row: csv.InvalidRow) -> str:
            widths.append(row.actual_columns)
            return "skip"

        # Arrow takes only an ASCII separator.
        separator = self.separator if self.separator.isascii() else ONE_COLUMN
        if self.alignment:
            cells = map(self.alignment.split, _LINE_END.split(lines.decode())[:-1])
            lines = "".join(f"{ONE_COLUMN.join(row)}\n" for row in cells).encode()
            return Dialect(ONE_COLUMN, quote="").parse(lines, name, width, blank_lines)
        data = self._unpadded(lines)
        data = data if well_quoted else self._with_literal_quotes(data)
        if separator != self.separator:
            data = data.replace(self.separator.encode(), separator.encode())
        columns = dict.fromkeys(map(str, range(width)), TEXT)
        table = csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(use_threads=False, block_size=len(data), column_names=list(columns)),
            csv.ParseOptions(
                delimiter=separator,
                quote_char=self.quote or False,
                escape_char=self.escape or False,
                newlines_in_values=True,
                ignore_empty_lines=not blank_lines,
                invalid_row_handler=too_long,
                pad_short_rows=True,
            ),
            csv.ConvertOptions(check_utf8=False, column_types=columns),
        )
        if widths:
            limits.check_columns(max(widths), name)
            limits.check_memory(8 * max(widths) * (len(table) + len(widths)), name)
            return self.parse(lines, name, max(widths), blank_lines, well_quoted)
        if separator != self.separator:
            restored = [pc.replace_substring(cells, separator, self.separator) for cells in table]
            return pa.table(restored, table.column_names)
        return table

    def last_row_end(self, text: Utf8) -> tuple[int, bool]:
        """Just past the last line end that seems outside quotes, or else any; 0 if there is none.

        And whether quotes stand only around whole cells, or doubled within them.
        """
        end, regular = 0, True
        if self.quote and self.quote.encode() in text:
            separator = self.separator if self.separator.isascii() else self.quote
            data = np.frombuffer(memoryview(text).toreadonly(), np.uint8)
            end, regular = follow_quotes(data, ord(self.quote), ord(separator))
            regular &= not self.escape
        if not (end and regular):
            end = text.rfind(b"\n") + 1
            end = max(end, text.rfind(b"\r", end) + 1)
        return end, regular

    def has_stray_quote(self, lines: Utf8, parsed: pa.Table) -> bool:
        """Whether a stray quote pairs with a later one. Arrow joins the rows between silently."""
        if len(parsed) >= np.count_nonzero(np.frombuffer(lines, np.uint8) == ord("\n")):
            return False
        suspects = (cells.filter(pc.ends_with(cells, self.quote)) for cells in parsed)
        if not any(pc.any(pc.match_substring(cells, "\n")).as_py() for cells in suspects):
            return False
        after_closing = rf"{self._start}{self._quoted}.?([^\r\n{re.escape(self.separator)}]?)"
        return any(re.findall(after_closing, self._unpadded(lines).decode()))

    @property
    def _start(self) -> str:
        """A pattern for the start of a cell."""
        return rf"(?s)(?<![^\r\n{re.escape(self.separator)}])"

    @property
    def _quoted(self) -> str:
        """A pattern for a quoted cell, up to its closing quote."""
        escaped = r"\\.|" if self.escape else ""
        return f"{self.quote}(?:{escaped}[^{self.quote}]|{self.quote * 2})*+"

    def _with_literal_quotes(self, lines: Utf8) -> Utf8:
        """Arrow drops the quotes from a cell that only begins with some: "Best" buy."""
        if self.last_row_end(lines)[1]:
            return lines
        quote, ends = self.quote, rf"\r\n{re.escape(self.separator)}"
        # Arrow's search is far quicker than Python's, and spares most other files the latter.
        suspect = rf"(^|[{ends}]){quote}[^{quote}\r\n]*{quote} *[^{quote} {ends}]"
        if not pc.match_substring_regex(pa.scalar(lines, TEXT), suspect).as_py():
            return lines

        def requoted(cell: re.Match[str]) -> str:
            if not cell[1].strip() or _LINE_END.search(cell[0]):
                return cell[0]
            return quote + cell[0].replace(quote, quote * 2) + quote

        cell = rf"{self._start}{self._quoted}{quote}?([^{ends}]*)"
        return re.sub(cell, requoted, lines.decode()).encode()

    def _unpadded(self, lines: Utf8) -> Utf8:
        """Remove the blanks before each cell, for which Arrow has no option."""
        blanks = rf"{self._start}(?: *({self._quoted}.?)| +)"
        if self.separator == " ":
            lines, blanks = lines.replace(b"\t", b" "), blanks + r"| ++(?![^\r\n])"
        elif not self.padded:
            return lines
        return "".join(filter(None, re.split(blanks, lines.decode()))).encode()


def detect_dialect(lines: Sequence[str], separator: str | None) -> Dialect:
    # Excel takes the separator from a first line such as sep=;
    declared = re.fullmatch(r'"?sep=(.)"?[\t;,|]*\s*', lines[0], re.IGNORECASE)
    separator = separator or (declared[1] if declared else None)
    kept = [line for line in lines if line.strip() and not line.startswith(("# ", "```"))]
    text = "".join(kept or lines).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    lines_seen = text.removesuffix("\n").split("\n")
    blanks = separator == " " or not (separator or _is_one_column(lines_seen))
    if blanks and (alignment := find_alignment(lines_seen)):
        return Dialect(" ", alignment=alignment)
    candidates = [separator] if separator else _candidates(_QUOTED.sub("q", text).split("\n"))
    # CleverCSV is slow to import, so it is asked only where there is a choice.
    guess = cache(partial(_guess, text[:_SAMPLE_CHARACTERS], candidates))
    separator = (len(candidates) > 1 and guess().separator) or candidates[0]
    edge = rf"(?:^|{re.escape(separator)}) *"
    # CleverCSV can take the apostrophe in 't Hooft for a quote, and C:\ for an escape.
    in_single = rf"{edge}'[^'\n]*' *(?:$|{re.escape(separator)})"
    exported = earlier_results(lines[0].strip().split(separator))
    outside = re.sub(_quoted_cell(re.escape(separator), '"'), "", text) if "'" in text else ""
    single = not exported and re.search(in_single, outside, re.M) and guess().quote == "'"
    escaped = re.search(rf'\\"(?!"|{edge}|$)', text, re.M) and guess().escape == "\\"
    quote = "'" if single else '"'
    return Dialect(
        separator,
        quote,
        escape="\\" if escaped else None,
        padded=_is_padded(text, re.escape(separator), quote),
    )


def _is_padded(text: str, separator: str, quote: str) -> bool:
    """Quoted cells are passed over whole, as one may end in a separator and a blank."""
    cells = rf"{_quoted_cell(separator, quote)}|({separator} +{quote})"
    return f" {quote}" in text and any(re.findall(cells, text))


def _quoted_cell(separator: str, quote: str) -> str:
    """A pattern. The first lines of a file may end within such a cell."""
    return rf"{quote}(?<![^\n{separator}]{quote})(?:[^{quote}]++|{quote * 2})*+(?:{quote}|\Z)"


def _guess(text: str, separators: list[str]) -> Dialect:
    import clevercsv

    found = clevercsv.Detector().detect(text, delimiters=separators)
    if found is None:
        return Dialect("")
    return Dialect(found.delimiter or "", found.quotechar or "", found.escapechar)


def _candidates(lines: list[str]) -> list[str]:
    """The separators to offer CleverCSV, which otherwise splits 66,10 € at its decimal comma."""
    lines = [line for line in lines if line.strip()]
    if not lines or _is_one_column(lines):
        return [ONE_COLUMN]
    # Beside another separator, a comma between digits is part of a number.
    bare = [re.sub(r"(?<=\d),(?=\d)", "", x) if re.search("[\t;|]", x) else x for x in lines]
    runs = {mark: _longest_run([mark in line for line in bare]) for mark in "\t;|,"}
    longest = max(runs.values())
    if runs["\t"] < len(lines) / 2 and _is_aligned(lines, longest):
        return [" "]
    if longest < min(2, len(lines)) or sum(map(_has_separator, lines)) <= len(lines) / 2:
        return [ONE_COLUMN]
    # Commas are common in text and numbers, so any other mark on every line is preferred.
    return [mark for mark in "\t;|" if runs[mark] == longest] or [","]


def _has_separator(line: str) -> bool:
    return bool(re.search("[\t;|,]", line))


def _longest_run(matches: list[bool]) -> int:
    return max((len(list(run)) for match, run in groupby(matches) if match), default=0)


def _is_one_column(lines: list[str]) -> bool:
    """Whether the lines are single values (12,5 or 1 Jan 2024) below a single name."""
    values = [at for at, line in enumerate(lines) if is_value(line.strip()) and "\t" not in line]
    if not values or len(values) < 0.8 * (len(lines) - values[0]):
        return False
    if values[0] > 0:
        return not _has_separator(lines[values[0] - 1]) and len(values) >= values[0]
    return not all("," in line or " " in line.strip() for line in lines)


def _is_aligned(lines: list[str], separated_lines: int) -> bool:
    """Whether blanks divide most lines into equally many cells, with values among them."""
    rows = [line.split() for line in lines]
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if width < 2 or count < 0.8 * (len(rows) - 1) or count <= separated_lines:
        return False
    words = [x for row in rows if len(row) == width for x in row if not (is_value(x) or is_gap(x))]
    enough_values = count * width - len(words) >= (count - 1) * min(2, width - 1)
    return enough_values and sum(map(_has_separator, words)) < count / 4
