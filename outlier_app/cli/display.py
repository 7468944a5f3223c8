"""Tables for a terminal."""

import shutil
from collections.abc import Iterable, Sequence

import pandas as pd
from rich.cells import cell_len, set_cell_size
from tqdm import tqdm

from outlier_app.phrases import counted
from outlier_app.read.earlier import MARKED, SCORED, STATUS

from .console import printable

MOST_ROWS = MOST_INCIDENTS = 20
FEWEST_ROWS = 10  # shown even when they are not flagged

_GAP = 2
_WIDEST_CELL = 24
_NARROWEST_REASON = 40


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
    for name, values in sorted(top.items(), key=lambda pair: pair[0] != STATUS):
        column = [_cut(_text(value)) for value in (name, *values)]
        if name not in SCORED + MARKED and _width([*own, column]) <= room:
            own.append(column)
    _print([*leading, *own, reasons], max(width - _width([*leading, *own]), _NARROWEST_REASON))


def incident_lines(sentences: Sequence[str]) -> list[str]:
    """For standard error. The sentences come strongest first."""
    shown = [f"{rank}. {text}" for rank, text in enumerate(sentences[:MOST_INCIDENTS], 1)]
    which = f", of which the strongest {len(shown)}" * (len(sentences) > len(shown))
    return [f"{counted(len(sentences), 'incident')}{which}:", *shown] if shown else []


def show_frame(frame: pd.DataFrame) -> None:
    _print([[_text(value, ".3f") for value in (name, *cells)] for name, cells in frame.items()])


def _print(columns: list[list[str]], wrap_last_at: int | None = None) -> None:
    from rich.console import Console  # slow to import, and only a terminal needs it
    from rich.table import Table

    grid = Table.grid(*[""] * len(columns), padding=(0, _GAP, 0, 0))
    grid.columns[-1].max_width, grid.columns[-1].overflow = wrap_last_at, "fold"
    for row in zip(*columns, strict=True):
        grid.add_row(*row)
    # Given less than the full width, Rich would crop numbers. Cells are never markup.
    console = Console(width=_width(columns), markup=False, emoji=False, legacy_windows=False)
    for line in console.render_lines(grid):
        tqdm.write("".join(segment.text for segment in line).rstrip())


def _text(value: object, number_format: str = ".10g") -> str:
    if pd.isna(value) is True:
        return ""
    return format(value, number_format) if isinstance(value, float) else printable(str(value))


def _width(columns: Iterable[list[str]]) -> int:
    return sum(max(map(cell_len, column)) + _GAP for column in columns)


def _cut(text: str) -> str:
    short = cell_len(text) <= _WIDEST_CELL
    return text if short else f"{set_cell_size(text, _WIDEST_CELL - 3).rstrip()}..."
