"""Type every column of a table, and say what that involved."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pandas as pd
import pyarrow as pa

from .column import Column, Parsed
from .spelling import Spelling, Tally

_THREADED_ROWS = 20_000  # below this, threads cost more than they save
_In = TypeVar("_In")
_Out = TypeVar("_Out")


class Columns:
    """The columns of `cells`, by position, under `names`."""

    def __init__(self, cells: pd.DataFrame, names: Sequence[str]) -> None:
        self._rows = len(cells)
        pairs = zip(names, cells.reset_index(drop=True).items(), strict=True)
        self._columns = {name: Column(column) for name, (_, column) in pairs}

    def tally(self) -> dict[str, Tally]:
        return dict(
            zip(self._columns, self._map(Column.tally, self._columns.values()), strict=True)
        )

    def parse(self, spellings: Mapping[str, Spelling]) -> tuple[pd.DataFrame, list[str]]:
        """The typed columns named in `spellings`, and notes. Frees each column as it goes."""
        results = self._map(lambda name: self._columns.pop(name).parse(spellings[name]), spellings)
        parsed = dict(zip(spellings, results, strict=True))
        values = {name: result.values for name, result in parsed.items()}
        frame = pd.DataFrame(values, index=pd.RangeIndex(self._rows), copy=False)
        return frame, [
            note for name in parsed for note in _notes(name, spellings[name], parsed[name])
        ]

    def _map(self, work: Callable[[_In], _Out], items: Iterable[_In]) -> list[_Out]:
        if self._rows < _THREADED_ROWS:
            return list(map(work, items))
        with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:
            return list(pool.map(work, items))


def _notes(name: str, spelling: Spelling, parsed: Parsed) -> Iterable[str]:
    if signs := [*spelling.symbols, *filter(None, [spelling.unit])]:
        yield f"Read {name} as numbers, leaving aside {' and '.join(signs)}."
    if spelling.assumed:
        yield f"In {name}, took the comma in {spelling.assumed} for a thousands separator."
    if count := parsed.strays.total():
        examples = ", ".join(repr(text[:30]) for text, _ in parsed.strays.most_common(3))
        cells = "1 cell is" if count == 1 else f"{count:,} cells are"
        yield f"In {name}, {cells} not a {spelling.kind} ({examples}): treated as missing."
