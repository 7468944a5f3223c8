"""Columns that are lined up with blanks, where a cell may hold blanks itself or be empty."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ..values.cells import is_value
from ..values.dates import date_form

Span = tuple[int, int]  # of characters in a line

_WORD = re.compile(r"\S+")
_WIDE_GAP = re.compile(r"\s{2,}")
_RULE = re.compile(r"[-=+\s]*")
_ENOUGH_LINES = 0.8


@dataclass(frozen=True)
class Alignment:
    spans: tuple[Span, ...]
    phrases: bool  # whether any cell that was seen has several words

    def split(self, line: str) -> list[str]:
        """Each word goes to the column that it touches, so later cells may be wider."""
        words = line.split()
        if (len(words) == len(self.spans) and not self.phrases) or line.startswith("# "):
            return words
        cells: dict[int, Span] = {}
        at, previous_end = 0, -2
        for start, end in _words(line):
            first, last = bisect_right(self._ends, start), bisect_right(self._starts, end - 1) - 1
            if first < last:  # a title, or a row that a long cell has pushed to the right
                return words if len(words) == len(self.spans) else _WIDE_GAP.split(line.strip())
            if first == last:
                at = first
            elif start > previous_end + 1:
                near = (place for place in (last, first) if 0 <= place < len(self.spans))
                at = min(near, key=lambda place: _distance(self.spans[place], (start, end)))
            cells[at], previous_end = (cells.get(at, (start,))[0], end), end
        return [line[slice(*cells.get(at, (0, 0)))] for at in range(max(cells, default=-1) + 1)]

    @cached_property
    def _starts(self) -> list[int]:
        return [start for start, _ in self.spans]

    @cached_property
    def _ends(self) -> list[int]:
        return [end for _, end in self.spans]


def find_alignment(lines: Sequence[str]) -> Alignment | None:
    """The columns are the stretches of a line between those that are blank in every row."""
    lines = [line.rstrip() for line in lines if not _RULE.fullmatch(line)]
    padded = [line for line in lines if "  " in line]
    if len(padded) < max(len(lines) / 2, 2) or any("\t" in line or '"' in line for line in lines):
        return None
    if _are_separated(lines):
        return None
    # The later rows are past any titles, and the very last may be footnotes.
    spans = _stretches(padded[len(padded) // 3 :][: max(len(padded) // 2, 2)])
    rows = [line for line in lines if _is_row(line, spans)]
    if len(rows) < max(_ENOUGH_LINES * len(lines) - 4, 3):
        return None
    if _are_separated(rows):
        return None  # and padded as well
    spans = _stretches(rows)
    if not any(map(is_value, rows[0].split())):
        spans = _under_names(spans, rows[0], rows[1:])
    columns = [[line[start:end].strip() for line in rows[1:]] for start, end in spans]
    if len(spans) < 2 or not any(
        sum(map(is_value, one[:20])) > len(one[:20]) / 2 for one in columns
    ):
        return None
    phrases = [cell for one in columns for cell in one if " " in cell]
    even = len({len(line.split()) for line in rows}) == 1
    if phrases and (even or any("  " in cell and not is_value(cell) for cell in phrases)):
        return None  # blanks separate these cells without lining them up
    return Alignment(tuple(spans), bool(phrases))


def _are_separated(lines: Sequence[str]) -> bool:
    return any(all(mark in line for line in lines) for mark in ";|,")


def _words(line: str) -> list[Span]:
    return [word.span() for word in _WORD.finditer(line)]


def _stretches(lines: Iterable[str]) -> list[Span]:
    spans: list[Span] = []
    for start, end in sorted({word for line in lines for word in _words(line)}):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _is_row(line: str, spans: Sequence[Span]) -> bool:
    """A title leaves most columns empty, or runs through the gaps between them."""
    touched = sum(bool(line[start:end].strip()) for start, end in spans)
    if touched <= len(spans) / (3 if "  " in line.lstrip() else 2):
        return False
    gaps = [(left[1], right[0]) for left, right in pairwise(spans) if right[0] - left[1] > 1]
    return "  " in line or not any(
        _WORD.fullmatch(line[start - 1 : end + 1]) for start, end in gaps
    )


def _under_names(spans: Sequence[Span], header: str, data: Sequence[str]) -> list[Span]:
    """One blank parts no columns unless both sides have a name and values: "Unit price"."""

    def is_column(span: Span) -> bool:
        return bool(header[slice(*span)].strip()) and any(x[slice(*span)].strip() for x in data)

    def is_one_date(left: Span, right: Span) -> bool:
        """A name may stand over either the day or the time."""
        dated = date_form(data[0][left[0] : right[1]].strip())
        return bool(dated) and not (is_column(left) and is_column(right))

    def is_one_cell(left: Span, right: Span) -> bool:
        row_names = left[0] == spans[0][0] and not header[slice(*left)].strip()
        return not (is_column(right) and (row_names or is_column(left)))

    return _merged(_merged(spans, is_one_date), is_one_cell)


def _merged(spans: Sequence[Span], together: Callable[[Span, Span], bool]) -> list[Span]:
    merged = list(spans[:1])
    for span in spans[1:]:
        if span[0] - merged[-1][1] == 1 and together(merged[-1], span):
            merged[-1] = merged[-1][0], span[1]
        else:
            merged.append(span)
    return merged


def _distance(one: Span, other: Span) -> int:
    return max(one[0] - other[1], other[0] - one[1])
