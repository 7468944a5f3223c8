"""Tell closing totals and footnotes from last rows of data."""

import re
from collections.abc import Sequence

import numpy as np

from ..totals import MEAN_LABEL
from ..values.cells import is_gap, is_value
from .layout import Layout
from .rows import Row, filled, kind_of, plain_numbers

FOOTER_ROWS = 20  # how far from the end totals and footnotes are looked for
_ROUNDING = 0.9  # a true total is at least this share of its rounded terms

TOTAL_LABEL = re.compile(
    r"((grand|sub)[- ]?)?(totals?|totale|totaal|totaux|sum|summe|suma|summa|gesamt(summe)?"
    rf"|insgesamt|(?P<mean>{MEAN_LABEL})|итого|всего|合计|总计|合計)"
    r"( général| general)?( \(.*\))?\W*",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(
    r"[*©†‡¹²³`\x1a]|--|\(\d+ rows?|[(\[]?\w[)\]] "
    r"|(data )?(sources?|notes?|quelle)(( \d+)?( ?:| [–-] )|$)"
    r"|(generated|exported|printed)( ?:| (on|at|by|from|with)\b| \d)"
    r"|end of (the )?(report|file|data|table|list|export|statement)",
    re.IGNORECASE,
)
_NAME_WORDS = 3  # up to this many words are never taken for a sentence
_PARTICLE_LETTERS = 3  # "de la", "van der" and "of the" stand in lower case within names


def footer_labels(rows: list[Row], layout: Layout) -> list[str]:
    """The first cell of each closing row that is not data."""
    footer: list[Row] = []
    undecided: list[Row] = []  # names and averages: data, unless a total stands above them
    while len(rows) > 1 and any(row := rows.pop()):
        at, label = _first_cell(row)
        if any(earlier[at] == label for earlier in rows):  # a category
            closing = False
        elif _is_total(row):
            below_total = any(map(_is_total, footer))
            closing = not _may_be_data(row, rows, layout, below_total)
        else:
            runs_on = footer and not undecided and filled(row) == 1 and _runs_on(footer[0])
            closing = (bool(runs_on) and not is_value(label)) or _is_footnote(row, rows, layout)
        if closing:
            footer, undecided = [row, *undecided, *footer], []
        elif _is_total(row) or (filled(row) == 1 < len(row) and not is_value(label)):
            undecided.insert(0, row)
        else:
            break
    return [_first_cell(row)[1] for row in footer]


def is_footer(row: Row, above: Sequence[Row], layout: Layout) -> bool:
    """Whether a row that is not empty looks like a total or a footnote."""
    return _is_total(row) or _is_footnote(row, above, layout)


def _is_total(row: Row) -> bool:
    words = [cell for cell in row if kind_of(cell) == "word"]
    return words == [_first_cell(row)[1]] and bool(TOTAL_LABEL.fullmatch(words[0]))


def _may_be_data(row: Row, above: Sequence[Row], layout: Layout, before_total: bool) -> bool:
    """Total can be a name, and Average a grade. `totals.py` tells an average by its value."""
    at, text = _first_cell(row)
    if at in layout.value_columns:
        return False
    if (label := TOTAL_LABEL.fullmatch(text)) and label["mean"]:
        return True
    if before_total or filled(row) < max(map(filled, above)):
        return False
    own = np.array(plain_numbers(row, layout.value_columns))
    data = [one for one in above if any(one) and not _is_total(one)]
    numbers = (plain_numbers(one, layout.value_columns) for one in data)
    terms = np.array([one for one in numbers if len(one) == len(own)])
    if not terms.size:
        return False
    # Where there are negative terms, the last few rows say nothing of the sum of all.
    positive = terms.min(axis=0) >= 0
    return bool(positive.any() and (own < _ROUNDING * terms.sum(axis=0))[positive].all())


def _is_footnote(row: Row, above: Sequence[Row], layout: Layout) -> bool:
    at, text = _first_cell(row)
    if is_gap(text):
        return False
    if _FOOTNOTE.match(text) and (filled(row) == 1 or text.endswith(":")):
        return True
    cells = {place: cell for place, cell in enumerate(row) if cell}
    if len(layout.labels) == 1 or any(kind_of(cell) != "word" for cell in cells.values()):
        return False
    if cells.keys() <= layout.value_columns:
        return len(cells) <= max(len(layout.labels) / 2, 1)
    usual = (one[at] for one in above if filled(one) > 1 and at < len(one))
    return len(cells) == 1 and _is_sentence(text, max(map(_count_words, usual), default=0))


def _is_sentence(text: str, longest_cell: int) -> bool:
    """Longer than the cells above it, and not capitalised as a name is."""
    words = text.split()
    if len(words) <= max(_NAME_WORDS, longest_cell + (not text.endswith((".", "!")))):
        return False
    lower = [word for word in words if word.islower()]
    return ":" in text or words[-1] in lower or any(len(x) > _PARTICLE_LETTERS for x in lower)


def _runs_on(footnote: Row) -> bool:
    """One that is indented and starts in lower case began on the line above."""
    at, text = _first_cell(footnote)
    return at > 0 and text[0].islower() and not _is_total(footnote)


def _count_words(text: str) -> int:
    return len(text.split())


def _first_cell(row: Row) -> tuple[int, str]:
    return next((at, cell) for at, cell in enumerate(row) if cell)
