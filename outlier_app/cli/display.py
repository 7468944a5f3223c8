"""Standard output: CSV for a pipe, a table for a terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator

import pandas as pd
from tqdm import tqdm
from tqdm.utils import disp_len, disp_trim

from outlier_app.export.writing import write_pipe

from .console import printable

MOST_ROWS = 20
FEWEST_ROWS = 10  # shown even when they are not flagged

_GAP = "  "
_WIDEST_CELL = 24
_NARROWEST_REASON = 40


def is_terminal() -> bool:
    return sys.stdout.isatty()


def send_csv(frames: Iterable[pd.DataFrame]) -> None:
    for number, frame in enumerate(frames):
        write_pipe(frame, sys.stdout, header=number == 0)


def show_top(frames: Iterable[pd.DataFrame]) -> None:
    """`frames` hold scored rows, indexed by their position in the input."""
    top = None
    for frame in frames:
        top = pd.concat([top, frame]).nlargest(MOST_ROWS, "outlier_score")
    if top is None or top.empty:
        return
    top = top.head(max(FEWEST_ROWS, top["outlier_flag"].sum()))
    scores = top["outlier_score"]
    leading = [
        ["rank", *map(_text, scores.rank(method="min", ascending=False).astype(int))],
        ["row", *map(_text, top.index + 1)],
        ["score", *(f"{score:.4g}" for score in scores)],
        ["flag", *("*" if flag else "" for flag in top["outlier_flag"])],
    ]
    reasons = ["reason", *map(_text, top["outlier_reason"])]
    width = shutil.get_terminal_size().columns
    room = width - _width(leading) - min(_width([reasons]), _NARROWEST_REASON)
    own: list[list[str]] = []
    for name, values in top.items():
        column = [_cut(_text(value)) for value in (name, *values)]
        if not str(name).startswith("outlier_") and _width([*own, column]) <= room:
            own.append(column)
    indent = _width([*leading, *own])
    for start, reason in zip(_lines([*leading, *own]), reasons, strict=True):
        first, *more = textwrap.wrap(reason, max(width - indent, _NARROWEST_REASON)) or [""]
        tqdm.write("\n".join([(start + first).rstrip(), *(" " * indent + line for line in more)]))


def show_frame(frame: pd.DataFrame) -> None:
    columns = [[_text(value, ".3f") for value in (name, *cells)] for name, cells in frame.items()]
    tqdm.write("\n".join(line.rstrip() for line in _lines(columns)))


def _text(value: object, number_format: str = ".10g") -> str:
    if pd.isna(value) is True:
        return ""
    return format(value, number_format) if isinstance(value, float) else printable(str(value))


def _width(columns: Iterable[list[str]]) -> int:
    return sum(max(map(disp_len, column)) + len(_GAP) for column in columns)


def _cut(text: str) -> str:
    return text if disp_len(text) <= _WIDEST_CELL else f"{disp_trim(text, _WIDEST_CELL - 3)}..."


def _lines(columns: list[list[str]]) -> Iterator[str]:
    """Cells are measured as a terminal draws them: a Chinese character takes two places."""
    sizes = [_width([column]) for column in columns]
    for row in zip(*columns, strict=True):
        yield "".join(
            cell + " " * (size - disp_len(cell)) for cell, size in zip(row, sizes, strict=True)
        )
