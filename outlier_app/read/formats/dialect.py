"""How a text file's lines divide into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import clevercsv

from ..values.cells import is_gap, is_value

ONE_COLUMN = "\x1f"  # a separator that does not occur
MAX_CELL = 1 << 24  # characters

_SEPARATORS = "\t;|,"
_QUOTED = re.compile(r'(?:^|(?<=[\t;|, ]))"(?:[^"\\]|""|\\.)*"', re.MULTILINE | re.DOTALL)
_SAMPLE_CHARACTERS = 1 << 15


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of blanks
    quote: str = '"'
    escape: str | None = None
    padded: bool = False  # blanks stand between a separator and an opening quote

    def records(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=self.padded or self.separator == " ",
            strict=strict,
        )


def declared_separator(line: str) -> str | None:
    """Excel takes the separator from a first line such as sep=;"""
    match = re.fullmatch(r'"?sep=(.)"?[\t;,|]*\s*', line, re.IGNORECASE)
    return match[1] if match else None


def detect_dialect(lines: Sequence[str], separator: str | None) -> Dialect:
    separator = separator or declared_separator(lines[0])
    kept = [line for line in lines if line.strip() and not line.startswith(("# ", "```"))]
    text = "".join(kept or lines).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    candidates = [separator] if separator else _candidates(_QUOTED.sub("q", text).split("\n"))
    found = clevercsv.Detector().detect(text[:_SAMPLE_CHARACTERS], delimiters=candidates)
    separator = (found and found.delimiter) or candidates[0]
    edge = rf"(?:^|{re.escape(separator)}) *"
    # An apostrophe or a backslash must show itself at work before it is more than text.
    single = found and found.quotechar == "'" and re.search(rf"{edge}'[^'\n]*'(?!\w)", text, re.M)
    escaped = found and found.escapechar == "\\" and re.search(rf'\\"(?!"|{edge}|$)', text, re.M)
    quote = "'" if single else '"'
    padded = bool(re.search(rf"{re.escape(separator)} +{quote}", text))
    return Dialect(separator, quote, "\\" if escaped else None, padded)


def _candidates(lines: list[str]) -> list[str]:
    """The separators that header and rows share. Titles and decimal commas mislead a sniffer."""
    lines = [line for line in lines if line.strip()]
    if _is_one_column(lines):
        return [ONE_COLUMN]
    # Beside another separator, a comma between digits is part of a number.
    bare = [re.sub(r"(?<=\d),(?=\d)", "", x) if re.search("[\t;|]", x) else x for x in lines]
    runs = {mark: _longest_run(mark in line for line in bare) for mark in _SEPARATORS}
    longest = max(runs.values())
    if runs["\t"] < len(lines) / 2 and _is_aligned(lines, longest):
        return [" "]
    if longest < min(2, len(lines)) or sum(map(_has_separator, lines)) <= len(lines) / 2:
        return [ONE_COLUMN]
    # Commas are everywhere in text and numbers; another mark on every line is there on purpose.
    return [mark for mark in _SEPARATORS[:-1] if runs[mark] == longest] or [","]


def _has_separator(line: str) -> bool:
    return any(mark in line for mark in _SEPARATORS)


def _longest_run(truths: Iterable[bool]) -> int:
    return max((len(list(run)) for truth, run in groupby(truths) if truth), default=0)


def _is_one_column(lines: list[str]) -> bool:
    """Whether the lines are single values (12,5 or 1 Jan 2024) below a single name."""
    values = [at for at, line in enumerate(lines) if is_value(line.strip()) and "\t" not in line]
    if not values or len(values) < 0.8 * (len(lines) - values[0]):
        return False
    if values[0] > 0:
        header = lines[values[0] - 1]
        return not _has_separator(header) and len(values) >= values[0]
    return not all("," in line or " " in line.strip() for line in lines)


def _is_aligned(lines: list[str], rival_run: int) -> bool:
    """Whether blanks divide most lines into equally many cells, with values among them."""
    rows = [line.split() for line in lines]
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    if width < 2 or count < 0.8 * (len(rows) - 1) or count <= rival_run:
        return False
    body = [row for row in rows if len(row) == width]
    valued = [sum(is_value(cell) or is_gap(cell) for cell in row) for row in body]
    marked = sum(_has_separator(cell) and not is_value(cell) for row in body for cell in row)
    return marked < count / 4 and sum(valued) >= (count - 1) * min(2, width - 1)
